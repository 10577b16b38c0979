import { contains, inScope, useRows } from "../api/sql";
import { reveal } from "../state/actions";
import { threadName } from "../state/trace";
import { asText, inUrl } from "../state/url";
import { selection } from "../state/view";
import { counted } from "../text";
import { TextFilter } from "../widgets/inputs";
import { Toolbar } from "../widgets/layout";
import { Awaited, Nothing } from "../widgets/states";
import { type Column, momentColumn, Table, textColumn } from "../widgets/table";

const MOST_ROWS = 500;

interface Message {
  time_ns: number;
  thread: number;
  text: string;
}

const match = inUrl("message-match", "", asText, true);

const COLUMNS: Column<Message>[] = [
  momentColumn("Time", "time_ns"),
  textColumn("Thread", (message) => threadName(message.thread), "detail"),
  textColumn("Message", (message) => message.text),
];

function Messages({ rows, count }: { rows: Message[]; count: number }) {
  if (!rows.length)
    return (
      <Nothing what={match.value ? "such messages" : "messages"}>
        They come from <code>WEFT_MESSAGE("loaded %d meshes", n)</code>.
      </Nothing>
    );
  const chosen = selection.value?.layer === "messages" ? selection.value : null;
  return (
    <Table
      label="Messages"
      columns={COLUMNS}
      rows={rows}
      more={count - rows.length}
      isChosen={(row) => row.time_ns === chosen?.start_ns && row.thread === chosen.owner}
      onChoose={(row) =>
        reveal({ layer: "messages", owner: row.thread, depth: 0, start_ns: row.time_ns, dur_ns: 0 })
      }
    />
  );
}

export function MessagesPanel() {
  const source = `FROM messages WHERE ${inScope("time_ns")} AND ${contains("text", match.value)}`;
  const answer = useRows<Message & { count: number }>(
    `SELECT time_ns, thread, text, (SELECT count(*) ${source}) AS count ${source}
     ORDER BY time_ns LIMIT ${MOST_ROWS}`,
  );
  const count = answer.data?.[0]?.count ?? 0;
  return (
    <>
      <Toolbar summary={count ? counted(count, "message") : ""}>
        <TextFilter label="Filter messages" text={match} />
      </Toolbar>
      <Awaited answer={answer}>{(rows) => <Messages rows={rows} count={count} />}</Awaited>
    </>
  );
}
