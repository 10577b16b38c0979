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

export function recordsOf<T>({ columns, rows }: SqlReply): T[] {
  return rows.map((row) => Object.fromEntries(columns.map((name, i) => [name, row[i]])) as T);
}

export async function askRows<T>(sql: string): Promise<T[]> {
  return recordsOf(await ask<SqlReply>("sql", encode({ sql })));
}

/** At most `rows` of them, or without that 1,000. */
export function useRows<T>(sql: string | null, channel?: string, rows?: number): Answer<T[]> {
  const answer = useAnswer<SqlReply>("sql", sql === null ? null : { sql, rows }, channel);
  return { ...answer, data: answer.data && recordsOf<T>(answer.data) };
}

let downloads = 0;

/** The whole result, as `weft query --format csv` prints it. */
export async function askCsv(sql: string, stop?: AbortSignal): Promise<Blob> {
  const csv = await ask<Blob>("sql", encode({ sql, format: "csv" }), `csv${++downloads}`, stop);
  const [, failure] = (await csv.slice(-2048).text()).split("\0");
  if (failure) throw new Error(failure);
  return csv;
}

export function quote(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export function contains(column: string, text: string): string {
  return text ? `has_text(${column}, ${quote(text)})` : "1";
}

/** The condition that an event is in the selected threads, and touches the selected range. */
export function inScope(timeColumn: string, endColumn?: string): string {
  const { value: span } = range;
  const since = endColumn ? `${endColumn} >` : `${timeColumn} >=`;
  const times = span ? `${since} ${span.from} AND ${timeColumn} < ${span.to}` : "1";
  return threads.value.length ? `${times} AND thread IN (${threads.value.join()})` : times;
}
