// What clicks and keys do, wherever they come from.
import { batch, computed, effect, signal } from "@preact/signals";
import { messageOf, recoveries, Stopped, Unreachable } from "../api/client";
import { askEvent, type Probe, selectionOf } from "../api/events";
import { askRows } from "../api/sql";
import type { Range } from "../api/types";
import { revealRow, revealTrack } from "../timeline/reveal";
import { trackIdOf } from "../timeline/tracks";
import { thread, trace } from "./trace";
import { arrivals } from "./url";
import {
  assemblyOf,
  chosenProfile,
  chosenTab,
  chosenTrack,
  type Profile,
  panelPercent,
  range,
  type Selection,
  selection,
  sourceFile,
  sourceLine,
  type Tab,
  threads,
} from "./view";
import { bringIntoView, viewport, zoomToFit } from "./viewport";

/** The first of these that the trace has is what the page opens on. */
export const tab = computed<Tab>(() => {
  const counts = trace.value?.counts;
  if (chosenTab.value !== "auto") return chosenTab.value;
  if (trace.value?.base) return "flame";
  if (trace.value?.processes.some((process) => process.signal)) return "trace";
  if (counts?.zones) return "zones";
  if (counts?.allocations) return "memory";
  if (counts?.calls) return "calls";
  if (counts?.lock_waits) return "locks";
  if (counts?.spans || counts?.flow_steps) return "async";
  if (counts?.samples) return "flame";
  return counts?.messages ? "messages" : "trace";
});

export const profile = computed<Profile>(() => {
  const counts = trace.value?.counts;
  if (chosenProfile.value !== "auto") return chosenProfile.value;
  return counts?.samples ? "cpu" : counts?.zones ? "zones" : counts?.allocations ? "peak" : "cpu";
});

interface Complaint {
  text: string;
  isOfOutage: boolean;
  retry?: () => void;
}

/** Why the last action failed. */
export const complaint = signal<Complaint | null>(null);

export function complain(cause: unknown, retry?: () => void): void {
  if (cause instanceof Stopped) return;
  complaint.value = { text: messageOf(cause), isOfOutage: cause instanceof Unreachable, retry };
}

effect(() => {
  void recoveries.value;
  if (complaint.peek()?.isOfOutage) complaint.value = null;
});

/** If the action fails, says so and offers to repeat it. */
export async function attempt(action: () => Promise<unknown>): Promise<void> {
  complaint.value = null;
  await action().catch((cause) => complain(cause, () => void attempt(action)));
}

export function spanOf({ start_ns, dur_ns }: { start_ns: number; dur_ns: number }): Range {
  return { from: start_ns, to: start_ns + dur_ns };
}

export function reveal(event: Selection): void {
  selection.value = event;
  chosenTrack.value = "";
  revealRow(event);
  bringIntoView(spanOf(event));
}

let latestPick = 0;

// A look-up that is still on its way must not undo what the user did after it.
effect(() => {
  void arrivals.value;
  latestPick++;
});

export function deselect(): void {
  latestPick++;
  selection.value = null;
  chosenTrack.value = "";
}

/** Looks the event up, unless another look-up has begun since. */
export async function pick(probe: Probe, use: (event: Selection) => void): Promise<void> {
  const number = ++latestPick;
  await attempt(async () => {
    const event = await askEvent(probe);
    if (event && number === latestPick) batch(() => use(selectionOf(probe, event)));
  });
}

export function inspect(event: Selection): void {
  selection.value = event;
  chosenTrack.value = "";
  chosenTab.value = "selection";
}

export function revealAndInspect(event: Selection): void {
  reveal(event);
  inspect(event);
}

/** Selects the event, brings it on the screen and shows its details. */
export function showEvent(event: Selection): void {
  batch(() => revealAndInspect(event));
}

/** The same for the event that the probe finds. */
export function showProbed(probe: Probe): void {
  void pick(probe, revealAndInspect);
}

/** Marks the track and brings it on the screen, with that time or some of it. */
export function showTrack(key: string, time?: Range): void {
  batch(() => {
    chosenTrack.value = key;
    revealTrack(key);
    const view = viewport.value;
    if (time && (time.to < view.from || time.from > view.to)) bringIntoView(time);
  });
}

/** Selects the thread and brings it on the screen, at that time or else while it lived. */
export function showThread(id: number, at?: number): void {
  const found = thread(id);
  if (!found) return;
  batch(() => {
    threads.value = [id];
    const key = trackIdOf({ layer: "zones", owner: id, depth: 0 });
    showTrack(key, { from: at ?? found.start_ns, to: at ?? found.end_ns });
  });
}

const LEAST_USEFUL_PERCENT = 20;

export function showSource(file: string, line: number, ofFunction = ""): void {
  batch(() => {
    assemblyOf.value = ofFunction;
    sourceFile.value = file;
    sourceLine.value = line;
    chosenTab.value = "source";
    if (panelPercent.value < LEAST_USEFUL_PERCENT) panelPercent.value = 0;
  });
}

/** `source` is a table and the start of a condition, in which to look up the event's depth. */
function revealAtItsDepth(event: Omit<Selection, "depth">, source: string): void {
  const sql = `SELECT depth FROM ${source}
    AND start_ns = ${event.start_ns} AND dur_ns = ${event.dur_ns} LIMIT 1`;
  void attempt(async () => {
    const [found] = await askRows<{ depth: number }>(sql);
    if (found) showEvent({ ...event, depth: found.depth });
  });
}

export function revealZone(owner: number, start_ns: number, dur_ns: number): void {
  revealAtItsDepth({ layer: "zones", owner, start_ns, dur_ns }, `zones WHERE thread = ${owner}`);
}

export function revealCall(owner: number, start_ns: number, dur_ns: number): void {
  revealAtItsDepth({ layer: "calls", owner, start_ns, dur_ns }, `calls WHERE thread = ${owner}`);
}

export function revealGpuZone(owner: number, start_ns: number, dur_ns: number): void {
  revealAtItsDepth({ layer: "gpu", owner, start_ns, dur_ns }, `gpu_zones WHERE context = ${owner}`);
}

export function zoomToSelection(): void {
  const target = selection.value ? spanOf(selection.value) : range.value;
  if (target) zoomToFit(target);
}

let lastStep = Promise.resolve();
let stepCount = 0;

export const pendingSteps = () => stepCount;

/** Each step starts where the previous one landed, so quick steps queue up. */
export function inTurn(step: () => Promise<void>): void {
  stepCount++;
  lastStep = lastStep.then(() => attempt(step)).finally(() => stepCount--);
}
