// The page on a laptop's screen, and the contrast of its text.
import { expect, type Locator, type Page } from "@playwright/test";
import { test, type Viewer } from "./fixtures";

const LEAST_CONTRAST = 4.5;

async function selectSlowestFrame(viewer: Viewer): Promise<void> {
  await viewer.showTab("Zones");
  await viewer.page.getByRole("button", { name: "Frames", exact: true }).click();
  await viewer.page.getByRole("table", { name: "Each frame" }).locator("td button").first().click();
  await expect(viewer.page.getByLabel("Explanation")).toBeVisible();
}

async function expectWhole(all: Locator): Promise<void> {
  expect(await all.count()).toBeGreaterThan(0);
  for (const one of await all.all()) {
    await expect(one).toBeInViewport({ ratio: 0.98 });
    const isCut = await one.evaluate((element) => element.scrollWidth > element.clientWidth + 1);
    expect(isCut, `${await one.textContent()} is cut`).toBe(false);
  }
}

test("at 1280x720 the key row and a query's result are in full view", async ({
  viewer,
  studio,
  page,
}) => {
  await page.setViewportSize({ width: 1280, height: 720 });
  await viewer.open(studio.record("hitch", "--locks", "--waits"));
  await selectSlowestFrame(viewer);
  const row = page.getByRole("table", { name: "Waits for locks" }).locator("tbody tr").first();
  await expect(row).toContainText(/journal.*journal writer.*sync_journal/);
  await expectWhole(row.locator("td, button"));

  await viewer.showTab("Locks");
  await expectWhole(page.getByRole("table", { name: "Locks" }).locator("td, td button"));

  await viewer.showTab("SQL");
  await page.getByRole("textbox", { name: "SQL" }).fill(`SELECT name${"\n".repeat(12)}FROM zones`);
  await page.keyboard.press("Control+Enter");
  await expect(
    page.getByRole("table", { name: "Result" }).getByRole("row").nth(7),
  ).toBeInViewport();
  await expectWhole(page.getByRole("button", { name: "Run" }));
});

test("at 960 px no tab and no choice vanishes", async ({ viewer, studio, page }) => {
  await page.setViewportSize({ width: 960, height: 720 });
  const trace = studio.record("heap", "--heap", "--no-sample");
  await viewer.open(trace, { tab: "memory", range: "1000_900000000", threads: 1 });
  await expectWhole(page.getByRole("tab"));
  await expectWhole(page.getByLabel(/^Clear the (range|threads)/));
  await expectWhole(viewer.panel.getByRole("group").getByRole("button"));
});

// Runs in the page. Text on a canvas is compared with the pixel that it is about to cover.
function watchContrast(): void {
  const pad = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  type Layer = [color: string, opacity: number];
  const luminanceOf = (layers: Layer[]) => {
    if (!pad) return 0;
    for (const [color, opacity] of layers) {
      pad.fillStyle = color;
      pad.globalAlpha = opacity;
      pad.fillRect(0, 0, 1, 1);
    }
    const [red = 0, green = 0, blue = 0] = [...pad.getImageData(0, 0, 1, 1).data].map((level) =>
      level <= 10 ? level / 3294.6 : ((level / 255 + 0.055) / 1.055) ** 2.4,
    );
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const worst = new Map<string, number>();
  const note = (text: string, element: Element, color: Layer, over: Layer[] = []) => {
    const chain: CSSStyleDeclaration[] = [];
    for (let it: Element | null = element; it; it = it.parentElement)
      chain.unshift(getComputedStyle(it));
    let opacity = 1;
    const behind = chain.map((style): Layer => {
      opacity *= Number(style.opacity);
      return [style.backgroundColor, opacity];
    });
    if (!opacity) return;
    const back = luminanceOf([...behind, ...over]) + 0.05;
    const front = luminanceOf([...behind, ...over, [color[0], color[1] * opacity]]) + 0.05;
    const key = `${text.trim().slice(0, 30)} in ${element.tagName}.${element.className}`;
    worst.set(key, Math.min(worst.get(key) ?? 21, Math.max(back / front, front / back)));
  };

  const { fillText } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y, ...rest) {
    const {
      actualBoundingBoxLeft: left,
      actualBoundingBoxRight: right,
      actualBoundingBoxAscent: up,
      actualBoundingBoxDescent: down,
    } = this.measureText(text);
    const middle = this.getTransform().transformPoint({
      x: x + (right - left) / 2,
      y: y + (down - up) / 2,
    });
    const [red, green, blue, alpha = 0] = this.getImageData(middle.x, middle.y, 1, 1).data;
    if (this.canvas.isConnected)
      note(
        text,
        this.canvas,
        [`${this.fillStyle}`, this.globalAlpha],
        [[`rgb(${red} ${green} ${blue})`, alpha / 255]],
      );
    fillText.call(this, text, x, y, ...rest);
  };

  Object.assign(window, {
    measureContrast: () => {
      for (const element of document.querySelectorAll("body *")) {
        if (!element.checkVisibility()) continue;
        const texts = [...element.childNodes].filter((node) => node instanceof Text);
        const text = texts.map((node) => node.data).join("") || (element as HTMLInputElement).value;
        if (`${text || ""}`.trim()) note(`${text}`, element, [getComputedStyle(element).color, 1]);
        const hint = element.getAttribute("placeholder");
        if (hint) note(hint, element, [getComputedStyle(element, "::placeholder").color, 1]);
      }
      return [...worst];
    },
  });
}

async function expectContrast(page: Page): Promise<void> {
  await page.evaluate(() => {
    for (const animation of document.getAnimations())
      if (animation.effect?.getComputedTiming().endTime !== Number.POSITIVE_INFINITY)
        animation.finish();
  });
  const all: [string, number][] = await page.evaluate("measureContrast()");
  expect(all.length).toBeGreaterThan(20);
  expect.soft(all.filter(([, ratio]) => ratio < LEAST_CONTRAST)).toEqual([]);
}

for (const colorScheme of ["light", "dark"] as const)
  test(`all text of the ${colorScheme} theme has 4.5:1 contrast`, async ({
    viewer,
    studio,
    game,
    page,
  }) => {
    await page.emulateMedia({ colorScheme });
    await page.addInitScript(watchContrast);
    const check = async () => {
      await viewer.settle();
      await expectContrast(page);
    };
    const file = game.row<{ file: string }>("SELECT file FROM zones").file;
    const state = {
      file,
      line: 18,
      match: "spin",
      sql: "SELECT 1, NULL, 'a'",
      range: "1_9000000000",
    };
    await viewer.open(studio.record("hitch", "--locks", "--waits", "--heap"), state);
    await selectSlowestFrame(viewer);
    for (const name of await page.getByRole("tab").allTextContents()) {
      await viewer.showTab(name);
      await expectContrast(page);
    }
    await page.getByLabel("Help").first().click();
    await check();

    const crash = studio.record("crash", "--no-sample");
    await viewer.open(crash);
    await viewer.hover("main", 0.7);
    await check();
    await viewer.open(game, { profile: "zones" }, "--base", crash.path);
    await check();
    const hues = Array.from({ length: 24 }, (_, i) => `hue ${i}`);
    await viewer.open(studio.importZones("hues", hues), { tab: "flame" });
    await check();
  });
