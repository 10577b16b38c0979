import { useRows } from "../api/sql";
import { showFirst } from "../state/jumps";
import type { Selection } from "../state/view";
import { counted, formatBytes, formatCount, formatDuration } from "../text";
import { Facts } from "../widgets/event_facts";
import { Link } from "../widgets/links";
import { showCallsBetween } from "./calls";

type Work = Record<"calls" | "draws" | "uploaded_bytes" | "call_ns", number> & {
  gpu_ns: number | null;
};

/** What GL and the GPU did in a frame. Only the busiest window of a process has these figures. */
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
      `SELECT context AS owner, depth, start_ns, dur_ns FROM gpu_zones WHERE kind = 'frame'
       AND start_ns >= ${start_ns} AND start_ns < ${end} ORDER BY dur_ns DESC`,
    );
  const calls = `${counted(work.calls, "call")}, ${formatDuration(work.call_ns)}`;
  return (
    <Facts
      facts={[
        [
          "In GL",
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
      ]}
    />
  );
}
