// Records the scenes of tests/programs/scenes.c, and asks the command line about them.
import {
  type ChildProcessWithoutNullStreams,
  execFileSync,
  spawn,
  spawnSync,
} from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILD = process.env.WEFT_BUILD ?? "";
const WEFT = join(BUILD, "bin", "weft");

/** What the command prints. */
export function run(...words: string[]): string {
  return String(execFileSync(WEFT, words, { stdio: "pipe", maxBuffer: 1 << 28 }));
}

export class Trace {
  constructor(readonly path: string) {}

  query<T>(sql: string): T[] {
    return JSON.parse(run("query", this.path, sql, "--format", "json")) as T[];
  }

  /** Gives the path of the page. */
  exportPage(...options: string[]): string {
    const page = `${this.path}.html`;
    const words = ["export", this.path, "--format", "html", "-o", page, ...options];
    execFileSync(WEFT, words, { cwd: ROOT, stdio: "pipe" });
    return page;
  }

  row<T>(sql: string): T {
    const [row] = this.query<T>(sql);
    if (!row) throw new Error(`no row for ${sql}`);
    return row;
  }

  value(sql: string): number {
    return Number(Object.values(this.row<object>(sql))[0]);
  }
}

/** A folder with the program, in which each scene is recorded once. */
export class Studio {
  readonly folder = mkdtempSync(join(tmpdir(), "weft-browser-"));
  readonly program = join(this.folder, "scenes");

  constructor() {
    const inputs = ["tests/programs/scenes.c", join(BUILD, "lib", "libweft.a")];
    const flags = ["-O1", "-g", "-pthread", "-Iinclude", "-o", this.program];
    execFileSync("gcc", [...flags, ...inputs], { cwd: ROOT });
  }

  record(scene: string, ...options: string[]): Trace {
    const path = join(this.folder, `${scene}${options.join("")}.weft`.replaceAll("*", ""));
    if (!existsSync(path)) spawnSync(WEFT, ["record", "-o", path, ...options, this.program, scene]);
    return new Trace(path);
  }

  /** Of tests/programs/gl_scene.c on Mesa's software renderer, or null if that is missing. */
  recordGl(): Trace | null {
    const has = (name: string) => `${execFileSync("gcc", [`-print-file-name=${name}`])}`[0] === "/";
    if (!["libEGL_mesa.so.0", "libEGL.so", "libOpenGL.so"].every(has)) return null;
    const [program, path] = [join(this.folder, "gl_scene"), join(this.folder, "gl.weft")];
    const inputs = ["tests/programs/gl_scene.c", join(BUILD, "lib", "libweft.a")];
    const env = { ...process.env, LIBGL_ALWAYS_SOFTWARE: "1", MESA_SHADER_CACHE_DISABLE: "true" };
    execFileSync("gcc", ["-Iinclude", "-o", program, ...inputs, "-lOpenGL", "-lEGL"], {
      cwd: ROOT,
    });
    execFileSync(WEFT, ["record", "-o", path, "--gpu-draws", "--no-sample", program], {
      env,
      stdio: "pipe",
    });
    return new Trace(path);
  }

  /** A trace with one zone for each name. Each lasts a microsecond longer than the one before. */
  importZones(title: string, names: string[]): Trace {
    const path = join(this.folder, title);
    const events = names.map((name, i) => ({ name, ph: "X", pid: 1, ts: i * 1e4, dur: i + 1 }));
    writeFileSync(`${path}.json`, JSON.stringify(events));
    run("import", `${path}.json`, "-o", `${path}.weft`);
    return new Trace(`${path}.weft`);
  }

  remove(): void {
    rmSync(this.folder, { recursive: true });
  }
}

export function start(...words: string[]): ChildProcessWithoutNullStreams {
  return spawn(WEFT, words, { cwd: ROOT, env: { ...process.env, BROWSER: "true" } });
}

export function urlIn(stream: Readable): Promise<string> {
  let text = "";
  return new Promise((resolve, reject) => {
    stream.on("data", (data) => {
      text += data;
      const url = text.match(/(http:\S+)\n/)?.[1];
      if (url) resolve(url);
    });
    stream.on("end", () => reject(new Error(`weft printed no URL: ${text}`)));
  });
}
