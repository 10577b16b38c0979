import type { Parameters } from "../api/client";
import { FIRST_ROWS, pageOf, routeList } from "../api/lists";
import type { FunctionFacts } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { profile, showSource } from "../state/actions";
import { functionList, showFunction } from "../state/jumps";
import { trace } from "../state/trace";
import { functionModule, functionName, scope } from "../state/view";
import { baseName, counted, printable } from "../text";
import {
  type Column,
  linked,
  numberColumns,
  shareColumn,
  sourceColumn,
  textColumn,
} from "../widgets/columns";
import { Choice, setter, TextFilter } from "../widgets/inputs";
import { Split, Toolbar } from "../widgets/layout";
import { Link, SourceLink } from "../widgets/links";
import { Name } from "../widgets/name";
import { Awaited } from "../widgets/states";
import { Table } from "../widgets/table";
import { CountersBreakdown } from "./counters";
import { CpuBreakdown } from "./cpu";
import { about, functionMatch, NoProfile, ProfileChoice, profileParameters } from "./profiles";

type Ranked = FunctionFacts & { self: number; total: number };
type Neighbour = FunctionFacts & { weight: number };

interface Reply {
  functions: Ranked[];
  names: number;
  total: number;
  chosen?: Ranked;
  callers?: Neighbour[];
  callees?: Neighbour[];
}

const LISTS = [
  ["functions", "By function"],
  ["threads", "By thread"],
  ["zones", "By zone"],
  ["counters", "Counters"],
] as const;

const weightColumn = numberColumns((weight) => about().format(weight));

function listParameters(): Parameters {
  return { ...scope.value, ...profileParameters(), match: functionMatch.value };
}

interface NeighboursProps {
  label: "Callers" | "Callees";
  reply: Reply;
  of: Ranked;
}

function Neighbours({ label, reply, of }: NeighboursProps) {
  const id = label === "Callers" ? "callers" : "callees";
  const parameters = { ...listParameters(), name: of.name, module: of.module };
  const list = routeList("functions", parameters, reply, (all, top) => pageOf(all[id] ?? [], top));
  const columns: Column<Neighbour>[] = [
    linked<Neighbour>(
      textColumn(label, "function", (row) => row.name),
      showFunction,
    ),
    weightColumn("Cost", "weight"),
    shareColumn((row) => row.weight, of.total),
  ];
  if (!list.rows.length) return null;
  return (
    <Table
      id={id}
      label={label}
      columns={columns}
      sortedBy="weight"
      {...list}
      onChoose={showFunction}
    />
  );
}

function Details({ reply, chosen }: { reply: Reply; chosen: Ranked }) {
  return (
    <>
      <header>
        <h2 title={printable(chosen.name)}>
          <Name name={chosen.name} />
        </h2>
        <SourceLink file={chosen.file} line={chosen.line} />
        {profile.value === "cpu" && trace.value?.has_disassembler && (
          <Link to={() => showSource(chosen.file ?? "", chosen.line ?? 0, chosen.name)}>
            Assembly
          </Link>
        )}
      </header>
      <Neighbours label="Callers" reply={reply} of={chosen} />
      <Neighbours label="Callees" reply={reply} of={chosen} />
    </>
  );
}

function Ranking({ reply, isCurrent }: { reply: Reply; isCurrent: boolean }) {
  const { chosen, total } = reply;
  const read = ({ functions, names }: Reply) => ({
    rows: functions,
    more: names - functions.length,
  });
  const columns: Column<Ranked>[] = [
    textColumn("Function", "function", (row) => row.name),
    weightColumn("Self", "self"),
    shareColumn((row) => row.self, total, "self_share"),
    weightColumn("Total", "total"),
    shareColumn((row) => row.total, total, "total_share"),
    textColumn("Module", "module", (row) => baseName(row.module), "detail"),
    { ...sourceColumn<Ranked>(), shows: "never" },
  ];
  const isMissing = isCurrent && functionName.value && chosen?.name !== functionName.value;
  const side = chosen && (
    <>
      {isMissing && <p class="remark">{`${printable(functionName.value)} has no cost here.`}</p>}
      <Details key={chosen.name} reply={reply} chosen={chosen} />
    </>
  );
  return (
    <Split side={side}>
      <Table
        id="function"
        label="Functions"
        columns={columns}
        sortedBy="self"
        {...routeList("functions", listParameters(), reply, read, ["total"])}
        isChosen={(row) => row.name === chosen?.name && row.module === chosen.module}
        onChoose={showFunction}
      />
    </Split>
  );
}

function Bar({ summary }: { summary?: string }) {
  const isOfCpu = profile.value === "cpu";
  return (
    <Toolbar summary={summary}>
      <ProfileChoice />
      {isOfCpu && (
        <Choice
          label="List"
          options={LISTS.filter(([name]) => name !== "counters" || trace.value?.info.counted)}
          value={functionList.value}
          onChoose={setter(functionList)}
        />
      )}
      {(!isOfCpu || functionList.value === "functions") && (
        <TextFilter label="Find a function" text={functionMatch} />
      )}
    </Toolbar>
  );
}

function Functions() {
  const answer = useAnswer<Reply>("functions", {
    ...listParameters(),
    top: FIRST_ROWS,
    name: functionName.value,
    module: functionModule.value,
  });
  return (
    <>
      <Bar summary={answer.data?.total ? counted(answer.data.names, "function") : ""} />
      <Awaited answer={answer}>
        {(reply) =>
          reply.total && reply.names ? (
            <Ranking reply={reply} isCurrent={!answer.isLoading} />
          ) : (
            <NoProfile filter={reply.total ? functionMatch : undefined} />
          )
        }
      </Awaited>
    </>
  );
}

export function FunctionsPanel() {
  const by = functionList.value;
  if (profile.value !== "cpu" || by === "functions") return <Functions />;
  return (
    <>
      <Bar />
      {by === "counters" ? <CountersBreakdown /> : <CpuBreakdown by={by} />}
    </>
  );
}
