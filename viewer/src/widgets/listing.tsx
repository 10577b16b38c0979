// Lines of code beside their samples. Only those near the view are drawn.
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { formatSampled } from "../state/trace";
import { printable } from "../text";

const LINE_HEIGHT = 19;
const LINES_DRAWN = 160; // a file may have a quarter of a million

/** `tokens` has a group for each of these, in this order. */
const TOKEN_CLASSES = ["", "comment", "string", "keyword"];

export function Code({ text, tokens }: { text: string; tokens: RegExp }) {
  const parts = printable(text.slice(0, 1000).replaceAll("\t", "    ")).split(tokens);
  return (
    <code>
      {parts.map(
        (part, i) =>
          part && (
            <span key={i} class={TOKEN_CLASSES[i % TOKEN_CLASSES.length]}>
              {part}
            </span>
          ),
      )}
    </code>
  );
}

export interface Line {
  self: number;
  total: number;
  label: string | number;
  isChosen: boolean;
  choose: () => void;
  content: ComponentChildren;
}

interface ListingProps {
  label: string;
  count: number;
  lineAt: (index: number) => Line;
  /** The largest total. */
  hottest: number;
  /** The index to bring into view, unless it is there. */
  wanted: number;
}

export function Listing({ label, count, lineAt, hottest, wanted }: ListingProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  useEffect(() => {
    const box = scroller.current;
    const y = wanted * LINE_HEIGHT;
    if (box && (y < box.scrollTop || y + LINE_HEIGHT > box.scrollTop + box.clientHeight))
      box.scrollTo(0, y + (LINE_HEIGHT - box.clientHeight) / 2);
  }, [wanted, count]);
  const first = Math.max(0, Math.min(count, Math.floor(top / LINE_HEIGHT)) - LINES_DRAWN / 4);
  const shown = Array.from({ length: Math.min(LINES_DRAWN, count - first) }, (_, i) =>
    lineAt(first + i),
  );
  return (
    <div class="listing" ref={scroller} onScroll={(event) => setTop(event.currentTarget.scrollTop)}>
      <ol
        aria-label={label}
        style={{ height: `${count * LINE_HEIGHT}px`, paddingTop: `${first * LINE_HEIGHT}px` }}
      >
        {shown.map(({ self, total, ...line }, i) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents: its label is the button for a keyboard
          <li
            key={first + i}
            class={line.isChosen ? "chosen" : ""}
            style={{ "--heat": total && 0.15 + (0.85 * total) / hottest }}
            onClick={line.choose}
          >
            <span class="total" title="Here and in what it calls">
              {total ? formatSampled(total) : ""}
            </span>
            <span class="self" title="Here">
              {self ? formatSampled(self) : ""}
            </span>
            <button type="button" class="line" tabIndex={total ? 0 : -1}>
              {line.label}
            </button>
            {line.content}
          </li>
        ))}
      </ol>
    </div>
  );
}
