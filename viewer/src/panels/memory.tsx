import type { ComponentChildren } from "preact";
import { type List as Rows, useSqlList } from "../api/lists";
import { inScope } from "../api/sql";
import { mainFrames, trace } from "../state/trace";
import { asOneOf, inUrl } from "../state/url";
import { counted, formatBytes, formatMoment } from "../text";
import type { Column } from "../widgets/columns";
import { Choice, setter } from "../widgets/inputs";
import { Toolbar } from "../widgets/layout";
import { Link } from "../widgets/links";
import { Stack } from "../widgets/stack";
import { Awaited } from "../widgets/states";
import { Table, TableWithSide } from "../widgets/table";
import { Absence } from "./absence";
import { type Amount, amountText, CaveatList, type Caveats } from "./heap_caveats";
import {
  BLOCK_COLUMNS,
  type Block,
  FRAME_COLUMNS,
  type InZone,
  type PerFrame,
  POOL_COLUMNS,
  type Pool,
  SITE_COLUMNS,
  SIZE_COLUMNS,
  type Site,
  type Size,
  showPoolAt,
  ZONE_COLUMNS,
} from "./heap_columns";
import { pool as chosenPool, PoolChoice } from "./pools";
import { type Reported, useReport } from "./reports";
import { type MemoryReport, Resident, type ResidentList, residentSummary } from "./resident";

const SITE_LISTS = [
  ["peak", "At the peak"],
  ["growth", "Growth"],
  ["most_bytes", "Most bytes"],
  ["most_often", "Most often"],
  ["short_lived", "Short-lived"],
] as const;
const LEAK_LISTS = [
  ["leaks", "Leaks"],
  ["reachable", "Still reachable"],
  ["runtime", "Kept by runtimes"],
] as const;
const OTHER_LISTS = [
  ["blocks", "Largest blocks"],
  ["sizes", "By size"],
  ["zones", "By zone"],
  ["frames", "Per frame"],
  ["pools", "Pools"],
] as const;
const RESIDENT_LISTS = [
  ["resident", "Resident"],
  ["processes", "By process"],
  ["faults", "Page faults"],
] as const;
const LISTS = [...SITE_LISTS, ...LEAK_LISTS, ...OTHER_LISTS, ...RESIDENT_LISTS];
type List = (typeof LISTS)[number][0];
type SiteList = (typeof SITE_LISTS)[number][0];
type LeakList = (typeof LEAK_LISTS)[number][0];
type UsageListName = Exclude<List, LeakList | ResidentList | "blocks">;

interface HeapReport extends Record<SiteList, Site[]>, Caveats {
  pool: string | null;
  pools: Pool[];
  sizes: Size[];
  zones: InZone[];
  frames: PerFrame[];
}

type LeakReport = Caveats &
  Record<LeakList, Site[]> &
  Record<"total" | "lost" | "reachable_total" | "before_exec", Amount>;

const list = inUrl<List>("memory", "peak", asOneOf(LISTS.map(([name]) => name)));

const isResident = (name: List): name is ResidentList =>
  RESIDENT_LISTS.some(([resident]) => resident === name);

// With --heap, the report tells which processes it could not see.
const hasHeap = () => Boolean(trace.value?.counts.allocations || trace.value?.info.heap);
const shownList = (): List => (hasHeap() || isResident(list.value) ? list.value : "resident");

function Bar({ hasPool, children }: { hasPool?: boolean; children?: ComponentChildren }) {
  const counts = trace.value?.counts;
  const isOffered = (name: List) => {
    if (name === shownList()) return true;
    if (name === "processes" && (trace.value?.processes.length ?? 0) < 2) return false;
    if (isResident(name)) return counts?.[name === "faults" ? "page_faults" : "memory"];
    return hasHeap() && (name === "zones" ? counts?.zones : name !== "frames" || mainFrames.value);
  };
  return (
    <Toolbar summary={children}>
      <Choice
        label="List"
        options={LISTS.filter(([name]) => isOffered(name))}
        value={shownList()}
        onChoose={setter(list)}
      />
      {hasPool && <PoolChoice />}
    </Toolbar>
  );
}

const stackOf = ({ stack }: { stack: number | null }) =>
  stack ? <Stack id={stack} profile="bytes" /> : null;

function Sites(sites: Rows<Site>) {
  return (
    <TableWithSide
      key={list.value}
      id="site"
      label="Allocations"
      columns={SITE_COLUMNS}
      sortedBy={["most_often", "short_lived"].includes(list.value) ? "blocks" : "bytes"}
      {...sites}
      keyOf={(site) => `${site.stack ?? site.pool}`}
      side={stackOf}
    />
  );
}

function Breakdown<T>({
  label,
  columns,
  rows,
}: {
  label: string;
  columns: Column<T>[];
  rows: Rows<T>;
}) {
  if (!rows.rows.length) return <Absence kind="allocations" what="allocations" />;
  return <Table id={`heap-${list.value}`} label={label} columns={columns} {...rows} />;
}

const NO_SITES: Partial<Record<List, [what: string, why: string]>> = {
  growth: ["growth", "All that was allocated was freed again."],
  short_lived: ["short-lived allocations", "No block was freed within 10 µs."],
};

