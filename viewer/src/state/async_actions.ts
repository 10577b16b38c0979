// Finds on the timeline a span or a flow that a report names.
import { batch } from "@preact/signals";
import { ask, encode } from "../api/client";
import { FLOW_TRACK, labelOfSpan } from "../api/events";
import { askRows } from "../api/sql";
import { type CellsReply, decode, keyOf } from "../timeline/pictures";
import { complain, revealAndInspect } from "./actions";
import { tracks } from "./trace";

// Only the timeline knows in which lane a span lies.
export function revealSpan(name: string, start_ns: number, dur_ns: number): void {
  const spans = tracks.value.rows
    .filter((row) => row.layer === "spans" && row.title === name)
    .map((row) => `${row.owner}-0-${row.depth + 1}`)
    .join("-");
  const label = labelOfSpan({ start_ns, dur_ns });
  ask<CellsReply>("cells", encode({ spans, from: start_ns, to: start_ns + 1 })).then((reply) => {
    const picture = decode(reply);
    const { owner = 0, depth = 0 } =
      reply.rows.find((row) => picture.spans.get(keyOf(row))?.some((it) => it.label === label)) ??
      {};
    if (owner) batch(() => revealAndInspect({ layer: "spans", owner, depth, start_ns, dur_ns }));
  }, complain);
}

export function revealStep(owner: number, start_ns: number): void {
  batch(() => revealAndInspect({ layer: "flows", owner, depth: 0, start_ns, dur_ns: 0 }));
}

export function revealFlow(flow: number, at: number): void {
  const sql = `SELECT ${FLOW_TRACK} AS track FROM flows WHERE flow = ${flow} AND time_ns = ${at}`;
  askRows<{ track: number }>(sql).then(([step]) => step && revealStep(step.track, at), complain);
}
