// The critical path of the selection, which the timeline lights up.
import { signal } from "@preact/signals";

export interface PathStep {
  start_ns: number;
  dur_ns: number;
  thread: number;
  state: string;
}

/** In order of time. */
export const criticalPath = signal<PathStep[]>([]);