function UsageList({ shown, list: of }: Reported<HeapReport> & { shown: UsageListName }) {
  if (shown === "pools")
    return <Breakdown label="Pools" columns={POOL_COLUMNS} rows={of((all) => all.pools)} />;
  if (shown === "sizes")
    return <Breakdown label="Sizes" columns={SIZE_COLUMNS} rows={of((all) => all.sizes)} />;
  if (shown === "zones")
    return <Breakdown label="By zone" columns={ZONE_COLUMNS} rows={of((all) => all.zones)} />;
  if (shown === "frames")
    return <Breakdown label="Per frame" columns={FRAME_COLUMNS} rows={of((all) => all.frames)} />;
  const sites = of((all) => all[shown]);
  const [what, why] = NO_SITES[shown] ?? ["allocations"];
  if (sites.rows.length) return <Sites {...sites} />;
  return (
    <Absence kind="allocations" what={what}>
      {why}
    </Absence>
  );
}

function Peak({ pool, peak_bytes, peak_ns, allocated_bytes, allocations }: Pool) {
  return (
    <>
      {`Peak ${formatBytes(peak_bytes)} at `}
      <Link to={() => showPoolAt(pool, peak_ns)}>{formatMoment(peak_ns)}</Link>
      {` · ${formatBytes(allocated_bytes)} in ${counted(allocations, "allocation")}`}
    </>
  );
}

function Usage({ shown }: { shown: UsageListName }) {
  const answer = useReport<HeapReport>("heap", { pool: chosenPool.value });
  const { pool: name, pools = [] } = answer.data?.report ?? {};
  const pool = pools.find((row) => row.pool === name);
  return (
    <>
      <Bar hasPool={shown !== "pools"}>{pool && <Peak {...pool} />}</Bar>
      <Awaited answer={answer}>
        {(data) => (
          <>
            <CaveatList caveats={data.report} />
            <UsageList shown={shown} {...data} />
          </>
        )}
      </Awaited>
    </>
  );
}

function leakSummary(shown: LeakList, report: LeakReport): string {
  const { total, lost, reachable_total, before_exec, unscanned } = report;
  if (shown === "runtime") return "What the C and C++ runtimes keep for themselves";
  if (shown === "reachable") return `${amountText(reachable_total)} still reachable`;
  const fate = !unscanned?.length ? "lost" : lost.blocks ? "lost or never freed" : "never freed";
  const replaced = before_exec.blocks ? ` · ${amountText(before_exec)} given up by exec` : "";
  return `${amountText(total)} ${fate}${replaced}`;
}

function Leaks({ shown }: { shown: LeakList }) {
  const answer = useReport<LeakReport>("leaks");
  const nothing = (report: LeakReport) =>
    ({
      leaks: report.unseen.length ? "leaks among the blocks seen" : "leaks",
      reachable: report.unscanned?.length ? "blocks known to be reachable" : "reachable blocks",
      runtime: "blocks of the runtimes",
    })[shown];
  return (
    <>
      <Bar>{answer.data && leakSummary(shown, answer.data.report)}</Bar>
      <Awaited answer={answer}>
        {({ report, list: of }) => (
          <>
            <CaveatList
              caveats={shown === "leaks" ? report : { ...report, interrupted: undefined }}
            />
            {report[shown].length ? (
              <Sites {...of((all) => all[shown])} />
            ) : (
              <Absence kind="allocations" what={nothing(report)} />
            )}
          </>
        )}
      </Awaited>
    </>
  );
}

function Blocks() {
  const answer = useSqlList<Block>(
    `SELECT time_ns, size, printf('0x%x', address) AS address, freed_ns - time_ns AS lived_ns,
     thread, pool, stack FROM allocations WHERE ${inScope("time_ns")}`,
    "size DESC, time_ns",
  );
  return (
    <>
      <Bar />
      <Awaited answer={answer}>
        {(blocks) =>
          blocks.rows.length ? (
            <TableWithSide
              id="block"
              label="Blocks"
              columns={BLOCK_COLUMNS}
              sortedBy="size"
              {...blocks}
              keyOf={(block) => `${block.address}_${block.time_ns}`}
              side={stackOf}
            />
          ) : (
            <Absence kind="allocations" what="allocations" />
          )
        }
      </Awaited>
    </>
  );
}

function Residence({ shown }: { shown: ResidentList }) {
  const answer = useReport<MemoryReport>("memory");
  return (
    <>
      <Bar>{answer.data && residentSummary(answer.data.report)}</Bar>
      <Awaited answer={answer}>{(data) => <Resident shown={shown} {...data} />}</Awaited>
    </>
  );
}

export function MemoryPanel() {
  const shown = shownList();
  if (!hasHeap() && !trace.value?.info.memory)
    return <Absence kind="allocations" what="allocations" />;
  if (isResident(shown)) return <Residence shown={shown} />;
  if (shown === "leaks" || shown === "reachable" || shown === "runtime")
    return <Leaks shown={shown} />;
  return shown === "blocks" ? <Blocks /> : <Usage shown={shown} />;
}
