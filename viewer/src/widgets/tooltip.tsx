import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const GAP = 14;

/** Beside a place in the window, on whichever side has room. */
export function Tooltip({ x, y, children }: { x: number; y: number; children: ComponentChildren }) {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const { current: element } = ref;
    if (!element) return undefined;
    const beside = (at: number, length: number, limit: number) =>
      Math.max(0, at + GAP + length > limit ? at - GAP - length : at + GAP);
    const place = () => {
      const { offsetWidth, offsetHeight, style } = element;
      style.translate = `${Math.round(beside(x, offsetWidth, innerWidth))}px ${Math.round(beside(y, offsetHeight, innerHeight))}px`;
    };
    place();
    // What it holds may grow later, as by a frame's image.
    const observer = new ResizeObserver(place);
    observer.observe(element);
    return () => observer.disconnect();
  });
  return (
    <div class="tooltip" role="tooltip" ref={ref}>
      {children}
    </div>
  );
}
