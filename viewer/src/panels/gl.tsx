// The lists of the Calls panel that only a program with GL or Vulkan has.
import type { Signal } from "@preact/signals";
import { revealGpuZone } from "../state/actions";
import { showLongestCall } from "../state/jumps";
import { trace } from "../state/trace";
import { counted, formatBytes, formatDuration, hasText } from "../text";
import {
  bytesColumn,
  type Column,
  countColumn,
  durationColumn,
  linked,
  momentColumn,
  textColumn,
} from "../widgets/columns";
import { Awaited } from "../widgets/states";
import { Table } from "../widgets/table";
import { Absence } from "./absence";
import { TIME_COLUMNS, type Times } from "./call_times";
import { useReport } from "./reports";

/** Whether frames of that name are those of a window: "GL", "Vulkan 2" and so on. */
export function isOfGl(name?: string | null): boolean {
  return /^(GL|Vulkan)( \d+)?$/.test(name ?? "");
}

type Figures<Name extends string> = Record<Name, number>;
type Stalling = Figures<"total_ns" | "count" | "max_ns" | "max_start_ns"> &
  Record<"name" | "reason", string>;
type Work = Figures<"dur_ns" | "call_ns" | "calls" | "uploaded_bytes">;
type PerFrame = Work & { statistic: string; draws: number };
type FirstFrame = Work & { process: number };
type GpuZone = Times & Figures<"context" | "max_start_ns"> & Record<"name" | "kind", string>;

const STALLING_COLUMNS: Column<Stalling>[] = [
  textColumn("Function", "name", (row) => row.name),
  textColumn("Why", "reason", (row) => row.reason, "detail"),
  durationColumn("Total", "total_ns"),
  countColumn("Count", "count"),
  linked<Stalling>(durationColumn("Max", "max_ns"), (row) =>
    showLongestCall(row.name, row.max_start_ns),
  ),
  momentColumn("At", "max_start_ns"),
];

export function StallingCalls({ match }: { match: Signal<string> }) {
  const text = match.value;
  return (
    <Awaited answer={useReport<{ stalling: Stalling[] }>("calls", { isWhole: true })}>
      {({ report }) => {
        const rows = report.stalling.filter((row) => hasText(row.name, text));
        return rows.length ? (
          <Table id="stalling" label="Calls that stall" columns={STALLING_COLUMNS} rows={rows} />
        ) : (
          <Absence kind="calls" what="calls that stall" filter={match}>
            None waited for the GPU or for the shader compiler.
          </Absence>
        );
      }}
    </Awaited>
  );
}

const FRAME_COLUMNS: Column<PerFrame>[] = [
  textColumn("Per frame", "statistic", (row) => row.statistic),
  durationColumn("Frame", "dur_ns"),
  durationColumn("In calls", "call_ns"),
  countColumn("Calls", "calls"),
  countColumn("Draw calls", "draws"),
  bytesColumn("Uploaded", "uploaded_bytes"),
];

function firstFrameText({ process, dur_ns, call_ns, calls, uploaded_bytes }: FirstFrame): string {
  const pid = trace.value?.processes[process - 1]?.pid;
  const work = `${formatDuration(call_ns)} in ${counted(calls, "call")}`;
  const uploads = uploaded_bytes ? ` and ${formatBytes(uploaded_bytes)} uploaded` : "";
  return `The first frame came ${formatDuration(dur_ns)} after process ${pid} started, with ${work}${uploads}.`;
}

export function GlFrames() {
  const answer = useReport<{ per_frame: PerFrame[]; first_frames: FirstFrame[] }>("calls", {
    isWhole: true,
  });
  return (
    <Awaited answer={answer}>
      {({ report: { per_frame, first_frames } }) => (
        <>
          {first_frames.map((frame) => (
            <p key={frame.process} class="aside">
              {firstFrameText(frame)}
            </p>
          ))}
          {per_frame.length ? (
            <Table id="per-frame" label="Per frame" columns={FRAME_COLUMNS} rows={per_frame} />
          ) : (
            <Absence kind="calls" what="GL frames" />
          )}
        </>
      )}
    </Awaited>
  );
}

function showLongest(zone: GpuZone): void {
  revealGpuZone(zone.context, zone.max_start_ns, zone.max_ns);
}

const GPU_COLUMNS: Column<GpuZone>[] = [
  textColumn("On the GPU", "name", (zone) => zone.name),
  textColumn("Kind", "kind", (zone) => zone.kind, "detail"),
  countColumn("Context", "context"),
  ...TIME_COLUMNS,
  linked<GpuZone>(durationColumn("Max", "max_ns"), showLongest),
  momentColumn("At", "max_start_ns"),
];

export function GpuZones({ match }: { match: Signal<string> }) {
  const text = match.value;
  type Report = Record<"frames" | "submits" | "passes" | "zones" | "draws", GpuZone[]>;
  return (
    <Awaited answer={useReport<Report>("gpu", { isWhole: true })}>
      {({ report: { frames, submits, passes, zones, draws } }) => {
        const rows = [...frames, ...submits, ...passes, ...zones, ...draws].filter((it) =>
          hasText(it.name, text),
        );
        return rows.length ? (
          <Table id="gpu" label="GPU" columns={GPU_COLUMNS} rows={rows} onChoose={showLongest} />
        ) : (
          <Absence kind="gpu_zones" what="GPU zones" filter={match} />
        );
      }}
    </Awaited>
  );
}
