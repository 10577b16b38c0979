// Makes the tracks, and within each track the lanes of its layers.
import { computed } from "@preact/signals";
import {
  isPlot,
  type Layer,
  type Process,
  type RowFacts,
  type RowId,
  type Thread,
} from "../api/types";
import { defaultLane, numberOf, plots, trace, tracks as trackFacts } from "../state/trace";
import { folded } from "../state/view";
import { baseName, printable } from "../text";

export const BOX_HEIGHT = 19;
const PADDING = 5;
const LEAST_HEIGHT = 28;
const PLOT_HEIGHT = 46;
const STRIP_HEIGHT = 7;
const INSTANT_HEIGHT = 11;

/** Its instants are drawn as shapes some pixels wide. */
export function isMarker(layer: Layer): boolean {
  return layer === "flows" || layer === "losses" || defaultLane(layer)?.is_instant === true;
}

/** Some rows of one layer and owner. `top` counts from the top of the track. */
export interface Lane {
  facts: RowFacts;
  layer: Layer;
  owner: number;
  firstDepth: number;
  rows: number;
  top: number;
  /** 0 if the rows lie on top of each other. */
  pitch: number;
  height: number;
}

export interface Track {
  id: string;
  kind: "process" | "thread" | "frames" | "stack" | "plot";
  title: string;
  note: string;
  process: Process;
  thread?: Thread;
  lanes: Lane[];
  height: number;
  canFold: boolean;
}

function laneOf(facts: RowFacts, top: number, pitch: number, rows = 1): Lane {
  const { layer, owner } = facts;
  const firstDepth = facts.name === undefined ? 0 : facts.depth;
  return { facts, layer, owner, firstDepth, rows, top, pitch, height: pitch * rows };
}

function defaultLanes(areInstants: boolean): [Layer, number][] {
  return (trace.value?.default_lanes ?? [])
    .filter((lane) => lane.is_instant === areInstants)
    .map((lane) => [lane.layer, areInstants ? INSTANT_HEIGHT : BOX_HEIGHT]);
}

/** From the top of a thread's track down, with the height of a row. */
function laneOrder({ is_fiber }: Thread): [Layer, number][] {
  return [
    ...defaultLanes(true),
    ["samples", STRIP_HEIGHT],
    ["waits", STRIP_HEIGHT],
    ["locks", STRIP_HEIGHT],
    // A fiber's runs are only its state.
    ["fibers", is_fiber ? STRIP_HEIGHT : BOX_HEIGHT],
    ["flows", 10],
    ["zones", BOX_HEIGHT],
    ...defaultLanes(false),
  ];
}

/** Debug groups follow their thread, and fibers come last. */
function placeOf({ id, is_fiber, groups_of }: Thread): number {
  if (groups_of) return groups_of + 0.5;
  return is_fiber ? 2 ** 32 + id : id;
}

function threadLanes(
  thread: Thread,
  facts: RowFacts[],
  isFolded: boolean,
): { lanes: Lane[]; height: number } {
  const order = laneOrder(thread);
  const hasBoxes = order.some(
    ([layer, usual]) => usual === BOX_HEIGHT && facts.some((row) => row.layer === layer),
  );
  const lanes: Lane[] = [];
  let top = PADDING;
  for (const [layer, usual] of order) {
    const row = facts.find((other) => other.layer === layer);
    if (!row || (isFolded && hasBoxes && usual < BOX_HEIGHT)) continue;
    const pitch = layer === "samples" && !hasBoxes && !isFolded ? 2 * BOX_HEIGHT : usual;
    const lane = laneOf(row, top, pitch, isFolded ? 1 : row.depth + 1);
    lanes.push(layer === "waits" ? { ...lane, rows: 2, pitch: 0, height: pitch } : lane);
    top += lanes.at(-1)?.height ?? 0;
    if (isFolded && usual === BOX_HEIGHT) break;
  }
  const height = Math.max(LEAST_HEIGHT, top + PADDING);
  for (const row of facts) {
    if (row.layer === "stalls") lanes.push(laneOf(row, 0, height));
    if (row.layer === "losses") lanes.push(laneOf(row, 0, 12));
  }
  return { lanes, height };
}

