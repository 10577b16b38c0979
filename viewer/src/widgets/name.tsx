import { signal } from "@preact/signals";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { withoutTemplateArguments } from "../names";
import { printable } from "../text";
import { colorOf } from "../theme";

export const windowWidth = signal(innerWidth);
addEventListener("resize", () => {
  windowWidth.value = innerWidth;
});

function Fitted({ whole, brief }: { whole: string; brief: string }) {
  const ref = useRef<HTMLSpanElement>(null);
  const situation = `${windowWidth.value} ${whole}`;
  const [tooLongIn, setTooLongIn] = useState("");
  useLayoutEffect(() => {
    const frame = ref.current?.closest("td, h2");
    if (!ref.current || !frame) return;
    const padding = Number.parseFloat(getComputedStyle(frame).paddingRight);
    const edge = frame.getBoundingClientRect().right - padding;
    if (ref.current.getBoundingClientRect().right > edge + 1) setTooLongIn(situation);
  }, [situation]);
  return <span ref={ref}>{tooLongIn === situation ? brief : whole}</span>;
}

/** A name from the trace. If its cell or heading has no room, it is shortened as in the reports. */
export function Name({ name }: { name: string }) {
  const whole = printable(name);
  const brief = withoutTemplateArguments(whole);
  return brief === whole ? whole : <Fitted whole={whole} brief={brief} />;
}

/** The colour that a zone has on the timeline. */
export function Swatch({ name, color }: { name: string; color?: number }) {
  return <i class="swatch" style={{ background: colorOf(printable(name), color) }} />;
}
