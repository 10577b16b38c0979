// Which tracks show less than usual, and which more. Both are kept by the tracks' keys.
import { batch } from "@preact/signals";
import { asWords, inUrl } from "../state/url";
import { folded } from "../state/view";

export const CORES = "cores";

/** The threads that show every level of their stacks, and the cores if they were unfolded. */
export const opened = inUrl("open", [], asWords);

function include(list: typeof opened, key: string, isIncluded: boolean): void {
  if (list.value.includes(key) === isIncluded) return;
  list.value = isIncluded ? [...list.value, key] : list.value.filter((other) => other !== key);
}

// The cores may start out folded, so that either choice has to be kept.
export function setFolded(key: string, isFolded: boolean): void {
  batch(() => {
    include(folded, key, isFolded);
    if (key === CORES) include(opened, key, !isFolded);
  });
}

export function showAllLevels(key: string, showsAll = true): void {
  batch(() => {
    include(opened, key, showsAll);
    include(folded, key, false);
  });
}
