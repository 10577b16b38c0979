import type { FunctionFacts } from "../api/types";
import { useAnswer } from "../api/use_answer";
import { asOneOf, inUrl } from "../state/url";
import { functionModule, functionName, scope } from "../state/view";
import { baseName, counted, formatCount, printable } from "../text";
import { SourceLink } from "../widgets/event_facts";
import { setter, TextFilter } from "../widgets/inputs";
import { Split, Toolbar } from "../widgets/layout";
import { Awaited } from "../widgets/states";
import { type Column, shareColumn, Table, textColumn } from "../widgets/table";
import {
  about,
  functionMatch,
  NoProfile,
  ProfileChoice,
  profileParameters,
  showFunction,
} from "./profiles";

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

const ORDERS = ["self", "total"];
const order = inUrl("function-order", "self", asOneOf(ORDERS));

function weightColumns<T>(
  heading: string,
  weightOf: (row: T) => number,
  whole: number,
): Column<T>[] {
  const cell = (row: T) => about().format(weightOf(row));
  const exact = (row: T) => formatCount(weightOf(row));
  return [{ heading, sortKey: heading.toLowerCase(), cell, exact }, shareColumn(weightOf, whole)];
}

function Neighbours({ label, rows = [], of }: { label: string; rows?: Neighbour[]; of: Ranked }) {
  const columns = [
    textColumn<Neighbour>(label, (row) => row.name),
    ...weightColumns<Neighbour>("", (row) => row.weight, of.total),
  ];
  return rows.length ? (
    <Table label={label} columns={columns} rows={rows} onChoose={showFunction} />
  ) : null;
}

function Details({ reply, chosen }: { reply: Reply; chosen: Ranked }) {
  return (
    <>
      <header>
        <h2 title={printable(chosen.name)}>{printable(chosen.name)}</h2>
        <SourceLink {...chosen} />
      </header>
      <Neighbours label="Callers" rows={reply.callers} of={chosen} />
      <Neighbours label="Callees" rows={reply.callees} of={chosen} />
    </>
  );
}

function Ranking({ reply }: { reply: Reply }) {
  const { chosen, total } = reply;
  const columns = [
    textColumn<Ranked>("Function", (row) => row.name),
    ...weightColumns<Ranked>("Self", (row) => row.self, total),
    ...weightColumns<Ranked>("Total", (row) => row.total, total),
    textColumn<Ranked>("Module", (row) => baseName(row.module), "detail"),
  ];
  return (
    <Split side={chosen && <Details reply={reply} chosen={chosen} />}>
      <Table
        label="Functions"
        columns={columns}
        rows={reply.functions}
        more={reply.names - reply.functions.length}
        sorting={{ keys: ORDERS, by: order.value, onSort: setter(order) }}
        isChosen={(row) => row.name === chosen?.name && row.module === chosen.module}
        onChoose={showFunction}
      />
    </Split>
  );
}

export function FunctionsPanel() {
  const answer = useAnswer<Reply>("functions", {
    ...scope.value,
    ...profileParameters(),
    sort: order.value,
    match: functionMatch.value,
    name: functionName.value,
    module: functionModule.value,
  });
  return (
    <>
      <Toolbar summary={answer.data?.total ? counted(answer.data.names, "function") : ""}>
        <ProfileChoice />
        <TextFilter label="Find a function" text={functionMatch} />
      </Toolbar>
      <Awaited answer={answer}>
        {(reply) => (reply.total ? <Ranking reply={reply} /> : <NoProfile />)}
      </Awaited>
    </>
  );
}
