// The trace as the server last described it, kept up to date while the file changes.
import { batch, computed, signal } from "@preact/signals";
import { abandonRequests, ask, encode, messageOf, outage } from "../api/client";
import {
  type DefaultLane,
  isPlot,
  type Layer,
  type RowFacts,
  type RowId,
  type Thread,
  type TraceFacts,
} from "../api/types";
import { formatCount, formatDuration, printable } from "../text";
import { frameForm } from "./frames";
import { amend } from "./url";
import { selection, zoomed } from "./view";

const LIVE_POLL_MS = 400;
const IDLE_POLL_MS = 2000;
const OUTAGE_POLL_MS = 1000;

interface Tracks {
  rows: RowFacts[];
  activity: number[];
  /** No process stands out if very many shared the work. */
  main_work?: { process: number | null; from_ns: number; to_ns: number };
}

export const trace = signal<TraceFacts | null>(null);
export const tracks = signal<Tracks>({ rows: [], activity: [] });
export const plots = signal<RowFacts[]>([]);
/** The pool of which the heap's figures are, unless the user chooses another. */
export const usualPool = signal(0);
/** As the server last said. */
export const isLive = signal(false);
/** Why the trace or the timeline could not be loaded. It lasts until the next poll succeeds. */
export const failure = signal<string | null>(null);

/** How often other frames have been chosen. */
const frameTurn = signal(0);

/** Changes whenever answers may: with the file, and with the frames that are shown. */
export const version = computed(() => (trace.value?.version ?? 0) + frameTurn.value * 2 ** 32);
export const duration = computed(() => Math.max(1, trace.value?.end_ns ?? 0));

export function thread(id: number): Thread | undefined {
  return trace.value?.threads[id - 1];
}

export function threadName(id: number): string {
  const found = thread(id);
  return found ? `${printable(found.name)} (${numberOf(found)})` : "unknown thread";
}

/** What tells it from others of its name. */
export function numberOf({ id, tid, is_fiber, groups_of }: Thread): string {
  if (groups_of) return `${thread(groups_of)?.tid}`;
  return is_fiber ? `fiber ${id}` : `${tid}`;
}

export function defaultLane(layer: Layer): DefaultLane | undefined {
  return trace.value?.default_lanes.find((lane) => lane.layer === layer);
}

export function rowFacts({ layer, owner, depth }: RowId): RowFacts | undefined {
  return (isPlot(layer) ? plots.value : tracks.value.rows).find(
    (row) =>
      row.layer === layer && row.owner === owner && (row.name === undefined || row.depth === depth),
  );
}

/** The series with the most frames. */
export const mainFrames = computed(() =>
  tracks.value.rows
    .filter((row) => row.layer === "frames")
    .sort((a, b) => b.count - a.count)
    .at(0),
);

// A view that shows the end of a growing trace moves along with it.
function keepUp(oldEnd: number, newEnd: number): void {
  const view = zoomed.value;
  if (view && view.to >= oldEnd && view.from < oldEnd && newEnd > view.to)
    zoomed.value = { from: view.from + newEnd - view.to, to: newEnd };
}

// A trace that is recorded anew has the old one's names and much of its shape, but not its events.
function forgetEvent(): void {
  selection.value = null;
}

interface FileState {
  version: number;
  live: boolean;
}

function askFile(isUnfinished: boolean): Promise<FileState> {
  return ask<FileState>("version", encode({ unfinished: Number(isUnfinished) }));
}

/** The version of which everything has come. */
let loaded = 0;
let loadedFrames = frameForm.peek();

async function load(file: FileState): Promise<void> {
  const frames = frameForm.peek();
  const [facts, rows] = await Promise.all([ask<TraceFacts>("trace"), ask<Tracks>("tracks")]);
  // The server says whether it is being recorded only once it is known to be unfinished.
  const now = facts.finished || file.live ? file : await askFile(true);
  const isGrowing = !facts.finished && (now.live || now.version > facts.version);
  batch(() => {
    const oldEnd = trace.value?.end_ns;
    if (oldEnd !== undefined) amend(() => keepUp(oldEnd, facts.end_ns));
    if (trace.value && trace.value.info.started !== facts.info.started) amend(forgetEvent);
    if (frames !== loadedFrames) frameTurn.value++;
    loadedFrames = frames;
    trace.value = facts;
    tracks.value = rows;
    isLive.value = isGrowing;
  });
  // The heap has to be replayed for these, which the rest does not wait for.
  const hasPlots = facts.counts.counters || facts.counts.allocations;
  const reply = hasPlots ? await ask<{ rows: RowFacts[]; usual_pool: number }>("plots") : null;
  batch(() => {
    plots.value = reply?.rows ?? [];
    usualPool.value = reply?.usual_pool ?? 0;
  });
  loaded = facts.version;
}

let nextPoll: ReturnType<typeof setTimeout> | undefined;
let isPolling = false;

export async function followTrace(): Promise<void> {
  if (isPolling) return;
  clearTimeout(nextPoll);
  isPolling = true;
  const started = performance.now();
  try {
    const file = await askFile(trace.value?.finished === false);
    if (file.version !== loaded || frameForm.peek() !== loadedFrames) await load(file);
    else isLive.value = file.live;
    failure.value = null;
  } catch (cause) {
    failure.value = messageOf(cause);
  }
  isPolling = false;
  // Following takes at most a third of the time, so that it leaves the recording its processors.
  const usual = trace.value?.finished === false ? LIVE_POLL_MS : IDLE_POLL_MS;
  const pause = Math.max(usual, 2 * (performance.now() - started));
  const isBehind = frameForm.peek() !== loadedFrames && !failure.value;
  nextPoll = setTimeout(followTrace, outage.value ? OUTAGE_POLL_MS : isBehind ? 0 : pause);
}

frameForm.subscribe((form) => form !== loadedFrames && setTimeout(followTrace));

/** Tries at once, on a new connection, what would otherwise be tried after a while. */
export function reconnect(): void {
  if (outage.value) abandonRequests();
  setTimeout(followTrace);
}

/** The weight of samples is CPU time, unless they count an event. */
export function formatSampled(weight: number): string {
  return (trace.value?.info.sample_event ? formatCount : formatDuration)(weight);
}
