import { useSqlList } from "../api/lists";
import { contains, inScope, quote, useRows } from "../api/sql";
import { reveal } from "../state/actions";
import { asText, inUrl } from "../state/url";
import { selection } from "../state/view";
import { counted } from "../text";
import {
  type Column,
  momentColumn,
  plainColumn,
  threadColumn,
  unlessBlank,
} from "../widgets/columns";
import { TextFilter } from "../widgets/inputs";
import { Toolbar } from "../widgets/layout";
import { Awaited } from "../widgets/states";
import { Table } from "../widgets/table";
import { Absence } from "./absence";

export interface Message {
  time_ns: number;
  thread: number;
  text: string;
  severity?: string | null;
}

const match = inUrl("message-match", "", asText, true);

export function messageColumns(heading: string): Column<Message>[] {
  return [
    momentColumn("Time", "time_ns"),
    threadColumn<Message>("Thread", "thread", (message) => message.time_ns),
    plainColumn(heading, "text", (message) => message.text),
  ];
}

const SEVERITY = unlessBlank(
  plainColumn<Message>("Severity", "severity", (message) => message.severity ?? ""),
);

export function revealMessage({ thread, time_ns }: Message): void {
  reveal({ layer: "messages", owner: thread, depth: 0, start_ns: time_ns, dur_ns: 0 });
}

export function MessagesPanel() {
  const matches = `(${contains("text", match.value)} OR severity = ${quote(match.value)})`;
  const source = `FROM messages WHERE ${inScope("time_ns")} AND ${matches}`;
  const answer = useSqlList<Message>(`SELECT time_ns, thread, text, severity ${source}`, "time_ns");
  const count = useRows<{ count: number }>(`SELECT count(*) AS count ${source}`, "side").data?.[0]
    ?.count;
  const chosen = selection.value?.layer === "messages" ? selection.value : null;
  return (
    <>
      <Toolbar summary={count ? counted(count, "message") : ""}>
        <TextFilter label="Filter messages" text={match} />
      </Toolbar>
      <Awaited answer={answer}>
        {(messages) =>
          messages.rows.length ? (
            <Table
              id="message"
              label="Messages"
              columns={[...messageColumns("Message"), SEVERITY]}
              sortedBy="time_ns"
              {...messages}
              isChosen={(row) => row.time_ns === chosen?.start_ns && row.thread === chosen.owner}
              onChoose={revealMessage}
            />
          ) : (
            <Absence kind="messages" what="messages" filter={match} />
          )
        }
      </Awaited>
    </>
  );
}
