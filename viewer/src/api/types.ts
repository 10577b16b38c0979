// The replies that several parts of the page read.

export interface Range {
  from: number;
  to: number;
}

/** The layers of events that the page has code for. */
const CUSTOM_LAYERS = [
  "zones",
  "waits",
  "locks",
  "gpu",
  "fibers",
  "spans",
  "flows",
  "samples",
  "stacks",
  "cores",
  "stalls",
  "losses",
  "frames",
] as const;
export type CustomLayer = (typeof CUSTOM_LAYERS)[number];
/** Any that the server lists as a `DefaultLane`. Those that a panel leads to are spelled out. */
export type DefaultLayer = "calls" | "messages" | (string & { readonly isFromServer: true });
export type EventLayer = CustomLayer | DefaultLayer;
export type PlotLayer = "counters" | "heap";
export type Layer = EventLayer | PlotLayer;
/** Where a flame chart shows waits is a layer too, but has no lane and no events. */
export type PictureLayer = Layer | "stack_waits";

export function isPlot(layer: Layer): layer is PlotLayer {
  return layer === "counters" || layer === "heap";
}

export function isCustom(layer: Layer): layer is CustomLayer {
  return CUSTOM_LAYERS.some((custom) => custom === layer);
}

/** Of a table that src/tool/trace/tables.inc declares IN_VIEWER. `layer` is its name in SQL too. */
export interface DefaultLane {
  layer: DefaultLayer;
  row_name: string;
  is_instant: boolean;
  is_named: boolean;
  has_depth: boolean;
}

/** Names a row of the timeline. The server's timeline/layers.h says what owner and depth mean. */
export interface RowId<L extends Layer = Layer> {
  layer: L;
  owner: number;
  depth: number;
}

/** A row that has a name, or else all rows of an owner, with the greatest depth. */
export interface RowFacts extends RowId {
  count: number;
  name?: string;
  /** If the owner is neither a thread nor a process. */
  process?: number;
  /** Of such an owner. */
  title?: string;
  low?: number;
  high?: number;
  median_ns?: number;
  max_ns?: number;
  /** The CPU time of a thread's samples, or of the runs on a core. */
  busy_ns?: number;
  /** Of stacks: the levels that nearly all have in common, and that few exceed. */
  trunk?: number;
  usual?: number;
}

export interface Process {
  id: number;
  pid: number;
  /** Only in a merge of several. */
  host?: string;
  command: string;
  start_ns: number;
  end_ns: number;
  ending: "running" | "exited" | "killed" | "replaced" | "unknown";
  exit_code: number | null;
  signal: string | null;
  untraced: string | null;
}

export interface Thread {
  id: number;
  process: number;
  tid: number;
  is_fiber: boolean;
  /** The thread whose GL debug groups it has. Such a track is drawn like a fiber. */
  groups_of: number | null;
  name: string;
  start_ns: number;
  end_ns: number;
}

export interface Loss {
  kind: string;
  count: number;
  first_ns: number;
  last_ns: number;
}

export type Counted =
  | "zones"
  | "samples"
  | "waits"
  | "lock_waits"
  | "calls"
  | "gpu_zones"
  | "counters"
  | "messages"
  | "spans"
  | "fiber_runs"
  | "flow_steps"
  | "allocations"
  | "memory"
  | "page_faults"
  | "frame_images";

/** From `heap` on they say that the recording asked for such events. */
type InfoKey =
  | "command"
  | "started"
  | "version"
  | "system"
  | "cpus"
  | "sample_hz"
  | "imported"
  | "heap"
  | "waits"
  | "locks"
  | "calls"
  | "memory"
  | "counted"
  | "sample_event";

export interface TraceFacts {
  version: number;
  path: string;
  /** The trace to compare with. */
  base: string | null;
  bytes: number;
  end_ns: number;
  finished: boolean;
  info: Record<InfoKey, string | null>;
  notes: string[];
  has_scripts: boolean;
  warnings: string[];
  counts: Record<Counted, number>;
  has_disassembler: boolean;
  default_lanes: DefaultLane[];
  processes: Process[];
  threads: Thread[];
  first_names: string[];
  stalls: number;
  stalled_ns: number;
  longest_stall_ns: number;
  losses: Loss[];
}

export interface FunctionFacts {
  name: string;
  module: string;
  file: string | null;
  line: number | null;
}
