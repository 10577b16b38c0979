import type { ComponentChildren } from "preact";
import {
  formatBytes,
  formatCount,
  formatDuration,
  formatMoment,
  formatShare,
  printable,
} from "../text";

export interface Column<T> {
  heading: string;
  cell: (row: T) => ComponentChildren;
  /** Numbers hug the right, text takes the room that is left, and details give way to it. */
  kind?: "number" | "text" | "detail";
  /** Unrounded, for the cell's tooltip. */
  exact?: (row: T) => string | undefined;
  sortKey?: string;
}

type KeyOf<T, V> = { [K in keyof T]: T[K] extends V | null | undefined ? K : never }[keyof T] &
  string;

function numeric(format: (value: number) => string, unit: string) {
  return <T,>(heading: string, key: KeyOf<T, number>): Column<T> => {
    const show = (row: T, how: (value: number) => string) => {
      const value = row[key];
      return typeof value === "number" ? how(value) : undefined;
    };
    return {
      heading,
      sortKey: key,
      cell: (row) => show(row, format),
      exact: (row) => show(row, (value) => formatCount(value) + unit),
    };
  };
}

export const durationColumn = numeric(formatDuration, " ns");
export const momentColumn = numeric(formatMoment, " ns");
export const bytesColumn = numeric(formatBytes, " bytes");
export const countColumn = numeric(formatCount, "");

export function textColumn<T>(
  heading: string,
  textOf: (row: T) => string | null | undefined,
  kind: "text" | "detail" = "text",
): Column<T> {
  const cell = (row: T) => printable(textOf(row) ?? "");
  return { heading, kind, cell, exact: cell };
}

/** A part of `null` has no share. */
export function shareColumn<T>(partOf: (row: T) => number | null, whole: number): Column<T> {
  const cell = (row: T) => {
    const part = partOf(row);
    return part === null ? null : (
      <span class="share">
        <i style={{ "--share": Math.min(1, Math.abs(part) / Math.max(1, whole)) }} />
        {formatShare(part, whole)}
      </span>
    );
  };
  return { heading: "", cell };
}

interface Sorting {
  keys: readonly string[];
  by: string;
  onSort: (key: string) => void;
}

interface TableProps<T> {
  label: string;
  columns: Column<T>[];
  rows: T[];
  sorting?: Sorting;
  isChosen?: (row: T) => boolean;
  onChoose?: (row: T) => void;
  /** How many rows there are beyond those given, or `true` if that is unknown. */
  more?: number | boolean;
}

function Heading<T>({ column, sorting }: { column: Column<T>; sorting?: Sorting }) {
  const { heading, kind = "number", sortKey = "" } = column;
  if (!sorting?.keys.includes(sortKey)) return <th class={kind}>{heading}</th>;
  return (
    <th class={kind} aria-sort={sorting.by === sortKey ? "descending" : undefined}>
      <button type="button" onClick={() => sorting.onSort(sortKey)}>
        {heading}
      </button>
    </th>
  );
}

function onRowKey(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const row = event.currentTarget;
  const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[
    event.key
  ];
  if (event.key === "Enter" && event.target === row) row.click();
  if (!(next instanceof HTMLElement)) return;
  event.preventDefault();
  next.focus();
}

export function Table<T>({
  label,
  columns,
  rows,
  sorting,
  isChosen,
  onChoose,
  more,
}: TableProps<T>) {
  const entry = Math.max(0, isChosen ? rows.findIndex(isChosen) : 0);
  return (
    <div class="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column, i) => (
              <Heading key={i} column={column} sorting={sorting} />
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr
              key={index}
              class={isChosen?.(row) ? "chosen" : undefined}
              tabIndex={onChoose && (index === entry ? 0 : -1)}
              onClick={onChoose && (() => onChoose(row))}
              onKeyDown={onRowKey}
            >
              {columns.map(({ cell, exact, kind = "number" }, i) => (
                <td key={i} class={kind} title={exact?.(row)}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {more === true && <p class="more">{`These are the first ${formatCount(rows.length)}.`}</p>}
      {typeof more === "number" && more > 0 && (
        <p class="more">{`and ${formatCount(more)} more`}</p>
      )}
    </div>
  );
}
