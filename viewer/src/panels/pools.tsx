// Which pool the heap's lists and profiles are of.
import { computed } from "@preact/signals";
import { plots, usualPool } from "../state/trace";
import { asNumber, inUrl } from "../state/url";
import { printable } from "../text";
import { Choice, setter } from "../widgets/inputs";

const wanted = inUrl("pool", 0, asNumber);

const names = computed(() => {
  const rows = plots.value.filter((row) => row.layer === "heap");
  return new Map(rows.map((row) => [row.depth, printable(row.name ?? "")]));
});

/** 0 leaves the choice to the server. */
export const pool = computed(() => (names.value.has(wanted.value) ? wanted.value : 0));

export function PoolChoice() {
  if (names.value.size < 2) return null;
  return (
    <Choice
      label="Pool"
      options={[...names.value].map(([id, name]) => [`${id}`, name] as const)}
      value={`${pool.value || usualPool.value}`}
      onChoose={(id) => setter(wanted)(Number(id))}
    />
  );
}
