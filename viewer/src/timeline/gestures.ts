// The mouse, the wheel and fingers on the timeline.
import { deselect, inspect, pick, spanOf } from "../state/actions";
import { range, selectRange } from "../state/view";
import { panBy, zoomAround, zoomToFit } from "../state/viewport";
import { hitAt, pointer, timeAt } from "./hit";
import { RULER_HEIGHT, scrollTo, scrollTop } from "./layout";

const CLICK_PIXELS = 4;
const PIXELS_PER_LINE = 16;

interface Place {
  x: number;
  y: number;
}

interface Drag {
  start: Place;
  /** The time at which a range begins, if this drag selects one. */
  anchor?: number;
  hasMoved: boolean;
}

function panPixels(pixels: number): void {
  panBy(timeAt(pixels) - timeAt(0));
}

// A pinch on a touchpad comes as small turns of the wheel with Ctrl held.
function onWheel(event: WheelEvent): void {
  event.preventDefault();
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE;
  const [across, down] = [event.deltaX * unit, event.deltaY * unit];
  if (event.shiftKey) scrollTo(scrollTop.value + (down || across));
  else if (Math.abs(across) > Math.abs(down)) panPixels(across);
  else {
    const turn = Math.max(-0.7, Math.min(0.7, down * (event.ctrlKey ? 0.01 : 0.0025)));
    zoomAround(timeAt(event.offsetX), Math.exp(turn));
  }
}

function onClick({ x, y }: Place): void {
  const probe = hitAt(x, y)?.probe;
  if (probe) void pick(probe, inspect);
  else if (y < RULER_HEIGHT) range.value = null;
  else deselect();
}

function onDoubleClick(event: MouseEvent): void {
  const probe = hitAt(event.offsetX, event.offsetY)?.probe;
  if (!probe) return;
  void pick(probe, (found) => {
    inspect(found);
    zoomToFit(spanOf(found));
  });
}

function pinch(still: Place, from: Place, to: Place): void {
  const spread = (finger: Place) => Math.max(20, Math.abs(finger.x - still.x));
  zoomAround(timeAt(still.x), spread(from) / spread(to));
}

function continueDrag(drag: Drag, from: Place, to: Place): void {
  const last = drag.hasMoved ? from : drag.start;
  drag.hasMoved ||= Math.hypot(to.x - drag.start.x, to.y - drag.start.y) > CLICK_PIXELS;
  if (!drag.hasMoved) return;
  if (drag.anchor !== undefined) {
    selectRange(drag.anchor, timeAt(to.x));
    return;
  }
  panPixels(last.x - to.x);
  scrollTo(scrollTop.value + last.y - to.y);
}

export function listenForGestures(canvas: HTMLCanvasElement): () => void {
  const held = new Map<number, Place>();
  let drag: Drag | undefined;
  const placeOf = (event: PointerEvent) => ({ x: event.offsetX, y: event.offsetY });
  const onDown = (event: PointerEvent) => {
    if (event.button > 1) return;
    const start = placeOf(event);
    const selects = event.shiftKey || start.y < RULER_HEIGHT;
    canvas.setPointerCapture(event.pointerId);
    held.set(event.pointerId, start);
    drag =
      held.size > 1
        ? undefined
        : { start, anchor: selects ? timeAt(start.x) : undefined, hasMoved: false };
  };
  const onMove = (event: PointerEvent) => {
    const [from, to] = [held.get(event.pointerId), placeOf(event)];
    pointer.value = from ? null : to;
    if (!from) return;
    const other = [...held.values()].find((place) => place !== from);
    if (other) pinch(other, from, to);
    else if (drag) continueDrag(drag, from, to);
    held.set(event.pointerId, to);
  };
  const onUp = (event: PointerEvent) => {
    if (drag && !drag.hasMoved && event.type === "pointerup") onClick(drag.start);
    held.delete(event.pointerId);
    drag = undefined;
  };
  const onLeave = () => {
    pointer.value = null;
  };
  const listening = new AbortController();
  const options = { signal: listening.signal, passive: false };
  canvas.addEventListener("wheel", onWheel, options);
  canvas.addEventListener("dblclick", onDoubleClick, options);
  canvas.addEventListener("pointerdown", onDown, options);
  canvas.addEventListener("pointermove", onMove, options);
  canvas.addEventListener("pointerup", onUp, options);
  canvas.addEventListener("pointercancel", onUp, options);
  canvas.addEventListener("pointerleave", onLeave, options);
  return () => listening.abort();
}
