// Moves the selection from event to event, for the arrow keys.
import { type EventLayer, isPlot, type RowId } from "../api/types";
import { inspect, pick, spanOf } from "../state/actions";
import { type Selection, selection } from "../state/view";
import { panBy, viewport } from "../state/viewport";
import { probeFor, spanNear } from "./hit";
import { depthsNearScreen, nearScreen, yOf } from "./layout";
import { eventFeed, keyOf, type Span } from "./pictures";
import { revealRow } from "./reveal";
import { BOX_HEIGHT } from "./tracks";

/** The rows of boxes that have something to select, from top to bottom. */
function boxRows(): RowId<EventLayer>[] {
  return nearScreen(BOX_HEIGHT)
    .sort((a, b) => Number(b.isPinned) - Number(a.isPinned) || yOf(a) - yOf(b))
    .flatMap((placed) =>
      placed.track.lanes.flatMap((lane) => {
        const { layer, owner } = lane;
        const [first, end] = depthsNearScreen(placed, lane, BOX_HEIGHT);
        if (isPlot(layer) || lane.pitch !== BOX_HEIGHT) return [];
        return Array.from({ length: end - first }, (_, i) => ({ layer, owner, depth: first + i }));
      }),
    )
    .filter((row) => eventFeed.picture.value.spans.get(keyOf(row))?.length);
}

function follow(event: Selection): void {
  inspect(event);
  revealRow(event);
  const [{ from, to }, view] = [spanOf(event), viewport.value];
  if (to - from < (view.to - view.from) / 2 && (from < view.from || to > view.to))
    panBy((from + to - view.from - view.to) / 2);
}

function go(row: RowId<EventLayer> | undefined, span: Span | undefined, at: number): void {
  if (row && span) void pick(probeFor(row, span, at), follow);
}

export function stepAcross(direction: 1 | -1): void {
  const chosen = selection.value;
  if (!chosen) {
    stepDown(1);
    return;
  }
  const { grain, spans } = eventFeed.picture.value;
  const { from, to } = spanOf(chosen);
  const row = spans.get(keyOf(chosen)) ?? [];
  const middle = (from + to) / 2;
  const next =
    direction > 0
      ? row.find((span) => span.from > middle + grain / 16)
      : row.findLast((span) => span.to < middle - grain / 16);
  go(chosen, next, middle);
}

export function stepDown(direction: 1 | -1): void {
  const [chosen, rows] = [selection.value, boxRows()];
  const { from, to } = chosen ? spanOf(chosen) : viewport.value;
  const index = chosen ? rows.findIndex((row) => keyOf(row) === keyOf(chosen)) : -1;
  const row = rows[index < 0 ? 0 : index + direction];
  const at = (from + to) / 2;
  go(row, row && spanNear(row, at, Infinity), at);
}
