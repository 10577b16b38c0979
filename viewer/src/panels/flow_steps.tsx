import { FLOW_TRACK } from "../api/events";
import { useRows } from "../api/sql";
import { revealStep } from "../state/async_actions";
import { threadName } from "../state/trace";
import { Awaited } from "../widgets/states";
import { type Column, durationColumn, momentColumn, Table, textColumn } from "../widgets/table";

const MOST_EACH_WAY = 200;

interface Step {
  step: number;
  track: number;
  zone: string | null;
  time_ns: number;
  since_ns: number | null;
}

const COLUMNS: Column<Step>[] = [
  textColumn("Step in zone", (step) => step.zone ?? "(none)"),
  textColumn("On", (step) => threadName(step.track), "detail"),
  momentColumn("Time", "time_ns"),
  durationColumn("After", "since_ns"),
];

/** The steps of a flow around the chosen one. */
export function FlowSteps({ flow, step }: { flow: number; step: number }) {
  const sql = `SELECT step, ${FLOW_TRACK} AS track, zone, time_ns, since_ns FROM flows
    WHERE flow = ${flow} AND abs(step - ${step}) <= ${MOST_EACH_WAY} ORDER BY step`;
  return (
    <Awaited answer={useRows<Step>(sql, "steps")}>
      {(steps) => (
        <Table
          label="Steps"
          columns={COLUMNS}
          rows={steps}
          isChosen={(row) => row.step === step}
          onChoose={(row) => revealStep(row.track, row.time_ns)}
        />
      )}
    </Awaited>
  );
}
