// The recording itself: how it ended, what it lost, and where it was made.

import { useRows } from "../api/sql";
import type { Loss, Process, TraceFacts } from "../api/types";
import { revealZone } from "../state/actions";
import { threadName, trace } from "../state/trace";
import { bringIntoView } from "../state/viewport";
import { counted, formatBytes, formatCount, formatDuration, printable } from "../text";
import { endingOf } from "../timeline/paint_marks";
import { type Fact, Facts } from "../widgets/event_facts";
import {
  type Column,
  countColumn,
  durationColumn,
  momentColumn,
  Table,
  textColumn,
} from "../widgets/table";

const MOST_PROCESSES = 200;

const ENDINGS = {
  running: "still running",
  exited: "exited",
  killed: "killed",
  replaced: "replaced by exec",
  unknown: "ended unseen",
};

const PROCESS_COLUMNS: Column<Process>[] = [
  textColumn("Process", (process) => process.command),
  { heading: "pid", cell: (process) => process.pid },
  { heading: "Ran", cell: (process) => formatDuration(process.end_ns - process.start_ns) },
  {
    heading: "Ending",
    kind: "detail",
    cell: (process) => (
      <span class={process.signal ? "alarming" : ""}>
        {endingOf(process) ?? ENDINGS[process.ending]}
        {process.untraced && `; not traced: ${printable(process.untraced)}`}
      </span>
    ),
  },
];

const LOSS_COLUMNS: Column<Loss>[] = [
  textColumn("Lost or mended", (loss) => loss.kind),
  countColumn("Count", "count"),
  momentColumn("First", "first_ns"),
  momentColumn("Last", "last_ns"),
];

interface OpenZone {
  thread: number;
  name: string;
  depth: number;
  start_ns: number;
  dur_ns: number;
}

const OPEN_COLUMNS: Column<OpenZone>[] = [
  textColumn(
    "Still open at the end",
    (zone) => "\u2003".repeat(Math.min(zone.depth, 20)) + zone.name,
  ),
  durationColumn("For", "dur_ns"),
  textColumn("Thread", (zone) => threadName(zone.thread), "detail"),
];

function OpenZones({ process }: { process: Process }) {
  const { data } = useRows<OpenZone>(`SELECT thread, name, depth, start_ns, dur_ns FROM zones
    WHERE end_ns >= ${process.end_ns - 1e8} AND start_ns <= ${process.end_ns} AND NOT ended
    AND thread IN (SELECT thread FROM threads WHERE process = ${process.id})
    ORDER BY thread, depth LIMIT 100`);
  if (!data?.length) return null;
  return (
    <Table
      label="Open zones"
      columns={OPEN_COLUMNS}
      rows={data}
      onChoose={(zone) => revealZone(zone.thread, zone.start_ns, zone.dur_ns)}
    />
  );
}

const NOUNS: Record<string, string> = {
  counters: "counter value",
  lock_waits: "lock wait",
  gpu_zones: "GPU zone",
  fiber_runs: "fiber run",
  flow_steps: "flow step",
};

function factsOf({ info, counts, ...facts }: TraceFacts): Fact[] {
  const events = Object.entries(counts).filter(([, count]) => count);
  return [
    ["Command", info.command],
    [
      "Recorded",
      info.started && `${new Date(info.started).toLocaleString()}, by weft ${info.version}`,
    ],
    ["System", info.system && `${info.system}, ${counted(Number(info.cpus), "CPU")}`],
    ["Sampling", info.sample_hz && `${info.sample_hz} Hz`],
    ["File", `${facts.path}, ${formatBytes(facts.bytes)}`],
    [
      "Events",
      events.map(([name, count]) => counted(count, NOUNS[name] ?? name.slice(0, -1))).join(", "),
    ],
    [
      "Stalls",
      facts.stalls > 0 &&
        `${formatCount(facts.stalls)}, ${formatDuration(facts.stalled_ns)} in all`,
    ],
    ["Lost", !facts.losses.length && "nothing"],
  ];
}

export function RecordingPanel() {
  if (!trace.value) return null;
  const { processes, losses, warnings, notes } = trace.value;
  const ranked = processes.toSorted((a, b) => Number(!!b.signal) - Number(!!a.signal));
  return (
    <div class="inspector">
      <section class="details wide">
        <h2>Recording</h2>
        <Facts facts={factsOf(trace.value)} />
        {[...warnings, ...notes].map((line) => (
          <p key={line} class="remark">
            {printable(line)}
          </p>
        ))}
      </section>
      <div class="tables">
        {losses.length > 0 && (
          <Table
            label="Losses"
            columns={LOSS_COLUMNS}
            rows={losses}
            onChoose={(loss) => bringIntoView({ from: loss.first_ns, to: loss.last_ns })}
          />
        )}
        <Table
          label="Processes"
          columns={PROCESS_COLUMNS}
          rows={ranked.slice(0, MOST_PROCESSES)}
          more={ranked.length - MOST_PROCESSES}
          onChoose={(process) => bringIntoView({ from: process.start_ns, to: process.end_ns })}
        />
        {ranked[0]?.signal && <OpenZones process={ranked[0]} />}
      </div>
    </div>
  );
}
