// What stands in for content that is missing, late or failed.
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { outage } from "../api/client";
import type { Answer } from "../api/use_answer";
import { printable } from "../text";
import { Icon } from "./icon";
import { Button } from "./inputs";

interface NoticeProps {
  title: string;
  isError?: boolean;
  onRetry?: () => void;
  children?: ComponentChildren;
}

export function Notice({ title, isError, onRetry, children }: NoticeProps) {
  return (
    <div class={isError ? "notice error" : "notice"} role={isError ? "alert" : "status"}>
      <Icon name={isError ? "alert" : "empty"} />
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {onRetry && <Button onClick={onRetry}>Retry</Button>}
    </div>
  );
}

function Loading() {
  return (
    <div class="skeleton" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
      <i />
    </div>
  );
}

const PATIENCE_MS = 3000;

function Patience({ stop }: { stop?: () => void }) {
  const [isLate, setLate] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setLate(true), PATIENCE_MS);
    return () => clearTimeout(timer);
  }, []);
  if (!isLate) return null;
  return (
    <p class="patience">
      {outage.value
        ? "Waiting for weft view. "
        : "This reads many events. A shorter range is quicker. "}
      {stop && (
        <Button look="link" onClick={stop}>
          Stop waiting
        </Button>
      )}
    </p>
  );
}

interface AwaitedProps<T> {
  answer: Answer<T>;
  failure?: string;
  children: (data: T) => ComponentChildren;
}

/** Keeps the previous answer on the screen, dimmed, until the next has come. */
export function Awaited<T>({ answer, failure = "That did not work", children }: AwaitedProps<T>) {
  const { data, error, isLoading, isStopped, retry, stop } = answer;
  return (
    <div class="awaited" aria-busy={isLoading}>
      {error ? (
        <Notice isError title={failure} onRetry={retry}>
          {printable(error)}
        </Notice>
      ) : isStopped ? (
        <Notice title="Stopped" onRetry={retry} />
      ) : data === undefined ? (
        <Loading />
      ) : (
        children(data)
      )}
      {isLoading && <Patience stop={stop} />}
    </div>
  );
}
