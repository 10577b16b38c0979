// What every table does: it sorts, extends, and is copied and downloaded whole.
import { readFileSync } from "node:fs";
import { expect, type Locator, type Page } from "@playwright/test";
import { downloaded, test } from "./fixtures";
import { run } from "./weft";

const ODD_NAMES = [
  "=1+1",
  " @SUM(A1)",
  "-2",
  "a,b",
  "a;=b",
  'say "hi"',
  "two\nlines",
  "\n+x",
  "tab\there\r\u0001\u007f\u0085\u202e",
  "größe 寸法 🙂",
];
const MANY = Array.from({ length: 1200 }, (_, i) => `zone ${`${(i * 7) % 1200}`.padStart(4, "0")}`);
const ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";

const tableOf = (page: Page, name: string) => page.getByRole("table", { name, exact: true });
const rowsOf = (table: Locator) => table.locator("tbody tr");
const sortBy = (table: Locator, name: string) =>
  table.locator("thead").getByRole("button", { name, exact: true }).click();

// Browsers differ in who may read the clipboard, but all of them paste.
async function pasted(page: Page): Promise<string> {
  const field = await page.evaluateHandle(() => {
    const area = document.body.appendChild(document.createElement("textarea"));
    area.focus({ preventScroll: true });
    return area;
  });
  await page.keyboard.press("Control+v");
  return field.evaluate((area) => {
    area.remove();
    return area.value;
  });
}

