// The recording itself: how it ended, what it lost, and where it was made.

import type { Loss, Process, RowFacts, TraceFacts } from "../api/types";
import { showTrack } from "../state/actions";
import { useChoice } from "../state/choices";
import { isLive, plots, trace } from "../state/trace";
import { bringIntoView } from "../state/viewport";
import { counted, formatBytes, formatCount, formatDuration, formatValue, printable } from "../text";
import { endingOf } from "../timeline/paint_marks";
import { trackIdOf } from "../timeline/tracks";
import {
  type Column,
  countColumn,
  durationColumn,
  linked,
  momentColumn,
  numberColumns,
  plainColumn,
  textColumn,
} from "../widgets/columns";
import { type Fact, Facts } from "../widgets/event_facts";
import { Table } from "../widgets/table";
import { LastMoments } from "./last_moments";

const FIRST_PROCESSES = 8;

type Ran = Process & { dur_ns: number; threads: number };

const ENDINGS = {
  running: "outlived the recording",
  exited: "exited",
  killed: "killed",
  replaced: "replaced by exec",
  unknown: "ended unseen",
};

function endingText(process: Process): string {
  const untraced = process.untraced ? `; not traced: ${process.untraced}` : "";
  if (trace.value?.info.imported) return "not in the imported file";
  if (process.ending === "running" && isLive.value) return `still running${untraced}`;
  return (endingOf(process) ?? ENDINGS[process.ending]) + untraced;
}

const PROCESS_COLUMNS: Column<Ran>[] = [
  plainColumn("Process", "command", (process) => process.command),
  numberColumns(String, "", true)("pid", "pid"),
  momentColumn("Started", "start_ns"),
  durationColumn("Ran", "dur_ns"),
  countColumn("Threads", "threads"),
  {
    ...plainColumn("Ending", "ending", endingText, "detail"),
    cell: (process) => (
      <span class={process.signal ? "alarming" : ""}>{printable(endingText(process))}</span>
    ),
  },
];

const LOSS_COLUMNS: Column<Loss>[] = [
  plainColumn("Lost or mended", "kind", (loss) => loss.kind),
  countColumn("Count", "count"),
  momentColumn("First", "first_ns"),
  momentColumn("Last", "last_ns"),
];

const COUNTER_COLUMNS: Column<RowFacts>[] = [
  linked<RowFacts>(
    textColumn("Counter", "name", (row) => row.name),
    (row) => showTrack(trackIdOf(row)),
  ),
  countColumn("Values", "count"),
  { ...numberColumns(formatValue)<RowFacts>("Min", "low"), key: "min", exact: undefined },
  { ...numberColumns(formatValue)<RowFacts>("Max", "high"), key: "max", exact: undefined },
];

/** The most alarming first, as in the summary. */
function ranked({ processes, threads }: TraceFacts): Ran[] {
  const counts = new Map<number, number>();
  for (const { process, is_fiber } of threads)
    counts.set(process, (counts.get(process) ?? 0) + Number(!is_fiber));
  const alarmOf = (process: Process) => (process.signal ? 2 : Number(Boolean(process.exit_code)));
  return processes
    .map((it) => ({ ...it, dur_ns: it.end_ns - it.start_ns, threads: counts.get(it.id) ?? 0 }))
    .sort((a, b) => alarmOf(b) - alarmOf(a));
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
    ["Imported", info.imported && `from ${info.imported}, by weft ${info.version}`],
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
        `${formatCount(facts.stalls)}, ${formatDuration(facts.stalled_ns)} in all, the longest ${formatDuration(facts.longest_stall_ns)}`,
    ],
    ["Lost", !facts.losses.length && !facts.notes.length && !info.imported && "nothing"],
  ];
}

export function RecordingPanel() {
  const choice = useChoice("process");
  if (!trace.value) return null;
  const { losses, warnings, notes } = trace.value;
  const processes = ranked(trace.value);
  const chosen = processes.find((process) => `${process.id}` === choice.value) ?? processes[0];
  const counters = plots.value.filter((row) => row.layer === "counters");
  const choose = (process: Process) => {
    choice.value = `${process.id}`;
    bringIntoView({ from: process.start_ns, to: process.end_ns });
  };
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
            id="loss"
            label="Losses"
            columns={LOSS_COLUMNS}
            rows={losses}
            onChoose={(loss) => bringIntoView({ from: loss.first_ns, to: loss.last_ns })}
          />
        )}
        <Table
          id="process"
          label="Processes"
          columns={PROCESS_COLUMNS}
          rows={processes}
          firstRows={FIRST_PROCESSES}
          isChosen={(process) => processes.length > 1 && process === chosen}
          onChoose={choose}
        />
        {chosen && endingOf(chosen) && <LastMoments key={chosen.id} process={chosen} />}
        {counters.length > 0 && (
          <Table id="counter" label="Counters" columns={COUNTER_COLUMNS} rows={counters} />
        )}
      </div>
    </div>
  );
}
