import { inScope, useRows } from "../api/sql";
import { threadName, trace } from "../state/trace";
import { asOneOf, inUrl } from "../state/url";
import { counted, formatBytes, formatDuration } from "../text";
import { Choice, setter } from "../widgets/inputs";
import { Toolbar } from "../widgets/layout";
import { Awaited, Nothing, Notice } from "../widgets/states";
import {
  bytesColumn,
  type Column,
  countColumn,
  momentColumn,
  shareColumn,
  textColumn,
} from "../widgets/table";
import { pool as chosenPool, PoolChoice } from "./pools";
import { TableWithStacks, useReport } from "./reports";

interface Site {
  bytes: number;
  blocks: number;
  share: number | null;
  pool: string;
  function: string | null;
  calls: string | null;
  stack: number | null;
}

interface Block {
  time_ns: number;
  size: number;
  address: string;
  lived_ns: number | null;
  thread: number;
  pool: string;
  stack: number | null;
}

interface Pool {
  pool: string;
  peak_bytes: number;
  allocations: number;
  allocated_bytes: number;
}

const LISTS = [
  ["peak", "At the peak"],
  ["growth", "Growth"],
  ["most_bytes", "Most bytes"],
  ["most_often", "Most often"],
  ["short_lived", "Short-lived"],
  ["leaks", "Leaks"],
  ["reachable", "Still reachable"],
  ["blocks", "Largest blocks"],
] as const;
type List = (typeof LISTS)[number][0];
type SiteList = Exclude<List, "leaks" | "reachable" | "blocks">;

interface Amount {
  bytes: number;
  blocks: number;
}

interface Caveats {
  estimated: boolean;
  unreliable: string | null;
  unseen: { pid: number | null; command: string | null; why: string }[];
  unscanned?: (Amount & { why: string })[];
}
type HeapReport = Record<SiteList, Site[]> & Caveats & { pool: string | null; pools: Pool[] };
type LeakReport = Caveats &
  Record<"leaks" | "reachable", Site[]> &
  Record<"total" | "reachable_total", Amount>;

const list = inUrl<List>("memory", "peak", asOneOf(LISTS.map(([name]) => name)));

const SITE_COLUMNS: Column<Site>[] = [
  textColumn("Allocated in", (site) => site.calls ?? "(no stack)"),
  bytesColumn("Bytes", "bytes"),
  countColumn("Blocks", "blocks"),
  shareColumn((site) => site.share, 1),
  textColumn("Pool", (site) => site.pool, "detail"),
];

const BLOCK_COLUMNS: Column<Block>[] = [
  textColumn("Thread", (block) => threadName(block.thread)),
  bytesColumn("Size", "size"),
  momentColumn("Allocated at", "time_ns"),
  {
    heading: "Lived",
    cell: ({ lived_ns }) => (lived_ns === null ? "never freed" : formatDuration(lived_ns)),
  },
  textColumn("Address", (block) => block.address, "detail"),
  textColumn("Pool", (block) => block.pool, "detail"),
];

const amountText = ({ bytes, blocks }: Amount) =>
  `${formatBytes(bytes)} in ${counted(blocks, "block")}`;

function Bar({ summary, caveats }: { summary?: string; caveats?: Caveats }) {
  const doubt = caveats?.unreliable;
  const unseen = caveats?.unseen ?? [];
  return (
    <Toolbar summary={summary}>
      <Choice label="List" options={LISTS} value={list.value} onChoose={setter(list)} />
      {!["leaks", "reachable", "blocks"].includes(list.value) && <PoolChoice />}
      {caveats?.estimated && <span class="chip warning">Estimated from samples</span>}
      {doubt && <span class="chip warning" title={doubt}>{`Unreliable: ${doubt}`}</span>}
      {caveats?.unscanned?.map((part) => (
        <span
          key={part.why}
          class="chip warning"
          title={`${amountText(part)} may still be reachable`}
        >
          {`Not scanned: ${part.why}`}
        </span>
      ))}
      {unseen.length > 0 && (
        <span
          class="chip warning"
          title={unseen.map((spot) => `${spot.command ?? "Note"}: ${spot.why}`).join("\n")}
        >
          {`Unseen allocations: ${unseen[0]?.command ?? "a process"}${unseen.length > 1 ? ` and ${unseen.length - 1} more` : ""}`}
        </span>
      )}
    </Toolbar>
  );
}

function Sites({ sites, what }: { sites: Site[]; what: string }) {
  if (!sites.length) return <Nothing what={what} />;
  return (
    <TableWithStacks key={list.value} label="Allocations" columns={SITE_COLUMNS} rows={sites} />
  );
}

function Usage({ shown }: { shown: SiteList }) {
  const answer = useReport<HeapReport>("heap", undefined, chosenPool.value);
  const pool = answer.data?.pools.find((row) => row.pool === answer.data?.pool);
  const summary =
    pool &&
    `Peak ${formatBytes(pool.peak_bytes)} · ${formatBytes(pool.allocated_bytes)} in ${counted(pool.allocations, "allocation")}`;
  return (
    <>
      <Bar summary={summary} caveats={answer.data} />
      <Awaited answer={answer}>
        {(report) => <Sites sites={report[shown]} what="such allocations" />}
      </Awaited>
    </>
  );
}

function Leaks({ shown }: { shown: "leaks" | "reachable" }) {
  const answer = useReport<LeakReport>("leaks");
  const total = shown === "leaks" ? answer.data?.total : answer.data?.reachable_total;
  const fate =
    shown === "reachable"
      ? "still reachable"
      : answer.data?.unscanned?.length
        ? "never freed"
        : "lost";
  return (
    <>
      <Bar summary={total && `${amountText(total)} ${fate}`} caveats={answer.data} />
      <Awaited answer={answer}>
        {(report) => (
          <Sites sites={report[shown]} what={shown === "leaks" ? "leaks" : "reachable blocks"} />
        )}
      </Awaited>
    </>
  );
}

function Blocks() {
  const answer = useRows<Block>(
    `SELECT time_ns, size, printf('0x%x', address) AS address,
    freed_ns - time_ns AS lived_ns, thread, pool, stack
    FROM allocations WHERE ${inScope("time_ns")} ORDER BY size DESC, time_ns LIMIT 200`,
    "panel",
  );
  return (
    <>
      <Bar />
      <Awaited answer={answer}>
        {(blocks) =>
          blocks.length ? (
            <TableWithStacks label="Blocks" columns={BLOCK_COLUMNS} rows={blocks} />
          ) : (
            <Nothing what="allocations" />
          )
        }
      </Awaited>
    </>
  );
}

export function MemoryPanel() {
  if (!trace.value?.counts.allocations)
    return (
      <Notice title="No allocations">
        They come from <code>weft record --heap</code>, or from <code>WEFT_ALLOC</code>.
      </Notice>
    );
  if (list.value === "leaks" || list.value === "reachable") return <Leaks shown={list.value} />;
  return list.value === "blocks" ? <Blocks /> : <Usage shown={list.value} />;
}
