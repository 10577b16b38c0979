// Opens the page on the processes that did the work, and on the time in which they lived.
import { effect } from "@preact/signals";
import { processKey } from "../timeline/tracks";
import { duration, trace, tracks } from "./trace";
import { amend } from "./url";
import { topTrack, zoomed } from "./view";

const MOST_SHARE = 0.8; // of the trace; nothing is gained by zooming to more
const MARGIN = 0.02;

function goToMainWork(): void {
  const { process, from_ns = 0, to_ns = 0 } = tracks.value.main_work ?? {};
  if (process && process > 1) topTrack.value = { key: processKey(process), offset: 0 };
  const length = to_ns - from_ns;
  if (trace.value?.finished && length > 0 && length < MOST_SHARE * duration.value)
    zoomed.value = { from: from_ns - length * MARGIN, to: to_ns + length * MARGIN };
}

/** A URL that holds any state says where to open. */
export function openOnMainWork(): void {
  let isDue = !location.hash.includes("=");
  effect(() => {
    if (!isDue || !trace.value) return;
    isDue = false;
    amend(goToMainWork);
  });
}
