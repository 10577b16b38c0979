// Where the panels' links lead, for things that they know only by a name or a time.
import { batch } from "@preact/signals";
import { ask, encode } from "../api/client";
import { askRows, inScope, quote } from "../api/sql";
import type { EventLayer } from "../api/types";
import { attempt, showEvent, showProbed } from "./actions";
import { asOneOf, asText, inUrl } from "./url";
import {
  chosenProfile,
  chosenTab,
  functionModule,
  functionName,
  type Profile,
  type Selection,
  scope,
  zoneName,
} from "./view";

export const zoneList = inUrl("zones", "zones", asOneOf(["zones", "off_cpu", "frames"]));
export const zoneMatch = inUrl("zone-match", "", asText, true);
export const functionList = inUrl<"functions" | "threads" | "zones" | "counters">(
  "costs",
  "functions",
  asOneOf(["functions", "threads", "zones", "counters"]),
);

type Found = Omit<Selection, "layer">;

/** The first row of a query that gives `owner`, `depth`, `start_ns` and `dur_ns`. */
export function showFirst(layer: EventLayer, sql: string): void {
  void attempt(async () => {
    const [found] = await askRows<Found>(`${sql} LIMIT 1`);
    if (!found) throw new Error("the trace has no such event");
    showEvent({ ...found, layer });
  });
}

export function showStartingAt(layer: EventLayer, owner: number, at: number, depth = 0): void {
  showProbed({ layer, owner, depth, from: at, to: at });
}

const OF_THREAD = "SELECT thread AS owner, depth, start_ns, dur_ns";

/** `at` narrows the search to the calls that start then. */
export function showLongestCall(name: string, at?: number): void {
  const when = at === undefined ? inScope("start_ns", "end_ns") : `start_ns = ${at}`;
  showFirst(
    "calls",
    `${OF_THREAD} FROM calls WHERE name = ${quote(name)} AND ${when} ORDER BY dur_ns DESC`,
  );
}

/** The innermost zone of that name around a time. */
export function showZoneAround(thread: number, name: string, at: number): void {
  showFirst(
    "zones",
    `${OF_THREAD} FROM zones WHERE thread = ${thread} AND name = ${quote(name)}
     AND start_ns <= ${at} AND end_ns >= ${at} ORDER BY depth DESC`,
  );
}

/** One of the zones that the histogram counts under that duration. */
export function showZoneLasting(name: string, dur: number): void {
  const form = encode({ ...scope.value, name, dur });
  void attempt(async () => showEvent({ ...(await ask<Found>("zone", form)), layer: "zones" }));
}

export function showZoneStatistics(name: string): void {
  batch(() => {
    zoneName.value = name;
    zoneList.value = "zones";
    zoneMatch.value = "";
    chosenTab.value = "zones";
  });
}

export function showFunction(
  { name, module }: { name: string; module?: string | null },
  profile?: Profile,
): void {
  batch(() => {
    functionName.value = name;
    functionModule.value = module ?? "";
    functionList.value = "functions";
    if (profile) chosenProfile.value = profile;
    chosenTab.value = "functions";
  });
}
