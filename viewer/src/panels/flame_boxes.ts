// Lays out the server's boxes: parents before their children, and the heaviest child first.
import type { FunctionFacts } from "../api/types";

/** `id` is the same in every range, and as a trace grows. */
type Identified = FunctionFacts & { id: number };

export interface FlameReply {
  total: number;
  count: number;
  matched: number;
  /** How many boxes, from the first, lead to the focus and so fill the width. */
  focus_depth: number;
  boxes: [depth: number, function_: number, total: number, self: number, count: number][];
  functions: Identified[];
}

export interface Box {
  function: Identified;
  total: number;
  self: number;
  count: number;
  depth: number;
  /** Shares of the whole width. */
  left: number;
  width: number;
  parent?: Box;
}

const UNKNOWN: Identified = { id: 0, name: "", module: "", file: null, line: null };

export function layOut(reply: FlameReply): Box[] {
  const whole = reply.boxes[reply.focus_depth - 1]?.[2] ?? reply.total;
  const path: Box[] = [];
  return reply.boxes.map(([depth, index, total, self, count]) => {
    const [parent, previous] = [path[depth - 1], path[depth]];
    const isSpine = depth < reply.focus_depth;
    const box = {
      function: reply.functions[index] ?? UNKNOWN,
      total,
      self,
      count,
      depth,
      left: previous ? previous.left + previous.width : (parent?.left ?? 0),
      width: isSpine ? 1 : total / whole,
      parent,
    };
    path.splice(depth, path.length, box);
    return box;
  });
}

/** What the server takes as the focus. */
export function pathOf(box: Box | undefined): number[] {
  const ids: number[] = [];
  for (let step = box; step; step = step.parent) ids.push(step.function.id);
  return ids.reverse();
}

export function neighbourOf(boxes: Box[], box: Box, key: string): Box | undefined {
  const row = boxes.filter((other) => other.depth === box.depth);
  return {
    ArrowUp: box.parent,
    ArrowDown: boxes.find((other) => other.parent === box),
    ArrowLeft: row[row.indexOf(box) - 1],
    ArrowRight: row[row.indexOf(box) + 1],
  }[key];
}
