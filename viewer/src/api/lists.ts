// Lists that may be longer than what has been fetched, and how to get the rest.
import type { Parameters } from "./client";
import { askCsv, recordsOf, type SqlReply } from "./sql";
import { type Answer, useAnswer } from "./use_answer";

/** How many rows a table has at first. */
export const FIRST_ROWS = 250;
export const ALL_ROWS = 2 ** 31 - 1;

/** A column, as far as the server needs to know it. */
export interface Field {
  key: string;
  /** Its value in a query of the rows `listed`, if that is not the column `key`. */
  sql?: string;
}

export interface Order extends Field {
  isDescending: boolean;
}

export interface Page<T> {
  rows: T[];
  /** How many rows there are beyond those, or `true` if that is unknown. */
  more?: number | boolean;
}

export interface Source<T> {
  route: string;
  /** Asks for rows among which are the first `top` in that order. */
  parameters: (top: number, order?: Order) => Parameters;
  read: (reply: never, top: number) => Page<T>;
  /** The rows come in the order that was asked for. */
  isSorting?: boolean;
  /** For rows that may be too many to hold as objects. */
  csv?: (fields: Field[], order?: Order) => Promise<Blob>;
}

export interface List<T> extends Page<T> {
  source?: Source<T>;
}

/**
 * A list in the reply of a route that takes `top`. `reply` is that for FIRST_ROWS. The page sorts
 * the whole list, unless the route can by one of `sorts`.
 */
export function routeList<R, T>(
  route: string,
  parameters: Parameters,
  reply: R,
  read: (reply: R, top: number) => Page<T>,
  sorts: string[] = [],
): List<T> {
  const ask = (top: number, order?: Order) =>
    order?.isDescending && sorts.includes(order.key)
      ? { ...parameters, top, sort: order.key }
      : { ...parameters, top: order ? ALL_ROWS : top };
  return { ...read(reply, FIRST_ROWS), source: { route, parameters: ask, read } };
}

/** For a reply that does not tell how long the list is. */
export function pageOf<T>(rows: T[], top: number): Page<T> {
  return { rows, more: rows.length >= top };
}

export function identifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

const expressionOf = ({ key, sql }: Field) => sql ?? `listed.${identifier(key)}`;

export function orderBy(order: Order): string {
  return `${expressionOf(order)} COLLATE NOCASE ${order.isDescending ? "DESC" : "ASC"} NULLS LAST`;
}

// With a limit SQLite keeps only that many rows while it sorts.
function sqlSource<T>(select: string, usual: string): Source<T> {
  const from = (order?: Order) =>
    `FROM (${select}) AS listed ORDER BY ${order ? `${orderBy(order)}, ` : ""}${usual}`;
  const named = (field: Field) => `${expressionOf(field)} AS ${identifier(field.key)}`;
  return {
    route: "sql",
    parameters: (top, order) => ({ sql: `SELECT * ${from(order)} LIMIT ${top + 1}`, rows: top }),
    read: (reply: SqlReply) => ({ rows: recordsOf<T>(reply), more: reply.has_more }),
    isSorting: true,
    csv: (fields, order) => askCsv(`SELECT ${fields.map(named).join()} ${from(order)}`),
  };
}

/** The rows of a query, in the `usual` order until the user sorts them. */
export function useSqlList<T>(select: string, usual: string, channel?: string): Answer<List<T>> {
  const source = sqlSource<T>(select, usual);
  const answer = useAnswer<never>("sql", source.parameters(FIRST_ROWS), channel);
  const { data } = answer as Answer<SqlReply>;
  return { ...answer, data: data && { ...source.read(data as never, FIRST_ROWS), source } };
}
