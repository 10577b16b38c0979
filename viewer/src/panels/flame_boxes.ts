// Lays out the server's boxes: parents before their children, and the heaviest child first.
import type { FunctionFacts } from "../api/types";

export interface FlameReply {
  total: number;
  count: number;
  matched: number;
  /** How many boxes, from the first, lead to the focus and so fill the width. */
  focus_depth: number;
  boxes: [depth: number, function_: number, total: number, self: number, count: number][];
  functions: FunctionFacts[];
}

export interface Box {
  function: FunctionFacts;
  total: number;
  self: number;
  count: number;
  depth: number;
  /** Shares of the whole width. */
  left: number;
  width: number;
  parent?: Box;
  /** Among its siblings. */
  rank: number;
}

const UNKNOWN: FunctionFacts = { name: "", module: "", file: null, line: null };

export function layOut(reply: FlameReply, focus: number[]): Box[] {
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
      rank: isSpine ? (focus[depth] ?? 0) : (previous?.rank ?? -1) + 1,
    };
    path.splice(depth, path.length, box);
    return box;
  });
}

/** What the server takes as the focus. */
export function ranksOf(box: Box | undefined): number[] {
  const ranks: number[] = [];
  for (let step = box; step; step = step.parent) ranks.push(step.rank);
  return ranks.reverse();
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
