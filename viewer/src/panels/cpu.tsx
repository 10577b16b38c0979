// CPU time by thread and by zone.
import { showFunction, showZoneStatistics } from "../state/jumps";
import { formatSampled } from "../state/trace";
import { counted, formatCount } from "../text";
import {
  type Column,
  countColumn,
  linked,
  numberColumns,
  shareColumn,
  textColumn,
  threadColumn,
  unlessBlank,
} from "../widgets/columns";
import { Awaited } from "../widgets/states";
import { Table } from "../widgets/table";
import { Absence } from "./absence";
import { type Reported, useReport } from "./reports";

type ThreadCpu = Record<
  "thread" | "share" | "cpu_ns" | "samples" | "kernel_ns" | "unsampled_ns",
  number
>;
type ZoneCpu = Record<"share" | "self_ns" | "samples", number> & {
  name: string | null;
  hottest_function: string;
};
type Report = Record<"cpu_ns" | "samples" | "complete_samples", number> & {
  threads: ThreadCpu[];
  zones: ZoneCpu[];
};

const sampledColumn = numberColumns(formatSampled);

const THREAD_COLUMNS: Column<ThreadCpu>[] = [
  threadColumn("Thread", "thread", undefined, "text"),
  sampledColumn("CPU", "cpu_ns"),
  shareColumn((row) => row.share, 1),
  countColumn("Samples", "samples"),
  unlessBlank(sampledColumn("In kernel", "kernel_ns")),
  unlessBlank(sampledColumn("Kernel, not sampled", "unsampled_ns")),
];

const ZONE_COLUMNS: Column<ZoneCpu>[] = [
  linked<ZoneCpu>(
    textColumn("Innermost zone", "name", (row) => row.name ?? "(outside any zone)"),
    (row) => showZoneStatistics(row.name ?? ""),
    (row) => row.name,
  ),
  sampledColumn("CPU", "self_ns"),
  shareColumn((row) => row.share, 1),
  countColumn("Samples", "samples"),
  linked<ZoneCpu>(
    textColumn("Mostly in", "hottest_function", (row) => row.hottest_function, "detail"),
    (row) => showFunction({ name: row.hottest_function }),
  ),
];

function summaryOf({ cpu_ns, samples, complete_samples }: Report): string {
  const cut = samples - complete_samples;
  const doubt = cut ? `, ${formatCount(cut)} with an incomplete stack` : "";
  return `${formatSampled(cpu_ns)} in ${counted(samples, "sample")}${doubt}`;
}

function Breakdown({ by, report, list }: Reported<Report> & { by: "threads" | "zones" }) {
  if (!report.threads.length) return <Absence kind="samples" what="samples" />;
  if (!report[by].length) return <Absence kind="zones" what="sampled zones" />;
  return (
    <>
      <p class="aside">{summaryOf(report)}</p>
      {by === "threads" ? (
        <Table
          id="cpu-thread"
          label="CPU by thread"
          columns={THREAD_COLUMNS}
          sortedBy="cpu_ns"
          {...list((all) => all.threads)}
        />
      ) : (
        <Table
          id="cpu-zone"
          label="CPU by zone"
          columns={ZONE_COLUMNS}
          sortedBy="self_ns"
          {...list((all) => all.zones)}
        />
      )}
    </>
  );
}

export function CpuBreakdown({ by }: { by: "threads" | "zones" }) {
  return (
    <Awaited answer={useReport<Report>("cpu")}>{(data) => <Breakdown by={by} {...data} />}</Awaited>
  );
}
