// The page, as a user sees and works it.
import type { ChildProcess } from "node:child_process";
import { readFileSync } from "node:fs";
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { Studio, start, type Trace, urlIn } from "./weft";

export interface Zone {
  name: string;
  thread: number;
  depth: number;
  start_ns: number;
  dur_ns: number;
}

export class Viewer {
  readonly canvas: Locator;
  readonly panel: Locator;
  readonly tooltip: Locator;
  readonly processes: ChildProcess[] = [];

  constructor(readonly page: Page) {
    this.canvas = page.getByLabel("Timeline", { exact: true });
    this.panel = page.getByRole("tabpanel");
    this.tooltip = page.getByRole("tooltip");
  }

  async open(
    trace: Trace,
    state: Record<string, string | number> = {},
    ...options: string[]
  ): Promise<void> {
    const server = start("view", trace.path, "--no-open", ...options);
    this.processes.push(server);
    const fragment = Object.entries(state).map(
      ([key, value]) => `${key}=${encodeURIComponent(value)}`,
    );
    await this.page.goto(`${await urlIn(server.stdout)}#${fragment.join("&")}`);
    await this.settle();
  }

  /** Until all that was asked for has come and is painted. */
  async settle(): Promise<void> {
    const frames = () =>
      this.page.evaluate(
        () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
      );
    await expect(this.canvas).toBeVisible();
    await frames();
    await expect(this.page.locator('[aria-busy="true"]')).toHaveCount(0);
    await frames();
  }

  /** A part of the URL's state. */
  state(key: string): string | null {
    return new URLSearchParams(new URL(this.page.url()).hash.slice(1)).get(key);
  }

  /** The range of that key, once it differs from `old`. */
  async range(
    key: "view" | "range",
    old: [number, number] | null = null,
  ): Promise<[number, number]> {
    await expect.poll(() => this.state(key) ?? "").not.toBe(old?.join("_") ?? "");
    const [from = 0, to = 0] = (this.state(key) ?? "").split("_").map(Number);
    return [from, to];
  }

  /** The place on the screen at a share of the timeline's width. */
  async place(share: number, y = 0): Promise<[number, number]> {
    const box = await this.canvas.boundingBox();
    if (!box) throw new Error("the timeline is hidden");
    return [Math.round(box.x + box.width * share), box.y + y];
  }

  track(name: string | RegExp): Locator {
    return this.page
      .getByLabel("Tracks", { exact: true })
      .getByRole("listitem")
      .filter({ has: this.page.getByText(name, { exact: true }) });
  }

  /** Points at a row of a track, counted from its last. */
  async hover(track: string, share: number, rowsFromBottom = 0): Promise<[number, number]> {
    const box = await this.track(track).boundingBox();
    if (!box) throw new Error(`the track ${track} is hidden`);
    const [x] = await this.place(share);
    const y = box.y + box.height - 14 - 19 * rowsFromBottom;
    await this.page.mouse.move(x, y);
    return [x, y];
  }

  async showTab(name: string): Promise<void> {
    await this.page.getByRole("tab", { name, exact: true }).click();
    await this.settle();
  }

  fact(name: string, within = this.panel): Locator {
    return within.locator(`dt:text-is("${name}") + dd`);
  }

  /** Some columns of a table. A figure comes unrounded, as its tooltip gives it. */
  async table(name: string, ...headings: string[]): Promise<(string | number)[][]> {
    return this.page.getByRole("table", { name, exact: true }).evaluateAll((tables, wanted) => {
      const [head, ...rows] = (tables[0] as HTMLTableElement | undefined)?.rows ?? [];
      const all = [...(head?.cells ?? [])].map((cell) => cell.textContent);
      const read = (cell?: HTMLElement) => {
        const figure = (cell?.title || cell?.textContent)?.match(/^(-?[\d,]+)( ns| bytes)?$/)?.[1];
        return figure ? Number(figure.replaceAll(",", "")) : (cell?.textContent ?? "");
      };
      return rows.map((row) => wanted.map((heading) => read(row.cells[all.indexOf(heading)])));
    }, headings);
  }

  /** Waits until those columns hold the rows of the query. */
  async expectTable(name: string, headings: string[], trace: Trace, sql: string): Promise<void> {
    const rows = trace.query<object>(sql).map((row) => Object.values(row));
    expect(rows.length, `rows of ${sql}`).toBeGreaterThan(0);
    await expect.poll(() => this.table(name, ...headings)).toEqual(rows);
  }
}

export function exactly(ns: number): string {
  return `${ns.toLocaleString("en-US")} ns`;
}

export function around({ start_ns, dur_ns }: Zone): string {
  return `${start_ns - dur_ns}_${start_ns + 2 * dur_ns}`;
}

/** What the table's button saves. */
export async function downloaded(table: Locator): Promise<string> {
  const button = table.getByLabel("Download as CSV");
  if (process.env.WEFT_BROWSER !== "firefox") {
    const [download] = await Promise.all([table.page().waitForEvent("download"), button.click()]);
    expect(download.suggestedFilename()).toMatch(/\.csv$/);
    return readFileSync(await download.path(), "utf8");
  }
  // Firefox's driver tells of no download, so this takes the file on its way there.
  const saved = await table.page().evaluateHandle(() => ({
    file: new Promise<Blob>((resolve) => {
      URL.createObjectURL = (file: Blob) => {
        resolve(file);
        return "";
      };
      HTMLAnchorElement.prototype.click = () => {};
    }),
  }));
  await button.click();
  return saved.evaluate(async ({ file }) =>
    new TextDecoder("utf-8", { ignoreBOM: true }).decode(await (await file).arrayBuffer()),
  );
}

export function needsSamples(trace: Trace): void {
  test.skip(!trace.value("SELECT count(*) FROM samples"), "this machine gives no CPU samples");
}

export const test = base.extend<{ viewer: Viewer; game: Trace }, { studio: Studio }>({
  studio: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads the dependencies from it
    async ({}, use) => {
      const studio = new Studio();
      await use(studio);
      studio.remove();
    },
    { scope: "worker" },
  ],
  game: ({ studio }, use) => use(studio.record("game", "--waits")),
  // Every test also checks that the page neither throws nor looks beyond its server.
  viewer: async ({ page }, use) => {
    const viewer = new Viewer(page);
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(String(error.stack)));
    page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
    page.on(
      "console",
      (line) => line.text().includes("Content Security") && faults.push(line.text()),
    );
    page.on(
      "request",
      (sent) =>
        /^(http:\/\/127\.0\.0\.1|file|blob|data):/.test(sent.url()) || faults.push(sent.url()),
    );
    await use(viewer);
    for (const process of viewer.processes) process.kill();
    expect(faults).toEqual([]);
  },
});
