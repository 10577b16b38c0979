// Paints one row of each layer.
import { kindOf } from "../api/events";
import { type CustomLayer, type EventLayer, isCustom, type RowFacts } from "../api/types";
import { thread, threadName } from "../state/trace";
import { searchText, selection, threads } from "../state/view";
import { formatBytes, formatCount, formatDuration, formatValue, hasText, printable } from "../text";
import { colorOf, colorOfThread } from "../theme";
import type { Brush } from "./canvas";
import type { Picture, Point, Span } from "./pictures";
import type { Lane, Track } from "./tracks";

export interface Row {
  brush: Brush;
  picture: Picture;
  track: Track;
  lane: Lane;
  depth: number;
  y: number;
  height: number;
}

/** Left edge and width. What is narrower than a grain stands for the whole grain. */
function extent({ brush, picture }: Row, span: Span): [number, number] {
  const left = brush.x(span.from);
  const right = brush.x(span.count > 1 ? Math.max(span.to, span.from + picture.grain) : span.to);
  return [left, Math.max(1, right - left)];
}

function paintBox(row: Row, span: Span, color: string, label: string, alpha = 1): void {
  const { brush, y, height } = row;
  const [x, width] = extent(row, span);
  if (span.count > 1) {
    brush.rect(color, x, y + 3, width, height - 7, alpha * (0.55 + 0.45 * span.fill));
    brush.hatch(brush.colors.ink, x, y + 3, width, height - 7, alpha * 0.25);
    return;
  }
  brush.box(color, x, y, width > 3 ? width - 1 : width, height - 1, alpha);
  const left = Math.max(x, 0) + 5;
  brush.text(brush.colors.ink, label, left, y + height / 2, x + width - left - 3, alpha);
}

const DIMMED = 0.22;

export const alphaOf = (name: string) => (hasText(name, searchText.value) ? 1 : DIMMED);

// It may match by its text, which the picture lacks.
function isSelected({ lane, depth }: Row, span: Span): boolean {
  const chosen = selection.value;
  if (chosen?.layer !== lane.layer || chosen.owner !== lane.owner || chosen.depth !== depth)
    return false;
  const middle = (span.from + span.to) / 2;
  return middle >= chosen.start_ns && middle <= chosen.start_ns + chosen.dur_ns;
}

function paintNamed(row: Row, spans: Span[], vividness = 1): void {
  const looks = new Map<number, [color: string, name: string, alpha: number]>();
  for (const span of spans) {
    let look = looks.get(span.label);
    if (!look) {
      const { name = "", color = 0 } = row.picture.sites.get(span.label) ?? {};
      look = [colorOf(name, color, vividness), name, alphaOf(name)];
      looks.set(span.label, look);
    }
    const [color, name, alpha] = look;
    paintBox(row, span, color, name, alpha < 1 && isSelected(row, span) ? 1 : alpha);
  }
}

function paintSpans(row: Row, spans: Span[]): void {
  const { title } = row.track;
  for (const span of spans)
    paintBox(row, span, colorOf(title), title, isSelected(row, span) ? 1 : alphaOf(title));
}

/** How a frame stands to the median: 0 is usual, 1 slow and 2 very slow. */
export function slowness(dur: number, series: RowFacts): 0 | 1 | 2 {
  const ratio = dur / Math.max(1, series.median_ns ?? 0);
  return ratio > 3 ? 2 : ratio > 1.75 ? 1 : 0;
}

function paintFrames(row: Row, spans: Span[]): void {
  const { frame, warning, alarm } = row.brush.colors;
  for (const span of spans) {
    const level = slowness(span.longest, row.lane.facts);
    const color = level
      ? `color-mix(in oklch, ${level > 1 ? alarm : warning} 55%, transparent)`
      : frame;
    const [, width] = extent(row, span);
    const time = width > 44 ? formatDuration(span.longest) : "";
    const label = width > 130 ? `Frame ${formatCount(span.label)} · ${time}` : time;
    paintBox(row, span, color, row.brush.widthOf(label) + 8 < width ? label : "");
  }
}

