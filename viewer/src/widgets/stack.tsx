import { useSqlList } from "../api/lists";
import type { FunctionFacts } from "../api/types";
import type { Profile } from "../state/view";
import { baseName, printable } from "../text";
import { type Column, onlyInCsv, textColumn } from "./columns";
import { FunctionLink, placeName, SourceLink } from "./links";
import { Name } from "./name";
import { Awaited } from "./states";
import { Table } from "./table";

interface Frame extends Omit<FunctionFacts, "name" | "module"> {
  depth: number;
  function: string;
  module: string | null;
  inlined: number;
}

function columnsOf(heading: string, profile?: Profile): Column<Frame>[] {
  const name = ({ function: name, module, inlined, file, line }: Frame) => (
    <>
      {profile ? (
        <FunctionLink name={name} module={module} profile={profile} />
      ) : file ? (
        <SourceLink label={name} file={file} line={line} />
      ) : (
        <Name name={name} />
      )}
      {inlined ? <span class="tag"> inlined</span> : null}
    </>
  );
  const where = (frame: Frame) => placeName(frame) ?? baseName(frame.module ?? "");
  return [
    ...onlyInCsv<Frame>("depth"),
    { ...textColumn<Frame>(heading, "function", (frame) => frame.function), cell: name },
    {
      ...textColumn<Frame>("Source", "file", where, "detail"),
      cell: (frame) => (frame.file ? <SourceLink {...frame} /> : printable(where(frame))),
    },
    ...onlyInCsv<Frame>("line", "module", "inlined"),
  ];
}

interface Props {
  id: number;
  label?: string;
  /** The profile that has this stack, to which its functions then lead. */
  profile?: Profile;
}

export function Stack({ id, label = "Stack", profile }: Props) {
  const select = `SELECT depth, function, file, line, module, inlined FROM stacks WHERE stack = shown_stack(${id})`;
  return (
    <Awaited answer={useSqlList<Frame>(select, "depth", label)}>
      {(frames) => (
        <Table id="stack" label={label} columns={columnsOf(label, profile)} {...frames} />
      )}
    </Awaited>
  );
}
