// Answers the page's questions from what the file holds, in place of a server.
import { setTransport } from "../api/client";
import { startEngine } from "./engine";
import { Lane } from "./lanes";
import { readParts } from "./parts";

// The trace never changes, and a question's own signal stops the work on it.
const FIXED_ANSWERS: Record<string, object> = { version: { version: 1, live: false }, stop: {} };

async function openLanes(): Promise<(route: string) => Lane> {
  const parts = await readParts();
  const { readerOf } = await startEngine(parts.code);
  const withOutlines = [new Lane(parts, 1, true), new Lane(parts, 1, true)];
  const others = new Lane(parts, 2, false);
  return (route) => withOutlines[readerOf(route)] ?? others;
}

const lanes = openLanes();
lanes.catch(() => undefined); // each question tells of it

setTransport(async (route, form, stop) => {
  const laneOf = await lanes;
  if (route in FIXED_ANSWERS) return FIXED_ANSWERS[route];
  const reply = await laneOf(route).ask(route, form, stop);
  if ("refusal" in reply) throw new Error(reply.refusal);
  return "file" in reply ? reply.file : JSON.parse(reply.json);
});
