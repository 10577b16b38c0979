import type { EventRow } from "../api/events";
import { useRows } from "../api/sql";
import { showFirst } from "../state/jumps";
import type { Selection } from "../state/view";
import { counted, formatBytes, formatCount, formatDuration } from "../text";
import { Facts, timeFact } from "../widgets/event_facts";
import { Link } from "../widgets/links";
import { showCallsBetween } from "./calls";

type Work = Record<"calls" | "draws" | "uploaded_bytes" | "call_ns", number> & {
  gpu_ns: number | null;
  latency_ns: number | null;
  api: string;
  bound: string | null;
};

/** A GL frame is submitted just before its swap starts. */
const NEAR_NS = 100e6;

const BOUNDS: Record<string, string> = {
  cpu: "the CPU",
  gpu: "the GPU",
  display: "the display",
  "gpu or display": "the GPU or the display",
  "other waits": "a sleep or another wait",
};

/** What GL or Vulkan and the GPU did in a frame. Only the busiest window of a process has these figures. */
export function GlFrameFacts({ frame: { owner, start_ns, dur_ns } }: { frame: Selection }) {
  const { data, isLoading } = useRows<Work>(
    `SELECT * FROM gl_frames WHERE process = ${owner} AND start_ns = ${start_ns} AND dur_ns = ${dur_ns}`,
    "gl",
  );
  const work = isLoading ? undefined : data?.[0];
  if (!work) return <div aria-busy={isLoading} />;
  const end = start_ns + dur_ns;
  const showOnGpu = () =>
    showFirst(
      "gpu",
      `SELECT context AS owner, depth, start_ns, dur_ns FROM gpu_zones WHERE kind IN ('frame', 'submit')
       AND start_ns >= ${start_ns} AND start_ns < ${end} ORDER BY dur_ns DESC`,
    );
  const calls = `${counted(work.calls, "call")}, ${formatDuration(work.call_ns)}`;
  return (
    <Facts
      facts={[
        ["Bound by", BOUNDS[work.bound ?? ""]],
        [
          work.api === "Vulkan" ? "In Vulkan" : "In GL",
          <Link key="calls" to={() => showCallsBetween(start_ns, end)}>
            {calls}
          </Link>,
        ],
        ["Draw calls", formatCount(work.draws)],
        ["Uploaded", work.uploaded_bytes > 0 && formatBytes(work.uploaded_bytes)],
        [
          "On the GPU",
          work.gpu_ns ? <Link to={showOnGpu}>{formatDuration(work.gpu_ns)}</Link> : "not timed",
          work.gpu_ns ? `${formatCount(work.gpu_ns)} ns` : "weft record --gpu times it",
        ],
        timeFact("Submit to completion", work.latency_ns ?? undefined),
      ]}
    />
  );
}

/** The call that submitted a GPU zone, and where the zone ran. */
export function GpuZoneFacts({ zone }: { zone: EventRow }) {
  const { submit_ns: at, thread } = zone;
  const showCall = () =>
    showFirst(
      "calls",
      `SELECT thread AS owner, depth, start_ns, dur_ns FROM calls WHERE thread = ${thread}
       AND start_ns >= ${at} AND start_ns < ${at} + ${NEAR_NS} ORDER BY start_ns`,
    );
  const wait = at == null ? 0 : zone.at - at;
  const when = wait > 0 ? `${formatDuration(wait)} before its start` : "after its start";
  return (
    <Facts
      facts={[
        ["Submitted", at != null && <Link to={showCall}>{when}</Link>],
        ["Queue", zone.queue],
        ["Device", zone.device],
      ]}
    />
  );
}
