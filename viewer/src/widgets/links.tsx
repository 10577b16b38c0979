// Whatever names an event, a thread, a function or a line leads there.
import type { ComponentChildren } from "preact";
import { showSource, showThread } from "../state/actions";
import { showFunction } from "../state/jumps";
import { threadName } from "../state/trace";
import type { Profile } from "../state/view";
import { baseName } from "../text";
import { Button } from "./inputs";
import { Name } from "./name";

/** Without anywhere to go it is plain text. */
export function Link({ to, children }: { to?: (() => void) | null; children: ComponentChildren }) {
  return to ? (
    <Button look="link" onClick={to}>
      {children}
    </Button>
  ) : (
    children
  );
}

/** `at` is the time at which the thread matters. */
export function ThreadLink({ id, at }: { id?: number | null; at?: number }) {
  return id && id > 0 ? <Link to={() => showThread(id, at)}>{threadName(id)}</Link> : null;
}

export interface Place {
  file?: string | null;
  line?: number | null;
}

export function placeName({ file, line }: Place): string | null {
  return file ? baseName(file) + (line ? `:${line}` : "") : null;
}

/** It reads "main.c:12", unless it is given a name. */
export function SourceLink({ file, line, label }: Place & { label?: string | null }) {
  const name = label ?? placeName({ file, line });
  if (!name) return null;
  return (
    <Link to={file ? () => showSource(file, line ?? 0) : null}>
      <Name name={name} />
    </Link>
  );
}

interface FunctionProps {
  name: string;
  /** Without it, the costliest function of that name. */
  module?: string | null;
  profile: Profile;
}

/** To its costs, callers and callees. */
export function FunctionLink({ name, module, profile }: FunctionProps) {
  return (
    <Link to={() => showFunction({ name, module }, profile)}>
      <Name name={name} />
    </Link>
  );
}
