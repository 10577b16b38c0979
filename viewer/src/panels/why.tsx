// The story of a zone's, frame's or span's critical path.
import { useEffect } from "preact/hooks";
import type { EventRow } from "../api/events";
import { useAnswer } from "../api/use_answer";
import { criticalPath, type PathStep } from "../state/path";
import { formatDuration } from "../text";
import { ThreadLink } from "../widgets/links";
import { Awaited } from "../widgets/states";

interface Reply {
  story: string;
  steps: { dur_ns: number; depth: number; text: string }[];
  changes: { name: string; predicted_dur_ns: number }[];
  notes: string[];
  path: PathStep[];
}

/** Names stand between backticks. */
function Words({ text }: { text: string }) {
  return <>{text.split("`").map((part, i) => (i % 2 ? <code key={i}>{part}</code> : part))}</>;
}

/** Each with the time at which it first has the path. */
function threadsOf(path: PathStep[]): [number, number][] {
  const firsts = new Map<number, number>();
  for (const step of path) if (!firsts.has(step.thread)) firsts.set(step.thread, step.start_ns);
  return [...firsts];
}

function Story({ why }: { why: Reply }) {
  const threads = threadsOf(why.path);
  const [best] = why.changes;
  if (why.path.every((step) => step.state === "unknown") && threads.length < 2) return null;
  return (
    <section class="why" aria-label="Critical path">
      <h3>Critical path</h3>
      <p>
        <Words text={why.story} />
      </p>
      {why.steps.length > 1 && (
        <ul>
          {why.steps.map((step, i) => (
            <li key={i} style={{ "--depth": step.depth }}>
              <span class="time">{formatDuration(step.dur_ns)}</span>
              <span>
                <Words text={step.text} />
              </span>
            </li>
          ))}
        </ul>
      )}
      {threads.length > 1 && (
        <p class="threads">
          Through
          {threads.slice(0, 8).map(([id, at]) => (
            <ThreadLink key={id} id={id} at={at} />
          ))}
        </p>
      )}
      {best && (
        <p>
          With <code>{best.name}</code> twice as fast: {formatDuration(best.predicted_dur_ns)}
        </p>
      )}
      {why.notes.map((note) => (
        <p key={note} class="note">
          <Words text={note} />
        </p>
      ))}
    </section>
  );
}

export function Why({ event, isZone }: { event: EventRow; isZone: boolean }) {
  const parameters = {
    thread: event.end_thread ?? event.thread ?? 0,
    start: event.at,
    end: event.at + (event.dur_ns ?? 0),
    name: isZone ? (event.name ?? "") : "",
  };
  const answer = useAnswer<{ why: Reply }>("why", parameters, "why");
  const path = answer.isLoading ? undefined : answer.data?.why.path;
  useEffect(() => {
    criticalPath.value = path?.some((step) => step.state !== "unknown") ? path : [];
    return () => {
      criticalPath.value = [];
    };
  }, [path]);
  return <Awaited answer={answer}>{({ why }) => <Story why={why} />}</Awaited>;
}
