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
import {
  defaultLane,
  duration,
  numberOf,
  plots,
  rowFacts,
  trace,
  tracks as trackFacts,
} from "../state/trace";
import { folded } from "../state/view";
import { baseName, counted, formatShare, printable } from "../text";
import { CORES, opened } from "./folds";
import { type Levels, usualLevels } from "./stack_levels";

export const BOX_HEIGHT = 19;
const STACK_HEIGHT = 16;
const HEADING_HEIGHT = 26;
const PADDING = 5;
const LEAST_HEIGHT = 28;
const PLOT_HEIGHT = 46;
const STRIP_HEIGHT = 7;
const INSTANT_HEIGHT = 11;
const [FEW_CORES, MANY_CORES] = [4, 16];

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
  /** Its key, which stays while the trace grows. Pins, folds and the scroll are kept by it. */
  id: string;
  kind: "group" | "thread" | "frames" | "stack" | "plot" | "core";
  title: string;
  note: string;
  /** The cores have none. */
  process?: Process;
  thread?: Thread;
  lanes: Lane[];
  height: number;
  canFold: boolean;
  isFolded: boolean;
  /** Of a thread that has stacks, if usually not all their levels are shown. */
  levels?: { shown: Levels; total: number; areAllShown: boolean };
}

/** It lies over the other lanes, and not among them. */
export function isOverlay({ layer }: Lane): boolean {
  return layer === "stalls" || layer === "losses";
}

export function hasBoxes(lane: Lane): boolean {
  if (isOverlay(lane) || lane.layer === "samples") return false;
  return lane.pitch >= STACK_HEIGHT;
}

export function threadKey(id: number): string {
  return `t${id}`;
}

/** What the user has folded, and opened further. */
interface Choices {
  folds: Set<string>;
  opens: Set<string>;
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

// What the program has marked comes first, so beside that the stacks wait to be asked for.
function levelsOf(stacks: RowFacts, hasMarks: boolean, isFolded: boolean, isOpen: boolean) {
  const total = stacks.depth + 1;
  const usual: Levels = hasMarks ? [0, 0] : usualLevels(stacks, isFolded);
  const areAllShown = isOpen && !isFolded;
  const shown: Levels = areAllShown ? [0, total] : usual;
  return { shown, total, areAllShown, isCut: usual[1] < total };
}

function threadTrack(thread: Thread, process: Process, facts: RowFacts[], choices: Choices): Track {
  const id = threadKey(thread.id);
  const isFolded = choices.folds.has(id);
  const order = laneOrder(thread);
  const rowOf = (layer: Layer) => facts.find((row) => row.layer === layer);
  const hasMarks = order.some(
    ([layer, pitch]) => pitch === BOX_HEIGHT && layer !== "io_calls" && rowOf(layer),
  );
  const stacks = rowOf("stacks");
  const lanes: Lane[] = [];
  let top = PADDING;
  const add = (lane: Lane) => {
    lanes.push(lane);
    top += lane.height;
  };
  for (const [layer, pitch] of order) {
    const row = rowOf(layer);
    if (!row || (isFolded && (hasMarks || stacks) && pitch < BOX_HEIGHT)) continue;
    const lane = laneOf(row, top, pitch, isFolded ? 1 : row.depth + 1);
    add(layer === "waits" ? { ...lane, rows: 2, pitch: 0, height: pitch } : lane);
    if (isFolded && pitch === BOX_HEIGHT) break;
  }
  const levels = stacks && levelsOf(stacks, hasMarks, isFolded, choices.opens.has(id));
  const [firstDepth, rows] = levels?.shown ?? [0, 0];
  if (stacks && rows) add({ ...laneOf(stacks, top, STACK_HEIGHT, rows), firstDepth });
  const height = Math.max(LEAST_HEIGHT, top + PADDING);
  for (const row of facts) {
    if (row.layer === "stalls") lanes.push(laneOf(row, 0, height));
    if (row.layer === "losses") lanes.push(laneOf(row, 0, 12));
  }
  return {
    id,
    kind: "thread",
    title: printable(thread.name) || "thread",
    note: numberOf(thread),
    process,
    thread,
    lanes,
    height,
    canFold: isFolded || height > LEAST_HEIGHT + 1,
    isFolded,
    levels: levels?.isCut ? levels : undefined,
  };
}

// What has a name goes by it, since its number depends on the order in which things came up.
export function trackIdOf(row: RowId & Partial<RowFacts>): string {
  const { layer, owner } = row;
  if (layer === "cores") return `cpu${owner}`;
  if (layer === "gpu") return `g${owner}`;
  if (layer !== "spans" && layer !== "frames" && !isPlot(layer)) return threadKey(owner);
  const { process = owner, name, title } = row.name || row.title ? row : (rowFacts(row) ?? row);
  return `${layer[0]}${process}.${name ?? title}`;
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
    isFolded: folds.has(id),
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
    note: isGpu ? printable(facts.title || `context ${facts.owner}`) : "spans",
    process,
    lanes: [lane],
    height: lane.height + 2 * PADDING,
    canFold: facts.depth > 0,
    isFolded: folds.has(id),
  };
}

