import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const GAP = 14;

/** Beside a place in the window, on whichever side has room. */
export function Tooltip({ x, y, children }: { x: number; y: number; children: ComponentChildren }) {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!ref.current) return;
    const beside = (at: number, length: number, limit: number) =>
      Math.max(0, at + GAP + length > limit ? at - GAP - length : at + GAP);
    const { offsetWidth, offsetHeight, style } = ref.current;
    style.translate = `${Math.round(beside(x, offsetWidth, innerWidth))}px ${Math.round(beside(y, offsetHeight, innerHeight))}px`;
  });
  return (
    <div class="tooltip" role="tooltip" ref={ref}>
      {children}
    </div>
  );
}