/** A strip of one colour over the thread's life, or none, and the spans on it in another. */
function paintStates(row: Row, spans: Span[], color: string, otherwise?: string): void {
  const { brush, y, height, track, picture } = row;
  if (otherwise && track.thread) {
    const left = brush.x(Math.max(track.thread.start_ns, picture.from));
    const right = brush.x(Math.min(track.thread.end_ns, picture.to));
    brush.rect(otherwise, left, y + 1, Math.max(0, right - left), height - 3);
  }
  for (const span of spans) {
    const isNarrow = span.to - span.from < picture.grain;
    const [x, width] = extent(row, isNarrow ? { ...span, count: 2 } : span);
    brush.rect(color, x, y + 1, width, height - 3, span.fill);
  }
}

function paintWaits(row: Row, spans: Span[]): void {
  const { running, blocked, preempted } = row.brush.colors;
  if (row.depth) paintStates(row, spans, preempted);
  else paintStates(row, spans, blocked, running);
}

function paintFiberRuns(row: Row, spans: Span[]): void {
  if (row.track.thread?.is_fiber) {
    paintStates(row, spans, row.brush.colors.running, row.brush.colors.blocked);
    return;
  }
  for (const span of spans) {
    const name = printable(thread(span.label)?.name ?? "");
    paintBox(row, span, colorOf(name, 0, 0.4), `${name} ${span.label}`);
  }
}

// Threads of one name get colours of their own, since the point is to tell them apart.
function paintRuns(row: Row, spans: Span[]): void {
  const looks = new Map<number, [color: string, name: string, alpha: number]>();
  for (const span of spans) {
    let look = looks.get(span.label);
    if (!look) {
      const name = threadName(span.label);
      const isLeftOut = threads.value.length > 0 && !threads.value.includes(span.label);
      look = [colorOfThread(span.label), name, isLeftOut ? DIMMED : alphaOf(name)];
      looks.set(span.label, look);
    }
    paintBox(row, span, ...look);
  }
}

function paintFlowSteps({ brush, y, height }: Row, spans: Span[]): void {
  brush.shape(brush.colors.flow, (path) => {
    for (const span of spans) {
      const left = brush.x(span.from);
      path.roundRect(left - 3, y + height / 2 - 3.5, brush.x(span.to) - left + 6, 6, 3);
    }
  });
}

function paintLockWaits(row: Row, spans: Span[]): void {
  const { brush, y, height } = row;
  for (const span of spans) {
    const [x, width] = extent(row, span);
    brush.rect(brush.colors.lock, x, y + 1, width, height - 3, 0.4 + 0.6 * span.fill);
  }
}

// A tick for each sample, and where they crowd, a bar as high as the share of a CPU.
function paintSamples(row: Row, spans: Span[]): void {
  const { brush, y, height, picture } = row;
  const color = height > 10 ? brush.colors.plot : brush.colors.faint;
  for (const span of spans) {
    const [x, width] = extent(row, span.fill < 1 ? { ...span, count: 2 } : span);
    const tall = brush.snap(Math.max(2, (height - 2) * span.fill));
    const isCrowded = span.count > 1 || span.to - span.from >= picture.grain;
    brush.rect(color, x, y + height - 1 - tall, width, tall, isCrowded ? 0.6 : 0.8);
  }
}

function paintInstants({ brush, y, height }: Row, spans: Span[]): void {
  const diamond = (path: CanvasPath, span: Span) => {
    const [left, right, middle] = [brush.x(span.from), brush.x(span.to), y + height / 2 - 0.5];
    path.moveTo(left - 4, middle);
    path.lineTo(left, middle - 4);
    path.lineTo(right, middle - 4);
    path.lineTo(right + 4, middle);
    path.lineTo(right, middle + 4);
    path.lineTo(left, middle + 4);
  };
  brush.shape(brush.colors.accent, (path) => {
    for (const span of spans) diamond(path, span);
  });
}

