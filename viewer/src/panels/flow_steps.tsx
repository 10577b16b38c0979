import { FLOW_TRACK } from "../api/events";
import { FIRST_ROWS, useSqlList } from "../api/lists";
import { revealStep } from "../state/async_actions";
import { showZoneAround } from "../state/jumps";
import {
  type Column,
  countColumn,
  durationColumn,
  linked,
  momentColumn,
  textColumn,
  threadColumn,
} from "../widgets/columns";
import { Awaited } from "../widgets/states";
import { Table } from "../widgets/table";

interface Step {
  step: number;
  track: number;
  zone: string | null;
  time_ns: number;
  since_ns: number | null;
}

const COLUMNS: Column<Step>[] = [
  { ...countColumn("Step", "step"), isAscending: true },
  linked<Step>(
    textColumn("In zone", "zone", (step) => step.zone ?? "(none)"),
    (step) => showZoneAround(step.track, step.zone ?? "", step.time_ns),
    (step) => step.zone,
  ),
  threadColumn<Step>("On", "track", (step) => step.time_ns),
  momentColumn("Time", "time_ns"),
  durationColumn("After", "since_ns"),
];

/** The steps of a flow. If the chosen one is not among the first, the list starts near it. */
export function FlowSteps({ flow, step }: { flow: number; step: number }) {
  const first = step < FIRST_ROWS ? 0 : step - (step % (FIRST_ROWS / 2)) - FIRST_ROWS / 2;
  const answer = useSqlList<Step>(
    `SELECT step, ${FLOW_TRACK} AS track, zone, time_ns, since_ns FROM flows WHERE flow = ${flow}`,
    `step < ${first}, step`,
    "steps",
  );
  return (
    <Awaited answer={answer}>
      {(steps) => (
        <Table
          key={first}
          id="step"
          label="Steps"
          columns={COLUMNS}
          sortedBy={first ? undefined : "step"}
          {...steps}
          isChosen={(row) => row.step === step}
          onChoose={(row) => revealStep(row.track, row.time_ns)}
        />
      )}
    </Awaited>
  );
}
