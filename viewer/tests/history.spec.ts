// What a link, a reload and Back bring back.
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test, type Zone } from "./fixtures";
import { start, Trace, urlIn } from "./weft";

test("a link, a reload and Back show the selection and its rank", async ({
  viewer,
  studio,
  page,
}) => {
  const trace = studio.record("threads", "--no-sample");
  const zone = trace.row<Zone>("SELECT * FROM zones ORDER BY start_ns LIMIT 1 OFFSET 1499");
  const select = `zones_${zone.thread}_0_${zone.start_ns}_${zone.dur_ns}`;
  const expectAt = async (rank: number) => {
    await expect(viewer.track(`guest ${rank}`)).toBeInViewport({ ratio: 0.8 });
    await expect(page.locator("output")).toHaveText(`${rank.toLocaleString("en-US")} of 3,000`);
  };
  await viewer.open(trace, { select, search: "greet" });
  await expectAt(1500);
  await expect.poll(() => viewer.state("top")).not.toBeNull();
  await page.setViewportSize({ width: 1000, height: 450 });
  await page.reload();
  await expectAt(1500);

  await page.getByLabel("Search", { exact: true }).fill("guest 20");
  await page.keyboard.press("Enter");
  await expect(viewer.track("guest 20")).toBeInViewport();
  await expect.poll(() => viewer.state("select")).toBeNull();
  await page.goBack();
  await expect(viewer.track("guest 1500")).toBeInViewport();
});

test("the scroll is kept by track, also away from the selection", async ({
  viewer,
  studio,
  page,
}) => {
  const trace = studio.record("threads", "--no-sample");
  const zone = trace.row<Zone>("SELECT * FROM zones ORDER BY start_ns");
  await viewer.open(trace, { select: `zones_${zone.thread}_0_${zone.start_ns}_${zone.dur_ns}` });
  const entries = await page.evaluate(() => history.length);
  await viewer.track("main").hover();
  await page.mouse.wheel(0, 1_000_000);
  await expect.poll(() => viewer.state("away")).toBe("1");
  await viewer.settle();
  const first = await page.locator(".scroller li .name").nth(6).textContent();
  await page.setViewportSize({ width: 900, height: 600 });
  await page.reload();
  await expect(viewer.track(first ?? "")).toBeInViewport();
  expect(await page.evaluate(() => history.length)).toBe(entries);
});

test("following a live trace grows an open zone, and not the history", async ({
  viewer,
  studio,
  page,
}) => {
  const path = join(studio.folder, "growing.weft");
  const recorder = start("record", "--view", "--no-sample", "-o", path, studio.program, "serve");
  viewer.processes.push(recorder);
  const feeding = setInterval(() => recorder.stdin.write("line\n"), 50);
  recorder.stdin.on("error", () => clearInterval(feeding));
  try {
    await page.goto(await urlIn(recorder.stderr));
    await expect.poll(() => viewer.table("Zones", "Zone")).toContainEqual(["serve"]);
    const zone = new Trace(path).row<Zone>("SELECT * FROM zones WHERE name = 'serve'");
    await page.keyboard.press("ArrowRight");
    await page.mouse.move(...(await viewer.place(0.995, 200)));
    await page.mouse.wheel(0, -200);
    await expect.poll(() => viewer.state("select")).toContain(`_${zone.start_ns}_`);
    const [, end] = await viewer.range("view");
    const length = () => Number(viewer.state("select")?.split("_")[4]);
    const [entries, before] = [await page.evaluate(() => history.length), length()];
    await expect.poll(length, { timeout: 15_000 }).toBeGreaterThan(before + 1.5e9);
    expect((await viewer.range("view"))[1]).toBeGreaterThan(end);
    expect(await page.evaluate(() => history.length)).toBe(entries);
  } finally {
    clearInterval(feeding);
    recorder.stdin.end();
  }
});
