import { effect } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";
import { version } from "../state/trace";
import { ask, encode, messageOf, type Parameters, recoveries, Unreachable } from "./client";

export interface Answer<T> {
  /** While the next one is on its way, still the previous answer, if that is of the same subject. */
  data?: T;
  error?: string;
  isLoading: boolean;
  /** By `stop`, until it is asked again. */
  isStopped?: boolean;
  /** Asks again, also if nothing has changed. */
  retry?: () => void;
  /** Gives up waiting, and ends the server's work on it. */
  stop?: () => void;
}

interface Result<T> {
  data?: T;
  failure?: unknown;
  isStopped?: boolean;
}

interface Settled<T> extends Result<T> {
  form: string;
  attempt: number;
  subject: string;
}

// With another of these, an old answer would be shown in the wrong unit or under the wrong name.
const SUBJECT_KEYS = ["kind", "profile", "widths", "pool", "file", "text"];

// A file that grows does not interrupt a question, since a slow one would then never be answered.
function follow<T>(
  question: () => Promise<T>,
  settle: (result: Result<T>) => void,
  stop: AbortSignal,
): void {
  let isAsking = false;
  let answeredOf = -1;
  let unreachableAt = -1;
  const refresh = async () => {
    const [asOf, connection] = [version.peek(), recoveries.peek()];
    if (isAsking || stop.aborted || answeredOf === asOf || unreachableAt === connection) return;
    isAsking = true;
    const result: Result<T> = await question().then(
      (data) => ({ data }),
      (failure) => ({ failure }),
    );
    isAsking = false;
    const isUnreachable = result.failure instanceof Unreachable;
    if (isUnreachable) unreachableAt = connection;
    else answeredOf = asOf;
    // An answer of a moment ago says more than that the connection is down.
    if (!stop.aborted && (!isUnreachable || answeredOf < 0)) settle(result);
    void refresh();
  };
  const unsubscribe = effect(() => {
    void [version.value, recoveries.value];
    void refresh();
  });
  stop.addEventListener("abort", unsubscribe);
}

/**
 * Asks again whenever the parameters or the trace change, and after an outage. With `null` it asks
 * nothing. A question that is no longer wanted is stopped.
 */
export function useAnswer<T>(
  route: string,
  parameters: Parameters | null,
  channel = "panel",
): Answer<T> {
  const form = parameters && encode(parameters);
  const subject = SUBJECT_KEYS.map((key) => parameters?.[key]).join("\n");
  const [settled, setSettled] = useState<Settled<T>>();
  const [attempt, setAttempt] = useState(0);
  const asking = useRef<AbortController>();
  useEffect(() => {
    if (form === null) return undefined;
    const own = new AbortController();
    asking.current = own;
    // Coming back to a question that failed or was stopped asks it anew.
    setSettled((old) => (old && old.data === undefined ? undefined : old));
    follow(
      () => ask<T>(route, form, channel, own.signal),
      (result) => setSettled({ form, attempt, subject, ...result }),
      own.signal,
    );
    return () => own.abort();
  }, [route, form, channel, attempt]);
  if (form === null) return { isLoading: false };
  const current = settled?.form === form && settled.attempt === attempt ? settled : undefined;
  return {
    data: settled?.subject === subject ? settled.data : undefined,
    error: current?.failure === undefined ? undefined : messageOf(current.failure),
    isLoading: !current,
    isStopped: current?.isStopped,
    retry: () => setAttempt((count) => count + 1),
    stop: () => {
      asking.current?.abort();
      setSettled({ form, attempt, subject, isStopped: true });
    },
  };
}
