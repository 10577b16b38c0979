// What accounts for the difference between a frame or zone and the median one.
import { useAnswer } from "../api/use_answer";
import { pick, revealAndInspect, revealZone } from "../state/actions";
import { threadName } from "../state/trace";
import type { Selection } from "../state/view";
import { counted, formatBytes, formatCount, formatDuration, printable } from "../text";
import { Button } from "../widgets/inputs";
import { Awaited, Notice } from "../widgets/states";
import { type Column, Table } from "../widgets/table";

const KINDS = {
  zone: "Zones",
  wait: "Off the CPU",
  lock: "Waits for locks",
  call: "Library calls",
  other_zone: "Zones of other threads",
  function: "Sampled functions",
  allocation: "Allocations",
};

interface Difference {
  kind: keyof typeof KINDS;
  name: string | null;
  amount: number;
  median_amount: number;
  count: number;
  median_count: number;
  holder: number | null;
  held_in: string | null;
}

interface Stretch {
  thread: number;
  start_ns: number;
  dur_ns: number;
  number: number;
}

interface Reply {
  peers: number;
  own: Stretch;
  median: Stretch;
  differences: Difference[];
}

const MOST_OF_A_KIND = 5;
const SMALLEST_SHARE = 0.01;

const changeOf = (row: Difference) => row.amount - row.median_amount;

function holdingOf({ holder, held_in }: Difference): string {
  if (!holder) return "";
  return `, held by ${threadName(holder)}${held_in ? ` in ${printable(held_in)}` : ""}`;
}

function columnsOf(kind: Difference["kind"], scale: number): Column<Difference>[] {
  const format = kind === "allocation" ? formatBytes : formatDuration;
  const amount = (size: number, count: number) => (
    <>
      {count > 1 && kind !== "function" && <span class="times">{`${formatCount(count)}×`}</span>}
      {size ? format(size) : "–"}
    </>
  );
  const nameOf = (row: Difference) =>
    printable(row.name ?? (kind === "zone" ? "(outside any zone)" : "(no stack)")) + holdingOf(row);
  const change = (row: Difference) => (
    <span class={changeOf(row) > 0 ? "change more" : "change less"}>
      {`${changeOf(row) > 0 ? "+" : ""}${format(changeOf(row))}`}
      <i style={{ "--share": Math.min(1, Math.abs(changeOf(row)) / scale) }} />
    </span>
  );
  return [
    { heading: KINDS[kind], kind: "text", cell: nameOf, exact: nameOf },
    {
      heading: "Here",
      cell: (row) => amount(row.amount, row.count),
      exact: (row) => formatCount(row.amount),
    },
    { heading: "Median", cell: (row) => amount(row.median_amount, row.median_count) },
    { heading: "Difference", cell: change },
  ];
}

function Differences({ reply, kind }: { reply: Reply; kind: Difference["kind"] }) {
  const all = reply.differences.filter((row) => row.kind === kind);
  const excess = kind === "allocation" ? 1 : Math.abs(reply.own.dur_ns - reply.median.dur_ns);
  const scale = Math.max(1, excess, ...all.map((row) => Math.abs(changeOf(row))));
  const rows = all.filter((row) => Math.abs(changeOf(row)) >= scale * SMALLEST_SHARE);
  if (!rows.length) return null;
  return (
    <Table
      label={KINDS[kind]}
      columns={columnsOf(kind, scale)}
      rows={rows.slice(0, MOST_OF_A_KIND)}
    />
  );
}

function verdictOf({ own, median }: Reply): string {
  const excess = own.dur_ns - median.dur_ns;
  const ratio = own.dur_ns / Math.max(1, median.dur_ns);
  if (!excess) return "As long as the median";
  if (ratio >= 1.5) return `${ratio.toFixed(1)} times the median, ${formatDuration(excess)} more`;
  return `${formatDuration(Math.abs(excess))} ${excess > 0 ? "more" : "less"} than the median`;
}

function showMedian(event: Selection, { thread, start_ns, dur_ns }: Stretch): void {
  if (event.layer === "zones") revealZone(thread, start_ns, dur_ns);
  else void pick({ ...event, from: start_ns, to: start_ns }, revealAndInspect);
}

function Comparison({ event, reply }: { event: Selection; reply: Reply }) {
  const noun = event.layer === "zones" ? "zone" : "frame";
  if (reply.peers < 2)
    return <Notice title="Nothing to compare with">{`No other ${noun} has this name.`}</Notice>;
  return (
    <section class="explanation" aria-label="Explanation">
      <header>
        <h2>{verdictOf(reply)}</h2>
        <Button look="link" onClick={() => showMedian(event, reply.median)}>
          {`The median of ${counted(reply.peers, noun)} took ${formatDuration(reply.median.dur_ns)}`}
        </Button>
      </header>
      <div class="kinds">
        {(Object.keys(KINDS) as Difference["kind"][]).map((kind) => (
          <Differences key={kind} reply={reply} kind={kind} />
        ))}
      </div>
    </section>
  );
}

export function Explanation({ event }: { event: Selection }) {
  const { layer, owner, depth, start_ns: start } = event;
  return (
    <Awaited answer={useAnswer<Reply>("explain", { layer, owner, depth, start })}>
      {(reply) => <Comparison event={event} reply={reply} />}
    </Awaited>
  );
}
