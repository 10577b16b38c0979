import { expect } from "@playwright/test";
import { formatDuration } from "../src/text";
import { around, exactly, needsSamples, test, type Zone } from "./fixtures";

const ZONE_COLUMNS = ["Zone", "Count", "Self", "Total", "Max"];
const LEAVES = "FROM samples JOIN stacks ON stacks.stack = samples.stack AND depth = 0";

function zonesWhere(condition: string, order = "sum(self_ns)"): string {
  return `SELECT name, count(*), sum(self_ns), sum(dur_ns), max(dur_ns) FROM zones
    WHERE ${condition} GROUP BY name ORDER BY ${order} DESC, name`;
}

test("zone statistics equal SQL, for the trace, a range and a thread", async ({
  viewer,
  game,
  page,
}) => {
  await viewer.open(game);
  await viewer.expectTable("Zones", ZONE_COLUMNS, game, zonesWhere("1"));
  await page.getByRole("button", { name: "Count", exact: true }).click();
  await viewer.expectTable("Zones", ZONE_COLUMNS, game, zonesWhere("1", "count(*)"));

  const middle = game.value("SELECT start_ns FROM frames WHERE number = 20");
  await viewer.open(game, { view: `0_${2 * middle}` });
  await page.mouse.move(...(await viewer.place(0.01, 12)));
  await page.mouse.down();
  await page.mouse.move(...(await viewer.place(0.5, 12)));
  await page.mouse.up();
  const [from, to] = await viewer.range("range");
  const part = (of: string) => `min(${of}.end_ns, ${to}) - max(${of}.start_ns, ${from})`;
  const inRange = `WITH touching AS MATERIALIZED
      (SELECT * FROM zones WHERE end_ns > ${from} AND start_ns < ${to})
    SELECT name, count(*), sum(${part("z")} - (SELECT total(${part("child")}) FROM touching child
        WHERE child.thread = z.thread AND child.depth = z.depth + 1
        AND child.start_ns >= z.start_ns AND child.end_ns <= z.end_ns)),
      sum(${part("z")}), max(dur_ns)
    FROM touching z GROUP BY name ORDER BY 3 DESC, name`;
  await viewer.expectTable("Zones", ZONE_COLUMNS, game, inRange);

  await page.getByLabel("Clear the range").click();
  await page.getByRole("button", { name: /^audio/ }).click();
  await viewer.expectTable("Zones", ZONE_COLUMNS, game, zonesWhere("name = 'mix'"));
});

test("the histogram holds every zone, and leads to the slowest", async ({ viewer, game, page }) => {
  await viewer.open(game);
  await page.getByRole("row", { name: /^render/ }).click();
  await expect(viewer.panel.getByRole("heading").first()).toHaveText("render");
  const bars = await page
    .locator("figure button")
    .evaluateAll((all: HTMLElement[]) => all.map((bar) => Number.parseInt(bar.title, 10)));
  expect(bars.reduce((sum, count) => sum + count)).toBe(40);
  await page.getByRole("button", { name: "Go to the slowest" }).click();
  const slowest = game.row<Zone>("SELECT * FROM zones WHERE name = 'render' ORDER BY dur_ns DESC");
  await expect(viewer.fact("Start")).toHaveAttribute("title", exactly(slowest.start_ns));
  await expect(page.getByLabel("Explanation")).toContainText("The median of 40 zones");
  expect((await viewer.table("Zones", "Zones"))[0]).toEqual(["load texture"]);
});

test("a click on the slow frame explains it", async ({ viewer, game, page }) => {
  const frame = game.row<Zone>("SELECT * FROM frames WHERE number = 25");
  const texture = game.row<Zone>("SELECT * FROM zones WHERE name = 'load texture'");
  await viewer.open(game);
  const end = game.value("SELECT max(end_ns) FROM threads");
  await page.mouse.click(...(await viewer.place((frame.start_ns + frame.dur_ns / 4) / end, -20)));
  await expect(viewer.fact("Duration")).toHaveAttribute("title", exactly(frame.dur_ns));
  await expect(page.getByLabel("Explanation")).toContainText("times the median");
  expect((await viewer.table("Zones", "Zones", "Here"))[0]).toEqual([
    "load texture",
    texture.dur_ns,
  ]);
  await page.getByRole("button", { name: "The median of 40 frames" }).click();
  const median = game.value("SELECT dur_ns FROM frames ORDER BY dur_ns LIMIT 1 OFFSET 19");
  await expect(viewer.fact("Duration")).toHaveAttribute("title", exactly(median));
});

