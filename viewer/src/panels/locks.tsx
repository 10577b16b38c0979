import { pick, revealAndInspect } from "../state/actions";
import { threadName } from "../state/trace";
import { asNumber, asOneOf, inUrl } from "../state/url";
import { counted, formatDuration, printable } from "../text";
import { Button, Choice, setter } from "../widgets/inputs";
import { Split, Toolbar } from "../widgets/layout";
import { Awaited, Nothing } from "../widgets/states";
import {
  type Column,
  countColumn,
  durationColumn,
  shareColumn,
  Table,
  textColumn,
} from "../widgets/table";
import { useReport } from "./reports";

type Totals = Record<"total_ns" | "count" | "max_ns", number>;
type Lock = Totals & { name: string; threads: number };

interface Group extends Totals {
  max_start_ns: number;
  max_thread: number;
  thread: number | null;
  calls: string | null;
}

type OtherLock = Totals & { waiting_for: string | null; calls: string | null };

interface Report {
  total_ns: number;
  count: number;
  locks: Lock[];
  /** In the order of the locks. */
  details: Record<"holders" | "waiters", Group[]>[];
  other_locks: OtherLock[];
}

const SIDES = [
  ["holders", "Holders"],
  ["waiters", "Waiters"],
] as const;
const side = inUrl("lock-side", "holders", asOneOf(SIDES.map(([name]) => name)));
const chosenRank = inUrl("lock", 0, asNumber);

function showLongest({ max_thread: owner, max_start_ns: at }: Group): void {
  void pick({ layer: "locks", owner, depth: 0, from: at, to: at }, revealAndInspect);
}

function Groups({ lock, groups }: { lock: Lock; groups: Group[] }) {
  const areHolders = side.value === "holders";
  const columns: Column<Group>[] = [
    textColumn(
      areHolders ? "Released in" : "Waited in",
      (group) => group.calls ?? (group.thread ? threadName(group.thread) : "(unknown)"),
    ),
    durationColumn(areHolders ? "Caused" : "Waited", "total_ns"),
    countColumn("Waits", "count"),
    {
      heading: "Longest",
      cell: (group) => (
        <Button look="link" onClick={() => showLongest(group)}>
          {formatDuration(group.max_ns)}
        </Button>
      ),
    },
  ];
  return (
    <>
      <header>
        <h2>{printable(lock.name)}</h2>
        <Choice label="Side" options={SIDES} value={side.value} onChoose={setter(side)} />
      </header>
      <Table label={areHolders ? "Holders" : "Waiters"} columns={columns} rows={groups} />
    </>
  );
}

function OtherLocks({ locks }: { locks: OtherLock[] }) {
  const columns: Column<OtherLock>[] = [
    textColumn("Seen in the stacks of waits", (lock) => lock.calls),
    textColumn("Waiting for", (lock) => lock.waiting_for, "detail"),
    durationColumn("Waited", "total_ns"),
    countColumn("Waits", "count"),
    durationColumn("Longest", "max_ns"),
  ];
  return locks.length ? <Table label="Other locks" columns={columns} rows={locks} /> : null;
}

function Locks({ report }: { report: Report }) {
  const rank = chosenRank.value in report.locks ? chosenRank.value : 0;
  const chosen = report.locks[rank];
  if (!chosen && report.other_locks.length) return <OtherLocks locks={report.other_locks} />;
  if (!chosen)
    return (
      <Nothing what="waits for locks">
        They come from <code>weft record --locks</code>, and those made of futexes or semaphores
        from <code>--waits</code>.
      </Nothing>
    );
  const columns: Column<Lock>[] = [
    textColumn("Lock", (lock) => lock.name),
    durationColumn("Waited", "total_ns"),
    shareColumn((lock) => lock.total_ns, report.total_ns),
    countColumn("Waits", "count"),
    durationColumn("Longest", "max_ns"),
    countColumn("Threads", "threads"),
  ];
  const groups = report.details[rank]?.[side.value] ?? [];
  return (
    <Split side={<Groups lock={chosen} groups={groups} />} isEven>
      <Toolbar
        summary={`${formatDuration(report.total_ns)} lost in ${counted(report.count, "wait")}`}
      />
      <Table
        label="Locks"
        columns={columns}
        rows={report.locks}
        isChosen={(lock) => lock === chosen}
        onChoose={(lock) => setter(chosenRank)(report.locks.indexOf(lock))}
      />
      <OtherLocks locks={report.other_locks} />
    </Split>
  );
}

export function LocksPanel() {
  return (
    <Awaited answer={useReport<Report>("locks")}>{(report) => <Locks report={report} />}</Awaited>
  );
}
