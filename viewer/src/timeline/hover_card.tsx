import type { RefObject } from "preact";
import { useEffect, useState } from "preact/hooks";
import { kindOf, type Probe, useEvent } from "../api/events";
import { isPlot, type RowId } from "../api/types";
import { abbreviate } from "../names";
import { threadName } from "../state/trace";
import { formatCount, formatDuration, printable } from "../text";
import { EventFacts } from "../widgets/event_facts";
import { FrameImage } from "../widgets/frame_image";
import { Tooltip } from "../widgets/tooltip";
import { type Hit, hover } from "./hit";
import { formatPlotValue } from "./paint_lanes";
import { eventFeed, type Span } from "./pictures";

const REST_MS = 35;
const MOST_LETTERS = 120;

/** The probe once it has stayed the same for a moment, and until then null. */
function useAtRest(probe: Probe | null): Probe | null {
  const value = JSON.stringify(probe);
  const [rested, setRested] = useState<string | null>(null);
  useEffect(() => {
    const timer = setTimeout(() => setRested(value), REST_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return rested === value ? probe : null;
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

function nameOf({ layer }: RowId, { label }: Span): string | undefined {
  const { sites, functions } = eventFeed.picture.value;
  if (layer === "stacks") return functions.get(label)?.name;
  if (layer === "cores") return threadName(label);
  return !isPlot(layer) && kindOf(layer).isNamed ? sites.get(label)?.name : undefined;
}

// What the picture knows shows at once, and the exact figures follow.
function EventSummary({ hit: { row, span, probe } }: { hit: Hit }) {
  const isOne = probe && (span?.count === 1 || (row.layer === "stacks" && span?.label));
  const rested = useAtRest(isOne ? probe : null);
  const answer = useEvent(rested, "hover");
  const event = answer.isLoading ? undefined : answer.data?.[0];
  if (isPlot(row.layer)) return null;
  if (!span)
    return (
      <>
        <strong>No recorded thread</strong>
        <p>The core was idle, or ran a task outside the recording</p>
      </>
    );
  const { plural, title } = kindOf(row.layer);
  const name = nameOf(row, span);
  if (isOne)
    return (
      <>
        <strong>{abbreviate(event ? printable(title(event)) : name || "…", MOST_LETTERS)}</strong>
        {event && <EventFacts event={event} layer={row.layer} isBrief />}
        {event && row.layer === "frames" && (
          <FrameImage process={row.owner} frame={event} channel="hover-image" />
        )}
      </>
    );
  if (row.layer === "stacks")
    return (
      <>
        <strong>Several functions</strong>
        <p>None has most of the time here. Zoom in to tell them apart.</p>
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
