// What the flame graph and the list of functions have in common.
import type { Signal } from "@preact/signals";
import { profile } from "../state/actions";
import { formatSampled, trace } from "../state/trace";
import { asText, inUrl } from "../state/url";
import { chosenProfile, PROFILES, type Profile } from "../state/view";
import { formatBytes, formatCount, formatDuration } from "../text";
import { Choice, setter } from "../widgets/inputs";
import { Absence, type Recorded } from "./absence";
import { PoolChoice, pool } from "./pools";

interface About {
  label: string;
  format: (weight: number) => string;
  /** What the costs count. */
  noun: string;
  kind: Recorded;
}

const ABOUT: Record<Profile, About> = {
  cpu: { label: "CPU", format: formatSampled, noun: "sample", kind: "samples" },
  waits: { label: "Waits", format: formatDuration, noun: "wait", kind: "wait_stacks" },
  zones: { label: "Zones", format: formatDuration, noun: "zone", kind: "zones" },
  peak: { label: "Heap at peak", format: formatBytes, noun: "block", kind: "allocations" },
  bytes: { label: "Bytes allocated", format: formatBytes, noun: "block", kind: "allocations" },
  allocations: { label: "Allocations", format: formatCount, noun: "block", kind: "allocations" },
};

export const functionMatch = inUrl("match", "", asText, true);

export function about(): About {
  return ABOUT[profile.value];
}

function isOfHeap(): boolean {
  return about().kind === "allocations";
}

export function profileParameters() {
  return { profile: profile.value, pool: isOfHeap() ? pool.value : undefined };
}

export function ProfileChoice() {
  const hasHeap = trace.value?.counts.allocations;
  const special: Partial<Record<Profile, string>> = {
    cpu: trace.value?.info.sample_event ?? "",
    peak: hasHeap ? "" : "Heap",
  };
  const options = PROFILES.filter(
    (name) => hasHeap || (name !== "bytes" && name !== "allocations"),
  ).map((name) => [name, special[name] || ABOUT[name].label] as const);
  return (
    <>
      <Choice
        label="Profile"
        options={options}
        value={profile.value}
        onChoose={setter(chosenProfile)}
      />
      {isOfHeap() && <PoolChoice />}
    </>
  );
}

/** With `filter`, the profile has functions, but none that match. */
export function NoProfile({ filter }: { filter?: Signal<string> }) {
  const { noun, kind } = about();
  const what = profile.value === "waits" ? "stacks of waits" : `${noun}s`;
  return <Absence kind={kind} what={filter ? "functions" : what} filter={filter} />;
}
