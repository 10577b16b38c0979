import { useEffect, useState } from "preact/hooks";
import { version } from "../state/trace";
import { ask, encode, messageOf, type Parameters } from "./client";

export interface Answer<T> {
  /** While the next one is on its way, still the previous answer, if that is of the same subject. */
  data?: T;
  error?: string;
  isLoading: boolean;
}

interface Settled<T> {
  form: string;
  subject: string;
  data?: T;
  error?: string;
}

// With another of these, an old answer would be shown in the wrong unit or under the wrong name.
const SUBJECT_KEYS = ["kind", "profile", "widths", "pool", "file"];

// A file that grows does not interrupt a question, since a slow one would then never be answered.
function follow<T>(
  question: () => Promise<T>,
  settle: (result: Pick<Answer<T>, "data" | "error">) => void,
) {
  let isWanted = true;
  let isAsking = false;
  let askedOf = -1;
  const refresh = async () => {
    if (isAsking || !isWanted || askedOf === version.peek()) return;
    isAsking = true;
    askedOf = version.peek();
    const result = await question().then(
      (data) => ({ data }),
      (failure) => ({ error: messageOf(failure) }),
    );
    isAsking = false;
    if (isWanted) settle(result);
    void refresh();
  };
  const unsubscribe = version.subscribe(() => void refresh());
  return () => {
    isWanted = false;
    unsubscribe();
  };
}

/** Asks again whenever the parameters or the trace change. With `null` it asks nothing. */
export function useAnswer<T>(
  route: string,
  parameters: Parameters | null,
  channel = "panel",
): Answer<T> {
  const form = parameters && encode(parameters);
  const subject = SUBJECT_KEYS.map((key) => parameters?.[key]).join("\n");
  const [settled, setSettled] = useState<Settled<T>>();
  useEffect(() => {
    if (form === null) return undefined;
    return follow(
      () => ask<T>(route, form, channel),
      (result) => setSettled({ form, subject, ...result }),
    );
  }, [route, form, channel]);
  if (form === null) return { isLoading: false };
  const isCurrent = settled?.form === form;
  return {
    data: settled?.subject === subject ? settled.data : undefined,
    error: isCurrent ? settled.error : undefined,
    isLoading: !isCurrent,
  };
}
