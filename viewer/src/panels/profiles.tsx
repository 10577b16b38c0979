// What the flame graph and the list of functions have in common.
import { batch } from "@preact/signals";
import type { FunctionFacts } from "../api/types";
import { profile } from "../state/actions";
import { trace } from "../state/trace";
import { asText, inUrl } from "../state/url";
import {
  chosenProfile,
  chosenTab,
  functionModule,
  functionName,
  PROFILES,
  type Profile,
} from "../state/view";
import { formatBytes, formatCount, formatDuration } from "../text";
import { Choice, setter } from "../widgets/inputs";
import { Nothing } from "../widgets/states";
import { PoolChoice, pool } from "./pools";

interface About {
  label: string;
  format: (weight: number) => string;
  /** What the costs count. */
  noun: string;
  option: string;
}

const ABOUT: Record<Profile, About> = {
  cpu: { label: "CPU", format: formatDuration, noun: "sample", option: "--sample 999" },
  waits: { label: "Waits", format: formatDuration, noun: "wait", option: "--waits" },
  zones: { label: "Zones", format: formatDuration, noun: "zone", option: "" },
  peak: { label: "Heap at peak", format: formatBytes, noun: "block", option: "--heap" },
  bytes: { label: "Bytes allocated", format: formatBytes, noun: "block", option: "--heap" },
  allocations: { label: "Allocations", format: formatCount, noun: "block", option: "--heap" },
};

export const functionMatch = inUrl("match", "", asText, true);

export function about(): About {
  return ABOUT[profile.value];
}

function isOfHeap(): boolean {
  return about().option === "--heap";
}

export function profileParameters() {
  return { profile: profile.value, pool: isOfHeap() ? pool.value : undefined };
}

export function ProfileChoice() {
  const hasHeap = trace.value?.counts.allocations;
  const options = PROFILES.filter(
    (name) => hasHeap || (name !== "bytes" && name !== "allocations"),
  ).map((name) => [name, !hasHeap && name === "peak" ? "Heap" : ABOUT[name].label] as const);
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

export function NoProfile() {
  const { noun, option } = about();
  return (
    <Nothing what={profile.value === "waits" ? "stacks of waits" : `${noun}s`}>
      {option && (
        <>
          They come from <code>{`weft record ${option}`}</code>.
        </>
      )}
    </Nothing>
  );
}

export function showFunction({ name, module }: FunctionFacts): void {
  batch(() => {
    functionName.value = name;
    functionModule.value = module;
    chosenTab.value = "functions";
  });
}
