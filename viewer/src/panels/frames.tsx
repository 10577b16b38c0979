// The statistics of each series of frames, and its frames from the slowest.
import { useSqlList } from "../api/lists";
import { quote } from "../api/sql";
import { showEvent } from "../state/actions";
import { tracks } from "../state/trace";
import { range } from "../state/view";
import { formatValue } from "../text";
import {
  type Column,
  countColumn,
  durationColumn,
  linked,
  momentColumn,
  numberColumns,
  onlyInCsv,
  textColumn,
  unlessBlank,
} from "../widgets/columns";
import { Awaited } from "../widgets/states";
import { Table, TableWithSide } from "../widgets/table";
import { Absence } from "./absence";
import { useReport } from "./reports";

type Statistic = "total" | "mean" | "min" | "median" | "p90" | "p99" | "max";
type Series = { name: string } & Record<
  | `${Statistic | "running" | "preempted" | "blocked"}_ns`
  | "process"
  | "pid"
  | "count"
  | "per_second",
  number
>;
type Frame = Record<"number" | "start_ns" | "dur_ns", number>;

const COLUMNS: Column<Series>[] = [
  textColumn("Frame", "name", (series) => series.name),
  ...onlyInCsv<Series>("pid", "total_ns", "min_ns", "running_ns"),
  countColumn("Count", "count"),
  numberColumns((rate) => formatValue(Math.round(rate * 10) / 10))("Per s", "per_second"),
  durationColumn("Mean", "mean_ns"),
  durationColumn("Median", "median_ns"),
  durationColumn("p90", "p90_ns"),
  durationColumn("p99", "p99_ns"),
  durationColumn("Max", "max_ns"),
  unlessBlank(durationColumn("Preempted", "preempted_ns")),
  unlessBlank(durationColumn("Blocked", "blocked_ns")),
];

function Slowest({ name, process }: Series) {
  const { value: span } = range;
  const answer = useSqlList<Frame>(
    `SELECT number, start_ns, dur_ns FROM frames WHERE process = ${process} AND name = ${quote(name)}
     AND ${span ? `start_ns >= ${span.from} AND start_ns < ${span.to}` : 1}`,
    "dur_ns DESC",
    "side",
  );
  const row = tracks.value.rows.find(
    (it) => it.layer === "frames" && it.owner === process && it.name === name,
  );
  const show = ({ start_ns, dur_ns }: Frame) =>
    showEvent({ layer: "frames", owner: process, depth: row?.depth ?? 0, start_ns, dur_ns });
  const columns: Column<Frame>[] = [
    { ...countColumn("Number", "number"), isAscending: true },
    momentColumn("Start", "start_ns"),
    linked<Frame>(durationColumn("Duration", "dur_ns"), show),
  ];
  return (
    <Awaited answer={answer}>
      {(frames) => (
        <Table
          id="frame"
          label="Each frame"
          columns={columns}
          sortedBy="dur_ns"
          {...frames}
          onChoose={show}
        />
      )}
    </Awaited>
  );
}

export function Frames() {
  return (
    <Awaited answer={useReport<{ frames: Series[] }>("frames", { isWhole: true })}>
      {({ report }) =>
        report.frames.length ? (
          <TableWithSide
            id="series"
            label="Frames"
            columns={COLUMNS}
            rows={report.frames}
            keyOf={(series) => `${series.process}_${series.name}`}
            side={(series) => <Slowest {...series} />}
          />
        ) : (
          <Absence kind="frames" what="frames" />
        )
      }
    </Awaited>
  );
}
