// Which levels of a thread's flame chart are shown, until the user asks for all.
import { computed } from "@preact/signals";
import type { RowFacts } from "../api/types";
import { tracks } from "../state/trace";

const BUSY_SHARE = 0.15; // of the busiest thread's CPU time
const ROWS_TO_SHARE = 32; // among the busy threads
const [FEWEST_ROWS, MOST_ROWS] = [6, 20];
const ROWS_UNLESS_BUSY = 3;
const MANY_THREADS = 32; // with more, those that are not busy get one row
const SPARE_ROWS = 2; // below the usual depth

const busyThreads = computed(() => {
  const samples = tracks.value.rows.filter((row) => row.layer === "samples");
  const most = samples.reduce((ns, row) => Math.max(ns, row.busy_ns ?? 0), 0);
  const busy = samples.filter((row) => (row.busy_ns ?? 0) >= BUSY_SHARE * most);
  return new Set(busy.map((row) => row.owner));
});

const areMany = computed(
  () => tracks.value.rows.filter((row) => row.layer === "stacks").length > MANY_THREADS,
);

export type Levels = [first: number, rows: number];

/** Where there is not room for all, the callers that nearly every stack starts with go first. */
function levelsWithin(room: number, { depth, trunk = 0 }: RowFacts, end: number): Levels {
  const first = Math.max(0, Math.min(trunk - 1, end - room));
  return [first, Math.min(room, depth + 1 - first)];
}

export function usualLevels(facts: RowFacts, isFolded: boolean): Levels {
  const { depth, usual = depth + 1 } = facts;
  const busy = busyThreads.value;
  // The first level at which its stacks differ.
  if (isFolded || (areMany.value && !busy.has(facts.owner)))
    return [Math.max(0, Math.min(facts.trunk ?? 0, usual - 1)), 1];
  if (!busy.has(facts.owner)) return levelsWithin(Math.min(ROWS_UNLESS_BUSY, usual), facts, usual);
  const room = Math.max(FEWEST_ROWS, Math.min(Math.floor(ROWS_TO_SHARE / busy.size), MOST_ROWS));
  return levelsWithin(Math.min(room, usual + SPARE_ROWS), facts, usual);
}
