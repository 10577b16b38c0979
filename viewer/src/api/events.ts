// Finds the one event behind something that the timeline drew.
import { defaultLane, rowFacts, thread, threadName } from "../state/trace";
import type { Selection } from "../state/view";
import { formatAddress, formatCount } from "../text";
import { ask, encode } from "./client";
import { askRows, quote, useRows } from "./sql";
import { type CustomLayer, type EventLayer, isCustom, type Range, type RowId } from "./types";
import { type Answer, useAnswer } from "./use_answer";

/** What the route `box` gives beyond those columns. */
interface BoxFigures {
  samples?: number;
  running_ns?: number;
  preempted_ns?: number;
  blocked_ns?: number;
  is_of_wait?: boolean;
}

/** The columns that any of the tables may have. */
export interface EventRow extends BoxFigures {
  at: number;
  dur_ns?: number;
  thread: number | null;
  name?: string | null;
  self_ns?: number;
  text?: string | null;
  value?: number | null;
  ended?: number;
  file?: string | null;
  line?: number | null;
  stack?: number | null;
  number?: number;
  preempted?: number;
  waker?: number | null;
  target?: string | null;
  preempted_by?: number | null;
  holder?: number | null;
  taken_at?: number | null;
  holder_stack?: number | null;
  acquired?: number;
  lock?: number | string;
  args?: string | null;
  result?: number | string | null;
  cpu?: number | null;
  leaf?: string | null;
  zone?: string | null;
  kind?: string;
  count?: number;
  id?: number | string;
  fiber?: number | null;
  end_thread?: number | null;
  flow?: number;
  step?: number;
  role?: string;
  since_ns?: number | null;
  module?: string;
  submit_ns?: number | null;
  queue?: string | null;
  device?: string | null;
  displaced?: number | null;
  displaced_by?: number | null;
}

interface Kind {
  /** For a crowd of them. */
  plural: string;
  isInstant?: boolean;
  /** Its label on the timeline is a site. */
  isNamed?: boolean;
  table?: string;
  extra?: string;
  where?: (row: Probe) => string;
  title: (event: EventRow) => string;
}

const ofThread = (row: RowId) => `thread = ${row.owner}`;
const ofDepth = (row: RowId) => `${ofThread(row)} AND depth = ${row.depth}`;

/** The thread or fiber on whose track a step of a flow is drawn. */
export const FLOW_TRACK = "coalesce(fiber, thread)";

/** SQL knows no lanes, so the timeline labels a span with the low bits of its end. */
export function labelOfSpan({ start_ns, dur_ns }: { start_ns: number; dur_ns: number }): number {
  return (start_ns + dur_ns) >>> 0;
}

function ofSpan(probe: Probe): string {
  const { title = "", process = 0 } = rowFacts(probe) ?? {};
  return `name = ${quote(title)} AND (start_ns + dur_ns) & 0xffffffff = ${probe.label}
    AND +thread IN (SELECT thread FROM threads WHERE process = ${process})`;
}

const KINDS: Record<CustomLayer, Kind> = {
  zones: { plural: "zones", isNamed: true, where: ofDepth, title: (zone) => zone.name ?? "" },
  frames: {
    plural: "frames",
    where: (row) => `process = ${row.owner} AND name = ${quote(rowFacts(row)?.name ?? "")}`,
    title: (frame) => `Frame ${formatCount(frame.number ?? 0)} of ${frame.name}`,
  },
  waits: {
    plural: "waits",
    where: (row) => `${ofThread(row)} AND preempted = ${row.depth}`,
    title: (wait) => (wait.preempted ? "Preempted" : "Blocked"),
  },
  locks: {
    plural: "waits for locks",
    table: "lock_waits",
    title: (wait) => `Waiting for ${wait.name ?? `the lock at ${formatAddress(wait.lock ?? 0)}`}`,
  },
  gpu: {
    plural: "GPU zones",
    isNamed: true,
    table: "gpu_zones",
    where: (row) => `context = ${row.owner} AND depth = ${row.depth}`,
    title: (zone) => `${zone.name} on the GPU`,
  },
  fibers: {
    plural: "runs of fibers",
    table: "fiber_runs",
    where: (row) => (thread(row.owner)?.is_fiber ? `fiber = ${row.owner}` : ofThread(row)),
    title: (run) => `${threadName(run.fiber ?? 0)} on ${threadName(run.thread ?? 0)}`,
  },
  spans: { plural: "spans", where: ofSpan, title: (span) => span.name ?? "" },
  flows: {
    plural: "steps of flows",
    isInstant: true,
    where: (row) => `${FLOW_TRACK} = ${row.owner}`,
    title: (step) => `${step.name}: ${step.role}`,
  },
  samples: {
    plural: "samples",
    isInstant: true,
    extra:
      "(SELECT function FROM stacks WHERE stack = shown_stack(event.stack) AND depth = 0) AS leaf",
    title: (sample) => `Sample in ${sample.leaf ?? "unknown code"}`,
  },
  stacks: { plural: "functions", title: (box) => box.name ?? "" },
  cores: {
    plural: "runs of threads",
    table: "cpu_runs",
    where: (row) => `cpu = ${row.owner}`,
    title: (run) => `${threadName(run.thread ?? 0)} on CPU ${run.cpu}`,
  },
  stalls: { plural: "stalls", title: () => "Stalled by the recorder" },
  losses: {
    plural: "losses",
    isInstant: true,
    where: (row) => (row.owner ? ofThread(row) : "1"),
    title: (loss) => `Lost or mended: ${formatCount(loss.count ?? 0)} ${loss.kind}`,
  },
};

