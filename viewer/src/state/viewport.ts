// The stretch of time that the timeline shows, and the ways to move it.
import { computed, signal } from "@preact/signals";
import type { Range } from "../api/types";
import { duration } from "./trace";
import { zoomed } from "./view";

const NARROWEST_NS = 40;
const MARGIN = 0.01; // of the trace, on each side
const FLIGHT_MS = 200;

export const everything = computed<Range>(() => ({
  from: -duration.value * MARGIN,
  to: duration.value * (1 + MARGIN),
}));

function confine({ from, to }: Range): Range {
  const limits = everything.value;
  const width = Math.min(Math.max(to - from, NARROWEST_NS), limits.to - limits.from);
  const start = Math.min(Math.max((from + to - width) / 2, limits.from), limits.to - width);
  return { from: start, to: start + width };
}

/** Where the view is on its way to `zoomed`. */
const flight = signal<Range | null>(null);
let flightFrame = 0;

/** Where the view is, or will be after its flight. */
export const settledView = computed(() =>
  zoomed.value ? confine(zoomed.value) : everything.value,
);
export const viewport = computed(() => flight.value ?? settledView.value);

export function moveTo(target: Range): void {
  cancelAnimationFrame(flightFrame);
  const limits = everything.value;
  zoomed.value = target.to - target.from >= limits.to - limits.from ? null : confine(target);
  flight.value = null;
}

export function panBy(ns: number): void {
  moveTo({ from: viewport.value.from + ns, to: viewport.value.to + ns });
}

export function zoomAround(ns: number, factor: number): void {
  const { from, to } = viewport.value;
  const scale = Math.max(factor, NARROWEST_NS / (to - from));
  moveTo({ from: ns - (ns - from) * scale, to: ns + (to - ns) * scale });
}

// The width changes by equal factors, and the place in step with it, so that nothing slides past.
function between(start: Range, end: Range, progress: number): Range {
  const [first, last] = [start.to - start.from, end.to - end.from];
  const width = first * (last / first) ** progress;
  const share = Math.abs(last / first - 1) < 0.01 ? progress : (width - first) / (last - first);
  const from = start.from + (end.from - start.from) * share;
  return { from, to: from + width };
}

export function flyTo(target: Range): void {
  const start = viewport.value;
  moveTo(target);
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const began = performance.now();
  const step = () => {
    const time = (performance.now() - began) / FLIGHT_MS;
    flight.value = time < 1 ? between(start, settledView.value, 1 - (1 - time) ** 3) : null;
    if (time < 1) flightFrame = requestAnimationFrame(step);
  };
  step();
}

/** Shows the range with some room around it. An instant is centred at the present scale. */
export function zoomToFit({ from, to }: Range): void {
  const room = to > from ? (to - from) * 0.15 : (viewport.value.to - viewport.value.from) / 2;
  flyTo({ from: from - room, to: to + room });
}

/** Moves no more than it takes to see the range well. */
export function bringIntoView(span: Range): void {
  const { from, to } = settledView.value;
  const share = (span.to - span.from) / (to - from);
  const middle = (span.from + span.to) / 2;
  const width = share > 0 && share < 0.01 ? (span.to - span.from) * 12 : to - from;
  if (share > 1) zoomToFit(span);
  else if (width < to - from || span.from < from || span.to > to)
    flyTo({ from: middle - width / 2, to: middle + width / 2 });
}