function threadTrack(
  thread: Thread,
  process: Process,
  facts: RowFacts[],
  folds: Set<string>,
): Track {
  const id = `t${thread.id}`;
  const { lanes, height } = threadLanes(thread, facts, folds.has(id));
  const canFold = folds.has(id) || height > LEAST_HEIGHT + 1;
  const title = printable(thread.name) || "thread";
  return {
    id,
    kind: "thread",
    title,
    note: numberOf(thread),
    process,
    thread,
    lanes,
    height,
    canFold,
  };
}

export function trackIdOf({ layer, owner, depth }: RowId): string {
  if (layer === "frames" || isPlot(layer)) return `${layer[0]}${owner}.${depth}`;
  return `${layer === "gpu" || layer === "spans" ? layer[0] : "t"}${owner}`;
}

function namedTrack(facts: RowFacts, process: Process, folds: Set<string>): Track {
  const id = trackIdOf(facts);
  const isFrames = facts.layer === "frames";
  const pitch = isFrames || folds.has(id) ? BOX_HEIGHT : PLOT_HEIGHT;
  return {
    id,
    kind: isFrames ? "frames" : "plot",
    title: printable(facts.name ?? ""),
    note: facts.layer === "counters" ? "counter" : facts.layer,
    process,
    lanes: [laneOf(facts, PADDING, pitch)],
    height: pitch + 2 * PADDING,
    canFold: !isFrames,
  };
}

/** Of a GPU context, or of the spans of one name. */
function stackTrack(facts: RowFacts, process: Process, folds: Set<string>): Track {
  const id = trackIdOf(facts);
  const isGpu = facts.layer === "gpu";
  const lane = laneOf(facts, PADDING, BOX_HEIGHT, folds.has(id) ? 1 : facts.depth + 1);
  return {
    id,
    kind: "stack",
    title: isGpu ? "GPU" : printable(facts.title ?? ""),
    note: isGpu ? `context ${facts.owner}` : "spans",
    process,
    lanes: [lane],
    height: lane.height + 2 * PADDING,
    canFold: facts.depth > 0,
  };
}

function processTrack(process: Process): Track {
  const [program = "", ...words] = printable(process.command).split(" ");
  const title = [baseName(program), ...words].join(" ");
  const [id, note] = [`p${process.id}`, `${process.pid}`];
  return { id, kind: "process", title, note, process, lanes: [], height: 26, canFold: true };
}

function groupBy<T>(items: T[], keyOf: (item: T) => number): Map<number, T[]> {
  const groups = new Map<number, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

/** Each process's heading, and then its tracks. */
export const families = computed<Track[][]>(() => {
  const folds = new Set(folded.value);
  const all = [...trackFacts.value.rows, ...plots.value];
  const rows = all.filter((row) => row.process === undefined);
  const stacks = groupBy(
    all.filter((row) => row.process !== undefined),
    (row) => row.process ?? 0,
  );
  const byOwner = (isNamed: boolean) =>
    groupBy(
      rows.filter((row) => (row.name !== undefined) === isNamed),
      (row) => row.owner,
    );
  const [ofProcess, ofThread] = [byOwner(true), byOwner(false)];
  const threads = groupBy(trace.value?.threads ?? [], (thread) => thread.process);
  return (trace.value?.processes ?? []).map((process) => {
    const named = (ofProcess.get(process.id) ?? []).map((row) => namedTrack(row, process, folds));
    return [
      processTrack(process),
      ...named.filter((track) => track.kind === "frames"),
      ...(threads.get(process.id) ?? [])
        .sort((a, b) => placeOf(a) - placeOf(b))
        .map((thread) => threadTrack(thread, process, ofThread.get(thread.id) ?? [], folds)),
      ...(stacks.get(process.id) ?? []).map((row) => stackTrack(row, process, folds)),
      ...named.filter((track) => track.kind === "plot"),
    ];
  });
});
