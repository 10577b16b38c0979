// Library calls, by function and one by one, and the GPU's time.
import { batch } from "@preact/signals";
import { contains, inScope, useRows } from "../api/sql";
import { reveal, revealGpuZone } from "../state/actions";
import { threadName, trace } from "../state/trace";
import { asOneOf, asText, inUrl } from "../state/url";
import { selection } from "../state/view";
import { counted, hasText } from "../text";
import { Choice, setter, TextFilter } from "../widgets/inputs";
import { Toolbar } from "../widgets/layout";
import { Awaited, Nothing } from "../widgets/states";
import {
  type Column,
  countColumn,
  durationColumn,
  momentColumn,
  shareColumn,
  Table,
  textColumn,
} from "../widgets/table";
import { useReport } from "./reports";

const MOST_CALLS = 500;
const LISTS = [
  ["functions", "By function"],
  ["each", "Each call"],
  ["gpu", "GPU"],
] as const;
const ORDERS = ["start_ns", "dur_ns"];

const list = inUrl("calls", "functions", asOneOf(LISTS.map(([name]) => name)));
const match = inUrl("call-match", "", asText, true);
const order = inUrl("call-order", "start_ns", asOneOf(ORDERS));

type Times = Record<"total_ns" | "count" | "mean_ns" | "median_ns" | "p99_ns" | "max_ns", number>;
type Called = Times & { name: string; self_ns: number };
type GpuZone = Times & { name: string; kind: string; context: number; max_start_ns: number };

interface Call {
  thread: number;
  depth: number;
  start_ns: number;
  dur_ns: number;
  text: string;
}

const TIMES: Column<Times>[] = [
  durationColumn("Total", "total_ns"),
  countColumn("Count", "count"),
  durationColumn("Mean", "mean_ns"),
  durationColumn("Median", "median_ns"),
  durationColumn("p99", "p99_ns"),
  durationColumn("Max", "max_ns"),
];

function NoCalls() {
  return (
    <Nothing what={match.value ? "such calls" : "calls"}>
      They come from <code>weft record --calls PATTERN</code> and <code>--gl</code>.
    </Nothing>
  );
}

function showEach({ name }: Called): void {
  batch(() => {
    match.value = `${name}(`;
    list.value = "each";
  });
}

function FunctionTable({ all, whole }: { all: Called[]; whole: number }) {
  const rows = all.filter(({ name }) => hasText(`${name}(`, match.value));
  const columns: Column<Called>[] = [
    textColumn("Function", (row) => row.name),
    durationColumn("Self", "self_ns"),
    shareColumn((row) => row.self_ns, whole),
    ...TIMES,
  ];
  if (!rows.length) return <NoCalls />;
  return (
    <Table
      label="Called functions"
      columns={columns}
      rows={rows}
      more={all.length === MOST_CALLS}
      onChoose={showEach}
    />
  );
}

function Functions() {
  return (
    <Awaited answer={useReport<{ calls: Called[]; self_ns: number }>("calls", MOST_CALLS)}>
      {({ calls, self_ns }) => <FunctionTable all={calls} whole={self_ns} />}
    </Awaited>
  );
}

const CALL_COLUMNS: Column<Call>[] = [
  momentColumn("Time", "start_ns"),
  durationColumn("Duration", "dur_ns"),
  textColumn("Thread", (call) => threadName(call.thread), "detail"),
  textColumn("Call", (call) => call.text),
];

function EachCall() {
  const text = "name || '(' || coalesce(args, '…') || ')' || coalesce(' = ' || result, '')";
  const answer = useRows<Call>(
    `SELECT thread, depth, start_ns, dur_ns, ${text} AS text FROM calls
     WHERE ${inScope("start_ns", "end_ns")} AND ${contains("text", match.value)}
     ORDER BY ${order.value === "dur_ns" ? "dur_ns DESC" : "start_ns"} LIMIT ${MOST_CALLS}`,
  );
  const chosen = selection.value?.layer === "calls" ? selection.value : null;
  const table = (calls: Call[]) => (
    <Table
      label="Calls"
      columns={CALL_COLUMNS}
      rows={calls}
      more={calls.length === MOST_CALLS}
      sorting={{ keys: ORDERS, by: order.value, onSort: setter(order) }}
      isChosen={(call) => call.start_ns === chosen?.start_ns && call.thread === chosen.owner}
      onChoose={({ thread, depth, start_ns, dur_ns }) =>
        reveal({ layer: "calls", owner: thread, depth, start_ns, dur_ns })
      }
    />
  );
  return (
    <Awaited answer={answer}>{(calls) => (calls.length ? table(calls) : <NoCalls />)}</Awaited>
  );
}

const GPU_COLUMNS: Column<GpuZone>[] = [
  textColumn("On the GPU", (zone) => zone.name),
  textColumn("Kind", (zone) => zone.kind, "detail"),
  countColumn("Context", "context"),
  ...TIMES,
];

function showLongest(zone: GpuZone): void {
  revealGpuZone(zone.context, zone.max_start_ns, zone.max_ns);
}

function Gpu() {
  const answer = useReport<Record<"frames" | "zones" | "draws", GpuZone[]>>("gpu", MOST_CALLS);
  return (
    <Awaited answer={answer}>
      {({ frames, zones, draws }) => {
        const rows = [...frames, ...zones, ...draws].filter((it) => hasText(it.name, match.value));
        if (!rows.length) return <Nothing what={match.value ? "such GPU zones" : "GPU zones"} />;
        return <Table label="GPU" columns={GPU_COLUMNS} rows={rows} onChoose={showLongest} />;
      }}
    </Awaited>
  );
}

export function CallsPanel() {
  const { calls = 0, gpu_zones = 0 } = trace.value?.counts ?? {};
  if (!calls && !gpu_zones) return <NoCalls />;
  const List = { functions: Functions, each: EachCall, gpu: Gpu }[list.value];
  const options = LISTS.filter(([name]) => name !== "gpu" || gpu_zones);
  return (
    <>
      <Toolbar summary={`${counted(calls, "call")} in the trace`}>
        <Choice label="List" options={options} value={list.value} onChoose={setter(list)} />
        <TextFilter label="Filter calls" text={match} />
      </Toolbar>
      <List />
    </>
  );
}
