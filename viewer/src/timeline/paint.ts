// Paints the timeline.
import { isPlot, type Range, type RowId } from "../api/types";
import { spanOf } from "../state/actions";
import { selection, threads } from "../state/view";
import type { Brush } from "./canvas";
import { hover } from "./hit";
import {
  depthsNearScreen,
  laneHas,
  type Placed,
  pinnedTracks,
  RULER_HEIGHT,
  rowTop,
  scrollingNearScreen,
  scrollOrigin,
  yOf,
} from "./layout";
import { paintEvents, paintPlot } from "./paint_lanes";
import {
  paintArrow,
  paintArrows,
  paintEnding,
  paintHops,
  paintRange,
  paintRuler,
  ticksOf,
} from "./paint_marks";
import { paintPath } from "./paint_path";
import { paintStacks } from "./paint_stacks";
import { eventFeed, keyOf, plotFeed } from "./pictures";
import { isMarker, type Lane } from "./tracks";

function paintBackground(brush: Brush, placed: Placed): void {
  const { colors, size } = brush;
  const { kind, height, thread, process } = placed.track;
  const y = yOf(placed);
  if (kind === "group") brush.rect(colors.raised, 0, y, size.width, height);
  if (kind === "group" && process) {
    const left = brush.x(process.start_ns);
    brush.box(colors.line, left, y + 11, Math.max(1, brush.x(process.end_ns) - left), 3);
  }
  if (thread && threads.value.includes(thread.id))
    brush.rect(colors.accent, 0, y, size.width, height, 0.07);
  brush.rect(colors.grid, 0, y + height - 1, size.width, 1);
}

function paintLane(brush: Brush, placed: Placed, lane: Lane): void {
  const { layer, owner } = lane;
  const picture = (isPlot(layer) ? plotFeed : eventFeed).picture.value;
  if (layer === "stacks") {
    paintStacks(brush, picture, placed, lane);
    return;
  }
  const [first, end] = depthsNearScreen(placed, lane);
  for (let depth = first; depth < end; depth++) {
    const [y, height] = [rowTop(placed, lane, depth), lane.pitch || lane.height];
    const row = { brush, picture, track: placed.track, lane, depth, y, height };
    const key = keyOf({ layer, owner, depth });
    const spans = picture.spans.get(key)?.filter((span) => brush.shows(span));
    if (isPlot(layer)) paintPlot(row, picture.points.get(key) ?? []);
    else if (spans) paintEvents(layer, row, spans);
  }
}

function paintOutline(brush: Brush, placed: Placed, row: RowId, span: Range, width: number): void {
  const lane = placed.track.lanes.find((other) => laneHas(other, row));
  if (!lane || !brush.shows(span)) return;
  const [left, right] = [brush.x(span.from), brush.x(span.to)];
  const grow = right - left < 4 ? (isMarker(lane.layer) ? 6 : 2) : 0;
  const [y, height] = [rowTop(placed, lane, row.depth), (lane.pitch || lane.height) - 1];
  brush.stroke(brush.colors.text, width, (path) =>
    path.roundRect(left - grow, y, right - left + 2 * grow - (grow ? 0 : 1), height, 2.5),
  );
}

function paintTracks(brush: Brush, tracks: Placed[]): void {
  for (const tick of ticksOf(brush))
    brush.rect(brush.colors.grid, brush.x(tick), 0, 1, brush.size.height);
  const [hit, chosen] = [hover.value?.hit, selection.value];
  for (const placed of tracks) {
    paintBackground(brush, placed);
    for (const lane of placed.track.lanes) paintLane(brush, placed, lane);
    paintEnding(brush, placed);
    if (hit?.span) paintOutline(brush, placed, hit.row, hit.span, 1);
    if (chosen) paintOutline(brush, placed, chosen, spanOf(chosen), 2);
  }
}

export function paintTimeline(brush: Brush): void {
  const [scrolling, pins] = [scrollingNearScreen(), pinnedTracks.value.placed];
  const [origin, picture] = [scrollOrigin.value, eventFeed.picture.value];
  brush.within(origin, brush.size.height, () => paintTracks(brush, scrolling));
  brush.within(RULER_HEIGHT, origin, () => paintTracks(brush, pins));
  if (pins.length) brush.rect(brush.colors.faint, 0, origin - 1, brush.size.width, 1);
  paintPath(brush);
  paintArrows(brush, picture, [...scrolling, ...pins]);
  const hit = hover.value?.hit;
  if (hit?.span?.count === 1 && hit.row.layer === "waits")
    paintArrow(brush, hit.row.owner, hit.span, 1);
  paintHops(brush, picture, hit?.row.layer === "flows" ? hit.span?.label : undefined);
  paintRuler(brush, picture);
  paintRange(brush);
}
