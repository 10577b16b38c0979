// Moves the selection from event to event. The server says which is next, since the picture has
// only what is in view and large enough to see.
import { batch } from "@preact/signals";
import { ask, encode } from "../api/client";
import { type EventLayer, isPlot, type RowId } from "../api/types";
import { inspect, inTurn, showEvent, spanOf } from "../state/actions";
import { mainFrames, tracks } from "../state/trace";
import { chosenTrack, type Selection, selection } from "../state/view";
import { flyTo, settledView } from "../state/viewport";
import { laneHas, nearScreen, pinnedTracks, placedById, scrollingTracks } from "./layout";
import { keyOf } from "./pictures";
import { isRowOnScreen, revealRow } from "./reveal";
import { families, hasBoxes, isOverlay, type Lane, type Track, trackIdOf } from "./tracks";

type Direction = 1 | -1;
type Row = RowId<EventLayer>;
type Moment = Pick<Selection, "start_ns" | "dur_ns" | "nth">;

async function neighbour(
  { layer, owner, depth }: Row,
  { start_ns: start, dur_ns: dur, nth }: Moment,
  direction: Direction,
): Promise<Selection | undefined> {
  const form = encode({ layer, owner, depth, start, dur, nth, backwards: Number(direction < 0) });
  const { found } = await ask<{ found?: Moment }>("neighbour", form);
  return found && { layer, owner, depth, ...found };
}

const firstFrom = (row: Row, at: number) => neighbour(row, { start_ns: at - 1, dur_ns: 1 }, 1);
const lastUpTo = (row: Row, at: number) => neighbour(row, { start_ns: at + 1, dur_ns: 0 }, -1);

async function nearest(row: Row, at: number): Promise<Selection | undefined> {
  const [before, after] = await Promise.all([lastUpTo(row, at), firstFrom(row, at)]);
  if (!before || !after) return before ?? after;
  return at - spanOf(before).to < after.start_ns - at || before.start_ns === at ? before : after;
}

/** The event that covers the start of `event`, or else the first within it. */
async function during(row: Row, event: Selection): Promise<Selection | undefined> {
  const { from, to } = spanOf(event);
  const [before, after] = await Promise.all([lastUpTo(row, from), firstFrom(row, from)]);
  if (before && spanOf(before).to > from) return before;
  if (after && after.start_ns < Math.max(to, from + 1)) return after;
  return before && from === to && spanOf(before).to === from ? before : undefined;
}

/** From top to bottom. */
function rowsOf(lane: Lane): Row[] {
  const { layer, owner, firstDepth } = lane;
  if (isPlot(layer)) return [];
  return Array.from({ length: lane.rows }, (_, i) => ({ layer, owner, depth: firstDepth + i }));
}

function trackOf(row: RowId): Track | undefined {
  const key = trackIdOf(row);
  return families.value.flat().find((track) => track.id === key);
}

function stackedLanes({ lanes }: Track): Lane[] {
  return lanes.filter((lane) => !isPlot(lane.layer) && !isOverlay(lane));
}

const VISIBLE_SHARE = 1 / 300; // of the view: some pixels

// The scale stays as long as the event can be seen at it.
function follow(event: Selection): void {
  const [{ from, to }, view] = [spanOf(event), settledView.value];
  const old = view.to - view.from;
  const width = to > from && to - from < old * VISIBLE_SHARE ? (to - from) * 40 : old;
  const isInView =
    to - from < width / 2 ? from >= view.from && to <= view.to : to > view.from && from < view.to;
  const middle = to - from < width ? (from + to) / 2 : from + width * 0.4;
  batch(() => {
    inspect(event);
    revealRow(event);
    if (width < old || !isInView) flyTo({ from: middle - width / 2, to: middle + width / 2 });
  });
}

/** `find` starts from where the previous step landed, and gives way to a click meanwhile. */
function step(
  find: (chosen: Selection | null) => Promise<Selection | undefined>,
  show = follow,
): void {
  inTurn(async () => {
    const chosen = selection.value;
    const found = await find(chosen);
    const now = selection.value;
    if (found && now?.start_ns === chosen?.start_ns && now?.owner === chosen?.owner) show(found);
  });
}

async function firstOf(rows: Row[], find: (row: Row) => Promise<Selection | undefined>) {
  for (const row of rows) {
    const found = await find(row);
    if (found) return found;
  }
  return undefined;
}

function middleOfView(): number {
  return Math.round((settledView.value.from + settledView.value.to) / 2);
}

/** The top row of each of its lanes, those of boxes first. */
function entries(track: Track): Row[] {
  return stackedLanes(track)
    .toSorted((a, b) => Number(hasBoxes(b)) - Number(hasBoxes(a)))
    .flatMap((lane) => rowsOf(lane).slice(0, lane.pitch ? 1 : undefined));
}

