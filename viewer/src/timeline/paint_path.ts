// Lights up the critical path: a band on each thread while it has the path, and lines between them.
import { criticalPath, type PathStep } from "../state/path";
import type { Brush } from "./canvas";
import { placedById, yOf } from "./layout";
import { threadKey } from "./tracks";

const BAND_HEIGHT = 3;

function colorOf({ colors }: Brush, { state }: PathStep): string {
  if (state === "running") return colors.accent;
  if (state === "preempted") return colors.preempted;
  return state === "unknown" ? colors.faint : colors.flow;
}

export function paintPath(brush: Brush): void {
  let lastY: number | undefined;
  for (const step of criticalPath.value) {
    const placed = placedById.value.get(threadKey(step.thread));
    const y = placed && yOf(placed) + placed.track.height - BAND_HEIGHT - 1;
    const span = { from: step.start_ns, to: step.start_ns + step.dur_ns };
    if (placed && y !== undefined && brush.shows(span)) {
      const left = brush.x(span.from);
      const width = Math.max(brush.pixel, brush.x(span.to) - left);
      brush.rect(brush.colors.accent, left, yOf(placed), width, placed.track.height, 0.1);
      brush.rect(colorOf(brush, step), left, y, width, BAND_HEIGHT);
      if (lastY !== undefined && lastY !== y) {
        const height = Math.abs(lastY - y) + BAND_HEIGHT;
        brush.rect(brush.colors.accent, left, Math.min(y, lastY), 1, height, 0.7);
      }
    }
    lastY = y;
  }
}
