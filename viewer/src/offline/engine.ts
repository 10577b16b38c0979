// Runs the routes of `weft view` as WebAssembly. src/tool/cli/wasm/engine.c is the other side.

export type Reply = { json: string } | { file: Blob } | { refusal: string };

export interface Engine {
  /** The server's `enum reader_kind`. */
  readerOf: (route: string) => number;
  /** Comes once, before the first answer. */
  load: (contents: Uint8Array, trace: Uint8Array) => void;
  /** If it throws, the engine must not be used again. */
  answer: (route: string, form: string) => Reply;
}

interface Exports {
  memory: WebAssembly.Memory;
  _initialize: () => void;
  allocate: (size: number) => number;
  reader_of: (route: number) => number;
  load: (contents: number, contentsSize: number, trace: number, traceSize: number) => void;
  answer: (route: number, form: number) => void;
}

// Of WASI.
const [SUCCESS, BAD_DESCRIPTOR] = [0, 8];
const REAL_TIME = 0;

/** A system with a clock and chance, and without files. */
function systemCalls(memory: () => ArrayBuffer): Record<string, (...values: never[]) => number> {
  return {
    clock_time_get(clock: number, _precision: bigint, time: number) {
      const ms = clock === REAL_TIME ? Date.now() : performance.now();
      new DataView(memory()).setBigUint64(time >>> 0, BigInt(Math.round(ms * 1e6)), true);
      return SUCCESS;
    },
    random_get(at: number, size: number) {
      crypto.getRandomValues(new Uint8Array(memory(), at >>> 0, size));
      return SUCCESS;
    },
    environ_sizes_get(count: number, size: number) {
      for (const at of [count, size]) new DataView(memory()).setUint32(at >>> 0, 0);
      return SUCCESS;
    },
    environ_get: () => SUCCESS,
    // weft exits for no other reason.
    proc_exit() {
      throw new Error("it ran out of memory");
    },
  };
}

export async function startEngine(code: WebAssembly.Module): Promise<Engine> {
  // Addresses from 2 GiB on arrive as negative numbers.
  const bytesAt = (at: number, size: number) =>
    new Uint8Array(engine.memory.buffer, at >>> 0, size);
  const textAt = (at: number, size: number) => new TextDecoder().decode(bytesAt(at, size));
  let reply: Reply;
  let pieces: Blob[] = [];
  const instance = await WebAssembly.instantiate(code, {
    wasi_snapshot_preview1: new Proxy(
      systemCalls(() => engine.memory.buffer),
      { get: (calls, name: string) => calls[name] ?? (() => BAD_DESCRIPTOR) },
    ),
    page: {
      piece: (at: number, size: number) => pieces.push(new Blob([bytesAt(at, size)])),
      finish(at: number, size: number) {
        reply = pieces.length ? { file: new Blob(pieces) } : { json: textAt(at, size) };
      },
      refuse(at: number, size: number) {
        reply = { refusal: textAt(at, size) };
      },
    },
  });
  const engine = instance.exports as unknown as Exports;
  const copy = (bytes: Uint8Array) => {
    const at = engine.allocate(bytes.length);
    bytesAt(at, bytes.length).set(bytes);
    return at;
  };
  const copyText = (text: string) => copy(new TextEncoder().encode(text));
  engine._initialize();
  return {
    readerOf: (route) => engine.reader_of(copyText(route)),
    load: (contents, trace) =>
      engine.load(copy(contents), contents.length, copy(trace), trace.length),
    answer(route, form) {
      pieces = [];
      engine.answer(copyText(route), copyText(form));
      return reply;
    },
  };
}