test("a trace of samples opens on the flame graph", async ({ viewer, studio, page }) => {
  const trace = studio.record("plain");
  needsSamples(trace);
  await viewer.open(trace);
  const graph = page.getByRole("toolbar", { name: "Flame graph" });
  await expect(viewer.panel).toContainText(
    `in ${trace.value("SELECT count(*) FROM samples")} samples`,
  );
  const inSpin = "FROM samples WHERE stack IN (SELECT stack FROM stacks WHERE function = 'spin')";
  await graph.getByRole("button", { name: "spin", exact: true }).hover();
  await expect(viewer.fact("Counted", viewer.tooltip)).toHaveText(
    `${trace.value(`SELECT count(*) ${inSpin}`)} samples`,
  );
  await page.getByRole("button", { name: "Bottom-up" }).click();
  await expect(graph.getByRole("button").first()).toHaveText("spin");
});

test("the flame graph of zones finds and focuses", async ({ viewer, game, page }) => {
  await viewer.open(game, { tab: "flame", profile: "zones", match: "texture" });
  const share = game.value(
    "SELECT 100.0 * sum(self_ns * (name = 'load texture')) / sum(self_ns) FROM zones",
  );
  await expect(viewer.panel).toContainText(`${share.toFixed(1)}% match`);
  const boxes = page.getByRole("toolbar", { name: "Flame graph" }).getByRole("button");
  await boxes.filter({ hasText: "load texture" }).click();
  await expect(boxes).toHaveText(["render", "load texture"]);
  await expect.poll(() => viewer.state("focus")).not.toBeNull();
  await page.reload();
  await expect(boxes).toHaveText(["render", "load texture"]);
  await page.getByRole("button", { name: "Show all", exact: true }).click();
  await expect(boxes).toHaveCount(4);
});

test("callers and source lines equal SQL", async ({ viewer, game, page }) => {
  needsSamples(game);
  await viewer.open(game, { tab: "functions", match: "spin" });
  await expect(viewer.panel.getByRole("heading").first()).toHaveText("spin");
  const self = `SELECT function, sum(weight_ns) ${LEAVES} WHERE function = 'spin'`;
  await expect
    .poll(async () => (await viewer.table("Functions", "Function", "Self"))[0])
    .toEqual(Object.values(game.row<object>(self)));
  const callers = game.query<{ name: string; weight: number }>(`
    SELECT caller.function AS name, sum(weight_ns) AS weight FROM samples
    JOIN stacks AS callee ON callee.stack = samples.stack AND callee.function = 'spin'
    JOIN stacks AS caller ON caller.stack = samples.stack AND caller.depth = callee.depth + 1
    GROUP BY name`);
  expect((await viewer.table("Callers", "Callers", "Cost")).sort()).toEqual(
    callers.map(Object.values),
  );

  await page.getByRole("button", { name: /^scenes.c:/ }).click();
  const line = page
    .getByLabel("Source", { exact: true })
    .getByRole("listitem")
    .filter({ hasText: "the hot line" });
  const number = await line.locator(".line").textContent();
  const ns = game.value(
    `SELECT sum(weight_ns) ${LEAVES} WHERE file LIKE '%scenes.c' AND line = ${number}`,
  );
  await expect(line.getByTitle("Here", { exact: true })).toHaveText(formatDuration(Number(ns)));
});

test("waits equal SQL", async ({ viewer, game }) => {
  test.skip(!game.value("SELECT count(*) FROM waits"), "this machine gives no context switches");
  await viewer.open(game, { tab: "waits", waits: "threads", threads: 1 });
  await viewer.expectTable(
    "Threads",
    ["Waits"],
    game,
    "SELECT count(*) FROM waits WHERE thread = 1 AND dur_ns",
  );
  const texture = game.row<Zone>("SELECT * FROM zones WHERE name = 'load texture'");
  await viewer.page.getByRole("button", { name: "Blocked", exact: true }).first().click();
  await viewer.page
    .getByRole("row", { name: /load texture/ })
    .first()
    .getByRole("cell")
    .first()
    .click();
  await viewer.page.getByRole("button", { name: "Go to the longest" }).click();
  const longest = game.value(`SELECT max(dur_ns) FROM waits WHERE thread = 1 AND NOT preempted
    AND start_ns BETWEEN ${texture.start_ns} AND ${texture.start_ns + texture.dur_ns}`);
  await expect(viewer.fact("Duration")).toHaveAttribute("title", exactly(longest));
});

test("messages follow the range and a filter", async ({ viewer, game, page }) => {
  const from = game.value("SELECT start_ns FROM frames WHERE number = 15");
  await viewer.open(game, { tab: "messages", range: `${from}_${from + 1e12}` });
  const messages = `SELECT time_ns, text FROM messages WHERE time_ns >= ${from}`;
  await viewer.expectTable("Messages", ["Time", "Message"], game, messages);
  await page.getByLabel("Filter messages").fill("T 4");
  await viewer.expectTable(
    "Messages",
    ["Time", "Message"],
    game,
    `${messages} AND text LIKE '%40'`,
  );
  await page.getByLabel("Filter messages").fill("it's");
  await expect(viewer.panel).toContainText("No messages that match “it's” in the selected range");
});

