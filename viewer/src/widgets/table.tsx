// The one table of the page. It sorts, extends, and can be copied and downloaded whole.
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { attempt, complain } from "../state/actions";
import { useChoice } from "../state/choices";
import { trace } from "../state/trace";
import { baseName, formatCount, printable } from "../text";
import type { Column } from "./columns";
import { copy, copyText, download, guarded } from "./csv";
import { IconButton } from "./icon";
import { Button } from "./inputs";
import { Split } from "./layout";
import { type Contents, type TableRows, useTableRows } from "./table_rows";

const COPIED_MS = 1500;

interface TableProps<T> extends Contents<T> {
  label: string;
  isChosen?: (row: T) => boolean;
  onChoose?: (row: T) => void;
}

function Tools({ label, csv }: { label: string; csv: () => Promise<Blob> }) {
  const [state, setState] = useState<"idle" | "busy" | "copied">("idle");
  useEffect(() => {
    const timer = state === "copied" ? setTimeout(() => setState("idle"), COPIED_MS) : undefined;
    return () => clearTimeout(timer);
  }, [state]);
  const run = (use: (all: Blob) => Promise<void>, then: typeof state) => () => {
    if (state === "busy") return;
    void attempt(async () => {
      setState("busy");
      await csv()
        .then(use)
        .finally(() => setState("idle"));
      setState(then);
    });
  };
  const stem = baseName(trace.value?.path ?? "").replace(/\.\w+$/, "");
  const name = `${stem}-${label.toLowerCase().replaceAll(" ", "-")}`;
  return (
    <span class="tools" aria-busy={state === "busy"}>
      <IconButton
        icon={state === "copied" ? "check" : "copy"}
        label={state === "copied" ? "Copied" : "Copy as CSV"}
        onClick={run(copy, "copied")}
      />
      <IconButton
        icon="download"
        label="Download as CSV"
        onClick={run((all) => download(all, name), "idle")}
      />
    </span>
  );
}

interface HeadingProps<T> {
  column: Column<T>;
  table: TableRows<T>;
  children?: ComponentChildren;
}

function Heading<T>({ column, table, children }: HeadingProps<T>) {
  const { heading, key, kind = "number" } = column;
  const direction = table.order?.isDescending ? "descending" : "ascending";
  return (
    <th scope="col" class={kind} aria-sort={table.order?.key === key ? direction : undefined}>
      {heading && (
        <button type="button" class="sort" onClick={() => table.sortBy(column)}>
          {heading}
        </button>
      )}
      {children}
    </th>
  );
}

// As it reads on the screen, with tabs, at which spreadsheets split what is pasted.
function lineOf(row: HTMLTableRowElement): string {
  const cells = [...row.cells].filter((cell) => !cell.classList.contains("spare"));
  const textOf = (cell: HTMLElement) => {
    const text = (!cell.classList.contains("number") && cell.title) || (cell.textContent ?? "");
    if (/^-[\d.e+-]+$/.test(text)) return text;
    return text.startsWith('"') ? `"${text.replaceAll('"', '""')}"` : guarded(text);
  };
  return `${cells.map(textOf).join("\t")}\n`;
}

function onCopy(event: ClipboardEvent & { currentTarget: HTMLTableElement }): void {
  const selected = getSelection();
  if (!selected || !/[\t\n]/.test(`${selected}`.trim())) return;
  const rows = [...event.currentTarget.rows].filter((row) => selected.containsNode(row, true));
  event.clipboardData?.setData("text/plain", rows.map(lineOf).join(""));
  event.preventDefault();
}

function onRowKey(event: KeyboardEvent & { currentTarget: HTMLTableRowElement }): void {
  const row = event.currentTarget;
  const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[
    event.key
  ];
  if (event.key === "Enter" && event.target === row) row.click();
  if (event.key === "c" && (event.ctrlKey || event.metaKey) && !`${getSelection()}`)
    copyText(lineOf(row)).catch(complain);
  if (!(next instanceof HTMLElement)) return;
  event.preventDefault();
  next.focus();
}

