// The counts of the processor's and the kernel's events.
import { useState } from "preact/hooks";
import { showFunction } from "../state/jumps";
import { formatCount, formatValue } from "../text";
import {
  type Column,
  countColumn,
  linked,
  numberColumns,
  textColumn,
  unlessBlank,
} from "../widgets/columns";
import { Choice } from "../widgets/inputs";
import { Toolbar } from "../widgets/layout";
import { Awaited } from "../widgets/states";
import { Table } from "../widgets/table";
import { type Reported, useReport } from "./reports";

const GROUPS = [
  ["functions", "Functions"],
  ["zones", "Zones"],
  ["frames", "Frames"],
  ["threads", "Threads"],
] as const;
type Group = (typeof GROUPS)[number][0];

/** Each event is a key too. */
type Row = Record<string, number | null>;
type Report = Record<Group, Row[]> & { events: { event: string; count: number }[] };

const rateColumn = numberColumns((rate) => formatValue(Number(rate.toPrecision(3))));

function textOf(row: Row, key: string): string {
  return String(row[key] ?? "");
}

function nameColumnOf(group: Group): Column<Row> {
  if (group === "functions")
    return linked<Row>(
      textColumn("Function", "function", (row) => textOf(row, "function")),
      (row) => showFunction({ name: textOf(row, "function") }),
    );
  const suffix = (row: Row) => (group === "frames" ? ` ${row.number ?? "on average"}` : "");
  return textColumn("Name", "name", (row) => (row.name ?? "(outside any zone)") + suffix(row));
}

function Counts({ report, list }: Reported<Report>) {
  const [group, setGroup] = useState<Group>("functions");
  const columns: Column<Row>[] = [
    nameColumnOf(group),
    ...report.events.map(({ event }) => unlessBlank(countColumn<Row>(event, event))),
    unlessBlank(rateColumn<Row>("Per cycle", "instructions_per_cycle")),
    unlessBlank(rateColumn<Row>("Cache misses in 1,000", "cache_misses_per_thousand")),
    unlessBlank(rateColumn<Row>("Branch misses in 1,000", "branch_misses_per_thousand")),
    unlessBlank(textColumn<Row>("Limited by", "limit", (row) => textOf(row, "limit"), "detail")),
  ];
  const totals = report.events.map(({ event, count }) => `${formatCount(count)} ${event}`);
  return (
    <>
      <Toolbar summary={totals.join(", ")}>
        <Choice
          label="Counts of"
          options={GROUPS.filter(([name]) => name === "functions" || report[name].length)}
          value={group}
          onChoose={setGroup}
        />
      </Toolbar>
      <Table
        key={group}
        id="counts"
        label="Counts of events"
        columns={columns}
        sortedBy={report.events[0]?.event}
        {...list((all) => all[group])}
      />
    </>
  );
}

export function CountersBreakdown() {
  return <Awaited answer={useReport<Report>("counters")}>{(data) => <Counts {...data} />}</Awaited>;
}
