// The facts of a box of a flame chart, and of a thread's run on a core.
import type { EventRow } from "../api/events";
import { baseName, formatCount, formatDuration, formatMoment, formatShare } from "../text";
import { type Fact, timeFact } from "./event_facts";
import { SourceLink, ThreadLink } from "./links";

// In a wide view a box stands for the function that had most of the time, not all of it.
export function boxFacts(box: EventRow, isBrief?: boolean): Fact[] {
  const { dur_ns = 0, running_ns = 0, preempted_ns = 0, blocked_ns = 0, samples = 0 } = box;
  const own = running_ns + preempted_ns + blocked_ns;
  const isEstimate = running_ns > 0 && !samples;
  const brief: Fact[] = [
    timeFact("Duration", dur_ns),
    [
      "In the function",
      own < 0.99 * dur_ns && `${formatDuration(own)}, ${formatShare(own, dur_ns)}`,
    ],
    timeFact("Running", running_ns || undefined),
    timeFact("Preempted", preempted_ns || undefined),
    timeFact("Blocked", blocked_ns || undefined),
    timeFact("Self", box.self_ns || undefined),
    [
      "Samples",
      samples ? formatCount(samples) : isEstimate && "none: inferred from its neighbours",
    ],
    ["Module", baseName(box.module ?? ""), box.module],
    timeFact("Start", box.at, formatMoment),
  ];
  const rest: Fact[] = [
    ["Thread", <ThreadLink key="thread" id={box.thread} at={box.at} />],
    ["Source", box.file && <SourceLink file={box.file} line={box.line} />],
  ];
  return isBrief ? brief : [...brief, ...rest];
}

export function runFacts(run: EventRow): Fact[] {
  const { at, dur_ns = 0, displaced, displaced_by, preempted } = run;
  const link = (id: number | null | undefined, time: number) =>
    id ? <ThreadLink id={id} at={time} /> : null;
  const stranger = preempted ? "a task outside the recording" : null;
  return [
    timeFact("Duration", dur_ns),
    ["Thread", link(run.thread, at)],
    ["Displaced", link(displaced, at)],
    ["Displaced by", link(displaced_by, at + dur_ns) ?? stranger],
    timeFact("Start", at, formatMoment),
  ];
}
