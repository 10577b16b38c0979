// The panels say no less than the reports, and give the right reason when they are empty.
import { statSync } from "node:fs";
import { expect } from "@playwright/test";
import { formatBytes, formatMoment } from "../src/text";
import { needsSamples, test } from "./fixtures";
import { run, Trace } from "./weft";

function reportOf<T>(kind: string, trace: Trace): T {
  return JSON.parse(run("report", kind, trace.path, "--format", "json")) as T;
}

test("Memory has the time of the peak, and the report's tables", async ({ viewer, studio }) => {
  const trace = studio.record("heap", "--heap", "--no-sample");
  type Rows = Record<string, number>[];
  const { pools, sizes } = reportOf<{ pools: Rows; sizes: Rows }>("heap", trace);
  await viewer.open(trace, { tab: "memory", memory: "sizes" });
  await expect(viewer.panel).toContainText(`at ${formatMoment(pools[0]?.peak_ns ?? 0)}`);
  expect(await viewer.table("Sizes", "Up to", "Blocks")).toEqual(
    sizes.map((size) => [size.up_to_bytes, size.blocks]),
  );
  await viewer.page.getByRole("button", { name: "Pools" }).click();
  await expect
    .poll(() => viewer.table("Pools", "Peak", "At"))
    .toEqual(pools.map((pool) => [pool.peak_bytes, pool.peak_ns]));
});

test("Leaks has each caveat of the report", async ({ viewer, studio, page }) => {
  const trace = studio.record("doom", "--heap", "--no-sample");
  await viewer.open(trace, { tab: "memory", memory: "leaks" });
  const report = run("report", "leaks", trace.path).replace(/\s+/g, " ");
  const caveats = await page.getByLabel("Caveats").getByRole("listitem").allTextContents();
  expect(caveats).toEqual([
    expect.stringMatching(/^Not scanned/),
    expect.stringMatching(/no chance/),
  ]);
  for (const caveat of caveats) expect(report).toContain(caveat);
  await viewer.showTab("Recording");
  await expect(page.getByRole("table", { name: "Last messages" })).toContainText("farewell");
});

test("zones off the CPU, frames and threads equal the reports", async ({ viewer, game, page }) => {
  needsSamples(game);
  const expectRows = (table: string, heading: string, kind: string, list: string, key: string) =>
    expect
      .poll(() => viewer.table(table, heading))
      .toEqual(
        reportOf<Record<string, Record<string, number>[]>>(kind, game)[list]?.map((row) => [
          row[key],
        ]),
      );
  await viewer.open(game, { zones: "off_cpu" });
  await expectRows("Zones off the CPU", "Blocked", "zones", "zones", "blocked_ns");
  await page.getByRole("button", { name: "Frames", exact: true }).click();
  await expectRows("Frames", "p99", "frames", "frames", "p99_ns");
  await viewer.showTab("Functions");
  await page.getByRole("button", { name: "By thread" }).click();
  await expectRows("CPU by thread", "CPU", "cpu", "threads", "cpu_ns");
  await page.getByRole("button", { name: "By zone" }).click();
  await expectRows("CPU by zone", "CPU", "cpu", "zones", "self_ns");
});

test("an empty panel gives the right reason", async ({ viewer, studio, game, page }) => {
  const notice = viewer.panel.getByRole("status");
  await viewer.open(game, { tab: "locks", range: "1_2" });
  await expect(notice).toContainText("They were not recorded. They come from weft record --locks");
  await viewer.showTab("Zones");
  await expect(notice).toContainText("No zones in the selected range");
  await page.getByRole("button", { name: "Show all of the time" }).click();
  await page.getByLabel("Filter zones").fill("absent");
  await expect(notice).toContainText("No zones that match “absent”");
  const audio = game.value("SELECT thread FROM threads WHERE name = 'audio'");
  await viewer.open(game, { tab: "messages", threads: audio });
  await expect(notice).toContainText("No messages in the selected threads");

  await viewer.open(studio.record("nothing", "--locks", "--calls", "absent", "--no-sample"));
  await viewer.showTab("Locks");
  await expect(notice).toContainText("No thread found a lock taken");
  await viewer.showTab("Calls");
  await expect(notice).toContainText("Their source gave nothing: --calls 'absent' matched no");
  await viewer.showTab("Flame graph");
  await expect(notice).toContainText("They were not recorded");
});

test("an import has its own size, and no process that still runs", async ({ viewer, studio }) => {
  const path = studio.importZones("small", ["one"]).path.replace(/weft$/, "json");
  await viewer.open(new Trace(path), { tab: "trace" });
  await expect(viewer.fact("File")).toContainText(formatBytes(statSync(path).size));
  expect(await viewer.table("Processes", "Ending")).toEqual([["not in the imported file"]]);
  await viewer.showTab("Memory");
  await expect(viewer.panel).toContainText("The imported file");
});

test("source that is refused is no outage", async ({ viewer, game, page }) => {
  await viewer.open(game, { tab: "source", file: "unnamed.c" });
  await expect(page.getByRole("alert")).toHaveText(/the trace names no file 'unnamed.c'/);
});