function paintStalls(row: Row, spans: Span[]): void {
  const { brush, y, height } = row;
  for (const span of spans) {
    const [x, width] = extent(row, span);
    brush.rect(brush.colors.warning, x, y, width, 3);
    brush.rect(brush.colors.warning, x, y, width, height, 0.15 * span.fill);
    brush.hatch(brush.colors.warning, x, y, width, height, 0.7 * span.fill);
  }
}

export function paintLosses({ brush, y }: Pick<Row, "brush" | "y">, spans: Span[]): void {
  brush.shape(brush.colors.alarm, (path) => {
    for (const span of spans) {
      const [left, right] = [brush.x(span.from), brush.x(span.to)];
      path.moveTo(left - 5, y);
      path.lineTo(right + 5, y);
      path.lineTo(right, y + 9);
      path.lineTo(left, y + 9);
    }
  });
}

const PAINTERS: Record<Exclude<CustomLayer, "stacks">, (row: Row, spans: Span[]) => void> = {
  zones: paintNamed,
  gpu: paintNamed,
  fibers: paintFiberRuns,
  spans: paintSpans,
  flows: paintFlowSteps,
  locks: paintLockWaits,
  frames: paintFrames,
  waits: paintWaits,
  samples: paintSamples,
  cores: paintRuns,
  stalls: paintStalls,
  losses: paintLosses,
};

export function paintEvents(layer: Exclude<EventLayer, "stacks">, row: Row, spans: Span[]): void {
  if (isCustom(layer)) {
    PAINTERS[layer](row, spans);
    return;
  }
  const { isInstant, isNamed, title } = kindOf(layer);
  if (isInstant) paintInstants(row, spans);
  else if (isNamed) paintNamed(row, spans, 0.4);
  else {
    const name = title({ at: 0, thread: null });
    for (const span of spans) paintBox(row, span, colorOf(name, 0, 0.4), name, alphaOf(name));
  }
}

export function formatPlotValue(facts: RowFacts, value: number): string {
  const isMemory = facts.layer === "heap" || facts.name === "resident memory";
  return isMemory ? formatBytes(value) : formatValue(value);
}

/** The values at the bottom and top of a plot. Zero is included unless it would flatten it. */
export function plotScale({ low = 0, high = 0 }: RowFacts): [number, number] {
  const bottom = low > 0 && (low < high * 0.8 || low === high) ? 0 : low;
  return [bottom, high > bottom ? high : bottom + 1];
}

export function paintPlot({ brush, lane, track, picture, y, height }: Row, points: Point[]): void {
  const [first] = points;
  if (!first) return;
  const [bottom, top] = plotScale(lane.facts);
  const yOf = (value: number) => y + height - ((value - bottom) / (top - bottom)) * (height - 1);
  const end = brush.x(Math.min(picture.to, track.process?.end_ns ?? Infinity));
  const steps = (path: CanvasPath, valuesOf: (point: Point) => number[]) => {
    for (const [i, point] of points.entries()) {
      for (const value of valuesOf(point)) path.lineTo(brush.x(point.at), yOf(value));
      const next = points[i + 1];
      path.lineTo(next ? brush.x(next.at) : Math.max(end, brush.x(point.at)), yOf(point.last));
    }
  };
  const color = lane.layer === "heap" ? brush.colors.heap : brush.colors.plot;
  const area = (path: CanvasPath) => {
    path.moveTo(brush.x(first.at), y + height);
    steps(path, (point) => [point.last]);
    path.lineTo(Math.max(end, brush.x(points.at(-1)?.at ?? 0)), y + height);
  };
  brush.shape(color, area, 0.16);
  brush.context.lineJoin = "bevel";
  brush.stroke(color, 1.25, (path) => steps(path, (point) => [point.low, point.high, point.last]));
}
