// Paints a thread's flame chart. Where the thread waits, its boxes are hollow.
import { abbreviate } from "../names";
import { colorOfFunction } from "../theme";
import type { Brush } from "./canvas";
import { depthsNearScreen, type Placed, rowTop } from "./layout";
import { alphaOf } from "./paint_lanes";
import { keyOf, type Picture, type Span } from "./pictures";
import type { Lane } from "./tracks";

const PIXELS_PER_LETTER = 5.8;
const STUB_HEIGHT = 3;

interface Look {
  name: string;
  color: string;
  alpha: number;
}

/** One painting of one lane. */
class Chart {
  private readonly looks = new Map<number, Look>();

  constructor(
    private readonly brush: Brush,
    private readonly picture: Picture,
    private readonly lane: Lane,
  ) {}

  private spansOf(layer: "stacks" | "stack_waits", depth: number): Span[] {
    const spans = this.picture.spans.get(keyOf({ layer, owner: this.lane.owner, depth }));
    return spans?.filter((span) => this.brush.shows(span)) ?? [];
  }

  private lookOf({ label }: Span): Look {
    let look = this.looks.get(label);
    if (!look) {
      const { name = "", module = "" } = this.picture.functions.get(label) ?? {};
      const color = label ? colorOfFunction(name, module) : this.brush.colors.faint;
      look = { name, color, alpha: alphaOf(name) };
      this.looks.set(label, look);
    }
    return look;
  }

  private extentOf({ from, to }: Span): [x: number, width: number] {
    const x = this.brush.x(from);
    return [x, Math.max(1, this.brush.x(to) - x)];
  }

  paintRow(depth: number, y: number): void {
    const { brush } = this;
    const [spans, height] = [this.spansOf("stacks", depth), this.lane.pitch - 1];
    for (const span of spans) {
      const [[x, width], { color, alpha }] = [this.extentOf(span), this.lookOf(span)];
      if (span.label)
        brush.rect(color, x, y, width > 3 ? width - brush.pixel : width, height, alpha);
      else brush.hatch(color, x, y + 2, width, height - 4, 0.6 * alpha);
    }
    if (spans.length) this.hollowOut(y + 1, height - 2);
    for (const span of spans) {
      const [[x, width], { name, alpha }] = [this.extentOf(span), this.lookOf(span)];
      const left = Math.max(x, 0) + 4;
      const room = x + width - left - 2;
      if (room <= 16) continue;
      const label = abbreviate(name, Math.floor(room / PIXELS_PER_LETTER));
      brush.text(brush.colors.ink, label, left, y + height / 2 + 0.5, room, alpha);
    }
  }

  private hollowOut(y: number, height: number): void {
    for (const wait of this.spansOf("stack_waits", 0)) {
      const [x, width] = this.extentOf(wait);
      this.brush.rect(this.brush.colors.surface, x, y, width, height, 0.78);
    }
  }

  /** Tells that there are more levels than the lane shows. */
  paintStubs(depth: number, y: number): void {
    for (const span of this.spansOf("stacks", depth)) {
      const [[x, width], { color, alpha }] = [this.extentOf(span), this.lookOf(span)];
      this.brush.rect(color, x, y, width, STUB_HEIGHT, 0.7 * alpha);
    }
  }
}

export function paintStacks(brush: Brush, picture: Picture, placed: Placed, lane: Lane): void {
  const chart = new Chart(brush, picture, lane);
  const [first, end] = depthsNearScreen(placed, lane);
  for (let depth = first; depth < end; depth++) chart.paintRow(depth, rowTop(placed, lane, depth));
  const hasRoom = lane.top + lane.height + STUB_HEIGHT < placed.track.height;
  if (hasRoom && end === lane.firstDepth + lane.rows)
    chart.paintStubs(end, rowTop(placed, lane, end));
}
