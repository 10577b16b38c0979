import { useRows } from "../api/sql";
import type { FunctionFacts } from "../api/types";
import { baseName, printable } from "../text";
import { SourceLink } from "./event_facts";
import { Awaited } from "./states";
import { type Column, Table } from "./table";

type Frame = Omit<FunctionFacts, "module"> & { module: string | null; inlined: number };

const columnsOf = (heading: string): Column<Frame>[] => [
  {
    heading,
    kind: "text",
    exact: (frame) => printable(frame.name),
    cell: (frame) => (
      <>
        {printable(frame.name)} {frame.inlined ? <span class="tag">inlined</span> : null}
      </>
    ),
  },
  {
    heading: "",
    kind: "detail",
    cell: (frame) =>
      frame.file ? <SourceLink {...frame} /> : printable(baseName(frame.module ?? "")),
  },
];

export function Stack({ id, label = "Stack" }: { id: number; label?: string }) {
  const sql = `SELECT function AS name, file, line, module, inlined FROM stacks
    WHERE stack = ${id} ORDER BY depth`;
  return (
    <Awaited answer={useRows<Frame>(sql, label)}>
      {(frames) => <Table label={label} columns={columnsOf(label)} rows={frames} />}
    </Awaited>
  );
}
