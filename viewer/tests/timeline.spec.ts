import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { around, exactly, test, type Viewer, type Zone } from "./fixtures";
import { Trace } from "./weft";

const TEXTURE = "SELECT * FROM zones WHERE name = 'load texture'";
const START: [number, number] = [100_000_000, 200_000_000];

function colorAt(viewer: Viewer, [x, y]: [number, number]): Promise<string> {
  return viewer.canvas.evaluate(
    (canvas: HTMLCanvasElement, at) => {
      const box = canvas.getBoundingClientRect();
      const [left, top] = [at.x - box.x, at.y - box.y].map((css) => css * devicePixelRatio);
      return String(canvas.getContext("2d")?.getImageData(left ?? 0, top ?? 0, 1, 1).data);
    },
    { x, y },
  );
}

test("hovering and clicking a zone give its figures", async ({ viewer, game, page }) => {
  const zone = game.row<Zone>(TEXTURE);
  await viewer.open(game, {
    view: `${zone.start_ns - 1000}_${zone.start_ns + zone.dur_ns + 1000}`,
  });
  const place = await viewer.hover("main", 0.5);
  await expect(viewer.tooltip).toContainText("load texture");
  await expect(viewer.fact("Text", viewer.tooltip)).toHaveText("stone.png");
  await page.mouse.click(...place);
  await expect(viewer.fact("Duration")).toHaveAttribute("title", exactly(zone.dur_ns));
  await expect(viewer.fact("Start")).toHaveAttribute("title", exactly(zone.start_ns));
  await page.keyboard.press("m");
  expect(await viewer.range("range")).toEqual([zone.start_ns, zone.start_ns + zone.dur_ns]);
});

test("the wheel zooms around the pointer, and back undoes it", async ({ viewer, game, page }) => {
  await viewer.open(game, { view: START.join("_") });
  await page.mouse.move(...(await viewer.place(0.25, 200)));
  await page.mouse.wheel(0, -200);
  const [from, to] = await viewer.range("view", START);
  expect(to - from).toBeLessThan(70_000_000);
  expect(Math.abs(from + (to - from) / 4 - 125_000_000)).toBeLessThan(200_000);
  await page.goBack();
  await page.keyboard.press("v");
  expect(await viewer.range("range")).toEqual(START);
});

test("dragging and WASD move the view", async ({ viewer, game, page }) => {
  await viewer.open(game, { view: START.join("_") });
  await page.mouse.move(...(await viewer.place(0.75, 200)));
  await page.mouse.down();
  await page.mouse.move(...(await viewer.place(0.25, 200)));
  await page.mouse.up();
  let view = await viewer.range("view", START);
  expect(Math.abs(view[0] - 150_000_000)).toBeLessThan(200_000);
  const signs = { w: [1, -1], d: [1, 1], a: [-1, -1], s: [-1, 1] };
  for (const [key, expected] of Object.entries(signs)) {
    await page.keyboard.press(key);
    const next = await viewer.range("view", view);
    expect([Math.sign(next[0] - view[0]), Math.sign(next[1] - view[1])], key).toEqual(expected);
    view = next;
  }
  await page.keyboard.press("0");
  await expect.poll(() => viewer.state("view")).toBeNull();
});

test("two fingers zoom", async ({ viewer, game, page }) => {
  await viewer.open(game, { view: START.join("_") });
  const session = await page.context().newCDPSession(page);
  const [x, y] = await viewer.place(0.5, 200);
  const touch = (type: "touchStart" | "touchMove", spread: number) =>
    session.send("Input.dispatchTouchEvent", {
      type,
      touchPoints: [-spread, spread].map((shift, id) => ({ x: x + shift, y, id })),
    });
  await touch("touchStart", 100);
  await touch("touchMove", 200);
  const [from, to] = await viewer.range("view", START);
  expect((to - from) / 50_000_000).toBeCloseTo(1, 1);
});

test("zones too small to see are drawn, and zooming tells them apart", async ({
  viewer,
  studio,
  page,
}) => {
  const trace = studio.record("crowd", "--no-sample");
  const zone = trace.row<Zone>("SELECT * FROM zones WHERE name = 'tiny' LIMIT 1 OFFSET 500000");
  const all = trace.row<Zone>("SELECT * FROM zones WHERE name = 'all'");
  // That zone is in the middle, so that no pause of the program can be.
  await viewer.open(trace, { view: `${zone.start_ns - 2_000_000}_${zone.start_ns + 2_000_000}` });
  const empty = await colorAt(viewer, await viewer.place(0.503, 200));
  expect(await colorAt(viewer, await viewer.hover("main", 0.5))).not.toBe(empty);
  await expect(viewer.tooltip).toContainText(/[\d,]+ zones.*Too small to tell apart.*tiny/);
  await page.mouse.dblclick(...(await viewer.hover("main", 0.5, 1)));
  await expect(viewer.fact("Duration")).toHaveAttribute("title", exactly(all.dur_ns));

  await viewer.open(trace, { view: around(zone) });
  await page.mouse.click(...(await viewer.hover("main", 0.5)));
  await expect(viewer.fact("Start")).toHaveAttribute("title", exactly(zone.start_ns));
});

