// What the search finds, how it shows that, and what limits it.
import { expect, type Page } from "@playwright/test";
import { test } from "./fixtures";
import { sketch, threadName, zone } from "./sketch";

async function find(page: Page, text: string, status: string | RegExp): Promise<void> {
  await page.getByLabel("Search", { exact: true }).fill(text);
  await page.keyboard.press("Enter");
  await expect(page.locator("output"), text).toHaveText(status);
}

test("it finds texts, threads, counters and processes", async ({ viewer, game, page }) => {
  await viewer.open(game, { tab: "selection", height: 80 });
  await find(page, "STONE.png", "1 of 1");
  await expect(viewer.fact("Text")).toHaveText("stone.png");
  for (const name of ["score", "scenes game"]) {
    await find(page, name, /^1 of/);
    await expect(viewer.track(name)).toBeInViewport();
    await expect(viewer.track(name)).toHaveAttribute("aria-current", "true");
    await page.keyboard.press("Escape");
    await page.keyboard.press("Escape");
  }
  await find(page, "audio", /^1 of/);
  await expect(viewer.track("audio").locator("mark")).toBeInViewport();
});

const EVENTS = [
  threadName(1, "Σίσυφος"),
  threadName(2, "Поток"),
  zone(1, "Straße", 0, 10),
  zone(1, "загрузка потока", 20, 10),
  zone(2, "Straße", 40, 10),
  zone(2, "Straße", 60, 10),
];

test("case matters in no script, and tracks come before events", async ({
  viewer,
  studio,
  page,
}) => {
  await viewer.open(sketch(studio, "scripts", EVENTS));
  await find(page, "ПОТОК", "1 of 2");
  for (const [key, status] of [
    ["Enter", "2 of 2"],
    ["Enter", "1 of 2"],
    ["Shift+Enter", "2 of 2"],
  ] as const) {
    await page.keyboard.press(key);
    await expect(page.locator("output")).toHaveText(status);
  }
  await find(page, "STRASSE", "2 of 3");
  await page.getByLabel("Filter zones").fill("ЗАГРУЗКА");
  await expect.poll(() => viewer.table("Zones", "Zone")).toEqual([["загрузка потока"]]);
  await page.getByLabel("Filter tracks").fill("ΣΊΣ");
  await expect(viewer.track("Поток")).toBeHidden();
  await expect(viewer.track("Σίσυφος")).toBeVisible();
});

for (const [state, words] of [
  [{ range: "0_30000" }, "the selected range"],
  [{ threads: 1 }, "the selected thread"],
  [{ tracks: "σίσ" }, "the filtered tracks"],
] as const)
  test(`it says when it looks only in ${words}`, async ({ viewer, studio, page }) => {
    await viewer.open(sketch(studio, "scripts", EVENTS), state);
    await find(page, "straße", "1 of 1");
    await expect(page.getByRole("search")).toContainText(`Only in ${words}. 2 more elsewhere.`);
    await page.getByRole("button", { name: "Search everywhere" }).click();
    await page.keyboard.press("n");
    await expect(page.locator("output")).toHaveText("2 of 3");
    await expect(viewer.track("Поток")).toBeInViewport();
  });
