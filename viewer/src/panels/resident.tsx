// The parts of the resident size over time, and the stacks of page faults.

import { trace } from "../state/trace";
import { threads } from "../state/view";
import { formatBytes, formatMoment, printable } from "../text";
import {
  bytesColumn,
  type Column,
  countColumn,
  linked,
  momentColumn,
  onlyInCsv,
  plainColumn,
  shareColumn,
  sourceColumn,
  textColumn,
} from "../widgets/columns";
import { setter } from "../widgets/inputs";
import type { Place } from "../widgets/links";
import { Stack } from "../widgets/stack";
import { Table, TableWithSide } from "../widgets/table";
import { Absence } from "./absence";
import type { Reported } from "./reports";

type Sizes = Record<"peak_bytes" | "first_bytes" | "last_bytes", number>;
type Part = Sizes & { part: string; title: string; share: number | null };
type Process = Sizes & { process: number; pid: number; command: string; peak_ns: number };
type Cell = { time_ns: number } & Record<`${string}_bytes`, number>;

interface Faults extends Place {
  faults: number;
  share: number | null;
  calls: string | null;
  function: string | null;
  stack: number | null;
}

export interface MemoryReport {
  peak_bytes: number | null;
  peak_ns: number | null;
  parts: Part[];
  timeline: Cell[];
  processes: Process[];
  faults: Faults[];
}

const COLORS: Record<string, string> = {
  blocks: "heap",
  allocator: "preempted",
  mappings: "plot",
  stacks: "lock",
  variables: "flow",
  files: "faint",
  shared: "running",
};

const colorOf = (part: string) => `var(--${COLORS[part] ?? "line"})`;

const PART_COLUMNS: Column<Part>[] = [
  {
    ...plainColumn<Part>("Part", "title", (row) => row.title),
    cell: (row) => (
      <>
        <i class="swatch" style={{ background: colorOf(row.part) }} />
        {row.title}
      </>
    ),
  },
  bytesColumn("At the peak", "peak_bytes"),
  shareColumn((row) => row.share, 1),
  bytesColumn("At first", "first_bytes"),
  bytesColumn("At last", "last_bytes"),
];

function selectProcess({ process }: Process): void {
  const own = trace.value?.threads.filter((thread) => thread.process === process) ?? [];
  setter(threads)(own.map(({ id }) => id));
}

const PROCESS_COLUMNS: Column<Process>[] = [
  linked(
    plainColumn<Process>("Process", "command", (row) => `${row.command} (${row.pid})`),
    selectProcess,
  ),
  bytesColumn("Peak", "peak_bytes"),
  momentColumn("At", "peak_ns"),
  bytesColumn("At first", "first_bytes"),
  bytesColumn("At last", "last_bytes"),
];

const FAULT_COLUMNS: Column<Faults>[] = [
  textColumn("Touched in", "calls", (row) => row.calls ?? "(no stack)"),
  sourceColumn(),
  countColumn("Faults", "faults"),
  shareColumn((row) => row.share, 1),
  ...onlyInCsv<Faults>("function"),
];

function History({ report: { parts, timeline, peak_bytes } }: { report: MemoryReport }) {
  const bytesOf = (cell: Cell, part: string) => cell[`${part}_bytes`] ?? 0;
  const describe = (cell: Cell) =>
    [
      `${formatBytes(bytesOf(cell, "resident"))} at ${formatMoment(cell.time_ns)}`,
      ...parts
        .filter(({ part }) => bytesOf(cell, part))
        .map(({ part, title }) => `${title}: ${formatBytes(bytesOf(cell, part))}`),
    ].join("\n");
  return (
    <figure class="resident" aria-label="Resident size over time">
      {timeline.map((cell, index) => (
        <div key={index} title={describe(cell)}>
          {parts.map(({ part }) => (
            <i
              key={part}
              style={{
                height: `${(100 * bytesOf(cell, part)) / (peak_bytes ?? 1)}%`,
                background: colorOf(part),
              }}
            />
          ))}
        </div>
      ))}
    </figure>
  );
}

export function residentSummary({ processes: [largest] }: MemoryReport): string | undefined {
  if (!largest) return undefined;
  const { peak_bytes, peak_ns, command, pid } = largest;
  return `Peak ${formatBytes(peak_bytes)} at ${formatMoment(peak_ns)} · ${printable(command)} (${pid})`;
}

export type ResidentList = "resident" | "processes" | "faults";

export function Resident({
  shown,
  report,
  list,
}: Reported<MemoryReport> & { shown: ResidentList }) {
  if (shown === "faults")
    return report.faults.length ? (
      <TableWithSide
        id="fault"
        label="Page faults"
        columns={FAULT_COLUMNS}
        sortedBy="faults"
        {...list((all) => all.faults)}
        keyOf={(row) => `${row.stack}`}
        side={({ stack }) => (stack ? <Stack id={stack} profile="cpu" /> : null)}
      />
    ) : (
      <Absence kind="page_faults" what="page faults" />
    );
  if (!report.parts.length) return <Absence kind="memory" what="resident sizes" />;
  if (shown === "processes") {
    const rows = list((all) => all.processes);
    return <Table id="resident-processes" label="Processes" columns={PROCESS_COLUMNS} {...rows} />;
  }
  const rows = report.parts.filter((row) => row.peak_bytes || row.first_bytes || row.last_bytes);
  return (
    <div class="beside">
      <Table id="resident" label="Parts" columns={PART_COLUMNS} rows={rows} />
      <History report={report} />
    </div>
  );
}
