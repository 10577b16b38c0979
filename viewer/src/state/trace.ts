// The trace as the server last described it, kept up to date while the file changes.
import { batch, computed, signal } from "@preact/signals";
import { ask, encode, messageOf } from "../api/client";
import type { RowFacts, RowId, Thread, TraceFacts } from "../api/types";
import { printable } from "../text";
import { zoomed } from "./view";

const LIVE_POLL_MS = 400;
const IDLE_POLL_MS = 2000;

interface Tracks {
  rows: RowFacts[];
  activity: number[];
}

export const trace = signal<TraceFacts | null>(null);
export const tracks = signal<Tracks>({ rows: [], activity: [] });
export const plots = signal<RowFacts[]>([]);
/** The pool of which the heap's figures are, unless the user chooses another. */
export const usualPool = signal(0);
export const isLive = signal(false);
export const failure = signal<string | null>(null);

export const version = computed(() => trace.value?.version ?? 0);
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

export function rowFacts({ layer, owner, depth }: RowId): RowFacts | undefined {
  return tracks.value.rows.find(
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

async function load(): Promise<void> {
  const [facts, rows] = await Promise.all([ask<TraceFacts>("trace"), ask<Tracks>("tracks")]);
  batch(() => {
    if (trace.value) keepUp(trace.value.end_ns, facts.end_ns);
    trace.value = facts;
    tracks.value = rows;
  });
  // The heap has to be replayed for these, which the rest does not wait for.
  const hasPlots = facts.counts.counters || facts.counts.allocations;
  const reply = hasPlots ? await ask<{ rows: RowFacts[]; usual_pool: number }>("plots") : null;
  batch(() => {
    plots.value = reply?.rows ?? [];
    usualPool.value = reply?.usual_pool ?? 0;
  });
}

export async function followTrace(): Promise<void> {
  const started = performance.now();
  try {
    const unfinished = trace.value?.finished === false ? 1 : 0;
    const file = await ask<{ version: number; live: boolean }>("version", encode({ unfinished }));
    if (file.version !== version.value) await load();
    isLive.value = file.live && !trace.value?.finished;
    failure.value = null;
  } catch (cause) {
    failure.value = messageOf(cause);
  }
  // Following takes at most a third of the time, so that it leaves the recording its processors.
  const pause = trace.value?.finished === false ? LIVE_POLL_MS : IDLE_POLL_MS;
  setTimeout(followTrace, Math.max(pause, 2 * (performance.now() - started)));
}
