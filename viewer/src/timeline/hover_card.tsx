import type { RefObject } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type EventRow, kindOf, probeSql } from "../api/events";
import { useRows } from "../api/sql";
import { isPlot } from "../api/types";
import { formatCount, formatDuration, printable } from "../text";
import { EventFacts } from "../widgets/event_facts";
import { Tooltip } from "../widgets/tooltip";
import { type Hit, hover } from "./hit";
import { formatPlotValue } from "./paint_lanes";
import { eventFeed } from "./pictures";

const REST_MS = 35;

/** The value once it has stayed the same for a moment, and until then null. */
function useAtRest(value: string | null): string | null {
  const [rested, setRested] = useState<string | null>(null);
  useEffect(() => {
    const timer = setTimeout(() => setRested(value), REST_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return rested === value ? value : null;
}

function PlotValue({ hit: { lane, point } }: { hit: Hit }) {
  if (!lane || !point) return null;
  const [low, high] = [point.low, point.high].map((value) => formatPlotValue(lane.facts, value));
  return (
    <>
      <strong>{low === high ? low : `${low} to ${high}`}</strong>
      <p>{printable(lane.facts.name ?? "")}</p>
    </>
  );
}

// What the picture knows shows at once, and the exact figures follow.
function EventSummary({ hit: { row, span, probe } }: { hit: Hit }) {
  const answer = useRows<EventRow>(
    useAtRest(probe && span?.count === 1 ? probeSql(probe) : null),
    "hover",
  );
  const event = answer.isLoading ? undefined : answer.data?.[0];
  if (!span || isPlot(row.layer)) return null;
  const { plural, title, isNamed } = kindOf(row.layer);
  const name = isNamed ? eventFeed.picture.value.sites.get(span.label)?.name : "";
  if (span.count === 1)
    return (
      <>
        <strong>{event ? printable(title(event)) : name || "…"}</strong>
        {event && <EventFacts event={event} layer={row.layer} isBrief />}
      </>
    );
  return (
    <>
      <strong>{`${formatCount(span.count)} ${plural}`}</strong>
      <p>{`Too small to tell apart, in ${formatDuration(span.to - span.from)}`}</p>
      {name && <p>{`The longest is ${name}`}</p>}
    </>
  );
}

export function HoverCard({ canvas }: { canvas: RefObject<HTMLCanvasElement> }) {
  const { x = 0, y = 0, hit } = hover.value ?? {};
  const box = hit && canvas.current?.getBoundingClientRect();
  if (!hit || !box) return null;
  return (
    <Tooltip x={box.left + x} y={box.top + y}>
      {hit.point ? <PlotValue hit={hit} /> : <EventSummary hit={hit} />}
    </Tooltip>
  );
}
