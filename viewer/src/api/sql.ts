// Lists of events come through SQL, so the page and `weft query` cannot disagree on them.
import { range, threads } from "../state/view";
import { ask, encode } from "./client";
import { type Answer, useAnswer } from "./use_answer";

export type Cell = string | number | null;

export interface SqlReply {
  columns: string[];
  rows: Cell[][];
  has_more: boolean;
}

function recordsOf<T>({ columns, rows }: SqlReply): T[] {
  return rows.map((row) => Object.fromEntries(columns.map((name, i) => [name, row[i]])) as T);
}

export async function askRows<T>(sql: string): Promise<T[]> {
  return recordsOf(await ask<SqlReply>("sql", encode({ sql })));
}

export function useRows<T>(sql: string | null, channel?: string): Answer<T[]> {
  const answer = useAnswer<SqlReply>("sql", sql === null ? null : { sql }, channel);
  return { ...answer, data: answer.data && recordsOf<T>(answer.data) };
}

export function quote(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export function contains(column: string, text: string): string {
  return text ? `instr(lower(${column}), lower(${quote(text)}))` : "1";
}

/** The condition that an event is in the selected threads, and touches the selected range. */
export function inScope(timeColumn: string, endColumn?: string): string {
  const { value: span } = range;
  const since = endColumn ? `${endColumn} >` : `${timeColumn} >=`;
  const times = span ? `${since} ${span.from} AND ${timeColumn} < ${span.to}` : "1";
  return threads.value.length ? `${times} AND thread IN (${threads.value.join()})` : times;
}
