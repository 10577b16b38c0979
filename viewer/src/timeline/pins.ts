// Fits the pinned tracks into their room. The tallest give up rows first.
import { isPlot } from "../api/types";
import { selection } from "../state/view";
import { BOX_HEIGHT, hasBoxes, isOverlay, type Lane, type Track } from "./tracks";

const MARGIN = 1;
const LEAST_HEIGHT = BOX_HEIGHT + 2 * MARGIN;

// The selected row stays in sight.
function firstOfRows({ layer, owner, firstDepth, rows: all }: Lane, rows: number): number {
  const chosen = selection.value;
  if (chosen?.layer !== layer || chosen.owner !== owner || chosen.depth >= firstDepth + all)
    return firstDepth;
  return Math.max(firstDepth, chosen.depth - rows + 1);
}

function shrink(track: Track, height: number): Track {
  if (track.height <= height) return track;
  const stacked = track.lanes.filter((lane) => !isOverlay(lane));
  const strips = stacked.reduce((sum, lane) => sum + (hasBoxes(lane) ? 0 : lane.height), 0);
  const keepsStrips = !stacked.some(hasBoxes) || height >= strips + LEAST_HEIGHT + BOX_HEIGHT;
  const lanes: Lane[] = [];
  let top = MARGIN;
  for (const lane of stacked.filter((it) => keepsStrips || hasBoxes(it))) {
    const room = height - MARGIN - top;
    if (isPlot(lane.layer)) lanes.push({ ...lane, top, pitch: room, height: room });
    else if (lane.height <= room) lanes.push({ ...lane, top });
    else if (hasBoxes(lane) && lane.pitch <= room) {
      const rows = Math.floor(room / lane.pitch);
      lanes.push({
        ...lane,
        top,
        firstDepth: firstOfRows(lane, rows),
        rows,
        height: rows * lane.pitch,
      });
    } else continue;
    top += lanes.at(-1)?.height ?? 0;
  }
  for (const lane of track.lanes.filter(isOverlay)) {
    const pitch = Math.min(lane.pitch, height);
    lanes.push({ ...lane, pitch, height: pitch });
  }
  return { ...track, lanes, height };
}

/** Leaves out the last ones if even their least height is too much. */
export function fitPins(tracks: Track[], room: number): Track[] {
  const fitting = tracks.slice(0, Math.max(0, Math.floor(room / LEAST_HEIGHT)));
  const heights = fitting.map((track) => track.height).sort((a, b) => a - b);
  let left = room;
  for (const [index, height] of heights.entries()) {
    const share = Math.floor(left / (heights.length - index));
    if (height > share) return fitting.map((track) => shrink(track, share));
    left -= height;
  }
  return fitting;
}
