// What accounts for the difference between a frame or zone and the median one.
import { FIRST_ROWS, pageOf, routeList } from "../api/lists";
import { useAnswer } from "../api/use_answer";
import { revealCall, revealZone, showEvent, showProbed, showSource } from "../state/actions";
import { showFunction } from "../state/jumps";
import { formatSampled } from "../state/trace";
import type { Selection } from "../state/view";
import { counted, formatBytes, formatCount, formatDuration } from "../text";
import {
  type Column,
  linked,
  onlyInCsv,
  textColumn,
  threadColumn,
  unlessBlank,
} from "../widgets/columns";
import { Link, type Place, SourceLink } from "../widgets/links";
import { Awaited, Notice } from "../widgets/states";
import { Table } from "../widgets/table";

/** The layers whose events are compared with the median one, and what such an event is called. */
export const EXPLAINED: Record<string, string> = { zones: "zone", frames: "frame", calls: "call" };

const KINDS = {
  zone: "Zones",
  wait: "Off the CPU",
  lock: "Waits for locks",
  call: "Calls",
  other_zone: "Zones of other threads",
  function: "Sampled functions",
  allocation: "Allocations",
};
type Kind = keyof typeof KINDS;

/** Its place is the function's, or for a lock where the holder took it. */
interface Difference extends Place {
  kind: Kind;
  name: string | null;
  amount: number;
  median_amount: number;
  count: number;
  median_count: number;
  holder: number | null;
  held_in: string | null;
  waker: number | null;
  /** The costliest. It is in the median stretch if this one has none. */
  event?: Selection;
  module?: string;
}

interface Stretch {
  thread: number;
  start_ns: number;
  dur_ns: number;
  number: number;
}

interface Reply {
  peers: number;
  own: Stretch;
  median: Stretch;
  differences: Difference[];
}

const FIRST_OF_A_KIND = 5;
const SMALLEST_SHARE = 0.01;
const STALLED = "stalled by the recorder";

const changeOf = (row: Difference) => row.amount - row.median_amount;
const timeOf = (row: Difference) => row.event?.start_ns;

function showCause(row: Difference, { own, median }: Reply): void {
  const { thread: owner, start_ns: from, dur_ns } = row.amount ? own : median;
  if (row.event) showEvent(row.event);
  else if (row.kind === "wait")
    showProbed({ layer: "stalls", owner, depth: 0, from, to: from + dur_ns, covers: true });
  else if (row.file) showSource(row.file, row.line ?? 0);
  else showFunction({ name: row.name ?? "", module: row.module }, row.module ? "cpu" : "bytes");
}

function headingOf(kind: Kind, event: Selection): string {
  const isOfAllThreads = kind === "function" && event.layer !== "zones";
  return isOfAllThreads ? `${KINDS[kind]}, all threads` : KINDS[kind];
}

function causeColumns(kind: Kind, event: Selection, reply: Reply): Column<Difference>[] {
  const nameless = kind === "zone" ? "(outside any zone)" : "(no stack)";
  const name = linked(
    textColumn<Difference>(headingOf(kind, event), "name", (row) => row.name ?? nameless),
    (row) => showCause(row, reply),
    (row) => row.event || (kind === "wait" ? row.name === STALLED : row.name),
  );
  const heldIn: Column<Difference> = {
    ...textColumn("In", "held_in", (row) => row.held_in, "detail"),
    cell: (row) =>
      row.held_in && <SourceLink label={row.held_in} file={row.file} line={row.line} />,
  };
  const more = {
    lock: [threadColumn<Difference>("Held by", "holder", timeOf), heldIn],
    wait: [threadColumn<Difference>("Woken by", "waker", timeOf)],
  }[kind as string];
  return [name, ...(more ?? []).map(unlessBlank)];
}

