// Which rows a table has, and in what order: it sorts them, and fetches those that were left out.
import { useId, useState } from "preact/hooks";
import { ask, encode } from "../api/client";
import { ALL_ROWS, FIRST_ROWS, type List, type Order, type Page } from "../api/lists";
import type { Cell } from "../api/sql";
import { type Answer, useAnswer } from "../api/use_answer";
import { useChoice } from "../state/choices";
import { scope } from "../state/view";
import type { Column } from "./columns";
import { csvOf } from "./csv";

const GROWTH = 4;

export interface Contents<T> extends List<T> {
  /** Names its order in the URL. */
  id: string;
  columns: Column<T>[];
  /** The key of the column by which the rows come sorted. */
  sortedBy?: string;
  /** How many rows to show before the user asks for more. */
  firstRows?: number;
}

export interface TableRows<T> extends Page<T> {
  /** Differs for each new result, but not as a trace grows or a list is extended. */
  question: string;
  order?: Order;
  /** Of the request for rows that the panel did not have. */
  rest: Answer<unknown>;
  sortBy: (column: Column<T>) => void;
  /** Null if the server has cut its reply for its size, so that asking for more is of no use. */
  extend: (() => void) | null;
  csv: () => Promise<Blob>;
}

function usualOrder<T>({ key, sql, kind = "number", isAscending }: Column<T>): Order {
  return { key, sql, isDescending: kind === "number" && !isAscending };
}

// As SQLite sorts the lists of events: numbers before text, any case alike, and blanks last.
function sorted<T>(rows: T[], column: Column<T>, isDescending: boolean): T[] {
  const fold = (value?: Cell) => (typeof value === "string" ? value.toLowerCase() : value);
  const compare = (a?: Cell, b?: Cell) => {
    if (a == null || b == null) return Number(a == null) - Number(b == null);
    const [x, y] = typeof a === typeof b ? [a, b] : [typeof a, typeof b];
    return (x < y ? -1 : Number(x > y)) * (isDescending ? -1 : 1);
  };
  return rows
    .map((row) => ({ row, value: fold(column.value(row)) }))
    .sort((a, b) => compare(a.value, b.value))
    .map(({ row }) => row);
}

/** "count" sorts that column its usual way, and "-count" the other way. */
function useOrder<T>({ id, columns, sortedBy }: Contents<T>) {
  const choice = useChoice(`${id}-order`);
  const named = (key?: string) => columns.find((column) => column.key === key);
  const isReversed = !named(choice.value) && choice.value.startsWith("-");
  const column = named(choice.value.slice(Number(isReversed)));
  const orderOf = (by: Column<T>, flips = false) => {
    const usual = usualOrder(by);
    return { ...usual, isDescending: usual.isDescending !== flips };
  };
  const given = named(sortedBy);
  const sortBy = (next: Column<T>) => {
    if (next === column && isReversed) choice.value = "";
    else if (next === (column ?? given)) choice.value = `-${next.key}`;
    else choice.value = next === given ? "" : next.key;
  };
  const chosen = column && orderOf(column, isReversed);
  return { column, chosen, shown: chosen ?? (given && orderOf(given)), sortBy };
}

export function useTableRows<T>(contents: Contents<T>): TableRows<T> {
  const { columns, source, firstRows = FIRST_ROWS } = contents;
  const { column, chosen, shown, sortBy } = useOrder(contents);
  const asked = encode(source?.parameters(FIRST_ROWS) ?? scope.value);
  const question = [contents.id, asked, chosen?.key, chosen?.isDescending].join();
  const [extended, setExtended] = useState({ question, limit: 0 });
  const limit = Math.max(firstRows, extended.question === question ? extended.limit : 0);

  const top = Math.max(limit, FIRST_ROWS);
  const lacksRows = source && contents.more && (chosen || limit > contents.rows.length);
  const parameters = lacksRows ? source.parameters(top, chosen) : null;
  const rest = useAnswer<never>(source?.route ?? "", parameters, useId());
  const fetched = rest.data && source?.read(rest.data, Number(parameters?.top ?? top));
  const page: Page<T> = fetched ?? contents;
  const inOrder = (rows: T[]) =>
    column && chosen ? sorted(rows, column, chosen.isDescending) : rows;
  const rows = fetched && source?.isSorting ? page.rows : inOrder(page.rows);

  const extend = () => setExtended({ question, limit: Math.max(FIRST_ROWS, limit * GROWTH) });
  const csv = async () => {
    if (source?.csv) return source.csv(columns, chosen);
    let all = contents.rows;
    if (source && contents.more) {
      const reply = await ask<never>(source.route, encode(source.parameters(ALL_ROWS)));
      all = source.read(reply, ALL_ROWS).rows;
    }
    const records = inOrder(all).map((row) => columns.map(({ value }) => value(row)));
    return csvOf([columns.map(({ key }) => key), ...records]);
  };
  return {
    rows: rows.slice(0, limit),
    more: page.more === true || Number(page.more ?? 0) + Math.max(0, rows.length - limit),
    question,
    order: shown,
    rest,
    sortBy,
    extend: page.rows.length < limit && !rest.isLoading ? null : extend,
    csv,
  };
}
