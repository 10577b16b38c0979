// Traces that are odd, empty, growing or gone.
import { once } from "node:events";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "./fixtures";
import { start, Trace, urlIn } from "./weft";

test("names stay text", async ({ viewer, studio, page }) => {
  await viewer.open(studio.record("markup", "--no-sample"));
  await expect(viewer.track("<b>bold</b>")).toBeVisible();
  expect(await viewer.table("Zones", "Zone")).toEqual([["<img src=x onerror=alert(1)>"]]);
  await viewer.showTab("Messages");
  expect(await viewer.table("Messages", "Message")).toEqual([
    ["</td><script>alert(2)</script>\\u202e\ufffd'"],
  ]);
  await expect(page.locator("body script, img[src=x], nav b")).toHaveCount(0);
});

test("a crash and a loss are the first things shown", async ({ viewer, studio, page }) => {
  const trace = studio.record("crash", "--no-sample");
  const loss = trace.row<{ time_ns: number; kind: string }>("SELECT * FROM losses");
  await viewer.open(trace, { view: `${loss.time_ns - 1000}_${loss.time_ns + 1000}` });
  await expect(page.getByRole("banner")).toContainText("Killed by SIGKILL");
  await viewer.expectTable(
    "Losses",
    ["Lost or mended", "Count"],
    trace,
    "SELECT kind, count FROM losses",
  );
  await viewer.expectTable(
    "Open zones",
    ["For"],
    trace,
    "SELECT dur_ns FROM zones WHERE NOT ended",
  );
  await page.mouse.move(...(await viewer.place(0.5, 22)));
  await expect(viewer.tooltip).toContainText(loss.kind);
});

test("each panel of an empty trace says what is missing", async ({ viewer, studio, page }) => {
  await viewer.open(studio.record("nothing", "--no-sample"), {
    view: "x",
    select: "zones_9",
    tab: "?",
  });
  await expect(viewer.fact("Lost")).toHaveText("nothing");
  const others = page.getByRole("tab").filter({ hasNotText: /SQL|Recording/ });
  for (const name of await others.allTextContents()) {
    await viewer.showTab(name);
    await expect(viewer.panel.getByRole("status").getByRole("heading"), name).toHaveText(/^No/);
  }
});

test("record --view shows the trace as it grows", async ({ viewer, studio, page }) => {
  const path = join(studio.folder, "live.weft");
  const recorder = start("record", "--view", "--no-sample", "-o", path, studio.program, "echo");
  viewer.processes.push(recorder);
  await page.goto(await urlIn(recorder.stderr));
  await expect(page.getByText("Live", { exact: true })).toBeVisible();
  for (const count of [2, 4]) {
    recorder.stdin.write("one\ntwo\n");
    await expect.poll(() => viewer.table("Zones", "Zone", "Count")).toEqual([["line", count]]);
  }
  recorder.stdin.end("last\n");
  await expect(page.getByText("Live", { exact: true })).toBeHidden();
  await expect.poll(() => viewer.table("Zones", "Count")).toEqual([[5]]);
  expect(new Trace(path).value("SELECT count(*) FROM zones")).toBe(5);

  recorder.kill("SIGINT");
  expect(await once(recorder, "exit")).toEqual([0, null]);
  await expect(page.getByRole("alert").first()).toContainText("weft view does not answer");
});
