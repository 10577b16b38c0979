// Hands a table on as CSV. Cells follow the rule of `--format csv`, and tables.spec.ts compares them.
import type { Cell } from "../api/sql";
import { printable } from "../text";

const ESCAPES: Record<string, string> = { "\n": "\n", "\r": "\\r", "\t": "\\t" };

function escaped(control: string): string {
  const code = control.charCodeAt(0);
  const hex = `\\x${code.toString(16).padStart(2, "0")}`;
  return ESCAPES[control] ?? (code < 0x80 ? hex : control);
}

/** Spreadsheets skip blanks before they look for a formula. */
export function guarded(text: string): string {
  return /^[ \n]*[=+\-@]/.test(text) ? `'${text}` : text;
}

function cellOf(value: Cell | undefined): string {
  if (typeof value !== "string") return `${value ?? ""}`;
  const lines = value.replace(/\p{Cc}/gu, escaped).split("\n");
  const text = guarded(lines.map(printable).join("\n"));
  return !text || /[,;"\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function csvOf(records: (Cell | undefined)[][]): Blob {
  return new Blob([records.map((cells) => `${cells.map(cellOf).join() || '""'}\n`).join("")]);
}

async function isAscii(blob: Blob): Promise<boolean> {
  const reader = blob.stream().getReader();
  for (let part = await reader.read(); !part.done; part = await reader.read())
    for (let i = 0; i < part.value.length; i++) if ((part.value[i] ?? 0) > 127) return false;
  return true;
}

// Without a byte order mark, Excel takes UTF-8 for the system's code page.
export async function download(csv: Blob, name: string): Promise<void> {
  const mark = (await isAscii(csv)) ? "" : "\ufeff";
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([mark, csv], { type: "text/csv;charset=utf-8" }));
  link.download = `${name}.csv`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// A page on plain HTTP, as with --listen, has no navigator.clipboard.
export async function copyText(text: string): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  const put = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  addEventListener("copy", put);
  const isCopied = document.execCommand("copy");
  removeEventListener("copy", put);
  if (!isCopied) throw new Error("the browser does not let the page copy: download the table");
}

const MOST_COPIED_BYTES = 64 << 20;

/** A line break in a cell is spelled out, so that each row is one line wherever it is pasted. */
export async function copy(csv: Blob): Promise<void> {
  if (csv.size > MOST_COPIED_BYTES) throw new Error("the table is too large to copy: download it");
  await copyText((await csv.text()).replace(/"[^"]*"/g, (part) => part.replaceAll("\n", "\\n")));
}
