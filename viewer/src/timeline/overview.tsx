// The strip on top: frame times over the whole trace, or else how busy it was, and where the view is.
import { signal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import type { RowFacts } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { inspect, pick, reveal } from "../state/actions";
import { duration, mainFrames, trace, tracks } from "../state/trace";
import { range, zoomed } from "../state/view";
import { everything, moveTo, viewport, zoomAround } from "../state/viewport";
import { counted, formatCount, formatDuration, printable } from "../text";
import { Tooltip } from "../widgets/tooltip";
import { type Brush, useCanvas } from "./canvas";
import { size } from "./layout";
import { paintLosses, slowness } from "./paint_lanes";
import { type CellsReply, decode, keyOf, type Picture, type Span, TRACE_LOSSES } from "./pictures";

const TOP = 7;
const picture = signal<Picture | null>(null);
const hovered = signal<{ x: number; y: number; frame: Span } | null>(null);

function frameSpans(): Span[] {
  return (mainFrames.value && picture.value?.spans.get(keyOf(mainFrames.value))) ?? [];
}

// Heights follow the square root, so that one hitch does not flatten all other frames.
function paintFrames(brush: Brush, series: RowFacts): void {
  const {
    colors,
    size: { width, height },
  } = brush;
  const tallest = Math.max(series.max_ns ?? 1, 2 * (series.median_ns ?? 0), 1);
  const heightOf = (ns: number) => Math.max(1, Math.sqrt(ns / tallest) * (height - TOP));
  for (const frame of frameSpans()) {
    const left = brush.x(frame.from);
    const wide = Math.max(1, brush.x(frame.to) - left);
    const tall = brush.snap(heightOf(frame.longest));
    const color = [colors.plot, colors.warning, colors.alarm][slowness(frame.longest, series)];
    const alpha = frame === hovered.value?.frame ? 1 : 0.7;
    brush.rect(
      color ?? "",
      left,
      height - tall,
      wide > 2.5 ? wide - brush.pixel : wide,
      tall,
      alpha,
    );
  }
  brush.rect(
    colors.text,
    0,
    brush.snap(height - heightOf(series.median_ns ?? 0)),
    width,
    brush.pixel,
    0.3,
  );
}

function paintActivity(brush: Brush): void {
  const { activity } = tracks.value;
  const { height } = brush.size;
  const most = Math.max(1, ...activity);
  const outline = (path: CanvasPath) => {
    path.moveTo(brush.x(0), height);
    for (const [i, threads] of activity.entries())
      for (const edge of [i, i + 1])
        path.lineTo(
          brush.x((duration.value * edge) / activity.length),
          height - (threads / most) * (height - TOP),
        );
    path.lineTo(brush.x(duration.value), height);
  };
  brush.shape(brush.colors.plot, outline, 0.2);
  brush.stroke(brush.colors.plot, 1, outline);
}

function paintWindow(brush: Brush): void {
  const {
    colors,
    size: { width, height },
  } = brush;
  if (range.value) {
    const left = brush.x(range.value.from);
    brush.rect(colors.accent, left, 0, Math.max(2, brush.x(range.value.to) - left), 3);
  }
  if (!zoomed.value) return;
  const left = brush.x(viewport.value.from);
  const right = Math.max(left + 3, brush.x(viewport.value.to));
  brush.rect(colors.surface, 0, 3, left, height, 0.45);
  brush.rect(colors.surface, right, 3, width, height, 0.45);
  brush.stroke(colors.text, 1.25, (path) =>
    path.roundRect(left, 3.5, right - left, height - 4.5, 3),
  );
}

function paint(brush: Brush): void {
  if (mainFrames.value) paintFrames(brush, mainFrames.value);
  else paintActivity(brush);
  paintWindow(brush);
  const losses = picture.value?.spans.get(keyOf(TRACE_LOSSES));
  paintLosses({ brush, y: 0 }, losses ?? []);
  for (const process of trace.value?.processes ?? [])
    if (process.signal)
      brush.rect(brush.colors.alarm, brush.x(process.end_ns), 0, 2, brush.size.height);
}

function timeOf(event: MouseEvent, shift = 0): number {
  const { from, to } = everything.value;
  return from + ((to - from) * (event.offsetX + shift)) / size.value.width;
}

/** The slowest within a few pixels, since that is the one that the user aims at. */
function frameAt(event: MouseEvent): Span | undefined {
  const [from, to] = [timeOf(event, -2), timeOf(event, 2)];
  const near = frameSpans().filter((frame) => frame.to >= from && frame.from <= to);
  return near.sort((a, b) => b.longest - a.longest)[0];
}

function onClick(event: MouseEvent): void {
  const [frame, series, at] = [frameAt(event), mainFrames.value, timeOf(event)];
  const half = (viewport.value.to - viewport.value.from) / 2;
  if (!frame || !series) {
    moveTo({ from: at - half, to: at + half });
    return;
  }
  const to = (frame.count > 1 ? frame.to : frame.from) + (picture.value?.grain ?? 0) / 16;
  void pick({ ...series, layer: "frames", from: frame.from, to }, (found) => {
    reveal(found);
    inspect(found);
    moveTo({ from: found.start_ns - found.dur_ns / 2, to: found.start_ns + found.dur_ns * 1.5 });
  });
}

// A drag inside the window moves it, and one outside draws a new one.
function onPointerDown(down: PointerEvent & { currentTarget: HTMLCanvasElement }): void {
  const canvas: HTMLCanvasElement = down.currentTarget;
  const [anchor, startX, view] = [timeOf(down), down.offsetX, viewport.value];
  const isInside = zoomed.value && anchor >= view.from && anchor <= view.to;
  const dragging = new AbortController();
  const options = { signal: dragging.signal };
  let hasMoved = false;
  const onMove = (event: PointerEvent) => {
    const at = timeOf(event);
    hasMoved ||= Math.abs(event.offsetX - startX) > 3;
    if (!hasMoved) return;
    if (isInside) moveTo({ from: view.from + at - anchor, to: view.to + at - anchor });
    else moveTo({ from: Math.min(anchor, at), to: Math.max(anchor, at) });
  };
  canvas.setPointerCapture(down.pointerId);
  canvas.addEventListener("pointermove", onMove, options);
  canvas.addEventListener(
    "pointerup",
    (event: PointerEvent) => hasMoved || onClick(event),
    options,
  );
  canvas.addEventListener("lostpointercapture", () => dragging.abort(), options);
}

function onHover(event: PointerEvent): void {
  const frame = event.buttons || event.type === "pointerleave" ? undefined : frameAt(event);
  hovered.value = frame ? { x: event.clientX, y: event.clientY, frame } : null;
}

function FrameTip() {
  if (!hovered.value) return null;
  const { x, y, frame } = hovered.value;
  const ratio = frame.longest / Math.max(1, mainFrames.value?.median_ns ?? 0);
  return (
    <Tooltip x={x} y={y}>
      <strong>{`Frame ${formatCount(frame.label)}: ${formatDuration(frame.longest)}`}</strong>
      <p>{`${ratio.toFixed(1)} times the median. Click to see why.`}</p>
    </Tooltip>
  );
}

function Caption() {
  const series = mainFrames.value;
  const busiest = Math.max(0, ...tracks.value.activity).toFixed(1);
  const isSampled = trace.value?.counts.samples;
  return (
    <div class="caption">
      <strong>
        {series
          ? `Frames of ${printable(series.name ?? "")}`
          : isSampled
            ? "CPU use"
            : "Time in zones"}
      </strong>
      <span>
        {series
          ? `${counted(series.count, "frame")}, median ${formatDuration(series.median_ns ?? 0)}`
          : `up to ${busiest} ${isSampled ? "cores" : "threads"}`}
      </span>
    </div>
  );
}

const getEverything = () => everything.value;

export function Overview() {
  const canvas = useRef<HTMLCanvasElement>(null);
  const series = mainFrames.value;
  const frames = series && `${series.owner}-${series.depth}-${series.depth + 1}`;
  const { data } = useAnswer<CellsReply>("cells", { frames, losses: "0-0-1", pixels: 1400 }, "");
  useEffect(() => {
    picture.value = data ? decode(data) : null;
  }, [data]);
  useCanvas(canvas, getEverything, paint);
  return (
    <section class="overview">
      <Caption />
      <canvas
        ref={canvas}
        aria-label="Overview"
        aria-busy={!picture.value}
        onPointerDown={onPointerDown}
        onPointerMove={onHover}
        onPointerLeave={onHover}
        onWheel={(event) => {
          event.preventDefault();
          zoomAround(
            (viewport.value.from + viewport.value.to) / 2,
            Math.exp(Math.sign(event.deltaY) / 4),
          );
        }}
      />
      <FrameTip />
    </section>
  );
}
