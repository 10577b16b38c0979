// Paints what lies across the tracks: the ruler, the range, wake-ups, flows and endings.
import type { Layer, Process, Range } from "../api/types";
import { range } from "../state/view";
import { formatDuration, formatTime } from "../text";
import type { Brush } from "./canvas";
import { type Placed, placedById, RULER_HEIGHT, yOf } from "./layout";
import { paintLosses } from "./paint_lanes";
import { type Hop, keyOf, type Picture, type Span, TRACE_LOSSES } from "./pictures";
import { threadKey } from "./tracks";

const LEAST_TICK_PIXELS = 96;
const MOST_ARROWS = 80;

function stepOf({ view, size }: Brush): number {
  const least = Math.max(1, ((view.to - view.from) * LEAST_TICK_PIXELS) / Math.max(1, size.width));
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
}

export function ticksOf(brush: Brush): number[] {
  const [{ view }, step] = [brush, stepOf(brush)];
  const first = Math.max(0, Math.ceil(view.from / step));
  const count = Math.floor(view.to / step) - first + 1;
  return Array.from({ length: count }, (_, i) => (first + i) * step);
}

// Deep in a trace the labels count from a round time, which is shown once.
export function paintRuler(brush: Brush, picture: Picture): void {
  const { colors, size, view } = brush;
  const round = 10 ** Math.ceil(Math.log10(view.to - view.from) + 0.5);
  const base = view.from > round * 10 ? Math.floor(view.from / round) * round : 0;
  const prefix = base ? `${formatTime(base, round)} +` : "";
  const middle = RULER_HEIGHT / 2;
  brush.rect(colors.surface, 0, 0, size.width, RULER_HEIGHT);
  brush.text(colors.text, prefix, 6, middle);
  for (const tick of ticksOf(brush)) {
    const x = brush.x(tick);
    if (base && x < brush.widthOf(prefix) + 14) continue;
    brush.rect(colors.line, x, 7, 1, RULER_HEIGHT - 7);
    const label = formatTime(tick - base, stepOf(brush), view.to - base);
    if (x + 5 + brush.widthOf(label) < size.width) brush.text(colors.muted, label, x + 5, middle);
  }
  brush.rect(colors.line, 0, RULER_HEIGHT - 1, size.width, 1);
  const losses = picture.spans.get(keyOf(TRACE_LOSSES));
  paintLosses({ brush, y: RULER_HEIGHT - 10 }, losses ?? []);
}

function paintFlag(brush: Brush, color: string, text: string, middle: number, y: number): void {
  const width = brush.widthOf(text) + 14;
  const left = brush.snap(Math.max(2, Math.min(middle - width / 2, brush.size.width - width - 2)));
  brush.shape(color, (path) => path.roundRect(left, y, width, 18, 9));
  brush.text(brush.colors.surface, text, left + 7, y + 9.5);
}

export function paintRange(brush: Brush, span: Range | null = range.value): void {
  if (!span || !brush.shows(span)) return;
  const { colors, size } = brush;
  const [left, right] = [brush.x(span.from), brush.x(span.to)];
  brush.rect(colors.accent, left, 0, right - left, size.height, 0.09);
  brush.rect(colors.accent, left, 0, 1, size.height);
  brush.rect(colors.accent, right, 0, 1, size.height);
  paintFlag(brush, colors.accent, formatDuration(span.to - span.from), (left + right) / 2, 5);
}

export function endingOf(process: Process): string | null {
  if (process.signal) return `killed by ${process.signal}`;
  return process.exit_code ? `exit status ${process.exit_code}` : null;
}

export function paintEnding(brush: Brush, placed: Placed): void {
  const { process, kind, height } = placed.track;
  const ending = process && endingOf(process);
  if (!process || !ending || !brush.shows({ from: process.end_ns, to: process.end_ns })) return;
  const color = process.signal ? brush.colors.alarm : brush.colors.muted;
  const x = brush.x(process.end_ns);
  if (process.signal) brush.rect(color, x - 0.5, yOf(placed), 2, height);
  if (kind === "group") paintFlag(brush, color, ending, x, yOf(placed) + 4);
}

function middleOfLane(thread: number, layer: Layer): number | undefined {
  const placed = placedById.value.get(threadKey(thread));
  const lane = placed?.track.lanes.find((other) => other.layer === layer);
  return (
    placed && yOf(placed) + (lane ? lane.top + (lane.height - 1) / 2 : placed.track.height / 2)
  );
}

/** From the waker, which is the span's label, to the end of the thread's wait. */
export function paintArrow(brush: Brush, thread: number, wait: Span, alpha: number): void {
  const [start, end] = [wait.label, thread].map((id) => middleOfLane(id, "waits"));
  if (start === undefined || end === undefined || start === end) return;
  const [x, down] = [brush.x(wait.to) + 0.5, Math.sign(end - start)];
  const tip = end - 3 * down;
  const line = (path: CanvasPath) => {
    path.moveTo(x, start);
    path.lineTo(x, tip - 5 * down);
  };
  const ends = (path: CanvasPath) => {
    path.arc(x, start, 2.25, 0, 2 * Math.PI);
    path.moveTo(x, tip);
    path.lineTo(x - 3.25, tip - 6 * down);
    path.lineTo(x + 3.25, tip - 6 * down);
  };
  brush.stroke(brush.colors.text, 1, line, alpha);
  brush.shape(brush.colors.text, ends, alpha);
}

// Too many would hide the zones; then only the wait under the pointer has one.
export function paintArrows(brush: Brush, picture: Picture, tracks: Placed[]): void {
  const arrows = tracks.flatMap(({ track }) => {
    const owner = track.thread?.id ?? 0;
    return (picture.spans.get(keyOf({ layer: "waits", owner, depth: 0 })) ?? [])
      .filter((wait) => wait.label && brush.shows({ from: wait.to, to: wait.to }))
      .map((wait) => ({ owner, wait }));
  });
  if (arrows.length > MOST_ARROWS) return;
  for (const { owner, wait } of arrows) if (wait.count === 1) paintArrow(brush, owner, wait, 0.42);
}

function paintHop(brush: Brush, [, fromTrack, from, toTrack, to]: Hop, isLit: boolean): void {
  const [start, end] = [fromTrack, toTrack].map((id) => middleOfLane(id, "flows"));
  if (start === undefined || end === undefined || !brush.shows({ from, to })) return;
  const [left, tip] = [brush.x(from), brush.x(to) - 3];
  const bend = start === end ? 0 : Math.max(24, (tip - left) / 2);
  const [color, alpha] = isLit ? [brush.colors.text, 1] : [brush.colors.flow, 0.6];
  const curve = (path: CanvasPath) => {
    path.moveTo(left, start);
    path.bezierCurveTo(left + bend, start, tip - bend, end, tip - 5, end);
  };
  const head = (path: CanvasPath) => {
    path.moveTo(tip, end);
    path.lineTo(tip - 6, end - 3.25);
    path.lineTo(tip - 6, end + 3.25);
  };
  if (!bend && tip - left < 8) return;
  brush.stroke(color, isLit ? 1.5 : 1, curve, alpha);
  brush.shape(color, head, alpha);
}

export function paintHops(brush: Brush, { hops, chosenFlow }: Picture, hoveredFlow?: number): void {
  for (const hop of hops) paintHop(brush, hop, hop[0] === chosenFlow || hop[0] === hoveredFlow);
}
