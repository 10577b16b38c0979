// What a process was doing when it ended.
import { type List, useSqlList } from "../api/lists";
import type { Process } from "../api/types";
import type { Answer } from "../api/use_answer";
import { showEvent } from "../state/actions";
import {
  type Column,
  durationColumn,
  linked,
  momentColumn,
  plainColumn,
  sourceColumn,
  textColumn,
  threadColumn,
  unlessBlank,
} from "../widgets/columns";
import type { Place } from "../widgets/links";
import { Table } from "../widgets/table";
import { type Message, messageColumns, revealMessage } from "./messages";

const FIRST_EVENTS = 5;

type Event = Record<"thread" | "depth" | "start_ns" | "dur_ns", number>;
type OpenZone = Event & Place & { name: string; text: string | null };
type Call = Event & { call: string };

function show(layer: "zones" | "calls") {
  return ({ thread, depth, start_ns, dur_ns }: Event) =>
    showEvent({ layer, owner: thread, depth, start_ns, dur_ns });
}

const OPEN_NAME = linked<OpenZone>(
  textColumn("Still open at the end", "name", (zone) => zone.name),
  show("zones"),
);

const OPEN_COLUMNS: Column<OpenZone>[] = [
  {
    ...OPEN_NAME,
    cell: (zone) => (
      <span style={{ paddingLeft: `${Math.min(zone.depth, 20)}em` }}>{OPEN_NAME.cell(zone)}</span>
    ),
  },
  durationColumn("For", "dur_ns"),
  threadColumn<OpenZone>("Thread", "thread", (zone) => zone.start_ns),
  { ...sourceColumn(), sql: "file || ':' || line" },
  unlessBlank(plainColumn("Text", "text", (zone) => zone.text, "detail")),
];

const CALL_COLUMNS: Column<Call>[] = [
  momentColumn("Time", "start_ns"),
  threadColumn<Call>("Thread", "thread", (call) => call.start_ns),
  plainColumn("Last calls", "call", (call) => call.call),
];

interface Props<T> {
  label: string;
  answer: Answer<List<T>>;
  columns: Column<T>[];
  firstRows?: number;
  onChoose: (row: T) => void;
}

function Events<T>({ answer: { data }, ...props }: Props<T>) {
  const id = props.label.toLowerCase().replace(" ", "-");
  return data?.rows.length ? <Table id={id} {...props} {...data} /> : null;
}

export function LastMoments({ process }: { process: Process }) {
  const within = `thread IN (SELECT thread FROM threads WHERE process = ${process.id})`;
  const zones = useSqlList<OpenZone>(
    `SELECT thread, name, depth, start_ns, dur_ns, file, line, text FROM zones WHERE NOT ended
     AND end_ns >= ${process.end_ns - 1e8} AND start_ns <= ${process.end_ns} AND ${within}`,
    "thread, depth",
  );
  const messages = useSqlList<Message>(
    `SELECT time_ns, thread, text FROM messages WHERE +${within}`,
    "time_ns DESC",
    "messages",
  );
  const calls = useSqlList<Call>(
    `SELECT thread, depth, start_ns, dur_ns, name || '(' || coalesce(args, '…') || ')' ||
       iif(ended, coalesce(' = ' || result, ''), ', which did not return') AS call
     FROM calls WHERE +${within}`,
    "start_ns DESC",
    "calls",
  );
  return (
    <>
      <Events label="Open zones" answer={zones} columns={OPEN_COLUMNS} onChoose={show("zones")} />
      <Events
        label="Last messages"
        answer={messages}
        columns={messageColumns("Last messages")}
        firstRows={FIRST_EVENTS}
        onChoose={revealMessage}
      />
      <Events
        label="Last calls"
        answer={calls}
        columns={CALL_COLUMNS}
        firstRows={FIRST_EVENTS}
        onChoose={show("calls")}
      />
    </>
  );
}
