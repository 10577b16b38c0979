// Library calls, by function and one by one, and the work of GL and the GPU.
import { batch } from "@preact/signals";
import { useSqlList } from "../api/lists";
import { contains, inScope, quote } from "../api/sql";
import { reveal } from "../state/actions";
import { showLongestCall } from "../state/jumps";
import { trace, tracks } from "../state/trace";
import { asOneOf, asText, inUrl } from "../state/url";
import { chosenTab, selection, selectRange } from "../state/view";
import { counted, formatDuration, hasText, printable } from "../text";
import {
  type Column,
  countColumn,
  durationColumn,
  linked,
  momentColumn,
  shareColumn,
  textColumn,
  threadColumn,
  unlessBlank,
} from "../widgets/columns";
import { IconButton } from "../widgets/icon";
import { Choice, setter, TextFilter } from "../widgets/inputs";
import { Toolbar } from "../widgets/layout";
import { Awaited } from "../widgets/states";
import { Table } from "../widgets/table";
import { Absence } from "./absence";
import { TIME_COLUMNS, type Times } from "./call_times";
import { GlFrames, GpuZones, isOfGl, StallingCalls } from "./gl";
import { useReport } from "./reports";

const LISTS = [
  ["functions", "By function"],
  ["each", "Each call"],
  ["stalling", "Calls that stall"],
  ["frames", "Per frame"],
  ["gpu", "GPU"],
] as const;
type List = (typeof LISTS)[number][0];

const list = inUrl<List>("calls", "functions", asOneOf(LISTS.map(([name]) => name)));
const match = inUrl("call-match", "", asText, true);
/** The function whose row was clicked. Only its calls are listed, until another list is chosen. */
const called = inUrl("called", "", asText);

type Called = Times & { name: string; self_ns: number; unfinished: number };

interface Call {
  thread: number;
  depth: number;
  start_ns: number;
  dur_ns: number;
  call: string;
}

function showList(name: List, ofFunction = ""): void {
  batch(() => {
    called.value = ofFunction;
    list.value = name;
  });
}

export function showCallsBetween(from: number, to: number): void {
  batch(() => {
    selectRange(from, to);
    showList("functions");
    match.value = "";
    chosenTab.value = "calls";
  });
}

function FunctionTable({ calls, self_ns }: { calls: Called[]; self_ns: number }) {
  const rows = calls.filter(({ name }) => hasText(name, match.value));
  const columns: Column<Called>[] = [
    textColumn("Function", "name", (row) => row.name),
    durationColumn("Self", "self_ns"),
    shareColumn((row) => row.self_ns, self_ns, "self_share"),
    ...TIME_COLUMNS,
    linked<Called>(durationColumn("Max", "max_ns"), (row) => showLongestCall(row.name)),
    unlessBlank(countColumn("No return", "unfinished")),
  ];
  if (!rows.length) return <Absence kind="calls" what="calls" filter={match} />;
  return (
    <Table
      key={match.value}
      id="called"
      label="Called functions"
      columns={columns}
      rows={rows}
      onChoose={(row) => showList("each", row.name)}
    />
  );
}

const CALL_COLUMNS: Column<Call>[] = [
  momentColumn("Time", "start_ns"),
  durationColumn("Duration", "dur_ns"),
  threadColumn<Call>("Thread", "thread", (call) => call.start_ns),
  textColumn("Call", "call", (call) => call.call),
];

function EachCall() {
  const text = "name || '(' || coalesce(args, '…') || ')' || coalesce(' = ' || result, '')";
  const answer = useSqlList<Call>(
    `SELECT thread, depth, start_ns, dur_ns, ${text} AS call FROM calls
     WHERE ${inScope("start_ns", "end_ns")} AND ${called.value ? `name = ${quote(called.value)}` : 1}
     AND ${contains("call", match.value)}`,
    "start_ns",
  );
  const chosen = selection.value?.layer === "calls" ? selection.value : null;
  const what = called.value ? `calls of ${printable(called.value)}` : "calls";
  return (
    <Awaited answer={answer}>
      {(calls) =>
        calls.rows.length ? (
          <Table
            id="call"
            label="Calls"
            columns={CALL_COLUMNS}
            sortedBy="start_ns"
            {...calls}
            isChosen={(call) => call.start_ns === chosen?.start_ns && call.thread === chosen.owner}
            onChoose={({ thread, depth, start_ns, dur_ns }) =>
              reveal({ layer: "calls", owner: thread, depth, start_ns, dur_ns })
            }
          />
        ) : (
          <Absence kind="calls" what={what} filter={match} />
        )
      }
    </Awaited>
  );
}

function Bar({ summary }: { summary?: string }) {
  const isGl = tracks.value.rows.some((row) => row.layer === "frames" && isOfGl(row.name));
  const has = {
    functions: 1,
    each: 1,
    stalling: isGl,
    frames: isGl,
    gpu: trace.value?.counts.gpu_zones,
  };
  return (
    <Toolbar summary={summary}>
      <Choice
        label="List"
        options={LISTS.filter(([name]) => has[name] || name === list.value)}
        value={list.value}
        onChoose={(name) => showList(name)}
      />
      {list.value !== "frames" && <TextFilter label="Filter calls" text={match} />}
      {list.value === "each" && called.value && (
        <span class="chip accent">
          {printable(called.value)}
          <IconButton icon="close" label="Show all functions" onClick={() => setter(called)("")} />
        </span>
      )}
    </Toolbar>
  );
}

function Functions() {
  const answer = useReport<{ calls: Called[]; count: number; self_ns: number }>("calls", {
    isWhole: true,
  });
  const { count = 0, self_ns = 0 } = answer.data?.report ?? {};
  return (
    <>
      <Bar summary={count ? `${counted(count, "call")}, ${formatDuration(self_ns)} in all` : ""} />
      <Awaited answer={answer}>{({ report }) => <FunctionTable {...report} />}</Awaited>
    </>
  );
}

export function CallsPanel() {
  const { calls = 0, gpu_zones = 0 } = trace.value?.counts ?? {};
  if (!calls && !gpu_zones) return <Absence kind="calls" what="calls" />;
  if (list.value === "functions") return <Functions />;
  const Rows = { each: EachCall, stalling: StallingCalls, frames: GlFrames, gpu: GpuZones }[
    list.value
  ];
  return (
    <>
      <Bar />
      <Rows match={match} />
    </>
  );
}
