// What a panel remembers while it is hidden. One key always gives the same signal, so these also
// work outside a component. Keep in them what a thing is, such as its name, and not where it stands.
import { type Signal, signal } from "@preact/signals";
import { asText, inUrl } from "./url";

const known = new Map<string, Signal<string>>();

function once(key: string, make: () => Signal<string>): Signal<string> {
  const state = known.get(key) ?? make();
  known.set(key, state);
  return state;
}

/** In the URL. With `isMinor`, as for what is typed, a change adds no entry to the history. */
export function useChoice(key: string, initial = "", isMinor = false): Signal<string> {
  return once(key, () => inUrl(key, initial, asText, isMinor));
}

// A browser may refuse storage, or have none left.
function withStorage<T>(use: (storage: Storage) => T): T | null {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

/** Not in the URL, so it is not shared and Back leaves it alone, but it survives a reload. */
export function useDraft(name: string, initial = ""): Signal<string> {
  const key = `weft draft ${name}`;
  return once(key, () => {
    const state = signal(withStorage((storage) => storage.getItem(key)) ?? initial);
    state.subscribe((text) => withStorage((storage) => storage.setItem(key, text)));
    return state;
  });
}