// With nothing selected, what the user is looking at.
function begin(): Promise<Selection | undefined> {
  const marked = placedById.value.get(chosenTrack.value);
  const onScreen = nearScreen()
    .flatMap(({ track }) => entries(track).filter(isRowOnScreen))
    .sort((a, b) => Number(a.layer === "cores") - Number(b.layer === "cores"));
  const rows = [...(marked ? entries(marked.track) : []), ...onScreen];
  return firstOf(rows, (row) => nearest(row, middleOfView()));
}

export function stepAcross(direction: Direction): void {
  step(async (chosen) => {
    if (!chosen) return begin();
    // Blocked and preempted are two rows in one place.
    const lane = trackOf(chosen)?.lanes.find((other) => laneHas(other, chosen));
    const rows = lane && !lane.pitch ? rowsOf(lane) : [chosen];
    const found = await Promise.all(rows.map((row) => neighbour(row, chosen, direction)));
    return found
      .filter((event) => event !== undefined)
      .sort((a, b) => direction * (a.start_ns - b.start_ns))[0];
  });
}

function framesOf(process: number | undefined): Row | undefined {
  const series = tracks.value.rows
    .filter((row) => row.layer === "frames" && row.owner === process)
    .sort((a, b) => b.count - a.count)[0];
  return series && { ...series, layer: "frames" };
}

/** The rows in which something may lie above or below the event, nearest first. */
function rowsBeyond(chosen: Selection, track: Track, direction: Direction): Row[] {
  const lanes = stackedLanes(track);
  const index = lanes.findIndex((lane) => lane.layer === chosen.layer);
  const own = lanes[index];
  const next = { ...chosen, depth: chosen.depth + direction };
  const others = direction > 0 ? lanes.slice(index + 1) : lanes.slice(0, index).reverse();
  const isWithin = own?.pitch && own.facts.name === undefined && next.depth >= 0;
  const frames = direction < 0 && track.kind !== "frames" && framesOf(track.process?.id);
  return [
    ...(isWithin && next.depth <= own.facts.depth ? [next] : []),
    ...others.filter(hasBoxes).flatMap((lane) => rowsOf(lane).slice(0, 1)),
    ...(frames ? [frames] : []),
  ];
}

/** Each event that the user went up from, with the one that it led to, so that down undoes up. */
let climbed: [from: Selection, to: Selection][] = [];

const isSame = (a: Selection, b: Selection) => keyOf(a) === keyOf(b) && a.start_ns === b.start_ns;

// A frame belongs to no thread. It leads to the one that was left for it, or else to the first.
function rowsUnderFrames(frames: Track): Row[] {
  const left = climbed.at(-1)?.[0];
  const threads = scrollingTracks.value.placed
    .map(({ track }) => track)
    .filter((track) => track.thread && track.process === frames.process);
  const own = left && trackOf(left);
  const track = own?.process === frames.process ? own : threads[0];
  return track ? entries(track) : [];
}

/** To what is around the selected event or inside it, on the same track. */
export function stepDown(direction: Direction): void {
  step(async (chosen) => {
    const track = chosen && trackOf(chosen);
    if (!chosen || !track) return begin();
    const [from, to] = climbed.at(-1) ?? [];
    const isOnTrail = to !== undefined && isSame(to, chosen);
    if (direction > 0 && isOnTrail) {
      climbed.pop();
      return from;
    }
    const isUnderFrames = direction > 0 && track.kind === "frames";
    const rows = isUnderFrames ? rowsUnderFrames(track) : rowsBeyond(chosen, track, direction);
    const found = await firstOf(rows, (row) => during(row, chosen));
    if (found && direction < 0) climbed = [...(isOnTrail ? climbed : []), [chosen, found]];
    return found;
  });
}

/** To the nearest event of the next track that has any. */
export function stepTrack(direction: Direction): void {
  step(async (chosen) => {
    if (!chosen) return begin();
    const all = [...pinnedTracks.value.placed, ...scrollingTracks.value.placed].map(
      ({ track }) => track,
    );
    if (direction < 0) all.reverse();
    const later = all.slice(all.findIndex((track) => track.id === trackIdOf(chosen)) + 1);
    return firstOf(later.flatMap(entries), (row) => nearest(row, chosen.start_ns));
  });
}

/** From the frame in which the selected event begins, among those of its process. */
export function stepFrame(direction: Direction): void {
  step(async (chosen) => {
    if (chosen?.layer === "frames") return neighbour(chosen, chosen, direction);
    const main = mainFrames.value?.owner;
    const row = framesOf(chosen ? trackOf(chosen)?.process?.id : main) ?? framesOf(main);
    if (!row) return chosen ? neighbour(chosen, chosen, direction) : undefined;
    const at = chosen?.start_ns ?? middleOfView();
    // There may be a pause between two frames.
    const last = await lastUpTo(row, at);
    if (!last || spanOf(last).to <= at) return direction > 0 ? firstFrom(row, at) : last;
    return chosen ? neighbour(row, last, direction) : last;
  }, showEvent);
}