function figureColumns(kind: Kind, scale: number): Column<Difference>[] {
  const format =
    kind === "allocation" ? formatBytes : kind === "function" ? formatSampled : formatDuration;
  const amount = (heading: string, of: "" | "median_"): Column<Difference> => ({
    heading,
    key: `${of}amount`,
    value: (row) => row[`${of}amount`],
    exact: (row) => formatCount(row[`${of}amount`]),
    cell: ({ [`${of}amount` as const]: size, [`${of}count` as const]: count }) => (
      <>
        {count > 1 && kind !== "function" && <span class="times">{`${formatCount(count)}× `}</span>}
        {size ? format(size) : "–"}
      </>
    ),
  });
  const change = (row: Difference) => (
    <span
      class={changeOf(row) > 0 ? "change more" : "change less"}
      style={{ "--share": Math.min(1, Math.abs(changeOf(row)) / scale) }}
    >
      {`${changeOf(row) > 0 ? "+" : ""}${format(changeOf(row))}`}
    </span>
  );
  return [
    amount("Here", ""),
    amount("Median", "median_"),
    { heading: "Difference", key: "difference", value: changeOf, cell: change },
    ...onlyInCsv<Difference>("count", "median_count"),
  ];
}

const excessOf = ({ own, median }: Reply) => Math.abs(own.dur_ns - median.dur_ns);
const ofKind = (reply: Reply, kind: Kind) => reply.differences.filter((row) => row.kind === kind);

function parametersOf({ layer, owner, depth, start_ns: start }: Selection) {
  return { layer, owner, depth, start };
}

function Differences({ event, reply, kind }: { event: Selection; reply: Reply; kind: Kind }) {
  const list = routeList("explain", parametersOf(event), reply, (all, top) =>
    pageOf(ofKind(all, kind), top),
  );
  const sizes = list.rows.map((row) => Math.abs(changeOf(row)));
  const scale = Math.max(1, kind === "allocation" ? 1 : excessOf(reply), ...sizes);
  const notable = sizes.filter((size) => size >= scale * SMALLEST_SHARE).length;
  if (!notable) return null;
  return (
    <div class={list.rows.some((row) => row.holder || row.waker) ? "wide" : undefined}>
      <Table
        id={`difference-${kind}`}
        label={KINDS[kind]}
        columns={[...causeColumns(kind, event, reply), ...figureColumns(kind, scale)]}
        firstRows={Math.min(FIRST_OF_A_KIND, notable)}
        {...list}
      />
    </div>
  );
}

// A lock that makes most of the difference is the answer, and the zones only tell where it struck.
function kindsOf(reply: Reply): Kind[] {
  const kinds = Object.keys(KINDS) as Kind[];
  const [lock] = ofKind(reply, "lock");
  if (!lock || Math.abs(changeOf(lock)) < excessOf(reply) / 2) return kinds;
  return ["lock", ...kinds.filter((kind) => kind !== "lock")];
}

function verdictOf({ own, median }: Reply): string {
  const excess = own.dur_ns - median.dur_ns;
  const ratio = own.dur_ns / Math.max(1, median.dur_ns);
  if (!excess) return "As long as the median";
  if (ratio >= 1.5) return `${ratio.toFixed(1)} times the median, ${formatDuration(excess)} more`;
  return `${formatDuration(Math.abs(excess))} ${excess > 0 ? "more" : "less"} than the median`;
}

function showMedian(event: Selection, { thread, start_ns, dur_ns }: Stretch): void {
  if (event.layer === "zones") revealZone(thread, start_ns, dur_ns);
  else if (event.layer === "calls") revealCall(thread, start_ns, dur_ns);
  else showProbed({ ...event, from: start_ns, to: start_ns });
}

function Comparison({ event, reply }: { event: Selection; reply: Reply }) {
  const noun = EXPLAINED[event.layer] ?? "event";
  if (reply.peers < 2)
    return <Notice title="Nothing to compare with">{`No other ${noun} has this name.`}</Notice>;
  return (
    <section key={reply.own.start_ns} class="explanation" aria-label="Explanation">
      <header>
        <h2>{verdictOf(reply)}</h2>
        <Link to={() => showMedian(event, reply.median)}>
          {`The median of ${counted(reply.peers, noun)} took ${formatDuration(reply.median.dur_ns)}`}
        </Link>
      </header>
      <div class="kinds">
        {kindsOf(reply).map((kind) => (
          <Differences key={kind} event={event} reply={reply} kind={kind} />
        ))}
      </div>
    </section>
  );
}

export function Explanation({ event }: { event: Selection }) {
  return (
    <Awaited answer={useAnswer<Reply>("explain", { ...parametersOf(event), top: FIRST_ROWS })}>
      {(reply) => <Comparison event={event} reply={reply} />}
    </Awaited>
  );
}