/** Some columns of CSV, each cell as it is written. */
function cellsOf(csv: string, ...keys: string[]): string[][] {
  const records: string[][] = [[]];
  for (const [, cell = "", end] of csv.matchAll(/((?:"[^"]*")+|[^,\n]*)([,\n])/g)) {
    records.at(-1)?.push(cell);
    if (end === "\n") records.push([]);
  }
  const [header = [], ...rows] = records.slice(0, -1);
  return rows.map((row) => keys.map((key) => row[header.indexOf(key)] ?? `no ${key}`));
}

test("a table's CSV is that of the report", async ({ viewer, studio, page }) => {
  const trace = studio.importZones("odd", [...ODD_NAMES, ...MANY]);
  await viewer.open(trace);
  const csv = await downloaded(tableOf(page, "Zones"));
  expect(csv[0]).toBe("\ufeff");
  const keys = ["name", "count", "self_ns", "total_ns", "median_ns", "max_ns", "file"];
  const report = cellsOf(run("report", "zones", trace.path, "--format", "csv"), ...keys);
  expect(report).toHaveLength(ODD_NAMES.length + MANY.length);
  expect(cellsOf(csv.slice(1), ...keys)).toEqual(report);

  await tableOf(page, "Zones").getByLabel("Copy as CSV").click();
  await expect(page.getByLabel("Copied")).toBeVisible();
  const copied = await pasted(page);
  expect(copied.trimEnd().split("\n")).toHaveLength(1 + report.length);
  expect(copied).toContain('\n"two\\nlines",');
});

test("rows that are copied by hand are one line each", async ({ viewer, game, page }) => {
  await viewer.open(game);
  const rows = rowsOf(tableOf(page, "Zones"));
  const lines = await rows.evaluateAll((all: HTMLTableRowElement[]) =>
    all.map((row) => `${[...row.cells].map((cell) => cell.textContent).join("\t")}\n`),
  );
  await rows.first().press("Control+c");
  await expect.poll(() => pasted(page)).toBe(lines[0]);
  await tableOf(page, "Zones")
    .locator("tbody")
    .evaluate((body) => getSelection()?.selectAllChildren(body));
  await page.keyboard.press("Control+c");
  expect(await pasted(page)).toBe(lines.join(""));
});

test("a cut list says so, extends, and sorts as a whole", async ({ viewer, studio, page }) => {
  const trace = studio.importZones("many", MANY);
  await viewer.open(trace);
  const table = tableOf(page, "Zones");
  const scroll = () => table.locator("..").evaluate((scroller) => scroller.scrollTop);
  await expect(viewer.panel).toContainText("These are the first 250 of 1,200.");
  await page.getByRole("button", { name: "Show more" }).click();
  await expect(rowsOf(table)).toHaveCount(1000);
  expect(await scroll()).toBeGreaterThan(0);

  const names = (order: string) => `SELECT name FROM zones ORDER BY ${order} LIMIT 250`;
  await sortBy(table, "Zone");
  await viewer.expectTable("Zones", ["Zone"], trace, names("name"));
  expect(await scroll()).toBe(0);
  await sortBy(table, "Zone");
  await viewer.expectTable("Zones", ["Zone"], trace, names("name DESC"));
  await expect.poll(() => viewer.state("zone-order")).toBe("-name");
  await page.reload();
  await viewer.expectTable("Zones", ["Zone"], trace, names("name DESC"));
  await sortBy(table, "Self");
  await sortBy(table, "Self");
  await viewer.expectTable("Zones", ["Zone"], trace, names("self_ns"));

  await rowsOf(table).last().getByRole("cell").first().click();
  await viewer.settle();
  expect(await scroll()).toBeGreaterThan(0);
  await page.getByLabel("Filter zones").fill("zone 0");
  await expect(viewer.panel).toContainText("of 1,000.");
  expect(await scroll()).toBe(0);
});

test("a chosen row stays chosen when it moves", async ({ viewer, studio, page }) => {
  const trace = studio.record("heap", "--heap", "--no-sample");
  await viewer.open(trace, { tab: "memory", memory: "blocks" });
  const table = tableOf(page, "Blocks");
  const chosen = table.locator("tr.chosen");
  await table.getByTitle("2,000 bytes").click();
  await sortBy(table, "Size");
  await viewer.showTab("SQL");
  await viewer.showTab("Memory");
  await expect(chosen.getByTitle("2,000 bytes")).toBeVisible();
  const from = trace.value("SELECT time_ns FROM allocations WHERE size = 2000");
  await expect.poll(() => page.url()).toMatch(/^(?=.*tab=memory)(?=.*-order=)/);
  await page.goto(`${page.url()}&range=${from}_${from + 1e10}`);
  await expect(table.getByTitle("1,000 bytes")).toHaveCount(0);
  await expect(chosen.getByTitle("2,000 bytes")).toBeVisible();
});

test("the flame graph keeps its focus in another range", async ({ viewer, game, page }) => {
  await viewer.open(game, { tab: "flame", profile: "zones" });
  const boxes = page.getByRole("toolbar", { name: "Flame graph" }).getByRole("button");
  await boxes.filter({ hasText: "physics" }).click();
  await expect.poll(() => viewer.state("focus")).not.toBeNull();
  const end = game.value("SELECT start_ns FROM frames WHERE number = 20");
  await page.goto(`${page.url()}&range=0_${end}`);
  await expect(viewer.panel).not.toContainText("in 101 zones");
  await viewer.settle();
  await expect(boxes).toHaveText(["physics"]);
});

test("Calls sorts, and keeps no filter that nobody typed", async ({ viewer, studio, page }) => {
  const trace = studio.record("heap", "--calls", "usleep(uint)->int,malloc", "--no-sample");
  await viewer.open(trace, { tab: "calls" });
  const names = "SELECT name FROM calls GROUP BY name ORDER BY count(*) DESC";
  await sortBy(tableOf(page, "Called functions"), "Count");
  await viewer.expectTable("Called functions", ["Function"], trace, names);
  await viewer.panel.getByText("malloc", { exact: true }).click();
  await sortBy(tableOf(page, "Calls"), "Duration");
  const each = "SELECT dur_ns FROM calls WHERE name = 'malloc' ORDER BY dur_ns DESC";
  await viewer.expectTable("Calls", ["Duration"], trace, each);
  const csv = await downloaded(tableOf(page, "Calls"));
  expect(cellsOf(csv, "dur_ns")).toEqual(
    cellsOf(run("query", trace.path, each, "--format", "csv"), "dur_ns"),
  );
  expect(cellsOf(csv, "thread")[0]?.[0]).toMatch(/^main \(\d+\)$/);
  await expect(page.getByLabel("Filter calls")).toHaveValue("");
  await page.getByRole("button", { name: "By function" }).click();
  await viewer.expectTable("Called functions", ["Function"], trace, names);
});

test("a query's result extends, sorts and downloads whole", async ({ viewer, studio, page }) => {
  const trace = studio.importZones("odd", [...ODD_NAMES, ...MANY]);
  const sql = "SELECT name, -dur_ns AS n, dur_ns / 7.0 AS n, NULL AS ';' FROM zones; -- all";
  await viewer.open(trace, { tab: "sql", sql });
  const table = tableOf(page, "Result");
  expect(await downloaded(table)).toBe(`\ufeff${run("query", trace.path, sql, "--format", "csv")}`);
  await sortBy(table, "n:1");
  const longest = "SELECT -dur_ns FROM zones ORDER BY dur_ns DESC LIMIT 250";
  await viewer.expectTable("Result", ["n"], trace, longest);
  for (const count of [1000, ODD_NAMES.length + MANY.length]) {
    await page.getByRole("button", { name: "Show more" }).click();
    await expect(rowsOf(table)).toHaveCount(count);
  }
  await expect(page.getByRole("button", { name: "Show more" })).toHaveCount(0);
});

test("the console keeps its draft, runs again, and stops", async ({ viewer, game, page }) => {
  await viewer.open(game, { tab: "sql" }, "--sql-limit", "1000s");
  const editor = page.getByRole("textbox", { name: "SQL" });
  const runs = page.getByRole("button", { name: "Run", exact: true });
  const value = async () => (await viewer.table("Result", "r"))[0]?.[0];
  await editor.fill("SELECT random() AS r");
  await runs.click();
  await expect.poll(value).toBeTruthy();
  const first = await value();
  await runs.click();
  await expect.poll(async () => (await value()) ?? first).not.toBe(first);

  const endless = `${ENDLESS} SELECT max(i) FROM n`;
  await editor.fill(endless);
  await viewer.showTab("Zones");
  await viewer.showTab("SQL");
  await expect(editor).toHaveValue(endless);

  const ticks = () =>
    Number(readFileSync(`/proc/${viewer.processes[0]?.pid}/stat`, "utf8").split(" ")[13]);
  const ticksInAWhile = async () => {
    const before = ticks();
    await page.waitForTimeout(1000);
    return ticks() - before;
  };
  await runs.click();
  await expect.poll(ticksInAWhile).toBeGreaterThan(2);
  await page.getByRole("button", { name: "Stop", exact: true }).click();
  await expect(viewer.panel.getByRole("heading")).toHaveText("Stopped");
  await expect.poll(ticksInAWhile).toBe(0);
});

test("a long name loses its templates' arguments, not its end", async ({
  viewer,
  studio,
  page,
}) => {
  const long = `std::map<${"std::basic_string<char>, ".repeat(12)}int>::find`;
  await viewer.open(studio.importZones("templates", ["max<long>", long]));
  await expect
    .poll(() => viewer.table("Zones", "Zone"))
    .toEqual([["std::map<…>::find"], ["max<long>"]]);
  expect(await downloaded(tableOf(page, "Zones"))).toContain(long);
});