function heading(id: string, title: string, note: string, isFolded: boolean): Track {
  const height = HEADING_HEIGHT;
  return { id, kind: "group", title, note, lanes: [], height, canFold: true, isFolded };
}

export function processKey(id: number): string {
  return `p${id}`;
}

function processTrack(process: Process, folds: Set<string>): Track {
  const [program = "", ...words] = printable(process.command).split(" ");
  const host = process.host === undefined ? [] : [`${printable(process.host)}:`];
  const [id, title] = [processKey(process.id), [...host, baseName(program), ...words].join(" ")];
  return { ...heading(id, title, `${process.pid}`, folds.has(id)), process };
}

function coreTrack(facts: RowFacts): Track {
  return {
    id: trackIdOf(facts),
    kind: "core",
    title: `CPU ${facts.owner}`,
    note: formatShare(facts.busy_ns ?? 0, duration.value),
    lanes: [laneOf(facts, 2, BOX_HEIGHT)],
    height: BOX_HEIGHT + 4,
    canFold: false,
    isFolded: false,
  };
}

// They start out folded where they would push more telling tracks off the screen.
function coreTracks(rows: RowFacts[], { folds, opens }: Choices): Track[][] {
  const cores = rows.filter((row) => row.layer === "cores");
  if (!cores.length) return [];
  const sampled = rows.filter((row) => row.layer === "samples").length;
  // Where no process stands out, as in a build, nothing else gives an overview.
  const most = trackFacts.value.main_work?.process ? FEW_CORES : MANY_CORES;
  const isTelling = sampled > 1 && cores.length <= most && !trace.value?.counts.zones;
  const isFolded = folds.has(CORES) || !(isTelling || opens.has(CORES));
  const note = `${counted(cores.length, "CPU")} used`;
  return [[heading(CORES, "Cores", note, isFolded), ...cores.map(coreTrack)]];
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

/** The cores and each process: a heading, and then its tracks. */
export const families = computed<Track[][]>(() => {
  const folds = new Set(folded.value);
  const choices = { folds, opens: new Set(opened.value) };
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
  const processes = (trace.value?.processes ?? []).map((process) => {
    const named = (ofProcess.get(process.id) ?? []).map((row) => namedTrack(row, process, folds));
    return [
      processTrack(process, folds),
      ...named.filter((track) => track.kind === "frames"),
      ...(threads.get(process.id) ?? [])
        .sort((a, b) => placeOf(a) - placeOf(b))
        .map((thread) => threadTrack(thread, process, ofThread.get(thread.id) ?? [], choices)),
      ...(stacks.get(process.id) ?? []).map((row) => stackTrack(row, process, folds)),
      ...named.filter((track) => track.kind === "plot"),
    ];
  });
  return [...coreTracks(all, choices), ...processes];
});
