// The columns of the Memory panel's lists.

import { quote } from "../api/sql";
import { showTrack } from "../state/actions";
import { showFirst, showZoneStatistics } from "../state/jumps";
import { plots, tracks } from "../state/trace";
import { formatDuration, formatValue } from "../text";
import { trackIdOf } from "../timeline/tracks";
import {
  bytesColumn,
  type Column,
  countColumn,
  linked,
  momentColumn,
  numberColumns,
  onlyInCsv,
  shareColumn,
  sourceColumn,
  textColumn,
  threadColumn,
  unlessBlank,
} from "../widgets/columns";
import type { Place } from "../widgets/links";
import type { Amount } from "./heap_caveats";

export interface Site extends Amount, Place {
  share: number | null;
  pool: string;
  function: string | null;
  calls: string | null;
  stack: number | null;
}

export const SITE_COLUMNS: Column<Site>[] = [
  textColumn("Allocated in", "calls", (site) => site.calls ?? "(no stack)"),
  sourceColumn(),
  bytesColumn("Bytes", "bytes"),
  countColumn("Blocks", "blocks"),
  shareColumn((site) => site.share, 1),
  textColumn("Pool", "pool", (site) => site.pool, "detail"),
  ...onlyInCsv<Site>("function"),
];

export interface Block {
  time_ns: number;
  size: number;
  address: string;
  lived_ns: number | null;
  thread: number;
  pool: string;
  stack: number | null;
}

/** Brings the pool's size at that time on the screen. */
export function showPoolAt(pool: string, at: number): void {
  const row = plots.value.find(({ layer, name }) => layer === "heap" && name === pool);
  if (row) showTrack(trackIdOf(row), { from: at, to: at });
}

export const BLOCK_COLUMNS: Column<Block>[] = [
  threadColumn<Block>("Thread", "thread", (block) => block.time_ns, "text"),
  bytesColumn("Size", "size"),
  momentColumn("Allocated at", "time_ns"),
  {
    heading: "Lived",
    key: "lived_ns",
    value: (block) => block.lived_ns,
    cell: ({ lived_ns }) => (lived_ns === null ? "never freed" : formatDuration(lived_ns)),
  },
  textColumn("Address", "address", (block) => block.address, "detail"),
  textColumn("Pool", "pool", (block) => block.pool, "detail"),
];

export type Pool = { pool: string } & Record<
  | "peak_bytes"
  | "peak_blocks"
  | "peak_ns"
  | "allocations"
  | "allocated_bytes"
  | "short_lived"
  | "growth_bytes"
  | "lost_bytes"
  | "sample_bytes",
  number
>;

export const POOL_COLUMNS: Column<Pool>[] = [
  textColumn("Pool", "pool", (row) => row.pool),
  bytesColumn("Peak", "peak_bytes"),
  ...onlyInCsv<Pool>("peak_blocks"),
  linked<Pool>(momentColumn("At", "peak_ns"), (row) => showPoolAt(row.pool, row.peak_ns)),
  countColumn("Allocations", "allocations"),
  bytesColumn("Allocated", "allocated_bytes"),
  countColumn("Short-lived", "short_lived"),
  bytesColumn("Left", "growth_bytes"),
  unlessBlank(bytesColumn("Lost", "lost_bytes")),
  unlessBlank(bytesColumn("Sampled every", "sample_bytes")),
];

export type Size = Amount & { up_to_bytes: number; share: number };

export const SIZE_COLUMNS: Column<Size>[] = [
  { ...bytesColumn("Up to", "up_to_bytes"), isAscending: true },
  countColumn("Blocks", "blocks"),
  shareColumn((row) => row.share, 1),
  bytesColumn("Bytes", "bytes"),
];

export type InZone = Amount & { name: string | null; share: number };

export const ZONE_COLUMNS: Column<InZone>[] = [
  linked<InZone>(
    textColumn("Innermost zone", "name", (row) => row.name ?? "(outside any zone)"),
    (row) => showZoneStatistics(row.name ?? ""),
    (row) => row.name,
  ),
  countColumn("Blocks", "blocks"),
  shareColumn((row) => row.share, 1),
  bytesColumn("Bytes", "bytes"),
];

export type PerFrame = { name: string } & Record<
  "frames" | "frames_without" | "mean_blocks" | "mean_bytes" | "max_blocks" | "max_number",
  number
>;

function showFrame({ name, max_number }: PerFrame): void {
  const row = tracks.value.rows.find((it) => it.layer === "frames" && it.name === name);
  showFirst(
    "frames",
    `SELECT process AS owner, ${row?.depth ?? 0} AS depth, start_ns, dur_ns FROM frames
     WHERE name = ${quote(name)} AND number = ${max_number}`,
  );
}

export const FRAME_COLUMNS: Column<PerFrame>[] = [
  textColumn("Frame", "name", (row) => row.name),
  countColumn("Frames", "frames"),
  countColumn("Without any", "frames_without"),
  numberColumns((mean) => formatValue(Math.round(mean * 10) / 10))("Mean blocks", "mean_blocks"),
  bytesColumn("Mean bytes", "mean_bytes"),
  countColumn("Most blocks", "max_blocks"),
  linked<PerFrame>(countColumn("In frame", "max_number"), showFrame),
];
