// Flame charts, the cores, where the page opens, and pins.
import { execFileSync } from "node:child_process";
import { existsSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { exactly, needsSamples, test, type Viewer } from "./fixtures";
import { run, type Studio, start, Trace } from "./weft";

const LEVEL = 16;

function weft(studio: Studio, name: string, ...words: string[]): Trace {
  const path = join(studio.folder, `${name}.weft`);
  const [command = "", ...rest] = words;
  run(command, "-o", path, ...rest);
  return new Trace(path);
}

function imported(studio: Studio, name: string, text: string): Trace {
  const path = join(studio.folder, name);
  writeFileSync(path, text);
  return weft(studio, name, "import", path);
}

/** As `perf script` prints them: a sample of each thread for each millisecond. */
function sampled(studio: Studio, name: string, threads: Record<string, string[]>): Trace {
  const samples = Object.entries(threads).flatMap(([thread, paths], index) =>
    paths.map((path, ms) => {
      const frames = path.split(";").map((call) => `\t1000 ${call}+0x1 (/bin/app)\n`);
      const time = (1 + ms / 1000).toFixed(6);
      return `${thread} 100/${100 + index} ${time}: 1000000 cpu-clock:\n${frames.reverse().join("")}\n`;
    }),
  );
  return imported(studio, name, samples.join(""));
}

const times = (count: number, path: string) => Array<string>(count).fill(path);

/** The place of a level of a track's flame chart, counted from its last. */
async function level(viewer: Viewer, track: string, share: number, fromBottom = 0) {
  const box = await viewer.track(track).last().boundingBox();
  const [x] = await viewer.place(share);
  return [x, (box?.y ?? 0) + (box?.height ?? 0) - 13 - LEVEL * fromBottom] as [number, number];
}

/** How far the pixel is from grey. */
function vividness(viewer: Viewer, [x, y]: [number, number]): Promise<number> {
  return viewer.canvas.evaluate(
    (canvas: HTMLCanvasElement, at) => {
      const box = canvas.getBoundingClientRect();
      const [left = 0, top = 0] = [at.x - box.x, at.y - box.y].map((it) => it * devicePixelRatio);
      const rgb = canvas.getContext("2d")?.getImageData(left, top, 1, 1).data.slice(0, 3) ?? [];
      return Math.max(...rgb) - Math.min(...rgb);
    },
    { x, y },
  );
}

test("a function's box is named, selected, kept in the URL and lit by the search", async ({
  viewer,
  studio,
  page,
}) => {
  const paths = [...times(51, "main;load"), ...times(50, "main;draw")];
  await viewer.open(sampled(studio, "phases", { worker: paths }));
  const [load, draw] = [await level(viewer, "worker", 0.3), await level(viewer, "worker", 0.8)];
  await page.mouse.move(...load);
  await expect(viewer.tooltip).toContainText("load");
  await page.mouse.click(...draw);
  await expect(page.getByLabel("Details").getByRole("heading").first()).toHaveText("draw");
  await expect(viewer.fact("Duration")).toHaveAttribute("title", exactly(50_000_000));
  await expect(viewer.fact("Samples")).toHaveText("50");
  await expect(page.getByRole("table", { name: "Most common stack" })).toContainText(/draw.*main/);
  await expect.poll(() => viewer.state("select")).toContain("stacks");
  await page.reload();
  await expect(page.getByLabel("Details").getByRole("heading").first()).toHaveText("draw");

  await viewer.settle();
  const lit = await vividness(viewer, load);
  await page.getByLabel("Search").fill("DRAW");
  await expect.poll(() => vividness(viewer, load)).toBeLessThan(lit / 2);
  expect(await vividness(viewer, draw)).toBeGreaterThan(lit / 2);
});

test("the arrow keys walk a flame chart", async ({ viewer, studio, page }) => {
  const paths = [...times(5000, "main;load"), "main;brief", ...times(5000, "main;draw")];
  await viewer.open(sampled(studio, "walk", { worker: paths }));
  await page.mouse.click(...(await level(viewer, "worker", 0.3)));
  const heading = page.getByLabel("Details").getByRole("heading").first();
  await expect(heading).toHaveText("load");
  for (const [key, name] of [
    ["ArrowRight", "brief"],
    ["ArrowRight", "draw"],
    ["ArrowLeft", "brief"],
    ["ArrowUp", "main"],
  ] as const) {
    await page.keyboard.press(key);
    await expect(heading).toHaveText(name);
  }
});

test("deep stacks start with the levels that differ, and open to all", async ({
  viewer,
  studio,
  page,
}) => {
  const trunk = Array.from({ length: 50 }, (_, i) => `outer${i}`).join(";");
  const paths = [...times(50, `${trunk};left`), ...times(50, `${trunk};right`)];
  const trace = sampled(studio, "deep", { worker: paths });
  await viewer.open(trace);
  await page.getByRole("button", { name: "levels 32 to 51 of 51" }).click();
  await expect.poll(() => viewer.state("open")).toBe("t1");
  expect((await viewer.track("worker").last().boundingBox())?.height).toBeGreaterThan(51 * LEVEL);

  await viewer.open(trace, { select: "stacks_1_3_0_1000", tab: "selection" });
  await expect(page.getByLabel("Details").getByRole("heading").first()).toHaveText("outer3");
  await expect(page.getByLabel("Show all stacks of worker")).toHaveAttribute(
    "aria-pressed",
    "true",
  );
});

test("a thread with zones shows its stacks when asked, and a wait is hollow", async ({
  viewer,
  game,
  page,
}) => {
  needsSamples(game);
  const nap = game.row<{ start_ns: number; dur_ns: number }>(
    "SELECT * FROM zones WHERE name = 'load texture'",
  );
  await viewer.open(game, { view: `${nap.start_ns}_${nap.start_ns + nap.dur_ns}`, height: 30 });
  const before = await viewer.track("main").boundingBox();
  await page.getByLabel("Show all stacks of main").click();
  await viewer.settle();
  const [x] = await viewer.place(0.5);
  const outermost: [number, number] = [x, (before?.y ?? 0) + (before?.height ?? 0) + 3];
  const hollow = await vividness(viewer, outermost);
  await page.mouse.click(...outermost);
  await expect(page.getByLabel("Details").getByRole("heading").first()).toHaveText("main");
  await expect(viewer.fact("Blocked")).toHaveText(/^\d{3} ms$/);
  await viewer.fact("Source").getByRole("button").click();
  await expect(page.getByRole("tab", { selected: true })).toHaveText("Source");

  const sample = game.value(`SELECT time_ns FROM samples JOIN stacks USING (stack)
    WHERE function = 'physics' ORDER BY time_ns LIMIT 1 OFFSET 5`);
  await viewer.open(game, { view: `${sample - 2000}_${sample}`, open: "t1", height: 30 });
  expect(await vividness(viewer, outermost)).toBeGreaterThan(2 * hollow);
});

test("a run on a core leads to the threads before and after it", async ({
  viewer,
  studio,
  page,
}) => {
  const program = join(studio.folder, "turns");
  const source = new URL("../../tests/programs/turns.c", import.meta.url).pathname;
  execFileSync("gcc", ["-D_GNU_SOURCE", "-pthread", "-o", program, source]);
  const trace = weft(studio, "turns", "record", program);
  test.skip(!trace.value("SELECT count(*) FROM waits"), "this machine gives no context switches");
  const turn = trace.row<Record<string, number | string>>(`SELECT cpu_runs.*, other.name AS next
    FROM cpu_runs JOIN threads other ON other.thread = displaced_by ORDER BY dur_ns DESC`);
  await viewer.open(trace, { view: `${turn.start_ns}_${turn.end_ns}` });
  const place = await viewer.hover(`CPU ${turn.cpu}`, 0.5);
  await expect(viewer.fact("Displaced by", viewer.tooltip)).toContainText(`${turn.next}`);
  await page.mouse.click(...place);
  await expect(viewer.fact("Duration")).toHaveAttribute("title", exactly(Number(turn.dur_ns)));
  await viewer.fact("Displaced by").getByRole("button").click();
  await expect.poll(() => viewer.state("threads")).toBe(`${turn.displaced_by}`);

  await viewer.open(trace);
  await viewer.hover(`CPU ${turn.cpu}`, 0.002);
  await expect(viewer.tooltip).toContainText("idle, or ran a task outside the recording");
  await page.getByLabel("Fold Cores").click();
  await expect(viewer.track(/^CPU/)).toHaveCount(0);
});

test("the page opens on the work inside a wrapper, unless the URL says otherwise", async ({
  viewer,
  studio,
  page,
}) => {
  const script = `for i in 1 2 3 4 5 6 7 8; do sleep 0.1; done; ${studio.program} game; sleep 1`;
  const trace = weft(studio, "wrapped", "record", "sh", "-c", script);
  const life = trace.row<{ start_ns: number; end_ns: number }>(
    "SELECT * FROM processes WHERE process = (SELECT process FROM threads WHERE name = 'audio')",
  );
  await viewer.open(trace);
  const entries = await page.evaluate(() => history.length);
  await expect(viewer.track("audio")).toBeInViewport();
  const [from, to] = await viewer.range("view");
  expect([from < life.start_ns, to > life.end_ns]).toEqual([true, true]);
  expect(to - from).toBeLessThan(1.1 * (life.end_ns - life.start_ns));
  expect(await page.evaluate(() => history.length)).toBe(entries);

  await viewer.open(trace, { tab: "sql" });
  await expect(viewer.track(/^sh -c/).first()).toBeInViewport();
  expect(viewer.state("view")).toBeNull();
});

test("pins and folds stay with their tracks when others come before them", async ({
  viewer,
  studio,
  page,
}) => {
  const counters = (...names: string[]) =>
    JSON.stringify(names.map((name, i) => ({ ph: "C", name, ts: i, args: { value: i } })));
  await viewer.open(imported(studio, "growing.json", counters("kept")));
  await page.getByLabel(/^Pin kept/).click();
  await page.getByLabel(/^Fold kept/).click();
  imported(studio, "growing.json", counters("new", "kept"));
  await expect(page.getByLabel(/^Pin new/)).toHaveAttribute("aria-pressed", "false");
  await expect(page.getByLabel(/^Pin kept/)).toHaveAttribute("aria-pressed", "true");
  await expect(page.getByLabel(/^Fold kept/)).toHaveAttribute("aria-expanded", "false");
});

test("a live trace's flame chart grows", async ({ viewer, studio, page, game }) => {
  needsSamples(game);
  const path = join(studio.folder, "live-stacks.weft");
  const script = "while read line; do i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done; done";
  const recorder = start("record", "-o", path, "sh", "-c", script);
  viewer.processes.push(recorder);
  await expect.poll(() => existsSync(path) && statSync(path).size > 16).toBe(true);
  await viewer.open(new Trace(path));
  recorder.stdin.write("work\n");
  await expect
    .poll(async () => (await viewer.track("sh").last().boundingBox())?.height)
    .toBeGreaterThan(6 * LEVEL);
  await expect(page.getByRole("alert")).toBeHidden();
  recorder.stdin.end();
});

test.describe("on a laptop", () => {
  test.use({ viewport: { width: 1280, height: 720 } });

  test("pins shrink to make room, and one that finds none says so", async ({
    viewer,
    studio,
    page,
  }) => {
    const names = Array.from({ length: 16 }, (_, i) => `worker${i + 10}`);
    const threads = Object.fromEntries(names.map((name) => [name, times(20, "a;b;c;d;e;f")]));
    await viewer.open(sampled(studio, "pins", threads));
    const pins = page.locator(".pinned").getByRole("listitem");
    for (const [index, name] of names.entries()) {
      await page.getByLabel("Filter tracks").fill(name);
      await page.getByLabel(`Pin ${name}`).click();
      if (index >= 8 && (await pins.count()) <= index) break;
      await expect(pins).toHaveCount(index + 1);
    }
    await expect(page.getByRole("alert")).toContainText("No room for this pin");
    await expect(page.getByText("no room", { exact: true })).toBeVisible();
    await pins.first().getByLabel(/^Pin/).click();
    await expect(page.getByText("no room", { exact: true })).toBeHidden();
  });
});
