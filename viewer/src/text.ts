// Numbers and names as people read them, in the same form as the command line's reports.

const TIME_UNITS = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
] as const;

function threeDigits(value: number): string {
  return value.toFixed(value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
}

export function formatDuration(ns: number): string {
  if (ns < 0) return `−${formatDuration(-ns)}`;
  const unit = TIME_UNITS.find(([size]) => ns >= size * 0.9995);
  return unit ? `${threeDigits(ns / unit[0])} ${unit[1]}` : `${Math.round(ns)} ns`;
}

/** In the unit that suits `scale`, with the digits that tell multiples of `step` apart. */
export function formatTime(ns: number, step: number, scale = ns): string {
  const [size, name] = TIME_UNITS.find(([unit]) => Math.abs(scale) >= unit) ?? [1, "ns"];
  const digits = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
  return `${(ns / size).toFixed(digits)} ${name}`;
}

/** A point in time, to the microsecond. */
export function formatMoment(ns: number): string {
  return `${(ns / 1e9).toFixed(6)} s`;
}

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const significant = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 6 });

export function formatCount(count: number): string {
  return grouped.format(count);
}

export function formatValue(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e15 || (size && size < 1e-4)) return value.toExponential(3);
  return size >= 1e5 ? formatCount(value) : significant.format(value);
}

export function formatBytes(bytes: number): string {
  if (bytes < 0) return `−${formatBytes(-bytes)}`;
  const power = Math.min(5, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return power ? `${threeDigits(bytes / 1024 ** power)} ${"KMGTP"[power - 1]}iB` : `${bytes} B`;
}

export function formatAddress(address: number | string): string {
  return `0x${BigInt.asUintN(64, BigInt(address)).toString(16)}`;
}

export function formatShare(part: number, whole: number): string {
  return whole ? `${((100 * part) / whole).toFixed(1)}%` : "–";
}

/** "1 zone", "1,200 zones". */
export function counted(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

const CONTROLS = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

/** Spells out the characters that could hide or reorder the text around a name. */
export function printable(name: string): string {
  return name.replace(CONTROLS, (control) =>
    control === "\n" ? "\\n" : `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

// One by one, since the case of a whole text depends on where in a word a letter stands.
function foldLetter(letter: string): string {
  const [upper = letter, ...more] = letter.toUpperCase();
  const [lower = letter] = (more.length ? letter : upper).toLowerCase();
  return lower === "ß" ? "ss" : lower;
}

function fold(text: string): string {
  return text.replace(/\P{ASCII}/gu, foldLetter).toLowerCase();
}

function withoutAngleBrackets(text: string): string {
  let depth = 0;
  return text.replace(/[<>]|[^<>]+/g, (piece) => {
    if (piece === "<") depth++;
    const kept = depth ? "" : piece;
    if (piece === ">" && depth) depth--;
    return kept;
  });
}

/** It is what text_contains() does on the server: neither case nor templates' arguments matter. */
export function hasText(name: string, part: string): boolean {
  if (fold(name).includes(fold(part))) return true;
  const leavesOutArguments =
    name.includes("<") && (part.includes("<…>") || (part.includes("::") && !part.includes("<")));
  return (
    leavesOutArguments &&
    fold(withoutAngleBrackets(name)).includes(fold(withoutAngleBrackets(part)))
  );
}