test("the console runs SQL, and says why it will not", async ({ viewer, game, page }) => {
  await viewer.open(game, { tab: "sql" });
  const sql = "SELECT name, count(*) AS n FROM zones GROUP BY name";
  await page.getByRole("textbox", { name: "SQL" }).fill(sql);
  await page.keyboard.press("Control+Enter");
  await viewer.expectTable("Result", ["name", "n"], game, sql);
  await expect(viewer.panel).toContainText("start_ns, dur_ns, self_ns");
  await page.getByRole("textbox", { name: "SQL" }).fill("DELETE FROM zones");
  await page.getByRole("button", { name: "Run" }).click();
  await expect(page.getByRole("alert")).toContainText("a query may only read the trace");
});

test("the heap's size, blocks and leaks equal SQL", async ({ viewer, studio, page }) => {
  const trace = studio.record("heap", "--heap", "--no-sample");
  const hold = trace.row<Zone>("SELECT * FROM zones");
  const middle = hold.start_ns + Math.round(hold.dur_ns / 2);
  await viewer.open(trace, { tab: "memory", memory: "blocks", view: `${middle}_${middle + 1000}` });
  await viewer.expectTable(
    "Blocks",
    ["Size"],
    trace,
    "SELECT size FROM allocations ORDER BY size DESC",
  );
  await page.getByRole("button", { name: "Leaks" }).click();
  const leaked = `SELECT sum(size), count(*) FROM allocations JOIN stacks USING (stack)
    WHERE reachable = 0 AND function = 'leak'`;
  await viewer.expectTable("Allocations", ["Bytes", "Blocks"], trace, leaked);
  await expect(page.getByRole("table", { name: "Stack" })).toContainText(/leak.*heap.*main/);
  const live = trace.value(`SELECT sum(size) FROM allocations WHERE pool = 'malloc'
    AND time_ns < ${middle} AND coalesce(freed_ns > ${middle}, 1)`);
  await viewer.hover("malloc", 0.5);
  await expect(viewer.tooltip).toContainText(`${(live / 1024).toFixed(1)} KiB`);
});

test("a lock leads to its longest wait, and to who held it", async ({ viewer, studio, page }) => {
  const trace = studio.record("queue", "--locks", "--no-sample");
  await viewer.open(trace);
  const sql = "SELECT sum(dur_ns), count(*) FROM lock_waits";
  await viewer.expectTable("Locks", ["Waited", "Waits"], trace, sql);
  await viewer.expectTable("Holders", ["Caused", "Waits"], trace, sql);
  await page
    .getByRole("table", { name: "Holders" })
    .getByRole("button", { name: /\d m?s$/ })
    .click();
  await expect(viewer.fact("Held by")).toContainText("main");
  await expect(page.getByRole("table", { name: "Stack" })).toContainText("audit");
  await expect(page.getByRole("table", { name: "Released in" })).toContainText("queue");
});

test("the flame graph shows changes against a base", async ({ viewer, game, studio, page }) => {
  const base = studio.record("heap", "--heap", "--no-sample");
  await viewer.open(game, { profile: "zones" }, "--base", base.path);
  const boxes = page.getByRole("toolbar", { name: "Flame graph" }).getByRole("button");
  const render = boxes.filter({ hasText: "render" });
  await render.hover();
  await expect(viewer.fact("Change", viewer.tooltip)).toHaveText("new");
  await expect(render).toHaveCSS("background-color", / 22\)$/);
  await page.getByRole("button", { name: "Before" }).click();
  await expect(boxes).toHaveText(["hold"]);
  await boxes.hover();
  await expect(viewer.fact("Change", viewer.tooltip)).toHaveText("gone");
  await expect(boxes).toHaveCSS("background-color", / 250\)$/);
});

test("a trace is no faster than itself in any selection", async ({ viewer, game, page }) => {
  const middle = game.value("SELECT start_ns FROM frames WHERE number = 20");
  await viewer.open(game, { profile: "zones", range: `0_${middle}` }, "--base", game.path);
  await expect(viewer.panel).toContainText("after: none");
  await page.getByRole("button", { name: /^audio/ }).click();
  await viewer.settle();
  await expect(viewer.panel).toContainText("after: none");
});

test("growth has no shares where some sites shrank", async ({ viewer, studio, page }) => {
  await page.route("**/api/report", async (route) => {
    const json = await (await route.fetch()).json();
    for (const site of json.report.growth) site.share = null;
    await route.fulfill({ json });
  });
  const trace = studio.record("heap", "--heap", "--no-sample");
  await viewer.open(trace, { tab: "memory", memory: "growth" });
  const table = page.getByRole("table", { name: "Allocations" });
  await expect(table).toContainText("leak");
  await expect(table).not.toContainText("%");
});

