import type { List } from "../api/lists";
import { showStartingAt, showZoneStatistics } from "../state/jumps";
import { threadName, trace } from "../state/trace";
import { asOneOf, inUrl } from "../state/url";
import { counted, formatDuration, printable } from "../text";
import {
  type Column,
  countColumn,
  durationColumn,
  linked,
  onlyInCsv,
  shareColumn,
  textColumn,
  threadColumn,
  unlessBlank,
} from "../widgets/columns";
import { Facts } from "../widgets/event_facts";
import { Button, Choice, setter } from "../widgets/inputs";
import { Toolbar } from "../widgets/layout";
import { type Place as Line, SourceLink, ThreadLink } from "../widgets/links";
import { Name } from "../widgets/name";
import { Stack } from "../widgets/stack";
import { Awaited } from "../widgets/states";
import { Table, TableWithSide } from "../widgets/table";
import { Absence } from "./absence";
import { type Reported, useReport } from "./reports";

interface Place extends Line {
  call: string | null;
  function: string | null;
  calls: string | null;
  zone: string | null;
  waiting_for: string | null;
  total_ns: number;
  count: number;
  max_ns: number;
  max_start_ns: number;
  max_thread: number;
  threads: number;
  waker: number | null;
  stack: number | null;
}

type Times = Record<"running_ns" | "preempted_ns" | "blocked_ns" | "idle_ns", number>;
type ThreadTimes = Times & { thread: number; waits: number; migrations: number };
type Report = Times & { blocked: Place[]; idle: Place[]; threads: ThreadTimes[] };

const LISTS = [
  ["blocked", "Blocked"],
  ["idle", "Idle"],
  ["threads", "By thread"],
] as const;
const list = inUrl("waits", "blocked", asOneOf(LISTS.map(([name]) => name)));

const THREAD_COLUMNS: Column<ThreadTimes>[] = [
  threadColumn("Thread", "thread", undefined, "text"),
  durationColumn("Running", "running_ns"),
  durationColumn("Preempted", "preempted_ns"),
  durationColumn("Blocked", "blocked_ns"),
  durationColumn("Idle", "idle_ns"),
  countColumn("Waits", "waits"),
  countColumn("CPU changes", "migrations"),
];

function nameOf(place: Place): string {
  const names = [place.call, place.function].filter(Boolean);
  return names.length ? names.join(" in ") : threadName(place.max_thread);
}

const showLongest = (place: Place) => showStartingAt("waits", place.max_thread, place.max_start_ns);

function Details(place: Place) {
  const others = place.threads > 1 ? ` and ${counted(place.threads - 1, "other")}` : "";
  const waiters = (
    <>
      <ThreadLink id={place.max_thread} at={place.max_start_ns} />
      {others}
    </>
  );
  return (
    <>
      <header>
        <h2 title={printable(nameOf(place))}>
          <Name name={nameOf(place)} />
        </h2>
        <Button onClick={() => showLongest(place)}>
          {`Go to the longest, ${formatDuration(place.max_ns)}`}
        </Button>
      </header>
      <Facts
        facts={[
          ["Thread", waiters],
          ["Source", place.file && <SourceLink file={place.file} line={place.line} />],
        ]}
      />
      {place.stack ? <Stack id={place.stack} profile="waits" /> : null}
    </>
  );
}

function Places({ places, total }: { places: List<Place>; total: number }) {
  const columns: Column<Place>[] = [
    textColumn("Where", "where", nameOf),
    durationColumn("Total", "total_ns"),
    shareColumn((place) => place.total_ns, total),
    countColumn("Waits", "count"),
    linked<Place>(durationColumn("Longest", "max_ns"), showLongest),
    unlessBlank(textColumn("Waiting for", "waiting_for", (place) => place.waiting_for, "detail")),
    unlessBlank(
      linked<Place>(
        textColumn("In zone", "zone", (place) => place.zone, "detail"),
        (place) => showZoneStatistics(place.zone ?? ""),
      ),
    ),
    unlessBlank(threadColumn<Place>("Mostly woken by", "waker", (place) => place.max_start_ns)),
    ...onlyInCsv<Place>("threads", "calls", "file", "line"),
  ];
  return (
    <TableWithSide
      key={list.value}
      id="wait"
      label="Waits"
      columns={columns}
      sortedBy="total_ns"
      {...places}
      keyOf={(place) => `${place.stack ?? `t${place.max_thread}`}_${place.zone ?? ""}`}
      side={Details}
    />
  );
}

function Waits({ report, list: of }: Reported<Report>) {
  const shown = list.value;
  if (!report.threads.length) return <Absence kind="waits" what="waits" />;
  if (shown === "threads")
    return (
      <Table id="waiter" label="Threads" columns={THREAD_COLUMNS} {...of((all) => all.threads)} />
    );
  if (!report[shown].length)
    return (
      <Absence kind={shown === "idle" ? "wait_stacks" : "waits"} what={`${shown} time`}>
        {shown === "idle" ? "No thread waited between units of work." : "No thread was held up."}
      </Absence>
    );
  const hasStacks = trace.value?.info.waits || report[shown].some((place) => place.stack);
  return (
    <>
      {!hasStacks && (
        <p class="aside">
          Record with <code>--waits</code> to see where threads block, and to tell idle ones.
        </p>
      )}
      <Places places={of((all) => all[shown])} total={report[`${shown}_ns`]} />
    </>
  );
}

function summaryOf(times: Times): string {
  return (["running", "preempted", "blocked", "idle"] as const)
    .map((state) => `${formatDuration(times[`${state}_ns`])} ${state}`)
    .join(" · ");
}

export function WaitsPanel() {
  const answer = useReport<Report>("waits");
  const report = answer.data?.report;
  return (
    <>
      <Toolbar summary={report?.threads.length ? summaryOf(report) : ""}>
        <Choice label="List" options={LISTS} value={list.value} onChoose={setter(list)} />
      </Toolbar>
      <Awaited answer={answer}>{(data) => <Waits {...data} />}</Awaited>
    </>
  );
}
