// Traces with exact times, made as Chrome's JSON.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Studio, Trace } from "./weft";

/** Times are microseconds. */
export function zone(tid: number, name: string, ts: number, dur: number, args = {}): object {
  return { ph: "X", pid: 1, tid, name, ts, dur, args };
}

export function threadName(tid: number, name: string): object {
  return { ph: "M", pid: 1, tid, name: "thread_name", args: { name } };
}

export function sketch(studio: Studio, name: string, events: object[]): Trace {
  const path = join(studio.folder, `${name}.json`);
  writeFileSync(path, JSON.stringify(events));
  return new Trace(path);
}
