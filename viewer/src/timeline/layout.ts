// Stacks tracks from top to bottom, and within each track the lanes of its layers.
import { computed, signal } from "@preact/signals";
import type { Layer, Process, RowFacts, RowId, Thread } from "../api/types";
import { plots, trace, tracks as trackFacts } from "../state/trace";
import { folded, pinned, trackFilter } from "../state/view";
import { baseName, hasText, printable } from "../text";

export const RULER_HEIGHT = 28;
export const BOX_HEIGHT = 19;
const PADDING = 5;
const LEAST_HEIGHT = 28;
const PLOT_HEIGHT = 46;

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
  kind: "process" | "thread" | "frames" | "plot";
  title: string;
  note: string;
  process: Process;
  thread?: Thread;
  lanes: Lane[];
  height: number;
  canFold: boolean;
}

/** Its `top` counts from the top of the pinned or of the scrolling tracks. */
export interface Placed {
  track: Track;
  top: number;
  isPinned: boolean;
}

/** Of the canvas, with the ruler. */
export const size = signal({ width: 0, height: 0 });
export const scrollTop = signal(0);

function laneOf(facts: RowFacts, top: number, pitch: number, rows = 1): Lane {
  const { layer, owner } = facts;
  const firstDepth = facts.name === undefined ? 0 : facts.depth;
  return { facts, layer, owner, firstDepth, rows, top, pitch, height: pitch * rows };
}

/** From the top of a thread's track down, with the height of a row. */
const THREAD_LANES: [Layer, number][] = [
  ["messages", 11],
  ["samples", 7],
  ["waits", 7],
  ["zones", BOX_HEIGHT],
];

function threadLanes(facts: RowFacts[], isFolded: boolean): { lanes: Lane[]; height: number } {
  const hasBoxes = facts.some((row) => row.layer === "zones");
  const lanes: Lane[] = [];
  let top = PADDING;
  for (const [layer, usual] of THREAD_LANES) {
    const row = facts.find((other) => other.layer === layer);
    if (!row || (isFolded && hasBoxes && usual < BOX_HEIGHT)) continue;
    const pitch = layer === "samples" && !hasBoxes && !isFolded ? 2 * BOX_HEIGHT : usual;
    const lane = laneOf(row, top, pitch, isFolded ? 1 : row.depth + 1);
    lanes.push(layer === "waits" ? { ...lane, rows: 2, pitch: 0, height: pitch } : lane);
    top += lanes.at(-1)?.height ?? 0;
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
  const { lanes, height } = threadLanes(facts, folds.has(id));
  const canFold = folds.has(id) || height > LEAST_HEIGHT + 1;
  const title = printable(thread.name) || "thread";
  return {
    id,
    kind: "thread",
    title,
    note: `${thread.tid}`,
    process,
    thread,
    lanes,
    height,
    canFold,
  };
}

function namedTrack(facts: RowFacts, process: Process, folds: Set<string>): Track {
  const id = `${facts.layer[0]}${facts.owner}.${facts.depth}`;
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
const families = computed<Track[][]>(() => {
  const folds = new Set(folded.value);
  const rows = [...trackFacts.value.rows, ...plots.value];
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
      ...(threads.get(process.id) ?? []).map((thread) =>
        threadTrack(thread, process, ofThread.get(thread.id) ?? [], folds),
      ),
      ...named.filter((track) => track.kind === "plot"),
    ];
  });
});

function stack(tracks: Track[], isPinned: boolean): { placed: Placed[]; height: number } {
  let height = 0;
  const placed = tracks.map((track) => {
    height += track.height;
    return { track, top: height - track.height, isPinned };
  });
  return { placed, height };
}

// Pins that would crowd out the other tracks are not honoured.
export const pinnedTracks = computed(() => {
  const all = pinned.value.length ? families.value.flat() : [];
  let room = (size.value.height - RULER_HEIGHT) * 0.75;
  const fitting = pinned.value
    .flatMap((id) => all.find((track) => track.id === id) ?? [])
    .filter((track) => {
      const fits = track.height <= room;
      room -= fits ? track.height : 0;
      return fits;
    });
  return stack(fitting, true);
});

