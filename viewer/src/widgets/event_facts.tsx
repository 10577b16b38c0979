import type { ComponentChildren } from "preact";
import { type EventRow, threadOf } from "../api/events";
import type { Layer } from "../api/types";
import { showSource } from "../state/actions";
import { defaultLane, threadName } from "../state/trace";
import {
  baseName,
  formatAddress,
  formatCount,
  formatDuration,
  formatMoment,
  printable,
} from "../text";
import { Button } from "./inputs";
import { boxFacts, runFacts } from "./timeline_facts";

/** A fact without a value is left out. */
export type Fact = [name: string, value: ComponentChildren, exact?: string];

export function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl class="facts">
      {facts
        .filter(([, value]) => value || value === 0)
        .map(([name, value, exact]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd title={exact}>{typeof value === "string" ? printable(value) : value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function timeFact(name: string, ns: number | undefined, format = formatDuration): Fact {
  return ns === undefined ? [name, null] : [name, format(ns), `${formatCount(ns)} ns`];
}

export function SourceLink({ file, line }: { file?: string | null; line?: number | null }) {
  if (!file) return null;
  return (
    <Button look="link" onClick={() => showSource(file, line ?? 0)}>
      {printable(baseName(file) + (line ? `:${line}` : ""))}
    </Button>
  );
}

// An id may be a pointer.
function formatId(id: number | string): string {
  return typeof id === "number" && id >= 0 && id < 2 ** 32 ? `${id}` : formatAddress(id);
}

/** The columns that have a fact below, or that the page shows in another way. */
const KNOWN_COLUMNS = new Set(
  `at time_ns start_ns end_ns dur_ns self_ns thread name depth stack ended id since_ns text value args
  result holder acquired zone waker fiber end_thread cpu file line`.split(/\s+/),
);

/** The page knows nothing of these but their names. */
function otherFacts(event: EventRow): Fact[] {
  return Object.entries(event)
    .filter(([column]) => !KNOWN_COLUMNS.has(column))
    .map(([column, value]) => [column, value]);
}

interface EventProps {
  event: EventRow;
  layer: Layer;
  isBrief?: boolean;
}

export function EventFacts({ event, layer, isBrief }: EventProps) {
  if (layer === "stacks") return <Facts facts={boxFacts(event, isBrief)} />;
  if (layer === "cores") return <Facts facts={runFacts(event)} />;
  const { dur_ns, self_ns, file, line } = event;
  const brief: Fact[] = [
    timeFact("Duration", dur_ns),
    timeFact("Self", self_ns === dur_ns && isBrief ? undefined : self_ns),
    ["Ended", event.ended === 0 && "never"],
    ["Id", event.id !== undefined && formatId(event.id)],
    timeFact("After the last step", event.since_ns ?? undefined),
    ["Text", event.text],
    ["Value", event.value],
    ["Arguments", event.args],
    ["Result", event.result],
    ["Held by", event.holder ? threadName(event.holder) : null],
    ["Acquired", event.acquired === 0 && "never"],
    ["In zone", event.zone],
    ["Woken by", event.waker && event.waker > 0 ? threadName(event.waker) : null],
    ...(defaultLane(layer) ? otherFacts(event) : []),
    timeFact(dur_ns === undefined ? "Time" : "Start", event.at, formatMoment),
  ];
  const rest: Fact[] = [
    ["Thread", threadOf(event)],
    ["Fiber", event.fiber ? threadName(event.fiber) : null],
    ["Ended on", event.end_thread ? threadName(event.end_thread) : null],
    ["Went on at CPU", event.cpu],
    ["Source", file && <SourceLink file={file} line={line} />],
  ];
  return <Facts facts={isBrief ? brief : [...brief, ...rest]} />;
}