export function kindOf(layer: EventLayer): Kind {
  if (isCustom(layer)) return KINDS[layer];
  const lane = defaultLane(layer);
  const noun = (lane?.row_name ?? "").replaceAll("_", " ");
  return {
    plural: layer.replaceAll("_", " "),
    isInstant: lane?.is_instant,
    isNamed: lane?.is_named,
    where: lane?.has_depth ? ofDepth : ofThread,
    title: (event) => event.name ?? noun.charAt(0).toUpperCase() + noun.slice(1),
  };
}

/** The longest event of a row that starts in the range, or with `covers` that overlaps it. */
export interface Probe extends RowId<EventLayer>, Range {
  covers?: boolean;
  /** Takes the first or the last instead of the longest. */
  takes?: "first" | "last";
  /** As the timeline gives it. Only a span needs it. */
  label?: number;
  /** Takes that one of those that last no time, from 0. */
  instant?: number;
}

export function probeSql(probe: Probe): string {
  const kind = kindOf(probe.layer);
  const start = kind.isInstant ? "time_ns" : "start_ns";
  const end = probe.layer === "zones" || probe.layer === "cores" ? "end_ns" : "start_ns + dur_ns";
  const reach = probe.covers && !kind.isInstant ? end : start;
  const order = { first: start, last: `${start} DESC`, longest: "dur_ns DESC" };
  const usual = order[probe.takes ?? "longest"];
  return `SELECT *, ${start} AS at ${kind.extra ? `, ${kind.extra}` : ""}
    FROM ${kind.table ?? probe.layer} AS event WHERE ${(kind.where ?? ofThread)(probe)}
    AND ${reach} >= ${Math.floor(probe.from)} AND ${start} <= ${Math.ceil(probe.to)}
    ${kind.isInstant ? "" : `ORDER BY ${probe.instant === undefined ? usual : "dur_ns"}`}
    LIMIT 1 OFFSET ${probe.instant ?? 0}`;
}

// What a box of a flame chart holds depends on the zoom, so it is no row of a table.
function boxQuestion({ owner, depth, from, to, takes }: Probe) {
  return { thread: owner, depth, from: Math.floor(from), to: Math.ceil(to), takes };
}

export async function askEvent(probe: Probe): Promise<EventRow | undefined> {
  if (probe.layer !== "stacks") return (await askRows<EventRow>(probeSql(probe)))[0];
  return (await ask<{ events: EventRow[] }>("box", encode(boxQuestion(probe)))).events[0];
}

/** A list of one event, or of none. */
export function useEvent(probe: Probe | null, channel: string): Answer<EventRow[]> {
  const isBox = probe?.layer === "stacks";
  const rows = useRows<EventRow>(probe && !isBox ? probeSql(probe) : null, channel);
  // Without a channel, since to stop the timeline's reader is to make it read the trace anew.
  const box = useAnswer<{ events: EventRow[] }>("box", isBox ? boxQuestion(probe) : null, "");
  return isBox ? { ...box, data: box.data?.events } : rows;
}

export function probeOf(selection: Selection): Probe {
  const { layer, start_ns, dur_ns } = selection;
  const to = layer === "stacks" ? start_ns + Math.max(0, dur_ns - 1) : start_ns;
  const instant = dur_ns ? undefined : (selection.nth ?? 0);
  return { ...selection, from: start_ns, to, label: labelOfSpan(selection), instant };
}

export function selectionOf(
  { layer, owner, depth }: RowId<EventLayer>,
  event: EventRow,
): Selection {
  return { layer, owner, depth, start_ns: event.at, dur_ns: event.dur_ns ?? 0 };
}
