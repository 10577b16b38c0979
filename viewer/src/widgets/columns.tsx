// The kinds of column that tables are made of.
import type { ComponentChildren } from "preact";
import type { Field } from "../api/lists";
import type { Cell } from "../api/sql";
import { threadName } from "../state/trace";
import {
  formatBytes,
  formatCount,
  formatDuration,
  formatMoment,
  formatShare,
  printable,
} from "../text";
import { Link, type Place, placeName, SourceLink, ThreadLink } from "./links";
import { Name, Swatch } from "./name";

/** `key` heads the column in CSV. Where a report has the same figure, it is the report's. */
export interface Column<T> extends Field {
  heading: string;
  /** What is sorted by, and what CSV gets. */
  value: (row: T) => Cell | undefined;
  cell: (row: T) => ComponentChildren;
  /** Numbers hug the right, text takes the room that is left, and details give way to it. */
  kind?: "number" | "text" | "detail";
  /** Unrounded, for the cell's tooltip. */
  exact?: (row: T) => string | undefined;
  /** Otherwise a number sorts the largest first. */
  isAscending?: boolean;
  /** Only CSV has a column that is never shown, or one whose values are all blank or 0. */
  shows?: "never" | "unless blank";
}

type KeyOf<T, V> = { [K in keyof T]: T[K] extends V | null | undefined ? K : never }[keyof T] &
  string;

export function numberColumns(format: (value: number) => string, unit = "", isAscending = false) {
  return <T,>(heading: string, key: KeyOf<T, number>): Column<T> => {
    const value = (row: T) => row[key] as number | null | undefined;
    const show = (row: T, how: (value: number) => string) => {
      const number = value(row);
      return typeof number === "number" ? how(number) : undefined;
    };
    return {
      heading,
      key,
      value,
      isAscending,
      cell: (row) => show(row, format),
      exact: (row) => show(row, (number) => formatCount(number) + unit),
    };
  };
}

export const durationColumn = numberColumns(formatDuration, " ns");
export const momentColumn = numberColumns(formatMoment, " ns", true);
export const bytesColumn = numberColumns(formatBytes, " bytes");
export const countColumn = numberColumns(formatCount);

/** For names, which are shortened where they do not fit. */
export function textColumn<T>(
  heading: string,
  key: string,
  value: (row: T) => string | null | undefined,
  kind: "text" | "detail" = "text",
): Column<T> {
  const cell = (row: T) => <Name name={value(row) ?? ""} />;
  return { heading, key, value, kind, cell, exact: (row) => printable(value(row) ?? "") };
}

/** For other text, in which brackets are no templates. */
export function plainColumn<T>(...parameters: Parameters<typeof textColumn<T>>): Column<T> {
  const column = textColumn(...parameters);
  return { ...column, cell: (row) => column.exact?.(row) };
}

/** A zone, span or flow, after the colour that it has on the timeline. */
export function nameColumn<T extends { name: string; color?: number }>(heading: string): Column<T> {
  const cell = (row: T) => (
    <>
      <Swatch name={row.name} color={row.color} />
      <Name name={row.name} />
    </>
  );
  return { ...textColumn<T>(heading, "name", (row) => row.name), cell };
}

export function threadColumn<T>(
  heading: string,
  key: KeyOf<T, number>,
  timeOf?: (row: T) => number | undefined,
  kind: "text" | "detail" = "detail",
): Column<T> {
  const idOf = (row: T) => Math.max(0, (row[key] as number | null) ?? 0);
  return {
    ...textColumn<T>(heading, key, (row) => (idOf(row) ? threadName(idOf(row)) : null), kind),
    cell: (row) => <ThreadLink id={idOf(row)} at={timeOf?.(row)} />,
    sql: `(SELECT name || ' (' || iif(is_fiber, 'fiber ' || thread, tid) || ')' FROM threads
      WHERE thread = listed.${key})`,
  };
}

export function sourceColumn<T extends Place>(heading = "Source"): Column<T> {
  return {
    ...textColumn<T>(heading, "source", placeName, "detail"),
    cell: ({ file, line }) => <SourceLink file={file} line={line} />,
    shows: "unless blank",
  };
}

/** A part of `null` has no share. */
export function shareColumn<T>(
  partOf: (row: T) => number | null,
  whole: number,
  key = "share",
): Column<T> {
  const value = (row: T) => {
    const part = partOf(row);
    return part === null || !whole ? null : part / whole;
  };
  const cell = (row: T) => {
    const share = value(row);
    return share === null ? null : (
      <span class="share" style={{ "--share": Math.min(1, Math.abs(share)) }}>
        {formatShare(share, 1)}
      </span>
    );
  };
  return { heading: "", key, value, cell };
}

/** Makes each cell that has a value a link. */
export function linked<T>(
  column: Column<T>,
  go: (row: T) => void,
  canGo: (row: T) => unknown = (row) => column.value(row) != null,
): Column<T> {
  const cell = (row: T) => <Link to={canGo(row) ? () => go(row) : null}>{column.cell(row)}</Link>;
  return { ...column, cell };
}

export function unlessBlank<T>(column: Column<T>): Column<T> {
  return { ...column, shows: "unless blank" };
}

export function onlyInCsv<T>(...keys: KeyOf<T, string | number>[]): Column<T>[] {
  return keys.map((key) => {
    const value = (row: T) => row[key] as Cell;
    return { heading: key, key, value, cell: value, shows: "never" };
  });
}
