// Asks the server. Times are nanoseconds, which a number holds exactly for 104 days.
import { batch, signal } from "@preact/signals";

export type Parameters = Record<string, string | number | undefined>;

/** Gives the parsed reply, or a Blob if it is no JSON. Fails with `Unreachable`, or with a refusal. */
export type Transport = (route: string, form: string, stop: AbortSignal) => Promise<unknown>;

/** The request got no answer, so it may work once the connection is back. */
export class Unreachable extends Error {}

export class Stopped extends Error {
  constructor() {
    super("stopped");
  }
}

const NO_ANSWER = "weft view does not answer";
const MOST_FORM_BYTES = 1 << 20;
// A browser opens six connections. One stays free, so that a busy server is not taken for a hung one.
const MOST_AT_ONCE = 5;
const PING_AFTER_MS = 1000;
const SILENT_AFTER_MS = 2500;
const LOST_AFTER_MS = 8000;

async function overHttp(route: string, body: string, signal: AbortSignal): Promise<unknown> {
  const unreachable = () => {
    throw new Unreachable(NO_ANSWER);
  };
  // The server would hang up on it, which looks like a broken connection.
  if (body.length > MOST_FORM_BYTES) throw new Error("the request is larger than 1 MiB");
  const options = { method: "POST", body, signal, keepalive: route === "stop" };
  const reply = await fetch(`api/${route}`, options).catch(unreachable);
  // Source is refused with the same status as a wrong token.
  if (reply.status === 403 && route !== "source")
    throw new Unreachable("another weft view has taken over this port");
  if (!reply.ok) throw new Error(await reply.text().catch(unreachable));
  const isJson = reply.headers.get("Content-Type") === "application/json";
  return (isJson ? reply.json() : reply.blob()).catch(unreachable);
}

let transport: Transport = overHttp;

/** Every request goes through it. Call this before the first. */
export function setTransport(other: Transport): void {
  transport = other;
}

let commonForm = "";

/** It is added to every question from now on. */
export function setCommonForm(form: string): void {
  commonForm = form;
}

/** Why the server cannot be reached, or null while it can. */
export const outage = signal<string | null>(null);
/** Grows whenever an outage ends. */
export const recoveries = signal(0);

function noteAnswer(): void {
  if (outage.peek() === null) return;
  batch(() => {
    outage.value = null;
    recoveries.value++;
  });
}

const page = Math.random().toString(36).slice(2);
let turn = 0;

/** Aborting one fails its request with the reason. */
const pending = new Set<AbortController>();
const queued: (() => void)[] = [];
let running = 0;
let isWatching = false;

export function encode(parameters: Parameters): string {
  const form = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters))
    if (value !== undefined && value !== "") form.set(name, String(value));
  return form.toString();
}

/** Requests on a dead connection would wait for many minutes. */
export function abandonRequests(reason = new Unreachable(NO_ANSWER)): void {
  if (pending.size) outage.value = reason.message;
  for (const request of pending) request.abort(reason);
}

// Only a question that needs no work tells a slow answer from a hung server.
async function watch(): Promise<void> {
  if (isWatching || !pending.size) return;
  isWatching = true;
  const notice = setTimeout(() => {
    outage.value ??= NO_ANSWER;
  }, SILENT_AFTER_MS);
  await transport("version", "", AbortSignal.timeout(LOST_AFTER_MS)).then(noteAnswer, (cause) => {
    if (cause instanceof Unreachable) abandonRequests(cause);
  });
  clearTimeout(notice);
  isWatching = false;
}

async function send(route: string, form: string, stop: AbortSignal): Promise<unknown> {
  if (running < MOST_AT_ONCE) running++;
  else await new Promise<void>((start) => queued.push(start));
  try {
    stop.throwIfAborted();
    return await transport(route, form, stop);
  } finally {
    const next = queued.shift();
    if (next) next();
    else running--;
  }
}

/** The turn of each channel's latest request, while the server may be working on it. */
const unanswered = new Map<string, number>();

function stopOnServer(channel: string): void {
  unanswered.delete(channel);
  const form = encode({ channel: page + channel, turn: ++turn });
  transport("stop", form, AbortSignal.timeout(LOST_AFTER_MS)).catch(() => undefined);
}

export function stopAllOnServer(): void {
  for (const channel of unanswered.keys()) stopOnServer(channel);
}

/**
 * A question on a channel makes the server drop the earlier ones of that channel. `stop` fails it
 * with `Stopped`, and if it has a channel, also ends the server's work on it.
 */
export async function ask<T>(
  route: string,
  form = "",
  channel?: string,
  stop?: AbortSignal,
): Promise<T> {
  const [request, own] = [new AbortController(), ++turn];
  const onStop = () => request.abort(new Stopped());
  const watching = setInterval(watch, PING_AFTER_MS);
  const isLatest = () => channel !== undefined && unanswered.get(channel) === own;
  if (stop?.aborted) onStop();
  stop?.addEventListener("abort", onStop);
  if (channel) unanswered.set(channel, own);
  pending.add(request);
  try {
    const body = channel ? `${form}&${encode({ channel: page + channel, turn: own })}` : form;
    const reply = await send(route, commonForm ? `${body}&${commonForm}` : body, request.signal);
    if (channel && isLatest()) unanswered.delete(channel);
    noteAnswer();
    return reply as T;
  } catch (cause) {
    const failure = request.signal.aborted ? request.signal.reason : cause;
    if (failure instanceof Unreachable) outage.value = failure.message;
    // Often the next question follows at once, and does the same.
    if (channel && failure instanceof Stopped)
      setTimeout(() => isLatest() && stopOnServer(channel));
    throw failure;
  } finally {
    pending.delete(request);
    clearInterval(watching);
    stop?.removeEventListener("abort", onStop);
  }
}

export function messageOf(failure: unknown): string {
  return failure instanceof Error ? failure.message : String(failure);
}
