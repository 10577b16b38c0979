// For the panels that show the figures of `weft report`.
import { FIRST_ROWS, type List, pageOf, routeList } from "../api/lists";
import { type Answer, useAnswer } from "../api/use_answer";
import { scope } from "../state/view";

export interface Reported<R> {
  report: R;
  /** One of its tables, which may be cut. */
  list: <T>(pick: (report: R) => T[]) => List<T>;
}

/** With `isWhole` its tables are not cut, as suits those that are short or have to be filtered. */
export function useReport<R>(
  kind: string,
  { pool, isWhole }: { pool?: number; isWhole?: boolean } = {},
): Answer<Reported<R>> {
  const parameters = { ...scope.value, kind, pool };
  const top = isWhole ? undefined : FIRST_ROWS;
  const answer = useAnswer<{ report: R }>("report", { ...parameters, top });
  const reply = answer.data;
  if (!reply) return { ...answer, data: undefined };
  const list = <T>(pick: (report: R) => T[]) =>
    isWhole
      ? { rows: pick(reply.report) }
      : routeList("report", parameters, reply, (it, most) => pageOf(pick(it.report), most));
  return { ...answer, data: { report: reply.report, list } };
}
