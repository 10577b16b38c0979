// The flame graph against the trace that `weft view --base` names.
import { computed } from "@preact/signals";
import { trace } from "../state/trace";
import { asOneOf, inUrl } from "../state/url";
import { baseName, formatShare, printable } from "../text";
import { colorOfChange } from "../theme";
import type { Fact } from "../widgets/event_facts";
import { Choice, setter } from "../widgets/inputs";
import { about } from "./profiles";

const SIDES = [
  ["after", "After"],
  ["before", "Before"],
  ["alone", "Not compared"],
] as const;
const MEASURES = [
  ["amounts", "Amounts"],
  ["shares", "Shares"],
] as const;

const chosenSide = inUrl("widths", "after", asOneOf(SIDES.map(([name]) => name)));
export const measure = inUrl("measure", "amounts", asOneOf(MEASURES.map(([name]) => name)));

/** The run whose weights give the widths. */
export const side = computed(() => (trace.value?.base ? chosenSide.value : "alone"));

/** In a comparison the server gives the other run's weight as the count. */
interface Weights {
  total: number;
  count: number;
}

function beforeAndAfter({ total, count }: Weights): [number, number] {
  return side.value === "after" ? [count, total] : [total, count];
}

function measured(part: Weights, whole: Weights): [number, number] {
  const [[before, after], [allBefore, allAfter]] = [beforeAndAfter(part), beforeAndAfter(whole)];
  if (measure.value === "amounts") return [before, after];
  return [before / Math.max(1, allBefore), after / Math.max(1, allAfter)];
}

export function colorOfDifference(part: Weights, whole: Weights): string {
  const [before, after] = measured(part, whole);
  return colorOfChange(after === before ? 0 : (after - before) / Math.max(before, after));
}

function formatChange([before, after]: [number, number]): string {
  if (before === after) return "none";
  if (!before || !after) return before ? "gone" : "new";
  return `${after > before ? "+" : "−"}${formatShare(Math.abs(after - before), before)}`;
}

export function changeFacts(part: Weights, whole: Weights): Fact[] {
  const [parts, wholes] = [beforeAndAfter(part), beforeAndAfter(whole)];
  const amount = (i: 0 | 1) => `${about().format(parts[i])}, ${formatShare(parts[i], wholes[i])}`;
  return [
    ["Before", amount(0)],
    ["After", amount(1)],
    [
      measure.value === "amounts" ? "Change" : "Change of share",
      formatChange(measured(part, whole)),
    ],
  ];
}

export function changeSummary(whole: Weights): string {
  const [before, after] = beforeAndAfter(whole).map(about().format);
  return `${before} before, ${after} after: ${formatChange(beforeAndAfter(whole))}`;
}

export function ComparisonBar() {
  const base = trace.value?.base;
  if (!base) return null;
  return (
    <div class="toolbar comparison">
      <span class="path" title={printable(base)}>{`Against ${printable(baseName(base))}`}</span>
      <Choice label="Widths" options={SIDES} value={side.value} onChoose={setter(chosenSide)} />
      {side.value !== "alone" && (
        <>
          <Choice
            label="Compare"
            options={MEASURES}
            value={measure.value}
            onChoose={setter(measure)}
          />
          <span class="summary ramp">
            less
            {[-1, -0.4, -0.15, 0, 0.15, 0.4, 1].map((change) => (
              <i key={change} style={{ background: colorOfChange(change) }} />
            ))}
            more
          </span>
        </>
      )}
    </div>
  );
}
