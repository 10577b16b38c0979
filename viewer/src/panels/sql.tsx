import { batch } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { FIRST_ROWS, type Order, orderBy, type Source } from "../api/lists";
import { askCsv, type Cell, inScope, type SqlReply, useRows } from "../api/sql";
import { useAnswer } from "../api/use_answer";
import { useChoice, useDraft } from "../state/choices";
import { trace } from "../state/trace";
import { asText, inUrl } from "../state/url";
import { range } from "../state/view";
import { counted, formatDuration, printable } from "../text";
import type { Column } from "../widgets/columns";
import { Button } from "../widgets/inputs";
import { Toolbar } from "../widgets/layout";
import { Awaited, Notice } from "../widgets/states";
import { Table } from "../widgets/table";

const statement = inUrl("sql", "", asText);
const draft = useDraft("sql");
/** The statement that the draft began as. Another one, as after Back, replaces the draft. */
const draftOf = useDraft("sql-of");
const resultOrder = useChoice("result-order");

const SCHEMA = `SELECT tables.name, group_concat(columns.name, ', ') AS columns
  FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns
  GROUP BY tables.name ORDER BY tables.rowid`;

// As the Zones panel counts it.
function totalOfZones(): string {
  const { value: span } = range;
  const part = span ? `min(end_ns, ${span.to}) - max(start_ns, ${span.from})` : "dur_ns";
  const scope = inScope("start_ns", "end_ns");
  return `SELECT name, count(*) AS count, sum(iif(reentered, 0, ${part})) AS total_ns
FROM zones${scope === "1" ? "" : `\nWHERE ${scope}`}
GROUP BY name ORDER BY total_ns DESC`;
}

function example(): string {
  const within = (column: string) => (inScope(column) === "1" ? "" : `\nWHERE ${inScope(column)}`);
  return trace.value?.counts.zones
    ? totalOfZones()
    : `SELECT function, count(*) AS samples\nFROM samples JOIN stacks ON stacks.stack = samples.stack AND depth = 0${within("time_ns")}\nGROUP BY function ORDER BY samples DESC`;
}

function columnOf({ columns, rows }: SqlReply, index: number): Column<Cell[]> {
  const key = columns[index] ?? "";
  const isText = rows.some((row) => typeof row[index] === "string");
  return {
    heading: printable(key),
    key,
    sql: `${index + 1}`,
    kind: isText ? "detail" : "number",
    value: (row) => row[index],
    cell: ({ [index]: cell }) =>
      cell === null ? <span class="null">NULL</span> : printable(String(cell)),
    exact: ({ [index]: cell }) =>
      typeof cell === "number" && key.endsWith("_ns")
        ? formatDuration(cell)
        : printable(String(cell ?? "NULL")),
  };
}

// Texts, quoted names and comments, in which a semicolon ends nothing; or a semicolon.
const QUOTED_OR_END = /'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--.*|\/\*[\s\S]*?\*\/|;/g;

function inOrder(sql: string, order?: Order): string {
  if (!order) return sql;
  const bare = sql.replace(QUOTED_OR_END, (part) => (part === ";" ? "" : part));
  return `SELECT * FROM (${bare}\n) ORDER BY ${orderBy(order)}`;
}

function sourceOf(sql: string): Source<Cell[]> {
  return {
    route: "sql",
    parameters: (top, order) => ({
      sql: order ? `${inOrder(sql, order)} LIMIT ${top + 1}` : sql,
      rows: top,
    }),
    read: (reply: SqlReply) => ({ rows: reply.rows, more: reply.has_more }),
    isSorting: true,
    csv: (_, order) => askCsv(inOrder(sql, order)),
  };
}

function Result({ sql, reply }: { sql: string; reply: SqlReply }) {
  if (!reply.rows.length) return <Notice title="No rows" />;
  return (
    <Table
      id="result"
      label="Result"
      columns={reply.columns.map((_, index) => columnOf(reply, index))}
      rows={reply.rows}
      more={reply.has_more}
      source={sourceOf(sql)}
    />
  );
}

function Schema() {
  const { data = [] } = useRows<{ name: string; columns: string }>(SCHEMA, "side");
  return (
    <dl class="schema" aria-label="Tables">
      {data.map(({ name, columns }) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{columns}</dd>
        </div>
      ))}
    </dl>
  );
}

function useDraftOf(sql: string): void {
  useEffect(() => {
    if (draftOf.peek() === sql && draft.peek()) return;
    draft.value = sql || draft.peek() || example();
    draftOf.value = sql;
  }, [sql]);
}

export function SqlPanel() {
  const sql = statement.value;
  useDraftOf(sql);
  const answer = useAnswer<SqlReply>("sql", sql ? { sql, rows: FIRST_ROWS } : null);
  const { data, isLoading } = answer;
  const run = () =>
    batch(() => {
      if (draft.value === sql) return answer.retry?.();
      resultOrder.value = "";
      statement.value = draftOf.value = draft.value;
    });
  return (
    <div class="console">
      <div class="editor">
        <textarea
          aria-label="SQL"
          spellcheck={false}
          value={draft.value}
          onInput={(event) => {
            draft.value = event.currentTarget.value;
          }}
          onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run()}
        />
        <Toolbar
          summary={data && !isLoading && !data.has_more ? counted(data.rows.length, "row") : ""}
        >
          <Button look="button primary" onClick={run}>
            Run
          </Button>
          {isLoading && answer.stop ? (
            <Button onClick={answer.stop}>Stop</Button>
          ) : (
            <kbd>Ctrl+Enter</kbd>
          )}
        </Toolbar>
      </div>
      {sql && (
        <Awaited
          answer={isLoading ? { ...answer, data: undefined } : answer}
          failure="The query failed"
        >
          {(reply) => <Result sql={sql} reply={reply} />}
        </Awaited>
      )}
      <Schema />
    </div>
  );
}
