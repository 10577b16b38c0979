// A thread with an engine. Its first message has the engine's parts, and each later one a question.
import { type Engine, type Reply, startEngine } from "./engine";

export interface Parts {
  code: WebAssembly.Module;
  contents: Uint8Array;
  trace: Uint8Array;
}

export interface Question {
  route: string;
  form: string;
}

/** After a failure the worker is of no more use. */
export type Outcome = Reply | { failure: string };

let engine: Promise<Engine> | undefined;

async function start({ code, contents, trace }: Parts): Promise<Engine> {
  const started = await startEngine(code);
  started.load(contents, trace);
  return started;
}

async function answer(started: Promise<Engine>, { route, form }: Question): Promise<Outcome> {
  try {
    return (await started).answer(route, form);
  } catch (failure) {
    return { failure: failure instanceof Error ? failure.message : String(failure) };
  }
}

addEventListener("message", async ({ data }: MessageEvent<Parts & Question>) => {
  if (engine) postMessage(await answer(engine, data));
  else engine = start(data);
});
