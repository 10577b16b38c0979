// Spans, flows and fibers by name.
import type { ComponentChildren } from "preact";
import { revealFlow, revealSpan } from "../state/async_actions";
import { trace } from "../state/trace";
import { asOneOf, inUrl } from "../state/url";
import { formatDuration } from "../text";
import { Button, Choice, setter } from "../widgets/inputs";
import { Toolbar, ZoneName } from "../widgets/layout";
import { Awaited, Nothing } from "../widgets/states";
import { type Column, countColumn, durationColumn, Table, textColumn } from "../widgets/table";
import { useReport } from "./reports";

type Named<Figure extends string> = Record<Figure | "count", number> & { name: string };
/** All times but the total are null where the count is 0. */
type Timed = Named<"total_ns" | "median_ns" | "p99_ns" | "max_ns" | "max_start_ns">;
type Spans = Timed & { unended: number };
type Flows = Timed & { max_flow: number; incomplete: number; from?: string; to?: string };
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

function nameColumn(heading: string): Column<{ name: string }> {
  return { heading, kind: "text", cell: ({ name }) => <ZoneName name={name} /> };
}

function timeColumns<T extends Timed>(showLongest: (row: T) => void): Column<T>[] {
  const longest = (row: T) =>
    row.count > 0 && (
      <Button look="link" onClick={() => showLongest(row)}>
        {formatDuration(row.max_ns)}
      </Button>
    );
  return [
    countColumn<Timed>("Count", "count"),
    durationColumn<Timed>("Total", "total_ns"),
    durationColumn<Timed>("Median", "median_ns"),
    durationColumn<Timed>("p99", "p99_ns"),
    { ...durationColumn<Timed>("Longest", "max_ns"), cell: longest },
  ];
}

const SPAN_COLUMNS: Column<Spans>[] = [
  nameColumn("Span"),
  ...timeColumns((row) => revealSpan(row.name, row.max_start_ns, row.max_ns)),
  countColumn("Never ended", "unended"),
];

const FLOW_TIMES = timeColumns<Flows>((row) => revealFlow(row.max_flow, row.max_start_ns));
const FLOW_COLUMNS: Column<Flows>[] = [
  nameColumn("Flow"),
  ...FLOW_TIMES,
  countColumn("Incomplete", "incomplete"),
];
const HOP_COLUMNS: Column<Flows>[] = [
  nameColumn("Flow"),
  textColumn("From zone", (hop) => hop.from, "detail"),
  textColumn("To zone", (hop) => hop.to, "detail"),
  ...FLOW_TIMES,
];

const FIBER_COLUMNS: Column<Fibers>[] = [
  nameColumn("Fiber"),
  countColumn("Count", "count"),
  countColumn("Runs", "runs"),
  countColumn("Moves", "moves"),
  durationColumn("Ran", "running_ns"),
  durationColumn("Longest run", "max_run_ns"),
  durationColumn("Suspended", "suspended_ns"),
  durationColumn("Longest suspension", "max_suspension_ns"),
];

function Report<T>({ list, columns, macro }: { list: List; columns: Column<T>[]; macro: string }) {
  const answer = useReport<Record<string, T[]>>(list === "hops" ? "flows" : list);
  return (
    <Awaited answer={answer}>
      {({ [list]: rows }) =>
        rows?.length ? (
          <Table label={list} columns={columns} rows={rows} />
        ) : (
          <Nothing what={list}>
            They come from <code>{`${macro}("name", id)`}</code>.
          </Nothing>
        )
      }
    </Awaited>
  );
}

const REPORTS: Record<List, ComponentChildren> = {
  spans: <Report key="spans" list="spans" columns={SPAN_COLUMNS} macro="WEFT_SPAN_BEGIN" />,
  flows: <Report key="flows" list="flows" columns={FLOW_COLUMNS} macro="WEFT_FLOW_BEGIN" />,
  hops: <Report key="flows" list="hops" columns={HOP_COLUMNS} macro="WEFT_FLOW_STEP" />,
  fibers: <Report key="fibers" list="fibers" columns={FIBER_COLUMNS} macro="WEFT_FIBER_ENTER" />,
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
