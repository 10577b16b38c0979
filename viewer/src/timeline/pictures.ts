// Fetches what is on the screen, at the detail that the screen can show.
import { computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import { ask, encode, messageOf } from "../api/client";
import { isPlot, type PictureLayer, type Range, type RowId } from "../api/types";
import { failure, trace, version } from "../state/trace";
import { selection } from "../state/view";
import { viewport } from "../state/viewport";
import { printable } from "../text";
import { depthsNearScreen, nearScreen, size } from "./layout";

const STEPS_PER_GRAIN = 16;
const FULL = 8;
const MARGIN_GRAINS = 96; // so that a short pan needs nothing new
const MARGIN_PIXELS = 60;
const MOST_HOPS = 100; // more would hide the zones; then only the selected flow has arrows

/** One event, or if `count` is above 1 a crowd that is too small to tell apart. */
export interface Span extends Range {
  count: number;
  /** The share of its time that events cover. */
  fill: number;
  label: number;
  longest: number;
}

export interface Point {
  at: number;
  low: number;
  high: number;
  last: number;
}

export interface Site {
  name: string;
  color: number;
}

interface Callee {
  name: string;
  module: string;
}

/** From one step of a flow to the next. */
export type Hop = [flow: number, fromTrack: number, from: number, toTrack: number, to: number];

export interface Picture extends Range {
  grain: number;
  spans: Map<string, Span[]>;
  points: Map<string, Point[]>;
  sites: Map<number, Site>;
  functions: Map<number, Callee>;
  hops: Hop[];
  chosenFlow?: number;
}

export interface CellsReply {
  from_ns: number;
  to_ns: number;
  grain_ns: number;
  rows: (RowId & { stride: number; cells: number[] })[];
  sites: (Site & { id: number })[];
  functions?: (Callee & { id: number })[];
  hops?: Hop[];
  chosen_flow?: number;
}

/** The row of the losses that belong to no thread. */
export const TRACE_LOSSES: RowId = { layer: "losses", owner: 0, depth: 0 };

export function keyOf({
  layer,
  owner,
  depth,
}: Omit<RowId, "layer"> & { layer: PictureLayer }): string {
  return `${layer} ${owner} ${depth}`;
}

function chunks(cells: number[], stride: number): number[][] {
  return Array.from({ length: cells.length / stride }, (_, i) =>
    cells.slice(i * stride, (i + 1) * stride),
  );
}

export function decode(reply: CellsReply): Picture {
  const { from_ns: origin, to_ns: to, grain_ns: grain } = reply;
  const step = grain / STEPS_PER_GRAIN;
  const picture: Picture = {
    from: origin,
    to,
    grain,
    spans: new Map(),
    points: new Map(),
    sites: new Map(),
    functions: new Map(),
    hops: reply.hops ?? [],
    chosenFlow: reply.chosen_flow,
  };
  for (const { id, name, color } of reply.sites)
    picture.sites.set(id, { name: printable(name), color });
  for (const { id, name, module } of reply.functions ?? [])
    picture.functions.set(id, { name: printable(name), module });
  for (const row of reply.rows) {
    let from = origin;
    const toSpan = ([
      gap = 0,
      width = 0,
      count = 0,
      fill = 0,
      label = 0,
      longest = 0,
    ]: number[]) => {
      from += gap * step;
      return {
        from,
        to: from + width * step,
        count: count || 1,
        fill: fill / FULL,
        label,
        longest,
      };
    };
    const toPoint = ([at = 0, low = 0, high = 0, last = 0]: number[]) => ({
      at: origin + at * step,
      low,
      high,
      last,
    });
    const cells = chunks(row.cells, row.stride);
    if (isPlot(row.layer)) picture.points.set(keyOf(row), cells.map(toPoint));
    else picture.spans.set(keyOf(row), cells.map(toSpan));
  }
  return picture;
}

/** A range on a coarse grid that holds `view`, with a grain of one or two pixels. */
function extentOf(view: Range, width: number) {
  const grain = 2 ** Math.max(0, Math.ceil(Math.log2((view.to - view.from) / width)));
  const unit = grain * MARGIN_GRAINS;
  const from = Math.floor(view.from / unit - 0.5) * unit;
  const to = Math.ceil(view.to / unit + 0.5) * unit;
  return { from, to, pixels: (to - from) / grain };
}

function wantedRows(ofPlots: boolean): Record<string, string> {
  const wanted = new Map<PictureLayer, Map<number, [number, number]>>();
  const want = (layer: PictureLayer, owner: number, [first, end]: [number, number]) => {
    const owners = wanted.get(layer) ?? new Map<number, [number, number]>();
    const [oldFirst, oldEnd] = owners.get(owner) ?? [first, end];
    owners.set(owner, [Math.min(first, oldFirst), Math.max(end, oldEnd)]);
    if ((layer !== "stack_waits" && isPlot(layer)) === ofPlots && first < end)
      wanted.set(layer, owners);
  };
  if (trace.value?.losses.length) want("losses", 0, [0, 1]);
  for (const placed of nearScreen(MARGIN_PIXELS))
    for (const lane of placed.track.lanes) {
      const [first, end] = depthsNearScreen(placed, lane, MARGIN_PIXELS);
      // A flame chart shows stubs of the next level.
      const isChart = lane.layer === "stacks" && first < end;
      want(lane.layer, lane.owner, [first, isChart ? end + 1 : end]);
      if (isChart) want("stack_waits", lane.owner, [0, 1]);
    }
  return Object.fromEntries(
    [...wanted].map(([layer, owners]) => [layer, [...owners].flat(2).join("-")]),
  );
}

function wantedHops() {
  if (!trace.value?.counts.flow_steps) return {};
  const step = selection.value?.layer === "flows" ? selection.value : undefined;
  return { hops: MOST_HOPS, step_track: step?.owner, step_time: step?.start_ns };
}

interface Feed {
  picture: ReadonlySignal<Picture>;
  isBehind: ReadonlySignal<boolean>;
  start: () => () => void;
}

// A thread without waits in the picture ran all the while, and a fiber without runs was suspended,
// but only if the question included it.
function withSteadyStates(picture: Picture, form: string): Picture {
  for (const layer of ["waits", "fibers"] as const) {
    const triples = new URLSearchParams(form).get(layer)?.split("-").map(Number) ?? [];
    for (const [owner = 0] of chunks(triples, 3)) {
      const key = keyOf({ layer, owner, depth: 0 });
      picture.spans.set(key, picture.spans.get(key) ?? []);
    }
  }
  return picture;
}

const BLANK = decode({ from_ns: 0, to_ns: 0, grain_ns: 1, rows: [], sites: [] });

// One request at a time, for wherever the view is by then: a gesture never builds up a queue.
function feed(route: string, ofPlots: boolean): Feed {
  const wanted = computed(() => {
    const rows = wantedRows(ofPlots);
    if (!size.value.width || !Object.keys(rows).length) return "";
    const hops = ofPlots ? {} : wantedHops();
    return encode({
      ...extentOf(viewport.value, size.value.width),
      ...rows,
      ...hops,
      v: version.value,
    });
  });
  const picture = signal(BLANK);
  const answered = signal("");
  const isAsking = signal(false);
  const fetchWanted = async (form: string) => {
    isAsking.value = true;
    try {
      picture.value = withSteadyStates(decode(await ask<CellsReply>(route, form)), form);
    } catch (cause) {
      failure.value = messageOf(cause);
    }
    answered.value = failure.value ? "" : form;
    isAsking.value = false;
  };
  const isBehind = computed(() => wanted.value !== "" && wanted.value !== answered.value);
  const start = () =>
    effect(() => {
      if (isBehind.value && !isAsking.value && !failure.value) void fetchWanted(wanted.value);
    });
  return { picture, isBehind, start };
}

export const eventFeed = feed("cells", false);
export const plotFeed = feed("points", true);