export const scrollingTracks = computed(() => {
  const folds = new Set(folded.value);
  const pins = new Set(pinnedTracks.value.placed.map(({ track }) => track));
  const matches = (track: Track) => hasText(`${track.title} ${track.note}`, trackFilter.value);
  const shown = families.value.flatMap(([heading, ...members]) => {
    if (!heading) return [];
    const wanted = matches(heading) && !members.some(matches) ? members : members.filter(matches);
    if (!wanted.length && !matches(heading)) return [];
    return [heading, ...(folds.has(heading.id) ? [] : wanted.filter((track) => !pins.has(track)))];
  });
  return stack(shown, false);
});

/** Where the scrolling tracks begin on the canvas. */
export const scrollOrigin = computed(() => RULER_HEIGHT + pinnedTracks.value.height);

export function scrollTo(top: number): void {
  const room = size.value.height - scrollOrigin.value;
  scrollTop.value = Math.round(Math.max(0, Math.min(top, scrollingTracks.value.height - room)));
}

export function yOf({ top, isPinned }: Placed): number {
  return isPinned ? RULER_HEIGHT + top : scrollOrigin.value + top - scrollTop.value;
}

/** The scrolling tracks that are on the screen, or within `margin` of it. */
export function scrollingNearScreen(margin = 0): Placed[] {
  const { placed } = scrollingTracks.value;
  const from = scrollTop.value - margin;
  const to = scrollTop.value + size.value.height - scrollOrigin.value + margin;
  const firstEndingAfter = (y: number) => {
    let [low, high] = [0, placed.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      const { top = 0, track } = placed[middle] ?? {};
      if (top + (track?.height ?? 0) <= y) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return placed.slice(firstEndingAfter(from), firstEndingAfter(to) + 1);
}

export function nearScreen(margin = 0): Placed[] {
  return [...scrollingNearScreen(margin), ...pinnedTracks.value.placed];
}

/** The lane's depths that lie on the screen or within `margin` of it, as first and end. */
export function depthsNearScreen(placed: Placed, lane: Lane, margin = 0): [number, number] {
  const rowAt = (y: number) => (y - yOf(placed) - lane.top) / lane.pitch;
  const clamp = (row: number) => lane.firstDepth + Math.max(0, Math.min(lane.rows, row));
  if (!lane.pitch) return [0, lane.rows];
  return [clamp(Math.floor(rowAt(-margin))), clamp(Math.ceil(rowAt(size.value.height + margin)))];
}

export function rowTop(placed: Placed, lane: Lane, depth: number): number {
  return yOf(placed) + lane.top + (depth - lane.firstDepth) * lane.pitch;
}

export function laneHas(lane: Lane, { layer, owner, depth }: RowId): boolean {
  const index = depth - lane.firstDepth;
  return lane.layer === layer && lane.owner === owner && index >= 0 && index < lane.rows;
}

export const placedById = computed(() => {
  const all = [...scrollingTracks.value.placed, ...pinnedTracks.value.placed];
  return new Map(all.map((placed) => [placed.track.id, placed]));
});

/** Unfolds and scrolls until the row is on the screen. */
export function revealRow(row: RowId): void {
  const id = row.layer === "frames" ? `f${row.owner}.${row.depth}` : `t${row.owner}`;
  const heading = families.value.find((family) => family.some((track) => track.id === id))?.[0];
  if (!heading) return;
  folded.value = folded.value.filter((other) => other !== id && other !== heading.id);
  if (!placedById.value.has(id)) trackFilter.value = "";
  const placed = placedById.value.get(id);
  const lane = placed?.track.lanes.find((other) => laneHas(other, row));
  if (!placed || !lane || placed.isPinned) return;
  const y = rowTop(placed, lane, row.depth);
  if (y < scrollOrigin.value || y + BOX_HEIGHT > size.value.height)
    scrollTo(scrollTop.value + y - (scrollOrigin.value + size.value.height) / 2);
}
