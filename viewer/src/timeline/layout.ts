// Stacks the tracks from top to bottom, pinned ones first, and tells which are on the screen.
import { computed, signal } from "@preact/signals";
import type { RowId } from "../api/types";
import { folded, pinned, trackFilter } from "../state/view";
import { hasText } from "../text";
import { BOX_HEIGHT, families, type Lane, type Track, trackIdOf } from "./tracks";

export const RULER_HEIGHT = 28;

/** Its `top` counts from the top of the pinned or of the scrolling tracks. */
export interface Placed {
  track: Track;
  top: number;
  isPinned: boolean;
}

/** Of the canvas, with the ruler. */
export const size = signal({ width: 0, height: 0 });
export const scrollTop = signal(0);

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
  const id = trackIdOf(row);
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
