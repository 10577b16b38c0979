// Brings a track or one of its rows on the screen.
import type { RowId } from "../api/types";
import { trackFilter } from "../state/view";
import { setFolded, showAllLevels } from "./folds";
import {
  laneHas,
  type Placed,
  placedById,
  rowTop,
  scrollOrigin,
  scrollTo,
  scrollTop,
  size,
  yOf,
} from "./layout";
import { BOX_HEIGHT, families, trackIdOf } from "./tracks";

/** Unfolds, and lifts the filter, as far as it takes for the track to be among those shown. */
function uncover(key: string): Placed | undefined {
  const heading = families.value.find((family) => family.some((track) => track.id === key))?.[0];
  if (!heading) return undefined;
  if (!placedById.value.has(key) && heading.isFolded) setFolded(heading.id, false);
  if (!placedById.value.has(key)) trackFilter.value = "";
  return placedById.value.get(key);
}

function isOnScreen(placed: Placed, y: number, height: number): boolean {
  return placed.isPinned || (y >= scrollOrigin.value && y + height <= size.value.height);
}

/** Where the row is on the canvas, unless it is hidden. */
function placeOf(row: RowId): [Placed, y: number, height: number] | undefined {
  const placed = placedById.value.get(trackIdOf(row));
  const lane = placed?.track.lanes.find((other) => laneHas(other, row));
  if (!placed || !lane) return undefined;
  return [placed, rowTop(placed, lane, row.depth), Math.min(lane.height, BOX_HEIGHT)];
}

export function isRowOnScreen(row: RowId): boolean {
  const place = placeOf(row);
  return place !== undefined && isOnScreen(...place);
}

// As much of the track as fits comes along, with its name if that is near enough.
function scrollToPart(placed: Placed, y: number, height: number): void {
  if (isOnScreen(placed, y, height)) return;
  const room = size.value.height - scrollOrigin.value;
  const centred = scrollTop.value + y + height / 2 - scrollOrigin.value - room / 2;
  const isNearName = y + height - yOf(placed) <= room;
  const whole = placed.top - Math.max(0, (room - placed.track.height) / 2);
  scrollTo(isNearName ? whole : centred);
}

export function revealTrack(key: string): void {
  const placed = uncover(key);
  if (placed) scrollToPart(placed, yOf(placed), Math.min(placed.track.height, 3 * BOX_HEIGHT));
}

export function revealRow(row: RowId): void {
  const key = trackIdOf(row);
  if (!uncover(key)) return;
  if (!placeOf(row)) setFolded(key, false);
  if (!placeOf(row) && row.layer === "stacks") showAllLevels(key);
  const place = placeOf(row);
  if (place) scrollToPart(...place);
  else revealTrack(key);
}
