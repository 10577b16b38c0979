// Stacks the tracks from top to bottom, pinned ones first, and tells which are on the screen.
import { computed, signal } from "@preact/signals";
import type { RowId } from "../api/types";
import { pinned, topTrack, trackFilter } from "../state/view";
import { hasText } from "../text";
import { fitPins } from "./pins";
import { families, type Lane, type Track } from "./tracks";

export const RULER_HEIGHT = 28;

/** Its `top` counts from the top of the pinned or of the scrolling tracks. */
export interface Placed {
  track: Track;
  top: number;
  isPinned: boolean;
}

/** Of the canvas, with the ruler. */
export const size = signal({ width: 0, height: 0 });

function stack(tracks: Track[], isPinned: boolean): { placed: Placed[]; height: number } {
  let height = 0;
  const placed = tracks.map((track) => {
    height += track.height;
    return { track, top: height - track.height, isPinned };
  });
  return { placed, height };
}

const PINS_SHARE = 0.75; // of the height; the rest is left to the other tracks

export const pinnedTracks = computed(() => {
  const all = pinned.value.length ? families.value.flat() : [];
  const wanted = pinned.value.flatMap((id) => all.find((track) => track.id === id) ?? []);
  return stack(fitPins(wanted, (size.value.height - RULER_HEIGHT) * PINS_SHARE), true);
});

/** What the filter leaves of each family. */
export const filteredFamilies = computed(() => {
  const matches = (track: Track) => hasText(`${track.title} ${track.note}`, trackFilter.value);
  return families.value.flatMap(([heading, ...members]) => {
    if (!heading) return [];
    const wanted = matches(heading) && !members.some(matches) ? members : members.filter(matches);
    if (!wanted.length && !matches(heading)) return [];
    return [[heading, ...wanted]];
  });
});

export const scrollingTracks = computed(() => {
  const pins = new Set(pinnedTracks.value.placed.map(({ track }) => track.id));
  const shown = filteredFamilies.value.flatMap((family) =>
    family[0]?.isFolded ? family.slice(0, 1) : family.filter((track) => !pins.has(track.id)),
  );
  return stack(shown, false);
});

/** Where the scrolling tracks begin on the canvas. */
export const scrollOrigin = computed(() => RULER_HEIGHT + pinnedTracks.value.height);

function confine(top: number): number {
  const room = size.value.height - scrollOrigin.value;
  return Math.round(Math.max(0, Math.min(top, scrollingTracks.value.height - room)));
}

// If that track is pinned or hidden, the next one takes its place.
export const scrollTop = computed(() => {
  if (!topTrack.value) return 0;
  const { key, offset } = topTrack.value;
  const scrolling = (id: string) => {
    const placed = placedById.value.get(id);
    return placed?.isPinned ? undefined : placed;
  };
  const own = scrolling(key);
  if (own) return confine(own.top + Math.min(offset, own.track.height));
  const all = families.value.flat();
  const index = all.findIndex((track) => track.id === key);
  const next = all.slice(index).find((track) => scrolling(track.id));
  return index < 0 ? 0 : confine(scrolling(next?.id ?? "")?.top ?? Infinity);
});

export function scrollTo(wanted: number): void {
  const top = confine(wanted);
  const first = scrollingTracks.value.placed.findLast((placed) => placed.top <= top);
  topTrack.value = top && first ? { key: first.track.id, offset: top - first.top } : null;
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
