import { batch } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { useAnswer } from "../api/use_answer";
import { formatSampled, trace } from "../state/trace";
import { assemblyOf, scope, sourceFile, sourceLine } from "../state/view";
import { printable } from "../text";
import { Button, Choice, setter } from "../widgets/inputs";
import { Toolbar } from "../widgets/layout";
import { Code, type Line, Listing } from "../widgets/listing";
import { Awaited, Notice } from "../widgets/states";
import { Assembly, SYNTAXES, syntax } from "./assembly";

/** In nanoseconds of CPU time, or in the events that samples count. */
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

function chooseLine(line: number): void {
  batch(() => {
    assemblyOf.value = "";
    sourceLine.value = line;
  });
}

function Lines({ reply }: { reply: Reply }) {
  const lines = useMemo(() => reply.text.split(/\r?\n/), [reply.text]);
  const costs = useMemo(() => new Map(reply.lines.map((cost) => [cost.line, cost])), [reply]);
  const wanted = sourceLine.value;
  const lineAt = (index: number): Line => ({
    self: 0,
    total: 0,
    ...costs.get(index + 1),
    label: index + 1,
    isChosen: index + 1 === wanted,
    choose: () => chooseLine(index + 1),
    content: <Code text={lines[index] ?? ""} tokens={TOKEN} />,
  });
  return (
    <Listing
      label="Source"
      count={lines.length}
      lineAt={lineAt}
      hottest={reply.lines.reduce((most, cost) => Math.max(most, cost.total), 1)}
      wanted={wanted - 1}
    />
  );
}

/** An exported page has no disassembler. */
function hasAssembly(): boolean {
  return Boolean(trace.value?.has_disassembler && trace.value.counts.samples);
}

function Heading({ reply }: { reply?: Reply }) {
  const here = reply?.lines.reduce((sum, cost) => sum + cost.self, 0) ?? 0;
  const hottest = reply?.lines.toSorted((a, b) => b.self - a.self)[0];
  const isNewer = reply && reply.modified_s * 1000 > Date.parse(trace.value?.info.started ?? "");
  return (
    <Toolbar
      summary={
        reply?.cpu_ns
          ? `${formatSampled(here)} of ${formatSampled(reply.cpu_ns)} in this file; the columns are total and self`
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
        <Button onClick={() => chooseLine(hottest.line)}>Go to the hottest line</Button>
      ) : null}
      {hasAssembly() && (
        <Choice
          label="Beside it"
          options={SYNTAXES}
          value={syntax.value}
          onChoose={setter(syntax)}
        />
      )}
    </Toolbar>
  );
}

export function SourcePanel() {
  const file = sourceFile.value;
  const answer = useAnswer<Reply>("source", file ? { ...scope.value, file } : null);
  if (!file && !assemblyOf.value)
    return (
      <Notice title="No file is open">
        Follow the link to the source of a zone, a function or a stack.
      </Notice>
    );
  return (
    <>
      <Heading reply={answer.data} />
      <div class="beside">
        {file && (
          <div class="code-pane">
            <Awaited answer={answer} failure="The source cannot be shown">
              {(reply) => <Lines reply={reply} />}
            </Awaited>
          </div>
        )}
        {hasAssembly() && syntax.value !== "none" && <Assembly />}
      </div>
    </>
  );
}
