import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { useAnswer } from "../api/use_answer";
import { trace } from "../state/trace";
import { scope, sourceFile, sourceLine } from "../state/view";
import { formatDuration, printable } from "../text";
import { Button, setter } from "../widgets/inputs";
import { Toolbar } from "../widgets/layout";
import { Awaited, Notice } from "../widgets/states";

const LINE_HEIGHT = 19;
const LINES_DRAWN = 160; // a file may have a quarter of a million

/** In nanoseconds of CPU time. */
interface LineCost {
  line: number;
  self: number;
  total: number;
}

interface Reply {
  text: string;
  modified_s: number;
  moved_to: string | null;
  cpu_ns: number;
  lines: LineCost[];
}

// Enough of the syntax that C, C++ and Rust share to make a listing easy to scan.
const TOKEN =
  /(\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?:\s.*|\/|$))|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])')|(^\s*#\s*\w+|\b(?:auto|bool|break|case|char|class|const|continue|default|do|double|else|enum|extern|float|fn|for|goto|if|impl|inline|int|let|long|match|mut|namespace|new|pub|return|short|sizeof|static|struct|switch|template|typedef|typename|union|unsigned|use|using|void|while)\b)/;
const TOKEN_CLASSES = ["", "comment", "string", "keyword"];

function Code({ text }: { text: string }) {
  const parts = printable(text.slice(0, 1000).replaceAll("\t", "    ")).split(TOKEN);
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

function Listing({ reply }: { reply: Reply }) {
  const scroller = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  const lines = useMemo(() => reply.text.split(/\r?\n/), [reply.text]);
  const costs = useMemo(() => new Map(reply.lines.map((cost) => [cost.line, cost])), [reply]);
  const hottest = reply.lines.reduce((most, cost) => Math.max(most, cost.total), 1);
  const wanted = sourceLine.value;
  useEffect(() => {
    scroller.current?.scrollTo(0, (wanted - 0.5) * LINE_HEIGHT - scroller.current.clientHeight / 2);
  }, [wanted, lines]);
  const first = Math.max(0, Math.floor(top / LINE_HEIGHT) - LINES_DRAWN / 4);
  return (
    <div class="listing" ref={scroller} onScroll={(event) => setTop(event.currentTarget.scrollTop)}>
      <ol
        aria-label="Source"
        style={{
          height: `${lines.length * LINE_HEIGHT}px`,
          paddingTop: `${first * LINE_HEIGHT}px`,
        }}
      >
        {lines.slice(first, first + LINES_DRAWN).map((text, i) => {
          const line = first + i + 1;
          const { self = 0, total = 0 } = costs.get(line) ?? {};
          return (
            <li
              key={line}
              class={line === wanted ? "chosen" : ""}
              style={{ "--heat": total && 0.15 + (0.85 * total) / hottest }}
            >
              <span class="total" title="CPU time here and in what it calls">
                {total ? formatDuration(total) : ""}
              </span>
              <span class="self" title="CPU time here">
                {self ? formatDuration(self) : ""}
              </span>
              <span class="line">{line}</span>
              <Code text={text} />
            </li>
          );
        })}
      </ol>
    </div>
  );
}

function Heading({ reply }: { reply?: Reply }) {
  const here = reply?.lines.reduce((sum, cost) => sum + cost.self, 0) ?? 0;
  const hottest = reply?.lines.toSorted((a, b) => b.self - a.self)[0];
  const isNewer = reply && reply.modified_s * 1000 > Date.parse(trace.value?.info.started ?? "");
  return (
    <Toolbar
      summary={
        reply?.cpu_ns
          ? `${formatDuration(here)} of ${formatDuration(reply.cpu_ns)} in this file; the columns are total and self`
          : ""
      }
    >
      <strong class="path">{printable(reply?.moved_to ?? sourceFile.value)}</strong>
      {reply?.moved_to && (
        <span class="chip warning" title={printable(sourceFile.value)}>
          {`Recorded as ${printable(sourceFile.value)}`}
        </span>
      )}
      {isNewer && <span class="chip warning">Newer than the recording</span>}
      {hottest?.self ? (
        <Button onClick={() => setter(sourceLine)(hottest.line)}>Go to the hottest line</Button>
      ) : null}
    </Toolbar>
  );
}

export function SourcePanel() {
  const file = sourceFile.value;
  const answer = useAnswer<Reply>("source", file ? { ...scope.value, file } : null);
  if (!file)
    return (
      <Notice title="No file is open">
        Follow the link to the source of a zone, a function or a stack.
      </Notice>
    );
  return (
    <>
      <Heading reply={answer.data} />
      <Awaited answer={answer} failure="The source cannot be shown">
        {(reply) => <Listing reply={reply} />}
      </Awaited>
    </>
  );
}
