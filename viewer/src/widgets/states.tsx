// What stands in for content that is missing, late or failed.
import type { ComponentChildren } from "preact";
import type { Answer } from "../api/use_answer";
import { range, threads } from "../state/view";
import { printable } from "../text";
import { Icon } from "./icon";
import { Button } from "./inputs";

interface NoticeProps {
  title: string;
  isError?: boolean;
  children?: ComponentChildren;
}

export function Notice({ title, isError, children }: NoticeProps) {
  return (
    <div class={isError ? "notice error" : "notice"} role={isError ? "alert" : "status"}>
      <Icon name={isError ? "alert" : "empty"} />
      <h2>{title}</h2>
      {children && <p>{children}</p>}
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

function clearScope(): void {
  range.value = null;
  threads.value = [];
}

/** Blames the selected range and threads if there are any, and else gives the advice. */
export function Nothing({ what, children }: { what: string; children?: ComponentChildren }) {
  if (!range.value && !threads.value.length)
    return <Notice title={`No ${what}`}>{children}</Notice>;
  return (
    <Notice title={`No ${what} in the selection`}>
      <Button look="link" onClick={clearScope}>
        Show the whole trace
      </Button>
    </Notice>
  );
}

interface AwaitedProps<T> {
  answer: Answer<T>;
  failure?: string;
  children: (data: T) => ComponentChildren;
}

/** Keeps the previous answer on the screen, dimmed, until the next has come. */
export function Awaited<T>({ answer, failure = "That did not work", children }: AwaitedProps<T>) {
  const { data, error, isLoading } = answer;
  return (
    <div class="awaited" aria-busy={isLoading}>
      {error ? (
        <Notice isError title={failure}>
          {printable(error)}
        </Notice>
      ) : data === undefined ? (
        <Loading />
      ) : (
        children(data)
      )}
      {isLoading && <p class="patience">This reads many events. A shorter range is quicker.</p>}
    </div>
  );
}
