// Keeps the selected event right while the URL, the window and the trace change.
import { effect, untracked } from "@preact/signals";
import { askEvent, probeOf } from "../api/events";
import { size } from "../timeline/layout";
import { isRowOnScreen, revealRow } from "../timeline/reveal";
import { trace } from "./trace";
import { amend, arrivals, asFlag, inUrl } from "./url";
import { type Selection, selection } from "./view";

/** The user has scrolled away from the selection, so a link should not go back to it. */
const isAway = inUrl("away", false, asFlag, true);

// The same scroll shows less in a smaller window.
function keepOnScreen(): void {
  let handled = -1;
  effect(() => {
    const chosen = selection.value;
    if (!size.value.height) return;
    if (handled !== arrivals.value && chosen && !isAway.peek()) amend(() => revealRow(chosen));
    handled = arrivals.value;
    isAway.value = chosen !== null && !isRowOnScreen(chosen);
  });
}

async function measureAgain(chosen: Selection): Promise<void> {
  const event = await askEvent(probeOf(chosen)).catch(() => undefined);
  const dur_ns = event?.at === chosen.start_ns ? (event.dur_ns ?? 0) : 0;
  if (selection.peek() !== chosen || dur_ns <= chosen.dur_ns) return;
  amend(() => {
    selection.value = { ...chosen, dur_ns };
  });
}

// An event that was open when it was selected may have lasted longer since.
function keepGrowing(): void {
  effect(() => {
    void arrivals.value;
    const chosen = selection.peek();
    if (trace.value && chosen?.dur_ns) untracked(() => void measureAgain(chosen));
  });
}

export function followSelection(): void {
  keepOnScreen();
  keepGrowing();
}
