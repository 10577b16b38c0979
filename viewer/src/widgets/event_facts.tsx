import type { ComponentChildren } from "preact";
import type { EventRow } from "../api/events";
import type { Layer } from "../api/types";
import { showZoneAround } from "../state/jumps";
import { defaultLane, threadName } from "../state/trace";
import { formatAddress, formatCount, formatDuration, formatMoment, printable } from "../text";
import { Link, SourceLink, ThreadLink } from "./links";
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

// An id may be a pointer.
function formatId(id: number | string): string {
  return typeof id === "number" && id >= 0 && id < 2 ** 32 ? `${id}` : formatAddress(id);
}

/** The columns that have a fact below, or that the page shows in another way. */
const KNOWN_COLUMNS = new Set(
  `at time_ns start_ns end_ns dur_ns self_ns thread name depth stack ended id since_ns text value args
  result holder acquired zone waker fiber end_thread cpu file line channel`.split(/\s+/),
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
  // A brief one is for a tooltip, where nothing can be clicked.
  const thread = (id: number | null | undefined, at = event.at) =>
    id && id > 0 ? isBrief ? threadName(id) : <ThreadLink id={id} at={at} /> : null;
  const end = event.at + (dur_ns ?? 0);
  const { zone } = event;
  const showZone = () => showZoneAround(event.fiber ?? event.thread ?? 0, zone ?? "", event.at);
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
    ["Held by", thread(event.holder)],
    ["Acquired", event.acquired === 0 && "never"],
    ["In zone", zone && <Link to={isBrief ? null : showZone}>{printable(zone)}</Link>],
    ["Waiting for", layer === "waits" && [event.kind, event.target].filter(Boolean).join(" ")],
    ["Preempted by", thread(event.preempted_by)],
    [event.preempted ? "Started by" : "Woken by", thread(event.waker, end)],
    ...(defaultLane(layer) ? otherFacts(event) : []),
    timeFact(dur_ns === undefined ? "Time" : "Start", event.at, formatMoment),
  ];
  const rest: Fact[] = [
    ["Thread", thread(event.thread)],
    ["Fiber", thread(event.fiber)],
    ["Ended on", thread(event.end_thread, end)],
    ["Went on at CPU", event.cpu],
    ["Source", file && <SourceLink file={file} line={line} />],
  ];
  return <Facts facts={isBrief ? brief : [...brief, ...rest]} />;
}
