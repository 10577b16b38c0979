// The thumbnail that the program sent of a frame.
import { useEffect, useRef } from "preact/hooks";
import type { EventRow } from "../api/events";
import { useRows } from "../api/sql";
import { trace } from "../state/trace";

interface Image {
  width: number;
  height: number;
  png: string;
}

/** How many frames after its own an image may be sent. */
const LATEST = 255;

// Images belong to the series "frame", so a frame of another takes that of the one at its middle.
// Without such a one it takes an image that was sent meanwhile.
function imageSql(process: number, { at, dur_ns = 0 }: EventRow): string {
  const middle = at + Math.floor(dur_ns / 2);
  const series = `FROM frames WHERE process = ${process} AND name = 'frame'`;
  return `WITH own AS MATERIALIZED (
      SELECT number, start_ns ${series} AND start_ns <= ${middle} AND start_ns + dur_ns > ${middle})
    SELECT width, height, png FROM frame_images
    WHERE process = ${process} AND frame IS (SELECT number FROM own)
    AND time_ns >= coalesce((SELECT start_ns FROM own), ${at})
    AND time_ns < coalesce(
      (SELECT start_ns ${series} AND number = (SELECT number FROM own) + ${LATEST + 1}),
      (SELECT ${Number.MAX_SAFE_INTEGER} FROM own), ${at + dur_ns})
    LIMIT 1`;
}

async function decode(png: string): Promise<ImageBitmap> {
  const bytes = Uint8Array.from(atob(png), (letter) => letter.charCodeAt(0));
  return createImageBitmap(new Blob([bytes], { type: "image/png" }));
}

// On a canvas, since the page may load no image from a data URL.
function Thumbnail({ width, height, png }: Image) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    decode(png).then(
      (bitmap) => canvas.current?.getContext("2d")?.drawImage(bitmap, 0, 0),
      () => {}, // a damaged one stays blank
    );
  }, [png]);
  return (
    <canvas
      class="frame-image"
      role="img"
      aria-label="Image of the frame"
      ref={canvas}
      width={Math.min(width, 128)}
      height={Math.min(height, 128)}
    />
  );
}

interface Props {
  process: number;
  frame: EventRow;
  channel: string;
}

export function FrameImage({ process, frame, channel }: Props) {
  const sql = trace.value?.counts.frame_images ? imageSql(process, frame) : null;
  const { data, isLoading } = useRows<Image>(sql, channel);
  const image = isLoading ? undefined : data?.[0];
  return image ? <Thumbnail key={image.png} {...image} /> : null;
}
