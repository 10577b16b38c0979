// Keeps signals in the URL's fragment, so that back, forward and bookmarks restore the view.
import { batch, type Signal, signal, untracked } from "@preact/signals";

export interface Codec<T> {
  write: (value: T) => string;
  /** Undefined if the text is no such value. */
  read: (text: string) => T | undefined;
}

interface Field {
  write: () => string | null;
  read: (text: string | null) => void;
  isMinor: boolean;
  /** As the present entry of the history has it, but for what the page has amended since. */
  recorded: string | null;
}

const SETTLE_MS = 250;
const fields = new Map<string, Field>();
let timer: ReturnType<typeof setTimeout> | undefined;

/** Grows whenever the state has been read from another URL. */
export const arrivals = signal(0);

function fragment(): URLSearchParams {
  return new URLSearchParams(location.hash.slice(1));
}

// Keys without a field stay, since a panel makes some of its own only when it is first shown.
function record(): void {
  const form = fragment();
  let isStep = false;
  for (const [key, field] of fields) {
    const text = field.write();
    isStep ||= !field.isMinor && text !== field.recorded;
    field.recorded = text;
    if (text === null) form.delete(key);
    else form.set(key, text);
  }
  if (`${form}` === `${fragment()}`) return;
  history[isStep ? "pushState" : "replaceState"](
    null,
    "",
    `${location.href.split("#")[0]}#${form}`,
  );
}

// A gesture makes one entry of the history, once it has come to rest.
function recordSoon(): void {
  clearTimeout(timer);
  timer = setTimeout(record, SETTLE_MS);
}

/** A change of `isMinor` fields alone, such as typing, replaces the entry of the history. */
export function inUrl<T>(key: string, initial: T, codec: Codec<T>, isMinor = false): Signal<T> {
  const usual = codec.write(initial);
  const parse = (text: string | null) => (text === null ? undefined : codec.read(text)) ?? initial;
  const state = signal(parse(fragment().get(key)));
  const write = () => {
    const text = codec.write(state.peek());
    return text === usual ? null : text;
  };
  const read = (text: string | null) => {
    if (text !== write()) state.value = parse(text);
    field.recorded = write();
  };
  const field = { write, read, isMinor, recorded: write() };
  fields.set(key, field);
  state.subscribe(recordSoon);
  return state;
}

/** For a change that the user did not make, which therefore adds no entry to the history. */
export function amend(change: () => void): void {
  const untouched = [...fields.values()].filter((field) => field.write() === field.recorded);
  untracked(change);
  for (const field of untouched) field.recorded = field.write();
}

export const asText: Codec<string> = { write: (text) => text, read: (text) => text };

export const asFlag: Codec<boolean> = {
  write: (flag) => (flag ? "1" : "0"),
  read: (text) => text === "1",
};

export const asNumbers: Codec<number[]> = {
  write: (numbers) => numbers.join("_"),
  read: (text) =>
    /^-?\d{1,16}(_-?\d{1,16})*$/.test(text) ? text.split("_").map(Number) : undefined,
};

export const asNumber: Codec<number> = {
  write: (number) => String(Math.round(number)),
  read: (text) => asNumbers.read(text)?.[0],
};

/** A word may hold any character. */
export const asWords: Codec<string[]> = {
  write: (words) => words.map((word) => word.replaceAll("*", "*0").replaceAll("_", "*1")).join("_"),
  read: (text) => text.split("_").map((word) => word.replaceAll("*1", "_").replaceAll("*0", "*")),
};

export function asOneOf<T extends string>(choices: readonly T[]): Codec<T> {
  return { write: (choice) => choice, read: (text) => choices.find((choice) => choice === text) };
}

export function followUrl(): void {
  addEventListener("popstate", () => {
    const form = fragment();
    batch(() => {
      for (const [key, field] of fields) field.read(form.get(key));
      arrivals.value++;
    });
  });
}
