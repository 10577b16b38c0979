// For the panels that show the figures of `weft report`.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { type Answer, useAnswer } from "../api/use_answer";
import { scope } from "../state/view";
import { Split } from "../widgets/layout";
import { Stack } from "../widgets/stack";
import { type Column, Table } from "../widgets/table";

export function useReport<T>(kind: string, top?: number, pool?: number): Answer<T> {
  const answer = useAnswer<{ report: T }>("report", { ...scope.value, kind, top, pool });
  return { ...answer, data: answer.data?.report };
}

interface Props<T> {
  label: string;
  columns: Column<T>[];
  rows: T[];
  /** Above the chosen row's stack. */
  heading?: (row: T) => ComponentChildren;
}

/** A table, and beside it the stack of the chosen row. */
export function TableWithStacks<T extends { stack: number | null }>({
  label,
  columns,
  rows,
  heading,
}: Props<T>) {
  const [index, setIndex] = useState(0);
  const chosen = rows[index] ?? rows[0];
  const side = chosen && (heading || chosen.stack) && (
    <>
      {heading && <header>{heading(chosen)}</header>}
      {chosen.stack ? <Stack id={chosen.stack} /> : null}
    </>
  );
  return (
    <Split side={side}>
      <Table
        label={label}
        columns={columns}
        rows={rows}
        isChosen={(row) => row === chosen}
        onChoose={(row) => setIndex(rows.indexOf(row))}
      />
    </Split>
  );
}
