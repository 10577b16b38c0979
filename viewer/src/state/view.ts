// What the user has chosen to look at. All of it is in the URL.
import { computed, type Signal } from "@preact/signals";
import type { Parameters } from "../api/client";
import type { EventLayer, Range, RowId } from "../api/types";
import { asNumber, asNumbers, asOneOf, asText, asWords, type Codec, inUrl } from "./url";

export interface Selection extends RowId<EventLayer> {
  start_ns: number;
  dur_ns: number;
  /** Tells apart the instants that a row has at one time. From 0. */
  nth?: number;
}

const asRange: Codec<Range | null> = {
  write: (span) => (span ? asNumbers.write([Math.floor(span.from), Math.ceil(span.to)]) : ""),
  read: (text) => {
    const [from = 0, to = 0] = asNumbers.read(text) ?? [];
    return from < to ? { from, to } : undefined;
  },
};

const asSelection: Codec<Selection | null> = {
  write: (it) => {
    if (!it) return "";
    return [it.layer, it.owner, it.depth, it.start_ns, it.dur_ns, it.nth || []].flat().join("_");
  },
  read: (text) => {
    // The URL is read before the server has said which layers there are.
    const [, name, rest = ""] = /^([a-z]\w*?)_(-?\d+_.*)$/.exec(text) ?? [];
    const layer = name as EventLayer | undefined;
    const [owner = 0, depth = 0, start_ns = 0, dur_ns, nth = 0] = asNumbers.read(rest) ?? [];
    if (!layer || dur_ns === undefined) return undefined;
    return { layer, owner, depth, start_ns, dur_ns, nth };
  },
};

const asTop: Codec<{ key: string; offset: number } | null> = {
  write: (top) => (top ? `${top.key}_${top.offset}` : ""),
  read: (text) => {
    const [, key, offset] = text.match(/^(.+)_(\d{1,9})$/s) ?? [];
    return key ? { key, offset: Number(offset) } : undefined;
  },
};

export const TABS = [
  "selection",
  "zones",
  "flame",
  "functions",
  "waits",
  "locks",
  "calls",
  "memory",
  "messages",
  "async",
  "source",
  "sql",
  "trace",
] as const;
export type Tab = (typeof TABS)[number];

export const PROFILES = ["cpu", "waits", "zones", "peak", "bytes", "allocations"] as const;
export type Profile = (typeof PROFILES)[number];

/** Null shows the whole trace, however it grows. */
export const zoomed = inUrl("view", null, asRange);
export const range = inUrl("range", null, asRange);
export const threads = inUrl("threads", [], asNumbers);
/** The key of the track that a link or the search has led to. */
export const chosenTrack = inUrl("track", "", asText);
export const selection = inUrl("select", null, asSelection);
export const searchText = inUrl("search", "", asText, true);
export const trackFilter = inUrl("tracks", "", asText, true);
export const folded = inUrl("fold", [], asWords);
export const pinned = inUrl("pin", [], asWords);
/** The first of the scrolling tracks on the screen, and how much of it is above the edge. */
export const topTrack = inUrl("top", null, asTop, true);

/** With "auto", and a height of 0, the kind of trace decides. */
export const chosenTab = inUrl("tab", "auto", asOneOf<Tab | "auto">(TABS));
export const panelPercent = inUrl("height", 0, asNumber, true);
export const chosenProfile = inUrl("profile", "auto", asOneOf<Profile | "auto">(PROFILES));
export const zoneName = inUrl("zone", "", asText);
export const functionName = inUrl("function", "", asText);
export const functionModule = inUrl("module", "", asText);
export const sourceFile = inUrl("file", "", asText);
/** If it is empty, the function at the source's line. */
export const assemblyOf = inUrl("assembly", "", asText);
export const sourceLine = inUrl("line", 0, asNumber);

/** The range and threads that the panels follow. */
export const scope = computed<Parameters>(() => ({
  from: range.value?.from,
  to: range.value?.to,
  threads: threads.value.join(),
}));

export function toggle<T>(list: Signal<T[]>, item: T): void {
  const others = list.value.filter((other) => other !== item);
  list.value = others.length < list.value.length ? others : [...others, item];
}

export function selectRange(a: number, b: number): void {
  const from = Math.round(Math.min(a, b));
  range.value = { from, to: Math.max(from + 1, Math.round(Math.max(a, b))) };
}
