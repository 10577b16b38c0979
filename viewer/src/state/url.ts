// Keeps signals in the URL's fragment, so that back, forward and bookmarks restore the view.
import { batch, effect, type Signal, signal } from "@preact/signals";

export interface Codec<T> {
  write: (value: T) => string;
  /** Undefined if the text is no such value. */
  read: (text: string) => T | undefined;
}

interface Field {
  write: () => string | null;
  read: (text: string | null) => void;
  isTyped: boolean;
}

const SETTLE_MS = 250;
const fields = new Map<string, Field>();

function fragment(): URLSearchParams {
  return new URLSearchParams(location.hash.slice(1));
}

/** A change of an `isTyped` field alone replaces the entry of the history, instead of adding one. */
export function inUrl<T>(key: string, initial: T, codec: Codec<T>, isTyped = false): Signal<T> {
  const state = signal(initial);
  const usual = codec.write(initial);
  const write = () => {
    const text = codec.write(state.value);
    return text === usual ? null : text;
  };
  const read = (text: string | null) => {
    if (text !== write()) state.value = (text === null ? undefined : codec.read(text)) ?? initial;
  };
  read(fragment().get(key));
  fields.set(key, { write, read, isTyped });
  return state;
}

export const asText: Codec<string> = { write: (text) => text, read: (text) => text };

export const asNumbers: Codec<number[]> = {
  write: (numbers) => numbers.join("_"),
  read: (text) =>
    /^-?\d{1,16}(_-?\d{1,16})*$/.test(text) ? text.split("_").map(Number) : undefined,
};

export const asNumber: Codec<number> = {
  write: (number) => String(Math.round(number)),
  read: (text) => asNumbers.read(text)?.[0],
};

export const asWords: Codec<string[]> = {
  write: (words) => words.join("_"),
  read: (text) => text.split("_"),
};

export function asOneOf<T extends string>(choices: readonly T[]): Codec<T> {
  return { write: (choice) => choice, read: (text) => choices.find((choice) => choice === text) };
}

function current(): URLSearchParams {
  const form = new URLSearchParams();
  for (const [key, field] of fields) {
    const text = field.write();
    if (text !== null) form.set(key, text);
  }
  return form;
}

function record(form: URLSearchParams): void {
  const old = fragment();
  const changed = [...fields].filter(([key]) => form.get(key) !== old.get(key));
  if (!changed.length) return;
  const url = form.size ? `#${form}` : location.pathname;
  if (changed.every(([, field]) => field.isTyped)) history.replaceState(null, "", url);
  else history.pushState(null, "", url);
}

/** A gesture makes one entry of the history, once it has come to rest. */
export function followUrl(): void {
  history.replaceState(null, "", `#${current()}`);
  effect(() => {
    const form = current();
    const timer = setTimeout(() => record(form), SETTLE_MS);
    return () => clearTimeout(timer);
  });
  addEventListener("popstate", () => {
    const form = fragment();
    batch(() => {
      for (const [key, field] of fields) field.read(form.get(key));
    });
  });
}