function Rest<T>({ table: { rows, more, rest, extend } }: { table: TableRows<T> }) {
  if (rest.error)
    return (
      <p class="more alarming" role="alert">
        {`Only the first rows are here: ${printable(rest.error)} `}
        {rest.retry && (
          <Button look="link" onClick={rest.retry}>
            Retry
          </Button>
        )}
      </p>
    );
  if (!more) return null;
  const whole = more === true ? "" : ` of ${formatCount(rows.length + more)}`;
  return (
    <p class="more">
      {`${rows.length > 1 ? `These are the first ${formatCount(rows.length)}` : "This is the first"}${whole}. `}
      {extend ? (
        <Button look="link" onClick={extend}>
          Show more
        </Button>
      ) : (
        "The rest is too large to show, but is in the download."
      )}
    </p>
  );
}

// A new result starts at the top. A row that is chosen from elsewhere comes into view.
function useScroll(question: string, chosenIndex: number) {
  const ref = useRef<HTMLDivElement>(null);
  const last = useRef({ question, isNew: false });
  useLayoutEffect(() => {
    if (last.current.question === question) return;
    last.current = { question, isNew: true };
    ref.current?.scrollTo(0, 0);
  }, [question]);
  useLayoutEffect(() => {
    if (last.current.isNew) return;
    const [table, row] = [ref.current, ref.current?.querySelector<HTMLElement>(".chosen")];
    if (!table || !row) return;
    const { top, bottom } = table.getBoundingClientRect();
    const place = row.getBoundingClientRect();
    if (place.top < top || place.bottom > bottom + place.height)
      table.scrollBy(0, place.top - (top + bottom) / 2);
  }, [chosenIndex >= 0]);
  return ref;
}

function Rows<T>({ table, ...props }: TableProps<T> & { table: TableRows<T> }) {
  const { label, isChosen, onChoose } = props;
  const { rows } = table;
  const columns = props.columns.filter(
    ({ shows, value }) => !shows || (shows !== "never" && rows.some((row) => value(row))),
  );
  const chosenIndex = isChosen ? rows.findIndex(isChosen) : -1;
  const widest = columns.find((column) => column.kind === "text");
  const tools = <Tools label={label} csv={table.csv} />;
  return (
    <div
      class="table"
      ref={useScroll(table.question, chosenIndex)}
      aria-busy={table.rest.isLoading}
    >
      <table aria-label={label} onCopy={onCopy}>
        <thead>
          <tr>
            {columns.map((column) => (
              <Heading key={column.key} column={column} table={table}>
                {column === widest && tools}
              </Heading>
            ))}
            {!widest && (
              <th scope="col" class="spare">
                {tools}
              </th>
            )}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr
              key={index}
              class={index === chosenIndex ? "chosen" : undefined}
              tabIndex={onChoose && (index === Math.max(0, chosenIndex) ? 0 : -1)}
              onClick={onChoose && (() => onChoose(row))}
              onKeyDown={onRowKey}
            >
              {columns.map(({ key, cell, exact, kind = "number" }) => (
                <td key={key} class={kind} title={exact?.(row)}>
                  {cell(row)}
                </td>
              ))}
              {!widest && <td class="spare" />}
            </tr>
          ))}
        </tbody>
      </table>
      <Rest table={table} />
    </div>
  );
}

export function Table<T>(props: TableProps<T>) {
  return <Rows {...props} table={useTableRows(props)} />;
}

interface SideProps<T> extends Contents<T> {
  label: string;
  /** What a row is, wherever it stands. */
  keyOf: (row: T) => string;
  side: (chosen: T) => ComponentChildren;
  isStacked?: boolean;
  /** Under the table. */
  children?: ComponentChildren;
}

/** A table, and beside it more about the chosen row, or else the first. */
export function TableWithSide<T>({ keyOf, side, isStacked, children, ...props }: SideProps<T>) {
  const choice = useChoice(props.id);
  const table = useTableRows(props);
  const isWanted = (row: T) => keyOf(row) === choice.value;
  const chosen = table.rows.find(isWanted) ?? props.rows.find(isWanted) ?? table.rows[0];
  const choose = (row: T) => {
    choice.value = keyOf(row);
  };
  return (
    <Split side={chosen && side(chosen)} isStacked={isStacked}>
      <Rows {...props} table={table} isChosen={(row) => row === chosen} onChoose={choose} />
      {children}
    </Split>
  );
}
