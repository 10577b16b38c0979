import { type EventRow, kindOf, probeOf, useEvent } from "../api/events";
import { isCustom } from "../api/types";
import { spanOf, zoomToSelection } from "../state/actions";
import { showFunction, showZoneStatistics } from "../state/jumps";
import { defaultLane } from "../state/trace";
import { type Profile, type Selection, selection, selectRange } from "../state/view";
import { printable } from "../text";
import { EventFacts } from "../widgets/event_facts";
import { FrameImage } from "../widgets/frame_image";
import { Button } from "../widgets/inputs";
import { Name } from "../widgets/name";
import { Stack } from "../widgets/stack";
import { Awaited, Notice } from "../widgets/states";
import { EXPLAINED, Explanation } from "./explanation";
import { FlowSteps } from "./flow_steps";
import { isOfGl } from "./gl";
import { GlFrameFacts, GpuZoneFacts } from "./gl_frame";
import { Why } from "./why";

const HAVE_PATHS = ["zones", "frames", "spans", "calls"];
const PROFILE_OF: Partial<Record<Selection["layer"], Profile>> = { samples: "cpu", waits: "waits" };

function profileOf({ layer }: Selection, event?: EventRow): Profile | undefined {
  if (layer !== "stacks") return PROFILE_OF[layer];
  return event?.is_of_wait ? "waits" : "cpu";
}

function Details({ chosen, event }: { chosen: Selection; event: EventRow }) {
  const { from, to } = spanOf(chosen);
  const title = printable(kindOf(chosen.layer).title(event));
  return (
    <>
      <h2 title={title}>
        <Name name={title} />
      </h2>
      {chosen.layer === "frames" && (
        <FrameImage process={chosen.owner} frame={event} channel="image" />
      )}
      <EventFacts event={event} layer={chosen.layer} />
      {chosen.layer === "frames" && isOfGl(event.name) && <GlFrameFacts frame={chosen} />}
      {chosen.layer === "gpu" && <GpuZoneFacts zone={event} />}
      <div class="buttons">
        <Button onClick={zoomToSelection}>Zoom</Button>
        {to > from && <Button onClick={() => selectRange(from, to)}>Select its time</Button>}
        {chosen.layer === "zones" && (
          <Button onClick={() => showZoneStatistics(event.name ?? "")}>Statistics</Button>
        )}
        {chosen.layer === "stacks" && (
          <Button
            onClick={() =>
              showFunction({ ...event, name: event.name ?? "" }, profileOf(chosen, event))
            }
          >
            Statistics
          </Button>
        )}
      </div>
      {HAVE_PATHS.includes(chosen.layer) && event.thread && event.dur_ns ? (
        <Why event={event} isZone={chosen.layer === "zones"} />
      ) : null}
    </>
  );
}

function Inspector({ chosen }: { chosen: Selection }) {
  const answer = useEvent(probeOf(chosen), "selection");
  const { stack, holder_stack: release, taken_at, flow, step = 0 } = answer.data?.[0] ?? {};
  return (
    <div class="inspector">
      <section class="details" aria-label="Details">
        <Awaited answer={answer}>
          {([event]) =>
            event ? (
              <Details chosen={chosen} event={event} />
            ) : (
              <Notice title="The trace has no such event" />
            )
          }
        </Awaited>
      </section>
      {chosen.layer in EXPLAINED && <Explanation event={chosen} />}
      {flow ? <FlowSteps flow={flow} step={step} /> : null}
      {stack || release || taken_at ? (
        <div class="stacks">
          {stack ? (
            <Stack
              id={stack}
              label={chosen.layer === "stacks" ? "Most common stack" : undefined}
              profile={profileOf(chosen, answer.data?.[0])}
            />
          ) : null}
          {taken_at ? <Stack id={taken_at} label="Taken in" /> : null}
          {release ? <Stack id={release} label="Released in" /> : null}
        </div>
      ) : null}
    </div>
  );
}

export function SelectionPanel() {
  const chosen = selection.value;
  if (chosen && (isCustom(chosen.layer) || defaultLane(chosen.layer)))
    return <Inspector key={chosen.layer} chosen={chosen} />;
  return (
    <Notice title="Nothing is selected">
      Click anything on the timeline. A frame or a zone is compared with the median one.
    </Notice>
  );
}
