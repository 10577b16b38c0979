// Whatever names an event, a thread or a function leads there.
import { expect, type Locator } from "@playwright/test";
import { exactly, needsSamples, test, type Viewer, type Zone } from "./fixtures";
import type { Studio, Trace } from "./weft";

const recordHitch = (studio: Studio) => studio.record("hitch", "--locks", "--waits");

function linkIn(viewer: Viewer, table: string, name: string | RegExp): Locator {
  const rows = viewer.page.getByRole("table", { name: table, exact: true }).locator("tbody");
  return rows.getByRole("button", { name }).first();
}

async function expectSelected(viewer: Viewer, { start_ns, dur_ns }: Zone): Promise<void> {
  await expect(viewer.fact("Start")).toHaveAttribute("title", exactly(start_ns));
  await expect(viewer.fact("Duration")).toHaveAttribute("title", exactly(dur_ns));
}

async function expectLine(viewer: Viewer, text: string): Promise<void> {
  await expect(
    viewer.panel.getByLabel("Source", { exact: true }).locator("li.chosen"),
  ).toContainText(text);
  await expect(
    viewer.panel.getByLabel("Source", { exact: true }).locator("li.chosen"),
  ).toBeInViewport();
}

async function explainSlowestFrame(viewer: Viewer, trace: Trace): Promise<void> {
  await viewer.open(trace, { tab: "zones", zones: "frames" });
  await linkIn(viewer, "Each frame", /s$/).click();
  await expectSelected(viewer, trace.row("SELECT * FROM frames ORDER BY dur_ns DESC"));
}

test("an explanation leads to the zone, the wait and the holder", async ({ viewer, studio }) => {
  const trace = recordHitch(studio);
  await explainSlowestFrame(viewer, trace);
  await linkIn(viewer, "Zones", "save").click();
  await expectSelected(viewer, trace.row("SELECT * FROM zones ORDER BY dur_ns DESC"));
  await linkIn(viewer, "Waits for locks", "journal writer").click();
  await expect(viewer.track("journal writer")).toBeInViewport();
  await linkIn(viewer, "Waits for locks", "sync_journal").click();
  await expectLine(viewer, "the holder's line");
  await viewer.showTab("Selection");
  await linkIn(viewer, "Waits for locks", /^journal$/).click();
  await expectSelected(viewer, trace.row("SELECT * FROM lock_waits ORDER BY dur_ns DESC"));
  await expect(viewer.track("main")).toBeInViewport();
  await viewer.fact("Held by").getByRole("button").click();
  await expect(viewer.track("journal writer")).toBeInViewport();
});

test("an explanation leads to a function's line and a waker", async ({ viewer, studio }) => {
  const trace = recordHitch(studio);
  needsSamples(trace);
  await explainSlowestFrame(viewer, trace);
  await linkIn(viewer, "Sampled functions", "spin").click();
  await expectLine(viewer, "the hot line");
  await viewer.showTab("Selection");
  await linkIn(viewer, "Off the CPU", /lock|futex|blocked/).click();
  await expect(viewer.panel.getByRole("heading").first()).toHaveText("Blocked");
  test.skip(!trace.value("SELECT count(waker) FROM waits"), "this machine gives no wakers");
  await viewer.fact("Woken by").getByRole("button", { name: "journal writer" }).click();
  await expect(viewer.track("journal writer")).toBeInViewport();
});

test("a row of Locks leads to the holder, its line and the wait", async ({ viewer, studio }) => {
  const trace = recordHitch(studio);
  await viewer.open(trace, { tab: "locks" });
  await linkIn(viewer, "Locks", /^sync_journal \(scenes.c:\d+\)$/).click();
  await expectLine(viewer, "the holder's line");
  await viewer.showTab("Locks");
  await linkIn(viewer, "Locks", /\d m?s$/).click();
  await expectSelected(viewer, trace.row("SELECT * FROM lock_waits ORDER BY dur_ns DESC"));
  await viewer.showTab("Locks");
  await linkIn(viewer, "Locks", "journal writer").click();
  await expect(viewer.track("journal writer")).toBeInViewport();
});

test("each bar of a histogram leads to one of its zones", async ({ viewer, studio, page }) => {
  const trace = studio.importZones("ramp", new Array(300).fill("step"));
  const zone = (rank: number) => trace.row<Zone>(`SELECT * FROM zones WHERE dur_ns = ${rank}000`);
  const bars = page.locator("figure button:enabled");
  await viewer.open(trace);
  await bars.nth(1).click();
  await expectSelected(viewer, zone(2));
  await viewer.open(trace, { range: `${zone(10).start_ns + 1}_${zone(20).start_ns + 1}` });
  await bars.first().click();
  await expectSelected(viewer, zone(10));
  await viewer.showTab("Zones");
  await bars.last().click();
  await expectSelected(viewer, zone(20));
});

test("fibers and steps lead to their tracks and zones", async ({ viewer, studio }) => {
  const trace = studio.record("relay", "--no-sample");
  const fiber = trace.value("SELECT thread FROM threads WHERE is_fiber");
  await viewer.open(trace, { tab: "async", async: "fibers" });
  await viewer.panel.getByRole("cell").getByRole("button").last().click();
  await expectSelected(viewer, trace.row("SELECT * FROM fiber_runs WHERE NOT is_first"));
  await viewer.fact("Fiber").getByRole("button").click();
  await expect.poll(() => viewer.state("threads")).toBe(`${fiber}`);
  await viewer.open(trace, { tab: "async", async: "flows" });
  await linkIn(viewer, "flows", /s$/).click();
  await linkIn(viewer, "Steps", "cook").click();
  await expectSelected(viewer, trace.row("SELECT * FROM zones WHERE name = 'cook'"));
});

test("a GL frame has its calls and the GPU's time", async ({ viewer, studio, page }) => {
  const trace = studio.recordGl();
  test.skip(!trace, "Mesa's software renderer is missing");
  if (!trace) return;
  await explainSlowestFrame(viewer, trace);
  const work = trace.row<Zone & Record<"calls" | "draws" | "gpu_ns", number>>(
    "SELECT * FROM gl_frames WHERE number ORDER BY dur_ns DESC",
  );
  await expect(viewer.fact("Draw calls")).toHaveText(`${work.draws}`);
  if (work.gpu_ns) {
    await expect(viewer.fact("On the GPU")).toHaveAttribute("title", exactly(work.gpu_ns));
    await viewer.fact("On the GPU").getByRole("button").click();
    await expect(viewer.panel.getByRole("heading").first()).toContainText("on the GPU");
    await explainSlowestFrame(viewer, trace);
  }
  await viewer
    .fact("In GL")
    .getByRole("button", { name: `${work.calls} calls` })
    .click();
  await expect(page.getByRole("table", { name: "Called functions" })).toContainText("glDrawArrays");
  await page.getByRole("button", { name: "Calls that stall" }).click();
  await linkIn(viewer, "Calls that stall", /s$/).click();
  await expect(viewer.panel.getByRole("heading").first()).toHaveText(/^gl/);
});

test("a stack leads to a function's costs", async ({ viewer, studio }) => {
  await viewer.open(studio.record("heap", "--heap", "--no-sample"), {
    memory: "leaks",
    tab: "memory",
  });
  await linkIn(viewer, "Stack", "leak").click();
  await expect(viewer.panel.getByRole("heading").first()).toHaveText("leak");
  await expect(viewer.page.getByRole("table", { name: "Callers" })).toContainText("heap");
});
