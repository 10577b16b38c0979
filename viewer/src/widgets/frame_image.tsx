// The thumbnail that the program sent of a frame.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { EventRow } from "../api/events";
import { useAnswer } from "../api/use_answer";
import { trace } from "../state/trace";

/** How many frames after its own an image may be sent. */
const LATEST = 255;
const SCALE = 1.5;

// Images belong to the series "frame", so a frame of another takes that of the one at its middle.
// Without such a one it takes an image that was sent meanwhile.
function imageSql(process: number, { at, dur_ns = 0 }: EventRow): string {
  const middle = at + Math.floor(dur_ns / 2);
  const series = `FROM frames WHERE process = ${process} AND name = 'frame'`;
  return `WITH own AS MATERIALIZED (
      SELECT number, start_ns ${series} AND start_ns <= ${middle} AND start_ns + dur_ns > ${middle})
    SELECT png FROM frame_images
    WHERE process = ${process} AND frame IS (SELECT number FROM own)
    AND time_ns >= coalesce((SELECT start_ns FROM own), ${at})
    AND time_ns < coalesce(
      (SELECT start_ns ${series} AND number = (SELECT number FROM own) + ${LATEST + 1}),
      (SELECT ${Number.MAX_SAFE_INTEGER} FROM own), ${at + dur_ns})
    LIMIT 1`;
}

async function decode(csv: Blob): Promise<ImageBitmap | null> {
  const [, png] = (await csv.text()).split("\n");
  if (!png) return null;
  const bytes = Uint8Array.from(atob(png), (letter) => letter.charCodeAt(0));
  return createImageBitmap(new Blob([bytes], { type: "image/png" }));
}

// On a canvas, since the page may load no image from a data URL.
function Thumbnail({ bitmap }: { bitmap: ImageBitmap }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => canvas.current?.getContext("2d")?.drawImage(bitmap, 0, 0), [bitmap]);
  const { width, height } = bitmap;
  return (
    <canvas
      role="img"
      aria-label="Image of the frame"
      class="frame-image"
      ref={canvas}
      width={width}
      height={height}
      style={{ width: width * SCALE, height: height * SCALE }}
    />
  );
}

interface Props {
  process: number;
  frame: EventRow;
  channel: string;
}

export function FrameImage({ process, frame, channel }: Props) {
  // As CSV, in which long texts come whole.
  const question = { sql: imageSql(process, frame), format: "csv" };
  const answer = useAnswer<Blob>(
    "sql",
    trace.value?.counts.frame_images ? question : null,
    channel,
  );
  const csv = answer.isLoading ? undefined : answer.data;
  const [decoded, setDecoded] = useState<{ csv: Blob; bitmap: ImageBitmap | null }>();
  useEffect(() => {
    if (csv)
      void decode(csv)
        .catch(() => null)
        .then((bitmap) => setDecoded({ csv, bitmap }));
  }, [csv]);
  return csv && decoded?.bitmap && decoded.csv === csv ? (
    <Thumbnail bitmap={decoded.bitmap} />
  ) : null;
}
