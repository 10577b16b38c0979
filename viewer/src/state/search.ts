// The search. Its matches are the tracks with the text in their names, and then the events.
import { batch, computed, effect, signal } from "@preact/signals";
import { ask, encode, type Parameters } from "../api/client";
import type { Range } from "../api/types";
import { hasText } from "../text";
import { filteredFamilies, pinnedTracks } from "../timeline/layout";
import { families, type Track } from "../timeline/tracks";
import { deselect, inTurn, reveal, showTrack } from "./actions";
import { duration, version } from "./trace";
import { amend, asFlag, inUrl } from "./url";
import {
  chosenTrack,
  range,
  type Selection,
  scope,
  searchText,
  selection,
  threads,
  trackFilter,
} from "./view";
import { settledView } from "./viewport";

export interface SearchReply {
  matches: number;
  rank: number;
  /** The rank of the event that the search started from, or 0 if that is no match. */
  own_rank: number;
  found?: Selection;
  started_over: boolean;
  /** Some function has the text in its name, whether or not an event matched for it. */
  is_function: boolean;
}

/** The user has lifted the limits, for this search. */
export const isEverywhere = inUrl("everywhere", false, asFlag, true);

effect(() => {
  if (!searchText.value) amend(() => (isEverywhere.value = false));
});

/** What would limit it, in words. */
export const limits = computed(() =>
  [
    range.value && "the selected range",
    threads.value.length && `the selected thread${threads.value.length > 1 ? "s" : ""}`,
    trackFilter.value && "the filtered tracks",
  ].flatMap((limit) => limit || []),
);

export const isLimited = computed(() => limits.value.length > 0 && !isEverywhere.value);

export function isTrackMatch({ title, note }: Track): boolean {
  return searchText.value !== "" && hasText(`${title} ${note}`, searchText.value);
}

function lifeOf({ thread, process }: Track): Range {
  const { start_ns = 0, end_ns = duration.value } = thread ?? process ?? {};
  return { from: start_ns, to: end_ns };
}

const unfilteredTracks = computed(() => [
  ...filteredFamilies.value.flat(),
  ...pinnedTracks.value.placed.map(({ track }) => track),
]);

export const allTrackMatches = computed(() => families.value.flat().filter(isTrackMatch));

export const trackMatches = computed(() => {
  if (!isLimited.value) return allTrackMatches.value;
  const [shown, ids, span] = [
    new Set(unfilteredTracks.value.map(({ id }) => id)),
    threads.value,
    range.value,
  ];
  return allTrackMatches.value.filter(
    (track) =>
      shown.has(track.id) &&
      (!ids.length || ids.includes(track.thread?.id ?? 0)) &&
      (!span || (lifeOf(track).from < span.to && lifeOf(track).to >= span.from)),
  );
});

const limitParameters = computed<Parameters>(() => {
  if (!isLimited.value) return {};
  if (!trackFilter.value) return scope.value;
  const lanes = unfilteredTracks.value.flatMap((track) => track.lanes);
  const owners = (layer: string) =>
    lanes.flatMap((lane) => (lane.layer === layer ? [lane.owner] : [])).join("-");
  return {
    ...scope.value,
    only: 1,
    only_threads: unfilteredTracks.value.flatMap(({ thread }) => thread?.id ?? []).join("-"),
    only_gpu: owners("gpu"),
    only_spans: owners("spans"),
  };
});

function placeOf({ layer, owner, depth, start_ns, dur_ns, nth }: Selection): Parameters {
  return { layer, owner, depth, start: start_ns, dur: dur_ns, nth };
}

/** Of the request that counts the matches, and tells which of them is selected. */
export const countParameters = computed<Parameters | null>(() => {
  const from = selection.value ? placeOf(selection.value) : {};
  return searchText.value ? { text: searchText.value, ...limitParameters.value, ...from } : null;
});

const countKey = () => `${version.value} ${encode(countParameters.value ?? {})}`;
const lastStep = signal<{ key: string; reply: SearchReply } | null>(null);

/** What that request would give, if the step that led here has told it already. */
export const knownCount = computed(() =>
  lastStep.value?.key === countKey() ? lastStep.value.reply : undefined,
);

/** The index in `trackMatches` of the one that the search stands on, or -1. */
export const trackIndex = computed(() =>
  trackMatches.value.findIndex((track) => track.id === chosenTrack.value),
);

function showMatch(track: Track): void {
  batch(() => {
    deselect();
    showTrack(track.id, lifeOf(track));
  });
}

const FAR_NS = 2 ** 53;

async function stepOnce(direction: 1 | -1): Promise<void> {
  const [text, tracks, index] = [searchText.value, trackMatches.value, trackIndex.value];
  if (!text) return;
  const isFresh = index < 0 && !selection.value;
  const nextTrack = index >= 0 || (isFresh && direction > 0) ? tracks[index + direction] : null;
  if (nextTrack) {
    showMatch(nextTrack);
    return;
  }
  const edge = Math.round(direction > 0 ? settledView.value.from : settledView.value.to);
  const from =
    index < 0 && selection.value
      ? placeOf(selection.value)
      : { start: index < 0 ? edge : -direction * FAR_NS };
  const backwards = Number(direction < 0);
  const form = encode({ text, ...limitParameters.value, ...from, backwards });
  const question = countKey();
  const reply = await ask<SearchReply>("search", form, "step");
  const [{ found, started_over }, isCurrent] = [reply, question === countKey()];
  if (text !== searchText.value) return;
  const track = tracks.at(direction > 0 ? 0 : -1);
  if (track && (!found || started_over)) showMatch(track);
  else if (found)
    batch(() => {
      reveal(found);
      if (isCurrent)
        lastStep.value = { key: countKey(), reply: { ...reply, own_rank: reply.rank } };
    });
}

export function searchStep(direction: 1 | -1): void {
  inTurn(() => stepOnce(direction));
}