test("a profile that loads shows no figures of the last", async ({ viewer, studio, page }) => {
  const trace = studio.record("heap", "--heap", "--no-sample");
  await viewer.open(trace, { tab: "functions", profile: "zones" });
  const table = page.getByRole("table", { name: "Functions" });
  await expect(table).toContainText("hold");
  await page.route("**/api/functions", () => {});
  await page.getByRole("button", { name: "Bytes allocated" }).click();
  await expect(viewer.panel.getByLabel("Loading")).toBeVisible();
  await expect(table).toHaveCount(0);
});

test("a range inside a call lists it", async ({ viewer, studio }) => {
  const trace = studio.record("heap", "--calls", "usleep(uint)->int,malloc", "--no-sample");
  const call = trace.row<Zone>("SELECT * FROM calls WHERE name = 'usleep'");
  const range = `${call.start_ns + 1000}_${call.start_ns + 3000}`;
  await viewer.open(trace, { tab: "calls", range });
  await viewer.expectTable(
    "Called functions",
    ["Function", "Total"],
    trace,
    "SELECT 'usleep' AS name, 2000 AS ns",
  );
  await viewer.panel.getByText("usleep").click();
  await viewer.expectTable("Calls", ["Duration"], trace, `SELECT ${call.dur_ns}`);
});

test("the URL selects an event of a default lane, and none of an unknown one", async ({
  viewer,
  game,
}) => {
  const { thread, time_ns, text } = game.row<{ thread: number; time_ns: number; text: string }>(
    "SELECT * FROM messages",
  );
  await viewer.open(game, { tab: "selection", select: `messages_${thread}_0_${time_ns}_0` });
  await expect(viewer.panel.getByRole("heading", { name: "Message" })).toBeVisible();
  await expect(viewer.fact("Text")).toHaveText(text);
  await viewer.open(game, { tab: "selection", select: `no_such_${thread}_0_${time_ns}_0` });
  await expect(viewer.panel).toContainText("Nothing is selected");
});

test("calls have a lane, totals and arguments", async ({ viewer, studio }) => {
  const trace = studio.record("heap", "--calls", "usleep(uint)->int,malloc", "--no-sample");
  const call = trace.row<Zone>("SELECT * FROM calls WHERE name = 'usleep'");
  await viewer.open(trace, { tab: "calls", view: around(call) });
  const totals = "SELECT name, sum(dur_ns), count(*) FROM calls GROUP BY 1 ORDER BY 2 DESC";
  await viewer.expectTable("Called functions", ["Function", "Total", "Count"], trace, totals);
  await viewer.panel.getByText("usleep").click();
  const each = "SELECT dur_ns, 'usleep(20000) = 0' FROM calls WHERE name = 'usleep'";
  await viewer.expectTable("Calls", ["Duration", "Call"], trace, each);
  await viewer.hover("main", 0.5);
  await expect(viewer.fact("Arguments", viewer.tooltip)).toHaveText("20000");
});

test("spans, fibers and flows have tracks and equal SQL", async ({ viewer, studio, page }) => {
  const trace = studio.record("relay", "--no-sample");
  const span = (id: number) => trace.row<Zone>(`SELECT * FROM spans WHERE id = ${id}`);
  await viewer.open(trace, { tab: "async", view: around(span(2)) });
  await viewer.hover("download", 0.5, 1);
  await expect(viewer.fact("Id", viewer.tooltip)).toHaveText("2");
  const totals = "SELECT name, count(*), sum(dur_ns) FROM spans";
  await viewer.expectTable("spans", ["Span", "Count", "Total"], trace, totals);
  await viewer.panel.getByRole("cell").getByRole("button").click();
  await expect(viewer.fact("Duration")).toHaveAttribute("title", exactly(span(1).dur_ns));
  await expect(viewer.fact("Ended on")).toContainText("finisher");

  await viewer.showTab("Async");
  await page.getByRole("button", { name: "Flows", exact: true }).click();
  await page.getByRole("table", { name: "flows" }).getByRole("cell").getByRole("button").click();
  const steps = "SELECT coalesce(zone, '(none)'), time_ns FROM flows";
  await viewer.expectTable("Steps", ["In zone", "Time"], trace, steps);
  await viewer.panel.getByRole("row", { name: /cook/ }).getByRole("cell").first().click();
  await expect(viewer.fact("Fiber")).toContainText("job (fiber");

  const run = trace.row<Zone>("SELECT * FROM fiber_runs WHERE NOT is_first");
  await page.goto(`${page.url().split("#")[0]}#view=${run.start_ns}_${run.start_ns + run.dur_ns}`);
  await viewer.settle();
  await viewer.hover("finisher", 0.5);
  await expect(viewer.tooltip).toContainText(/job \(fiber \d\) on finisher/);
});
