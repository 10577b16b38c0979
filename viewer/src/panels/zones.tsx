import { useAnswer } from "../api/use_answer";
import { revealZone } from "../state/actions";
import { asOneOf, asText, inUrl } from "../state/url";
import { scope, zoneName } from "../state/view";
import { counted, formatDuration, printable } from "../text";
import { colorOf } from "../theme";
import { Facts, SourceLink, timeFact } from "../widgets/event_facts";
import { Histogram } from "../widgets/histogram";
import { Button, setter, TextFilter } from "../widgets/inputs";
import { Split, Toolbar, ZoneName } from "../widgets/layout";
import { Awaited, Nothing } from "../widgets/states";
import { type Column, countColumn, durationColumn, shareColumn, Table } from "../widgets/table";

interface Zone {
  name: string;
  color: number;
  count: number;
  total_ns: number;
  self_ns: number;
  stalled_ns: number;
  mean_ns: number;
  min_ns: number;
  median_ns: number;
  p99_ns: number;
  max_ns: number;
  max_start_ns: number;
  max_thread: number;
  file: string | null;
  line: number | null;
}

interface Reply {
  zones: Zone[];
  names: number;
  count: number;
  self_ns: number;
  chosen?: Zone & { histogram: [number, number][] };
}

const ORDERS = ["self_ns", "total_ns", "count", "mean_ns", "max_ns"];
const order = inUrl("zone-order", "self_ns", asOneOf(ORDERS));
const match = inUrl("zone-match", "", asText, true);

function columnsOf(reply: Reply): Column<Zone>[] {
  return [
    {
      heading: "Zone",
      kind: "text",
      cell: (zone) => <ZoneName {...zone} />,
      exact: (zone) => printable(zone.name),
    },
    durationColumn("Self", "self_ns"),
    shareColumn((zone) => zone.self_ns, reply.self_ns),
    durationColumn("Total", "total_ns"),
    countColumn("Count", "count"),
    durationColumn("Mean", "mean_ns"),
    durationColumn("Median", "median_ns"),
    durationColumn("p99", "p99_ns"),
    durationColumn("Max", "max_ns"),
  ];
}

function Details({ zone }: { zone: NonNullable<Reply["chosen"]> }) {
  return (
    <>
      <header>
        <h2>
          <ZoneName {...zone} />
        </h2>
        <SourceLink {...zone} />
        <Button onClick={() => revealZone(zone.max_thread, zone.max_start_ns, zone.max_ns)}>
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
      />
      <Facts facts={[timeFact("Stalled by the recorder", zone.stalled_ns || undefined)]} />
    </>
  );
}

function Statistics({ reply }: { reply: Reply }) {
  if (!reply.count)
    return (
      <Nothing what="zones">
        Mark scopes with <code>WEFT_ZONE("name")</code> from <code>&lt;weft.h&gt;</code>.
      </Nothing>
    );
  return (
    <Split side={reply.chosen && <Details zone={reply.chosen} />}>
      <Toolbar
        summary={`${counted(reply.count, "zone")}, ${formatDuration(reply.self_ns)} inside them`}
      >
        <TextFilter label="Filter zones" text={match} />
      </Toolbar>
      <Table
        label="Zones"
        columns={columnsOf(reply)}
        rows={reply.zones}
        more={reply.names - reply.zones.length}
        sorting={{ keys: ORDERS, by: order.value, onSort: setter(order) }}
        isChosen={(zone) => zone.name === reply.chosen?.name}
        onChoose={(zone) => setter(zoneName)(zone.name)}
      />
    </Split>
  );
}

export function ZonesPanel() {
  const parameters = {
    ...scope.value,
    sort: order.value,
    name: zoneName.value,
    match: match.value,
  };
  return (
    <Awaited answer={useAnswer<Reply>("zones", parameters)}>
      {(reply) => <Statistics reply={reply} />}
    </Awaited>
  );
}
