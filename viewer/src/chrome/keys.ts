// The keys that work everywhere outside a text field.
import { deselect, spanOf, zoomToSelection } from "../state/actions";
import { searchStep } from "../state/search";
import {
  chosenTab,
  chosenTrack,
  range,
  searchText,
  selection,
  selectRange,
  TABS,
  threads,
} from "../state/view";
import { everything, flyTo, panBy, viewport, zoomAround } from "../state/viewport";
import { toggleTheme } from "../theme";
import { pointer, timeAt } from "../timeline/hit";
import { stepFrame } from "../timeline/steps";
import { onArrow, watchFocus } from "./arrows";
import { isHelpOpen } from "./help";

const ZOOM_PER_MS = 0.004;
const PAN_PER_MS = 0.0011; // of the view's width
const TAP_MS = 25; // what a press counts for at once, so that even the shortest does something

function zoom(ms: number): void {
  const { from, to } = viewport.value;
  zoomAround(pointer.value ? timeAt(pointer.value.x) : (from + to) / 2, Math.exp(ms * ZOOM_PER_MS));
}

function pan(ms: number): void {
  panBy((viewport.value.to - viewport.value.from) * ms * PAN_PER_MS);
}

/** By the key's place, so that they form the same cross on every keyboard. */
const MOTIONS: Record<string, (ms: number) => void> = {
  KeyW: (ms) => zoom(-ms),
  KeyS: zoom,
  KeyA: (ms) => pan(-ms),
  KeyD: pan,
};

/** The frame that each held key waits for. */
const held = new Map<string, number>();

function hold(
  code: string,
  motion: (ms: number) => void,
  since = performance.now() - TAP_MS,
): void {
  const now = performance.now();
  motion(Math.min(now - since, 100));
  held.set(
    code,
    requestAnimationFrame(() => hold(code, motion, now)),
  );
}

function release(code: string): void {
  cancelAnimationFrame(held.get(code) ?? 0);
  held.delete(code);
}

function clearOne(): void {
  if (selection.value || chosenTrack.value) deselect();
  else if (searchText.value) searchText.value = "";
  else if (range.value) range.value = null;
  else threads.value = [];
}

const COMMANDS: Record<string, () => void> = {
  f: zoomToSelection,
  "0": () => flyTo(everything.value),
  "[": () => stepFrame(-1),
  "]": () => stepFrame(1),
  m: () => selection.value && selectRange(selection.value.start_ns, spanOf(selection.value).to),
  v: () => selectRange(viewport.value.from, viewport.value.to),
  Escape: clearOne,
  "/": () => document.querySelector<HTMLInputElement>("#search")?.select(),
  n: () => searchStep(1),
  N: () => searchStep(-1),
  t: toggleTheme,
  "?": () => {
    isHelpOpen.value = true;
  },
  ...Object.fromEntries(
    TABS.slice(0, 9).map((name, i) => [
      i + 1,
      () => {
        chosenTab.value = name;
      },
    ]),
  ),
};

function isField(target: EventTarget | null): boolean {
  const fields = "input:not([type=checkbox]), textarea, select";
  return target instanceof Element && target.matches(fields);
}

// AltGr, which many keyboards need for brackets, comes as Ctrl and Alt. So does Option on a Mac, as Alt.
function isForBrowser({ key, ctrlKey, altKey, metaKey }: KeyboardEvent): boolean {
  return metaKey || (altKey ? !"[]".includes(key) : ctrlKey);
}

function onKeyDown(event: KeyboardEvent): void {
  const { target, key, code } = event;
  if (isField(target)) {
    if (key === "Escape") document.querySelector<HTMLElement>(".timeline canvas")?.focus();
    return;
  }
  if (isForBrowser(event) || isHelpOpen.value) return;
  onArrow(event);
  const [motion, command] = [MOTIONS[code], COMMANDS[key]];
  if (motion || command) event.preventDefault();
  if (!motion) command?.();
  else if (!held.has(code)) hold(code, motion);
}

export function listenForKeys(): void {
  addEventListener("keydown", onKeyDown, { capture: true });
  watchFocus();
  addEventListener("keyup", (event) => release(event.code));
  addEventListener("blur", () => [...held.keys()].forEach(release));
}
