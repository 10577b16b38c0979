// A canvas that is sharp at any pixel density, and repaints when a signal that it read changes.
import { effect, signal } from "@preact/signals";
import type { RefObject } from "preact";
import { useEffect } from "preact/hooks";
import type { Range } from "../api/types";
import { type Palette, palette } from "../theme";

export interface Size {
  width: number;
  height: number;
}

const textWidths = new Map<string, number>();
const hatches = new Map<string, CanvasPattern | null>();

/** Paints in CSS pixels, with time running from left to right. */
export class Brush {
  readonly colors: Palette = palette.value;
  readonly pixel: number;
  private readonly scale: number;

  constructor(
    readonly context: CanvasRenderingContext2D,
    readonly size: Size,
    readonly view: Range,
    private readonly density: number,
  ) {
    this.pixel = 1 / density;
    this.scale = size.width / (view.to - view.from);
    context.setTransform(density, 0, 0, density, 0, 0);
    context.font = `11.5px ${this.colors.font}`;
    context.textBaseline = "middle";
    this.rect(this.colors.surface, 0, 0, size.width, size.height);
  }

  snap(position: number): number {
    return Math.round(position * this.density) / this.density;
  }

  /** Kept near the canvas, since huge coordinates lose their precision. */
  x(ns: number): number {
    const x = (ns - this.view.from) * this.scale;
    return this.snap(Math.max(-20, Math.min(x, this.size.width + 20)));
  }

  shows({ from, to }: Range): boolean {
    return to >= this.view.from - 8 / this.scale && from <= this.view.to + 8 / this.scale;
  }

  rect(
    fill: string | CanvasPattern,
    x: number,
    y: number,
    width: number,
    height: number,
    alpha = 1,
  ): void {
    this.context.globalAlpha = alpha;
    this.context.fillStyle = fill;
    // On whole pixels, or what lies underneath would show at the edges at a fractional density.
    const top = this.snap(y);
    this.context.fillRect(x, top, width, Math.max(this.pixel, this.snap(y + height) - top));
    this.context.globalAlpha = 1;
  }

  /** Fills the path that `trace` makes. */
  shape(fill: string, trace: (context: CanvasRenderingContext2D) => void, alpha = 1): void {
    this.context.globalAlpha = alpha;
    this.context.fillStyle = fill;
    this.context.beginPath();
    trace(this.context);
    this.context.fill();
    this.context.globalAlpha = 1;
  }

  stroke(
    color: string,
    width: number,
    trace: (context: CanvasRenderingContext2D) => void,
    alpha = 1,
  ): void {
    this.context.globalAlpha = alpha;
    this.context.strokeStyle = color;
    this.context.lineWidth = width;
    this.context.beginPath();
    trace(this.context);
    this.context.stroke();
    this.context.globalAlpha = 1;
  }

  box(fill: string, x: number, y: number, width: number, height: number, alpha = 1): void {
    if (width < 6) this.rect(fill, x, y, width, height, alpha);
    else this.shape(fill, (path) => path.roundRect(x, y, width, height, 2.5), alpha);
  }

  hatch(color: string, x: number, y: number, width: number, height: number, alpha = 1): void {
    const key = `${color} ${this.density}`;
    if (!hatches.has(key)) hatches.set(key, this.makeHatch(color));
    this.rect(hatches.get(key) ?? color, x, y, width, height, alpha);
  }

  private makeHatch(color: string): CanvasPattern | null {
    const side = Math.round(5 * this.density);
    const tile = new OffscreenCanvas(side, side).getContext("2d");
    if (!tile) return null;
    tile.strokeStyle = color;
    tile.lineWidth = this.density;
    for (const shift of [-side, 0, side]) {
      tile.moveTo(shift - 1, side + 1);
      tile.lineTo(shift + side + 1, -1);
    }
    tile.stroke();
    const pattern = this.context.createPattern(tile.canvas, "repeat");
    pattern?.setTransform(new DOMMatrix().scale(this.pixel));
    return pattern;
  }

  widthOf(text: string): number {
    if (textWidths.size > 20000) textWidths.clear();
    const width = textWidths.get(text) ?? this.context.measureText(text).width;
    textWidths.set(text, width);
    return width;
  }

  /** Cut to `room` with an ellipsis, and left out if hardly anything fits. */
  text(color: string, text: string, x: number, y: number, room = Infinity, alpha = 1): void {
    let shown = text;
    for (let length = text.length; room > 16 && this.widthOf(shown) > room; ) {
      length = Math.min(length - 1, Math.floor((length * room) / this.widthOf(shown)));
      if (length < 2) return;
      shown = `${text.slice(0, length)}…`;
    }
    if (room <= 16) return;
    this.context.globalAlpha = alpha;
    this.context.fillStyle = color;
    this.context.fillText(shown, x, y);
    this.context.globalAlpha = 1;
  }

  /** Runs `paint` with all but a horizontal band masked. */
  within(top: number, bottom: number, paint: () => void): void {
    this.context.save();
    this.context.beginPath();
    this.context.rect(0, top, this.size.width, bottom - top);
    this.context.clip();
    paint();
    this.context.restore();
  }
}

/** Paints at most once a frame. */
function repaintOnChange(paint: () => void): () => void {
  let frame = 0;
  let dispose = () => {};
  const run = () => {
    let hasPainted = false;
    dispose = effect(() => {
      if (hasPainted) frame = requestAnimationFrame(run);
      else paint();
      hasPainted = true;
    });
  };
  run();
  return () => {
    cancelAnimationFrame(frame);
    dispose();
  };
}

/** `view` and `paint` must stay the same functions. */
export function useCanvas(
  ref: RefObject<HTMLCanvasElement>,
  view: () => Range,
  paint: (brush: Brush) => void,
  onResize?: (size: Size) => void,
): void {
  useEffect(() => {
    const canvas = ref.current;
    const context = canvas?.getContext("2d", { alpha: false });
    if (!canvas || !context) return undefined;
    const measured = signal({ width: 0, height: 0, density: 1 });
    const measure = () => {
      const size = { width: canvas.clientWidth, height: canvas.clientHeight };
      measured.value = { ...size, density: devicePixelRatio };
      onResize?.(size);
    };
    const observer = new ResizeObserver(measure);
    observer.observe(canvas);
    addEventListener("resize", measure); // also a move to a screen of another density
    measure();
    const stop = repaintOnChange(() => {
      const { width, height, density } = measured.value;
      const [columns, rows] = [Math.round(width * density), Math.round(height * density)];
      if (canvas.width !== columns || canvas.height !== rows)
        Object.assign(canvas, { width: columns, height: rows });
      paint(new Brush(context, { width, height }, view(), density));
    });
    return () => {
      observer.disconnect();
      removeEventListener("resize", measure);
      stop();
    };
  }, [ref, view, paint, onResize]);
}
