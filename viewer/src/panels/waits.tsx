import { pick, reveal } from "../state/actions";
import { threadName } from "../state/trace";
import { asOneOf, inUrl } from "../state/url";
import { formatDuration, printable } from "../text";
import { Button, Choice, setter } from "../widgets/inputs";
import { Toolbar } from "../widgets/layout";
import { Awaited, Nothing } from "../widgets/states";
import {
  type Column,
  countColumn,
  durationColumn,
  shareColumn,
  Table,
  textColumn,
} from "../widgets/table";
import { TableWithStacks, useReport } from "./reports";

interface Place {
  call: string | null;
  function: string | null;
  zone: string | null;
  waiting_for: string | null;
  total_ns: number;
  count: number;
  max_ns: number;
  max_start_ns: number;
  max_thread: number;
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
  textColumn("Thread", (row) => threadName(row.thread)),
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

function Longest(place: Place) {
  const at = place.max_start_ns;
  return (
    <>
      <h2>{printable(nameOf(place))}</h2>
      <Button
        onClick={() =>
          void pick({ layer: "waits", owner: place.max_thread, depth: 0, from: at, to: at }, reveal)
        }
      >
        {`Go to the longest, ${formatDuration(place.max_ns)}`}
      </Button>
    </>
  );
}

function Places({ places, total }: { places: Place[]; total: number }) {
  if (!places.length)
    return (
      <Nothing what={`${list.value} time`}>
        Waits are recorded with the samples, and their stacks with <code>weft record --waits</code>.
      </Nothing>
    );
  const columns: Column<Place>[] = [
    textColumn("Where", nameOf),
    durationColumn("Total", "total_ns"),
    shareColumn((place) => place.total_ns, total),
    countColumn("Waits", "count"),
    textColumn("Waiting for", (place) => place.waiting_for, "detail"),
    textColumn("In zone", (place) => place.zone, "detail"),
    textColumn(
      "Mostly woken by",
      (place) => (place.waker ? threadName(place.waker) : null),
      "detail",
    ),
  ];
  return <TableWithStacks label="Waits" columns={columns} rows={places} heading={Longest} />;
}

function summaryOf(times: Times): string {
  return (["running", "preempted", "blocked", "idle"] as const)
    .map((state) => `${formatDuration(times[`${state}_ns`])} ${state}`)
    .join(" · ");
}

export function WaitsPanel() {
  const answer = useReport<Report>("waits");
  const shown = list.value;
  return (
    <>
      <Toolbar summary={answer.data?.threads.length ? summaryOf(answer.data) : ""}>
        <Choice label="List" options={LISTS} value={shown} onChoose={setter(list)} />
      </Toolbar>
      <Awaited answer={answer}>
        {(report) =>
          shown === "threads" ? (
            <Table label="Threads" columns={THREAD_COLUMNS} rows={report.threads} />
          ) : (
            <Places places={report[shown]} total={report[`${shown}_ns`]} />
          )
        }
      </Awaited>
    </>
  );
}