test("search steps through the matches in order, and starts over", async ({
  viewer,
  game,
  page,
}) => {
  const zones = game.query<Zone>("SELECT * FROM zones WHERE name = 'physics' ORDER BY start_ns");
  await viewer.open(game, { tab: "selection" });
  await page.keyboard.press("/");
  await page.keyboard.type("PHYS");
  const steps = [
    ["Enter", 1],
    ["Enter", 2],
    ["Shift+Enter", 1],
    ["Shift+Enter", zones.length],
  ] as const;
  for (const [key, rank] of steps) {
    await page.keyboard.press(key);
    await expect(page.locator("output")).toHaveText(`${rank} of ${zones.length}`);
    await expect(viewer.fact("Start")).toHaveAttribute(
      "title",
      exactly(zones[rank - 1]?.start_ns ?? 0),
    );
  }
  await page.getByLabel("Search").fill("checkpoint 3");
  await page.keyboard.press("Enter");
  await expect(viewer.fact("Text")).toHaveText("checkpoint 30");
  await page.getByLabel("Search").fill("no such thing");
  await page.keyboard.press("Enter");
  await expect(page.locator("output")).toHaveText("No match");
});

test("the keyboard alone selects, steps and asks for help", async ({ viewer, game, page }) => {
  const zone = game.row<Zone>(TEXTURE);
  await viewer.open(game, { select: `zones_${zone.thread}_1_${zone.start_ns}_${zone.dur_ns}` });
  await page.keyboard.press("f");
  const [from, to] = await viewer.range("view");
  expect([from < zone.start_ns, to - from < 2 * zone.dur_ns]).toEqual([true, true]);
  await viewer.settle();
  await viewer.canvas.focus();
  const steps = [
    ["ArrowUp", "render"],
    ["ArrowUp", "Frame 25 of game"],
    ["]", "Frame 26 of game"],
  ];
  for (const [key = "", name = ""] of steps) {
    await page.keyboard.press(key);
    await expect(page.getByLabel("Details").getByRole("heading").first()).toHaveText(name);
    await viewer.settle();
  }
  await page.keyboard.press("?");
  await expect(page.getByRole("dialog")).toContainText("Zoom to the selection");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toBeHidden();
});

test("stepping through frames crosses their pauses", async ({ viewer, studio, page }) => {
  const path = join(studio.folder, "pauses.json");
  const marks = [0, 10, 100, 110, 200, 210].map((ts, i) => ({
    ph: "i",
    cat: "frame_marks",
    name: "mix",
    ts,
    args: { step: 1 + (i % 2) },
  }));
  writeFileSync(path, JSON.stringify(marks));
  await viewer.open(new Trace(path));
  for (const [key, number] of [
    ["]", 2],
    ["]", 3],
    ["[", 2],
    ["[", 1],
  ] as const) {
    await page.keyboard.press(key);
    await expect(page.getByLabel("Details").getByRole("heading").first()).toHaveText(
      `Frame ${number} of mix`,
    );
  }
});

test("thousands of threads scroll, filter, pin and fold", async ({ viewer, studio, page }) => {
  await viewer.open(studio.record("threads", "--no-sample"));
  await expect(page.getByRole("banner")).toContainText("3,001 threads");
  const asked = page.waitForRequest((sent) => /zones=[\d-]*\b3001-0-1/.test(sent.postData() ?? ""));
  await viewer.track("main").hover();
  await page.mouse.wheel(0, 1_000_000);
  await expect(viewer.track("guest 3000")).toBeInViewport();
  expect((await asked).postData()?.length).toBeLessThan(600);
  expect(
    await page.getByLabel("Tracks", { exact: true }).getByRole("listitem").count(),
  ).toBeLessThan(40);

  await page.getByLabel("Filter tracks").fill("guest 1234");
  await expect(viewer.track(/^guest/)).toHaveCount(1);
  await page.getByLabel("Pin guest 1234").click();
  await page.getByLabel("Filter tracks").fill("");
  await page.getByLabel(/^Fold scenes/).click();
  await expect.poll(() => viewer.state("fold")).toBe("p1");
  await page.reload();
  await expect(viewer.track(/^guest/)).toHaveText([/guest 1234/]);
});

test("a counter tells its value under the pointer", async ({ viewer, game }) => {
  await viewer.open(game, {
    view: `${game.row<Zone>(TEXTURE).start_ns}_${game.row<Zone>(TEXTURE).start_ns + 1000}`,
  });
  await viewer.hover("score", 0.5);
  await expect(viewer.tooltip).toHaveText("240score");
});

test.describe("on a dense, dark screen", () => {
  test.use({ deviceScaleFactor: 2, colorScheme: "dark" });

  test("the canvas is sharp, and follows the theme", async ({ viewer, game, page }) => {
    await viewer.open(game);
    const density = (canvas: HTMLCanvasElement) => canvas.width / canvas.clientWidth;
    expect(await viewer.canvas.evaluate(density)).toBe(2);
    const redness = async () =>
      Number.parseInt(await colorAt(viewer, await viewer.place(0.003, 110)), 10);
    expect(await redness()).toBeLessThan(50);
    await page.keyboard.press("t");
    await expect.poll(redness).toBeGreaterThan(200);
  });
});

test("a thread is drawn as running where it has no wait", async ({ viewer, game }) => {
  test.skip(!game.value("SELECT count(*) FROM waits"), "this machine gives no context switches");
  const sample = game.value("SELECT time_ns FROM samples WHERE thread = 2 AND NOT in_kernel");
  await viewer.open(game, { view: `${sample - 100}_${sample + 100}` });
  const [x, y] = await viewer.hover("audio", 0.3);
  expect(await colorAt(viewer, [x, y - 13.5])).toBe("53,173,124,255");
});
