import type { List } from "../api/lists";
import { showStartingAt } from "../state/jumps";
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
import { Choice, setter } from "../widgets/inputs";
import { SourceLink } from "../widgets/links";
import { Name } from "../widgets/name";
import { Awaited } from "../widgets/states";
import { Table, TableWithSide } from "../widgets/table";
import { Absence } from "./absence";
import { type Reported, useReport } from "./reports";

type Totals = Record<"total_ns" | "count" | "max_ns" | "max_start_ns" | "max_thread", number> & {
  calls: string | null;
};

/** Who held a lock, and where that thread had taken it. */
interface Holding {
  holder?: number | null;
  taken_in?: string | null;
  taken_file?: string | null;
  taken_line?: number | null;
}

type Group = Totals & Holding & { thread: number | null };
type Sides = Record<"holders" | "waiters", Group[]>;
type Lock = Totals & { name: string; lock: number; process: number; threads: number };
type HeldLock = Lock & Sides & Holding;
type OtherLock = Totals & { waiting_for: string | null };
type Deadlocked = Record<"deadlock" | "thread" | "holder" | "start_ns" | "dur_ns", number> &
  Record<"calls" | "file", string | null> & { name: string; line: number | null };

interface Report {
  total_ns: number;
  count: number;
  locks: Lock[];
  /** In the order of the locks. */
  details: Sides[];
  other_locks: OtherLock[];
  deadlocks: Deadlocked[];
}

const SIDES = [
  ["holders", "Holders"],
  ["waiters", "Waiters"],
] as const;
const side = inUrl("lock-side", "holders", asOneOf(SIDES.map(([name]) => name)));

const keyOf = (lock: Lock) => `${lock.process}_${lock.lock}`;

/** Each with the holder that caused the most waiting. */
function locksOf({ locks, details }: Report): HeldLock[] {
  return locks.map((lock, i) => {
    const { holders = [], waiters = [] } = details[i] ?? {};
    const { thread: holder, taken_in, taken_file, taken_line } = holders[0] ?? {};
    return { ...lock, holders, waiters, holder, taken_in, taken_file, taken_line };
  });
}

const showLongest = (row: Totals) => showStartingAt("locks", row.max_thread, row.max_start_ns);
const timeOf = (row: Totals) => row.max_start_ns;

const LONGEST = linked(durationColumn<Totals>("Longest", "max_ns"), showLongest);
const TAKEN_IN: Column<Holding> = unlessBlank({
  ...textColumn<Holding>("Taken in", "taken_in", (row) => row.taken_in, "detail"),
  cell: (row) => <SourceLink label={row.taken_in} file={row.taken_file} line={row.taken_line} />,
});

function Groups({ lock, groups, whole }: { lock: Lock; groups: List<Group>; whole: Report }) {
  const areHolders = side.value === "holders";
  const calls = (group: Group) => group.calls ?? "(no stack)";
  const columns: Column<Group>[] = [
    linked(textColumn(areHolders ? "Released in" : "Waited in", "calls", calls), showLongest),
    threadColumn<Group>(areHolders ? "Held by" : "Longest on", "thread", timeOf),
    ...(areHolders ? [TAKEN_IN] : []),
    durationColumn(areHolders ? "Caused" : "Waited", "total_ns"),
    countColumn("Waits", "count"),
    LONGEST,
  ];
  return (
    <>
      <header>
        <h2 title={printable(lock.name)}>
          <Name name={lock.name} />
        </h2>
        <Choice label="Side" options={SIDES} value={side.value} onChoose={setter(side)} />
        <span class="summary">
          {`All locks: ${formatDuration(whole.total_ns)} lost in ${counted(whole.count, "wait")}`}
        </span>
      </header>
      <Table
        key={keyOf(lock)}
        id={side.value}
        label={areHolders ? "Holders" : "Waiters"}
        columns={columns}
        sortedBy="total_ns"
        {...groups}
      />
    </>
  );
}

const OTHER_COLUMNS: Column<OtherLock>[] = [
  textColumn("Seen in the stacks of waits", "calls", (lock) => lock.calls),
  textColumn("Waiting for", "waiting_for", (lock) => lock.waiting_for, "detail"),
  durationColumn("Waited", "total_ns"),
  countColumn("Waits", "count"),
  linked<OtherLock>(durationColumn("Longest", "max_ns"), (lock) =>
    showStartingAt("waits", lock.max_thread, lock.max_start_ns),
  ),
];

const DEADLOCK_COLUMNS: Column<Deadlocked>[] = [
  threadColumn<Deadlocked>("Deadlocked", "thread", (wait) => wait.start_ns, "text"),
  textColumn("Waits for", "name", (wait) => wait.name, "detail"),
  threadColumn<Deadlocked>("Held by", "holder", (wait) => wait.start_ns),
  {
    ...textColumn<Deadlocked>("In", "calls", (wait) => wait.calls, "detail"),
    cell: (wait) => <SourceLink label={wait.calls} file={wait.file} line={wait.line} />,
  },
  linked<Deadlocked>(durationColumn("For", "dur_ns"), (wait) =>
    showStartingAt("locks", wait.thread, wait.start_ns),
  ),
  countColumn("Cycle", "deadlock"),
];

function Locks({ report, list }: Reported<Report>) {
  const deadlocks = report.deadlocks.length > 0 && (
    <Table
      id="deadlock"
      label="Deadlocks"
      columns={DEADLOCK_COLUMNS}
      {...list((all) => all.deadlocks)}
    />
  );
  const others = report.other_locks.length > 0 && (
    <Table
      id="other-lock"
      label="Other locks"
      columns={OTHER_COLUMNS}
      sortedBy="total_ns"
      {...list((all) => all.other_locks)}
    />
  );
  if (!report.locks.length) return others || <Absence kind="lock_waits" what="waits for locks" />;
  const columns: Column<HeldLock>[] = [
    textColumn("Lock", "name", (lock) => lock.name),
    durationColumn("Waited", "total_ns"),
    shareColumn((lock) => lock.total_ns, report.total_ns),
    countColumn("Waits", "count"),
    LONGEST,
    countColumn("Threads", "threads"),
    unlessBlank(threadColumn<HeldLock>("Held by", "holder", (it) => timeOf(it.holders[0] ?? it))),
    TAKEN_IN,
    ...onlyInCsv<HeldLock>("calls"),
  ];
  const groupsOf = (lock: HeldLock) => {
    const name = side.value;
    const groups = list(
      (all) => locksOf(all).find((it) => keyOf(it) === keyOf(lock))?.[name] ?? [],
    );
    return groups.rows.length ? groups : { rows: lock[name] };
  };
  return (
    <TableWithSide
      id="lock"
      label="Locks"
      columns={columns}
      sortedBy="total_ns"
      {...list(locksOf)}
      keyOf={keyOf}
      side={(lock) => <Groups lock={lock} groups={groupsOf(lock)} whole={report} />}
      isStacked
    >
      {deadlocks}
      {others}
    </TableWithSide>
  );
}

export function LocksPanel() {
  return <Awaited answer={useReport<Report>("locks")}>{(data) => <Locks {...data} />}</Awaited>;
}
