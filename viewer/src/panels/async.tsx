// Spans, flows and fibers by name.
import type { ComponentChildren } from "preact";
import { quote } from "../api/sql";
import { showThread } from "../state/actions";
import { revealFlow, revealSpan } from "../state/async_actions";
import { showFirst, showZoneStatistics } from "../state/jumps";
import { trace } from "../state/trace";
import { asOneOf, inUrl } from "../state/url";
import { range } from "../state/view";
import {
  type Column,
  countColumn,
  durationColumn,
  linked,
  nameColumn,
  onlyInCsv,
  textColumn,
  unlessBlank,
} from "../widgets/columns";
import { Choice, setter } from "../widgets/inputs";
import { Toolbar } from "../widgets/layout";
import { Awaited } from "../widgets/states";
import { Table } from "../widgets/table";
import { Absence, type Recorded } from "./absence";
import { useReport } from "./reports";

type Named<Figure extends string> = Record<Figure | "count", number> & { name: string };
/** All times but the total are null where the count is 0. */
type Timed = Named<
  "total_ns" | "mean_ns" | "median_ns" | "p90_ns" | "p99_ns" | "max_ns" | "max_start_ns"
>;
type Spans = Timed & Record<"moved" | "unended", number>;
type Flows = Timed &
  Record<"max_flow" | "crossings" | "incomplete", number> & { from?: string; to?: string };
type Fibers = Named<
  "runs" | "moves" | "running_ns" | "max_run_ns" | "suspended_ns" | "max_suspension_ns"
>;

const LISTS = [
  ["spans", "Spans"],
  ["flows", "Flows"],
  ["hops", "Hops of flows"],
  ["fibers", "Fibers"],
] as const;
type List = (typeof LISTS)[number][0];
const chosenList = inUrl("async", "auto", asOneOf<List | "auto">(LISTS.map(([name]) => name)));

function timeColumns<T extends Timed>(showLongest: (row: T) => void): Column<T>[] {
  return [
    countColumn<Timed>("Count", "count"),
    durationColumn<Timed>("Total", "total_ns"),
    durationColumn<Timed>("Mean", "mean_ns"),
    durationColumn<Timed>("Median", "median_ns"),
    ...onlyInCsv<Timed>("p90_ns"),
    durationColumn<Timed>("p99", "p99_ns"),
    linked<T>(durationColumn<Timed>("Longest", "max_ns"), showLongest),
    ...onlyInCsv<Timed>("max_start_ns"),
  ];
}

const SPAN_COLUMNS: Column<Spans>[] = [
  nameColumn("Span"),
  ...timeColumns((row) => revealSpan(row.name, row.max_start_ns, row.max_ns)),
  unlessBlank(countColumn("Changed thread", "moved")),
  countColumn("Never ended", "unended"),
];

const FLOW_FIGURES = [
  ...timeColumns<Flows>((row) => revealFlow(row.max_flow, row.max_start_ns)),
  unlessBlank(countColumn<Flows>("Changed process", "crossings")),
];
const FLOW_COLUMNS: Column<Flows>[] = [
  nameColumn("Flow"),
  ...FLOW_FIGURES,
  countColumn("Incomplete", "incomplete"),
];

function endOfHop(heading: string, end: "from" | "to"): Column<Flows> {
  const column = textColumn<Flows>(heading, end, (hop) => hop[end], "detail");
  return linked(column, (hop) => showZoneStatistics(hop[end] ?? ""));
}

const HOP_COLUMNS: Column<Flows>[] = [
  nameColumn("Flow"),
  endOfHop("From zone", "from"),
  endOfHop("To zone", "to"),
  ...FLOW_FIGURES,
];

function showFiber({ name }: Fibers): void {
  showThread(trace.value?.threads.find((it) => it.is_fiber && it.name === name)?.id ?? 0);
}

const runsOf = ({ name }: Fibers) => `SELECT fiber AS owner, 0 AS depth, start_ns, dur_ns,
  iif(is_first, 0, start_ns - lag(start_ns + dur_ns) OVER (PARTITION BY fiber ORDER BY start_ns))
    AS suspended_ns
  FROM fiber_runs WHERE +fiber IN (SELECT thread FROM threads WHERE name = ${quote(name)})`;

/** A suspension is no event, so its link leads to the run that ended it. */
function showRun(fibers: Fibers, key: "dur_ns" | "suspended_ns", ns: number): void {
  showFirst(
    "fibers",
    `SELECT owner, depth, start_ns, dur_ns FROM (${runsOf(fibers)}) WHERE ${key} = ${ns}
     ORDER BY start_ns < ${range.value?.from ?? 0}, start_ns`,
  );
}

const FIBER_COLUMNS: Column<Fibers>[] = [
  linked(
    textColumn("Fiber", "name", (row) => row.name),
    showFiber,
  ),
  countColumn("Count", "count"),
  countColumn("Runs", "runs"),
  countColumn("Moves", "moves"),
  durationColumn("Ran", "running_ns"),
  linked<Fibers>(
    durationColumn("Longest run", "max_run_ns"),
    (row) => showRun(row, "dur_ns", row.max_run_ns),
    (row) => row.max_run_ns,
  ),
  durationColumn("Suspended", "suspended_ns"),
  linked<Fibers>(
    durationColumn("Longest suspension", "max_suspension_ns"),
    (row) => showRun(row, "suspended_ns", row.max_suspension_ns),
    (row) => row.max_suspension_ns,
  ),
];

interface Props<T> {
  name: List;
  columns: Column<T>[];
  kind: Recorded;
}

function Report<T>({ name, columns, kind }: Props<T>) {
  const sortedBy = name === "fibers" ? "running_ns" : undefined;
  return (
    <Awaited answer={useReport<Record<string, T[]>>(name === "hops" ? "flows" : name)}>
      {({ report, list }) =>
        report[name]?.length ? (
          <Table
            id={name}
            label={name}
            columns={columns}
            sortedBy={sortedBy}
            {...list((all) => all[name] ?? [])}
          />
        ) : (
          <Absence kind={kind} what={name} />
        )
      }
    </Awaited>
  );
}

const REPORTS: Record<List, ComponentChildren> = {
  spans: <Report key="spans" name="spans" columns={SPAN_COLUMNS} kind="spans" />,
  flows: <Report key="flows" name="flows" columns={FLOW_COLUMNS} kind="flow_steps" />,
  hops: <Report key="flows" name="hops" columns={HOP_COLUMNS} kind="flow_steps" />,
  fibers: <Report key="fibers" name="fibers" columns={FIBER_COLUMNS} kind="fiber_runs" />,
};

function shownList(): List {
  const { spans, flow_steps, fiber_runs } = trace.value?.counts ?? {};
  if (chosenList.value !== "auto") return chosenList.value;
  return spans ? "spans" : flow_steps ? "flows" : fiber_runs ? "fibers" : "spans";
}

export function AsyncPanel() {
  return (
    <>
      <Toolbar>
        <Choice label="List" options={LISTS} value={shownList()} onChoose={setter(chosenList)} />
      </Toolbar>
      {REPORTS[shownList()]}
    </>
  );
}
