// A function's instructions, linked to the lines of the source beside them.
import { batch } from "@preact/signals";
import { useAnswer } from "../api/use_answer";
import { asOneOf, inUrl } from "../state/url";
import { assemblyOf, scope, sourceFile, sourceLine } from "../state/view";
import { baseName, printable } from "../text";
import { Code, type Line, Listing } from "../widgets/listing";
import { Name } from "../widgets/name";
import { Awaited, Notice } from "../widgets/states";

export const SYNTAXES = [
  ["none", "Source alone"],
  ["intel", "Assembly"],
  ["att", "AT&T"],
] as const;
export const syntax = inUrl<"none" | "intel" | "att">(
  "syntax",
  "intel",
  asOneOf(["none", "intel", "att"]),
);

type Instruction = Record<"part" | "offset" | "self_ns" | "total_ns", number> &
  Record<"file" | "inlined" | "arrows" | "function_file", string | null> &
  Record<"line" | "function_line", number | null> & { text: string; precedes_hot: boolean };

interface Annotation {
  function: string;
  parts: { symbol: string }[];
  instructions: Instruction[];
  absence: string | null;
}

const TOKENS = /(;.*)|(#?\$?-?\b(?:0x[0-9a-f]+|\d+)\b|\+[0-9a-f]+$)|(^(?:(?:lock|rep\w*) )?\S+)/;

/** Its line in the open file, be that its own or the one of the call that it was inlined at. */
function lineInFile({ file, line, function_file, function_line }: Instruction): number | null {
  const isOpen = (name: string | null) => name && baseName(name) === baseName(sourceFile.value);
  return isOpen(function_file) ? function_line : isOpen(file) ? line : null;
}

function Instructions({ report }: { report: Annotation }) {
  const all = report.instructions;
  const isChosen = (each: Instruction) => lineInFile(each) === sourceLine.value;
  const chosen = all.filter(isChosen);
  const lead = (chosen.length ? chosen : all).reduce((a, b) => (b.total_ns > a.total_ns ? b : a));
  const lineAt = (index: number): Line => {
    const each = all[index] ?? lead;
    const { function_file: file, function_line: line } = each;
    const startsPart = report.parts.length > 1 && all[index - 1]?.part !== each.part;
    const remarks = [
      startsPart && `in ${report.parts[each.part]?.symbol}`,
      each.inlined !== all[index - 1]?.inlined && each.inlined,
      each.precedes_hot && "the next one's samples may be this one's",
    ].filter(Boolean);
    return {
      self: each.self_ns,
      total: each.total_ns,
      label: `+${each.offset.toString(16)}`,
      isChosen: isChosen(each),
      choose: () =>
        batch(() => {
          assemblyOf.value = report.function;
          if (file && !lineInFile(each)) sourceFile.value = file;
          sourceLine.value = lineInFile(each) ?? line ?? sourceLine.value;
        }),
      content: (
        <>
          <code class="comment">{each.arrows && `${each.arrows} `}</code>
          <Code text={each.text} tokens={TOKENS} />
          <code class="comment">{remarks.length > 0 && `  ${printable(remarks.join("; "))}`}</code>
        </>
      ),
    };
  };
  return (
    <Listing
      label="Assembly"
      count={all.length}
      lineAt={lineAt}
      hottest={all.reduce((most, each) => Math.max(most, each.total_ns), 1)}
      wanted={all.indexOf(lead)}
    />
  );
}

function Annotated({ report }: { report?: Annotation }) {
  if (!report?.instructions.length)
    return <Notice title="No instructions">{report?.absence ?? "No sample fell here."}</Notice>;
  return (
    <>
      <p class="aside">
        <Name name={report.function} /> {report.absence}
      </p>
      <Instructions report={report} />
    </>
  );
}

export function Assembly() {
  const name = assemblyOf.value;
  const place = name ? { name } : { file: sourceFile.value, line: sourceLine.value };
  const parameters = { ...scope.value, ...place, syntax: syntax.value };
  const answer = useAnswer<{ report?: Annotation }>("assembly", parameters, "assembly");
  return (
    <div class="code-pane">
      <Awaited answer={answer} failure="The instructions cannot be shown">
        {({ report }) => <Annotated report={report} />}
      </Awaited>
    </div>
  );
}
