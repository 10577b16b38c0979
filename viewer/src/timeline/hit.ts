// What lies under the pointer.
import { computed, signal } from "@preact/signals";
import type { Probe } from "../api/events";
import { type EventLayer, isPlot, type RowId } from "../api/types";
import { viewport } from "../state/viewport";
import {
  type Placed,
  pinnedTracks,
  RULER_HEIGHT,
  scrollingNearScreen,
  scrollOrigin,
  size,
  yOf,
} from "./layout";
import { eventFeed, keyOf, type Point, plotFeed, type Span, TRACE_LOSSES } from "./pictures";
import { isMarker, type Lane } from "./tracks";

export interface Hit {
  row: RowId;
  lane?: Lane;
  span?: Span;
  point?: Point;
  probe?: Probe;
}

/** On the canvas, while no button is held. */
export const pointer = signal<{ x: number; y: number } | null>(null);

export function timeAt(x: number): number {
  const { from, to } = viewport.value;
  return from + ((to - from) * x) / size.value.width;
}

/** What identifies the event of a span, or the longest one near `at` of a crowd. */
export function probeFor(row: RowId<EventLayer>, span: Span, at: number): Probe {
  const { grain, from: edge } = eventFeed.picture.value;
  const { layer, owner, depth } = row;
  const event = { layer, owner, depth, label: span.label };
  if (layer === "stacks") {
    // Its edges are rounded down, and must not reach into the boxes beside it.
    const from = Math.min(span.from + grain / 16, span.to);
    return span.label
      ? { ...event, from, to: Math.max(from, span.to - 1) }
      : { ...event, from: at, to: at };
  }
  const isWhole = span.count === 1 && span.to - span.from >= 2 * grain;
  // The pyramid knows a zone's edges only to a grain, and the picture none beyond its own.
  if (isWhole && (layer === "zones" || span.from <= edge)) {
    const middle = Math.round((span.from + span.to) / 2);
    return { ...event, from: middle, to: middle, covers: true };
  }
  const near = isWhole ? span.from : Math.max(span.from, Math.min(at, span.to));
  const from = Math.max(span.from, near - 2 * grain);
  return { ...event, from, to: Math.min(span.to + grain / 16, near + 2 * grain) };
}

function distanceTo(span: Span, at: number): number {
  return Math.max(span.from - at, at - span.to, 0);
}

export function spanNear(row: RowId, at: number, slack: number): Span | undefined {
  let nearest: Span | undefined;
  for (const span of eventFeed.picture.value.spans.get(keyOf(row)) ?? [])
    if (distanceTo(span, at) <= (nearest ? distanceTo(nearest, at) : slack)) nearest = span;
  return nearest;
}

function hitInRow(row: RowId, x: number, lane?: Lane): Hit | undefined {
  const { layer } = row;
  const at = timeAt(x);
  if (isPlot(layer)) {
    const point = plotFeed.picture.value.points.get(keyOf(row))?.findLast((it) => it.at <= at);
    return point && { row, lane, point };
  }
  const slack = isMarker(layer) ? 5 : layer === "stalls" ? 1 : 2.5;
  const span = spanNear(row, at, timeAt(x + slack) - at);
  if (!span) return layer === "cores" ? { row, lane } : undefined;
  return { row, lane, span, probe: probeFor({ ...row, layer }, span, at) };
}

function hitInLane(lane: Lane, x: number, y: number): Hit | undefined {
  const { layer, owner } = lane;
  if (y < lane.top || y >= lane.top + lane.height) return undefined;
  const inRow = (depth: number) => hitInRow({ layer, owner, depth }, x, lane);
  if (lane.pitch) return inRow(lane.firstDepth + Math.floor((y - lane.top) / lane.pitch));
  const hits = [inRow(1), inRow(0)];
  return hits.find((hit) => hit?.span && !distanceTo(hit.span, timeAt(x))) ?? hits.find(Boolean);
}

function trackAt(y: number): Placed | undefined {
  const candidates = y < scrollOrigin.value ? pinnedTracks.value.placed : scrollingNearScreen();
  return candidates.find((placed) => y >= yOf(placed) && y < yOf(placed) + placed.track.height);
}

export function hitAt(x: number, y: number): Hit | undefined {
  if (y < RULER_HEIGHT) return hitInRow(TRACE_LOSSES, x);
  const placed = trackAt(y);
  // A loss is painted over all else, and a stall lets the zones through.
  const order = (lane: Lane) => (lane.layer === "losses" ? -1 : 0);
  return placed?.track.lanes
    .toSorted((a, b) => order(a) - order(b))
    .map((lane) => hitInLane(lane, x, y - yOf(placed)))
    .find(Boolean);
}

export const hover = computed(() => {
  const place = pointer.value;
  return place && { ...place, hit: hitAt(place.x, place.y) };
});
