import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { type Cell, inScope, type SqlReply, useRows } from "../api/sql";
import { useAnswer } from "../api/use_answer";
import { trace } from "../state/trace";
import { asText, inUrl } from "../state/url";
import { range } from "../state/view";
import { counted, formatDuration, printable } from "../text";
import { Button } from "../widgets/inputs";
import { Split, Toolbar } from "../widgets/layout";
import { Awaited, Notice } from "../widgets/states";
import { type Column, Table } from "../widgets/table";

const statement = inUrl("sql", "", asText);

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
  const heading = printable(columns[index] ?? "");
  const isText = rows.some((row) => typeof row[index] === "string");
  return {
    heading,
    kind: isText ? "detail" : "number",
    cell: ({ [index]: cell }) =>
      cell === null ? <span class="null">NULL</span> : printable(String(cell)),
    exact: ({ [index]: cell }) =>
      typeof cell === "number" && heading.endsWith("_ns")
        ? formatDuration(cell)
        : printable(String(cell)),
  };
}

function Result({ reply }: { reply: SqlReply }) {
  if (!reply.rows.length) return <Notice title="No rows" />;
  const columns = reply.columns.map((_, index) => columnOf(reply, index));
  return <Table label="Result" columns={columns} rows={reply.rows} more={reply.has_more} />;
}

function Schema() {
  const { data = [] } = useRows<{ name: string; columns: string }>(SCHEMA, "side");
  return (
    <dl class="schema">
      {data.map(({ name, columns }) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{columns}</dd>
        </div>
      ))}
    </dl>
  );
}

export function SqlPanel() {
  const sql = statement.value;
  const draft = useSignal(sql || example());
  useEffect(() => {
    if (sql) draft.value = sql;
  }, [sql]);
  const answer = useAnswer<SqlReply>("sql", sql ? { sql } : null);
  const run = () => {
    statement.value = draft.value;
  };
  const { data, isLoading } = answer;
  return (
    <div class="console">
      <Split side={<Schema />}>
        <textarea
          aria-label="SQL"
          rows={Math.min(8, Math.max(3, draft.value.split("\n").length))}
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
          <kbd>Ctrl+Enter</kbd>
        </Toolbar>
        {sql && (
          <Awaited answer={answer} failure="The query failed">
            {(reply) => <Result reply={reply} />}
          </Awaited>
        )}
      </Split>
    </div>
  );
}
