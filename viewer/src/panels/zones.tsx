import { FIRST_ROWS, routeList } from "../api/lists";
import { useAnswer } from "../api/use_answer";
import { revealZone } from "../state/actions";
import { showZoneLasting, showZoneStatistics, zoneList, zoneMatch } from "../state/jumps";
import { mainFrames, trace } from "../state/trace";
import { scope, zoneName } from "../state/view";
import { counted, formatDuration, printable } from "../text";
import { colorOf } from "../theme";
import {
  type Column,
  countColumn,
  durationColumn,
  linked,
  nameColumn,
  onlyInCsv,
  shareColumn,
  unlessBlank,
} from "../widgets/columns";
import { Histogram } from "../widgets/histogram";
import { Button, Choice, setter, TextFilter } from "../widgets/inputs";
import { Split, Toolbar } from "../widgets/layout";
import { type Place, SourceLink } from "../widgets/links";
import { Name, Swatch } from "../widgets/name";
import { Awaited } from "../widgets/states";
import { Table } from "../widgets/table";
import { Absence } from "./absence";
import { Frames } from "./frames";
import { useReport } from "./reports";

type Statistic = "total" | "self" | "stalled" | "mean" | "min" | "median" | "p90" | "p99" | "max";
type Zone = Place &
  Record<`${Statistic}_ns` | "color" | "count" | "max_start_ns" | "max_thread", number> & {
    name: string;
  };
type OffCpu = Record<"total_ns" | "running_ns" | "preempted_ns" | "blocked_ns", number> & {
  name: string;
};

interface Reply {
  zones: Zone[];
  names: number;
  count: number;
  self_ns: number;
  chosen?: Zone & { histogram: [number, number][] };
}

const LISTS = [
  ["zones", "Zones"],
  ["off_cpu", "Off the CPU"],
  ["frames", "Frames"],
] as const;
const SERVER_SORTS = ["total_ns", "count", "mean_ns", "max_ns"];

const showSlowest = (zone: Zone) => revealZone(zone.max_thread, zone.max_start_ns, zone.max_ns);

function columnsOf(reply: Reply): Column<Zone>[] {
  return [
    nameColumn("Zone"),
    durationColumn("Self", "self_ns"),
    shareColumn((zone) => zone.self_ns, reply.self_ns, "self_share"),
    unlessBlank(durationColumn("Stalled", "stalled_ns")),
    durationColumn("Total", "total_ns"),
    countColumn("Count", "count"),
    durationColumn("Mean", "mean_ns"),
    durationColumn("Median", "median_ns"),
    durationColumn("p99", "p99_ns"),
    linked<Zone>(durationColumn("Max", "max_ns"), showSlowest),
    ...onlyInCsv<Zone>("min_ns", "p90_ns", "max_start_ns", "file", "line"),
  ];
}

function Details({ zone }: { zone: NonNullable<Reply["chosen"]> }) {
  return (
    <>
      <header>
        <h2 title={printable(zone.name)}>
          <Swatch name={zone.name} color={zone.color} />
          <Name name={zone.name} />
        </h2>
        <SourceLink file={zone.file} line={zone.line} />
        <Button onClick={() => showSlowest(zone)}>
          {`Go to the slowest, ${formatDuration(zone.max_ns)}`}
        </Button>
      </header>
      <Histogram
        buckets={zone.histogram}
        color={colorOf(printable(zone.name), zone.color)}
        marks={[
          ["median", zone.median_ns],
          ["p99", zone.p99_ns],
        ]}
        onChoose={(ns) => showZoneLasting(zone.name, ns)}
      />
    </>
  );
}

function Bar({ summary }: { summary?: string }) {
  const has = { zones: true, off_cpu: trace.value?.counts.waits, frames: mainFrames.value };
  const options = LISTS.filter(([name]) => has[name] || name === zoneList.value);
  return (
    <Toolbar summary={summary}>
      {options.length > 1 && (
        <Choice label="List" options={options} value={zoneList.value} onChoose={setter(zoneList)} />
      )}
      {zoneList.value === "zones" && <TextFilter label="Filter zones" text={zoneMatch} />}
    </Toolbar>
  );
}

function Statistics() {
  const parameters = { ...scope.value, match: zoneMatch.value };
  const answer = useAnswer<Reply>("zones", {
    ...parameters,
    top: FIRST_ROWS,
    name: zoneName.value,
  });
  const { count = 0, self_ns = 0, chosen } = answer.data ?? {};
  const read = ({ zones, names }: Reply) => ({ rows: zones, more: names - zones.length });
  return (
    <Split side={chosen && <Details zone={chosen} />}>
      <Bar
        summary={count ? `${counted(count, "zone")}, ${formatDuration(self_ns)} inside them` : ""}
      />
      <Awaited answer={answer}>
        {(reply) =>
          reply.names ? (
            <Table
              id="zone"
              label="Zones"
              columns={columnsOf(reply)}
              sortedBy="self_ns"
              {...routeList("zones", parameters, reply, read, SERVER_SORTS)}
              isChosen={(zone) => zone.name === chosen?.name}
              onChoose={(zone) => setter(zoneName)(zone.name)}
            />
          ) : (
            <Absence kind="zones" what="zones" filter={count ? zoneMatch : undefined} />
          )
        }
      </Awaited>
    </Split>
  );
}

const offOf = (row: OffCpu) => row.preempted_ns + row.blocked_ns;

const OFF_CPU_COLUMNS: Column<OffCpu>[] = [
  nameColumn("Zone"),
  durationColumn("Total", "total_ns"),
  durationColumn("Running", "running_ns"),
  durationColumn("Preempted", "preempted_ns"),
  durationColumn("Blocked", "blocked_ns"),
  { ...shareColumn<OffCpu>((row) => offOf(row) / row.total_ns || 0, 1), heading: "Off the CPU" },
];

// Apart from the statistics, since it reads every zone that they take from summaries.
function TimeOffCpu() {
  return (
    <Awaited answer={useReport<{ zones: OffCpu[] }>("zones")}>
      {({ report, list }) =>
        report.zones.length ? (
          <Table
            id="off-cpu"
            label="Zones off the CPU"
            columns={OFF_CPU_COLUMNS}
            {...list((all) => all.zones)}
            onChoose={(zone) => showZoneStatistics(zone.name)}
          />
        ) : (
          <Absence kind="zones" what="zones" />
        )
      }
    </Awaited>
  );
}

export function ZonesPanel() {
  if (zoneList.value === "zones") return <Statistics />;
  return (
    <>
      <Bar />
      {zoneList.value === "frames" ? <Frames /> : <TimeOffCpu />}
    </>
  );
}
