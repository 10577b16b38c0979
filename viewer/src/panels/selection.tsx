import { batch } from "@preact/signals";
import { type EventRow, kindOf, probeOf, useEvent } from "../api/events";
import { isCustom } from "../api/types";
import { spanOf, zoomToSelection } from "../state/actions";
import { defaultLane } from "../state/trace";
import { chosenTab, type Selection, selection, selectRange, zoneName } from "../state/view";
import { printable } from "../text";
import { EventFacts } from "../widgets/event_facts";
import { Button } from "../widgets/inputs";
import { Stack } from "../widgets/stack";
import { Awaited, Notice } from "../widgets/states";
import { Explanation } from "./explanation";
import { FlowSteps } from "./flow_steps";

function showStatistics(name: string): void {
  batch(() => {
    zoneName.value = name;
    chosenTab.value = "zones";
  });
}

function Details({ chosen, event }: { chosen: Selection; event: EventRow }) {
  const { from, to } = spanOf(chosen);
  const title = printable(kindOf(chosen.layer).title(event));
  return (
    <>
      <h2 title={title}>{title}</h2>
      <EventFacts event={event} layer={chosen.layer} />
      <div class="buttons">
        <Button onClick={zoomToSelection}>Zoom</Button>
        {to > from && <Button onClick={() => selectRange(from, to)}>Select its time</Button>}
        {chosen.layer === "zones" && (
          <Button onClick={() => showStatistics(event.name ?? "")}>Statistics</Button>
        )}
      </div>
    </>
  );
}

function Inspector({ chosen }: { chosen: Selection }) {
  const answer = useEvent(probeOf(chosen), "selection");
  const { stack, holder_stack: release, flow, step = 0 } = answer.data?.[0] ?? {};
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
      {(chosen.layer === "zones" || chosen.layer === "frames") && <Explanation event={chosen} />}
      {flow ? <FlowSteps flow={flow} step={step} /> : null}
      {stack ? (
        <Stack id={stack} label={chosen.layer === "stacks" ? "Most common stack" : undefined} />
      ) : null}
      {release ? <Stack id={release} label="Released in" /> : null}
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
