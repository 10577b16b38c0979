// The server is gone, hangs and comes back, and a query is repeated and stopped.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { test as base, type Viewer } from "./fixtures";
import { Tunnel } from "./tunnel";
import { type Studio, start, type Trace, urlIn } from "./weft";

const ENDLESS =
  "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n";
const SOON = { timeout: 15_000 };

const test = base.extend<{ tunnel: (url: string) => Promise<Tunnel> }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads the dependencies from it
  tunnel: async ({}, use) => {
    const opened: Tunnel[] = [];
    await use(async (url) => {
      const tunnel = await Tunnel.before(url);
      opened.push(tunnel);
      return tunnel;
    });
    for (const tunnel of opened) tunnel.close();
  },
});

function serve(viewer: Viewer, trace: Trace): Promise<string> {
  const server = start("view", trace.path, "--no-open");
  viewer.processes.push(server);
  return urlIn(server.stdout);
}

async function recordLive(viewer: Viewer, studio: Studio, name: string) {
  const path = join(studio.folder, name);
  const recorder = start("record", "--view", "--no-sample", "-o", path, studio.program, "echo");
  viewer.processes.push(recorder);
  return { input: recorder.stdin, url: await urlIn(recorder.stderr) };
}

const chip = (page: Page, text: string) =>
  page.getByRole("banner").getByText(text, { exact: true });

test("a live page is never incomplete, and is live only while connected", async ({
  viewer,
  studio,
  page,
  tunnel,
}) => {
  const { input, url } = await recordLive(viewer, studio, "dropped.weft");
  const proxy = await tunnel(url);
  await page.addInitScript(() =>
    new MutationObserver(() => {
      if (document.querySelector(".top")?.textContent?.includes("Incomplete"))
        throw new Error("the page said Incomplete");
    }).observe(document, { subtree: true, childList: true, characterData: true }),
  );
  await page.goto(proxy.url);
  await expect(chip(page, "Live")).toBeVisible();
  input.write("one\n");
  await expect.poll(() => viewer.table("Zones", "Count")).toEqual([[1]]);

  proxy.drop();
  await expect(chip(page, "Disconnected")).toBeVisible();
  await expect(chip(page, "Live")).toBeHidden();
  expect(await viewer.table("Zones", "Count")).toEqual([[1]]);
  input.write("two\n");
  proxy.restore();
  await expect(chip(page, "Live")).toBeVisible();
  await expect.poll(() => viewer.table("Zones", "Count")).toEqual([[2]]);
  await expect(page.getByRole("alert")).toHaveCount(0);
  input.end();
  await expect(chip(page, "Live")).toBeHidden();
});

test("errors offer Retry, and go when the connection is back", async ({
  viewer,
  game,
  page,
  tunnel,
}) => {
  const proxy = await tunnel(await serve(viewer, game));
  await page.goto(proxy.url);
  await viewer.settle();
  proxy.drop();
  await page.getByRole("tab", { name: "Messages" }).click();
  await page.keyboard.press("]");
  await page.keyboard.press("w");
  await expect(viewer.panel.getByRole("alert")).toContainText("weft view does not answer");
  await viewer.panel.getByRole("button", { name: "Retry" }).click();
  await expect(page.getByRole("button", { name: "Retry" })).toHaveCount(2);
  proxy.restore();
  await expect(page.getByRole("alert")).toHaveCount(0);
  await viewer.settle();
  expect(await viewer.table("Messages", "Message")).toHaveLength(4);
});

for (const recovery of ["restore", "restoreForNew"] as const)
  test(`a hung connection gives notice, and recovers after ${recovery}`, async ({
    viewer,
    game,
    page,
    tunnel,
  }) => {
    test.slow();
    const proxy = await tunnel(await serve(viewer, game));
    await page.goto(proxy.url);
    await viewer.settle();
    proxy.stall();
    await page.getByRole("tab", { name: "Messages" }).click();
    await expect(page.getByRole("alert").first()).toContainText("does not answer", SOON);
    await expect(chip(page, "Disconnected")).toBeVisible();
    proxy[recovery]();
    await expect
      .poll(() => viewer.table("Messages", "Message"), { timeout: 40_000 })
      .toHaveLength(4);
    await expect(page.getByRole("alert")).toHaveCount(0, SOON);
  });

function cpuTicks(pid: number | undefined): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ");
  return Number(fields[13]) + Number(fields[14]);
}

test("a slow query is no outage, and the server stops when the page does", async ({
  viewer,
  game,
  page,
}) => {
  await viewer.open(game, { tab: "messages" }, "--sql-limit", "10m");
  const ticksInAWhile = async () => {
    const before = cpuTicks(viewer.processes[0]?.pid);
    await page.waitForTimeout(400);
    return cpuTicks(viewer.processes[0]?.pid) - before;
  };
  const expectWork = () => expect.poll(ticksInAWhile).toBeGreaterThan(2);
  const expectRest = () => expect.poll(ticksInAWhile).toBe(0);
  await page.evaluate((sql) => {
    location.hash = `tab=sql&sql=${encodeURIComponent(sql)}`;
  }, ENDLESS);
  await expectWork();
  await page.getByRole("button", { name: "Stop waiting" }).click();
  await expect(page.getByRole("alert")).toHaveCount(0);
  await expectRest();
  await page.getByRole("button", { name: "Retry" }).click();
  await expectWork();
  await viewer.showTab("Recording");
  await expectRest();
  await page.getByRole("tab", { name: "SQL" }).click();
  await expectWork();
  await page.goto("about:blank");
  await expectRest();
});
