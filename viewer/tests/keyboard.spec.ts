// The arrow keys and the brackets.
import { expect, type Page } from "@playwright/test";
import { exactly, needsSamples, test, type Zone } from "./fixtures";
import { sketch, threadName, zone } from "./sketch";

const selectOf = (it: Zone) => `zones_${it.thread}_${it.depth}_${it.start_ns}_${it.dur_ns}`;

async function expectSteps(page: Page, steps: [keys: string, title: string][]): Promise<void> {
  for (const [keys, title] of steps) {
    for (const key of keys.split(" ")) await page.keyboard.press(key);
    await expect(page.getByLabel("Details").getByRole("heading").first(), keys).toHaveText(title);
  }
}

const EVENTS = [
  threadName(1, "upper"),
  threadName(2, "lower"),
  zone(1, "outer", 0, 1000),
  zone(1, "first", 10, 0.004),
  zone(1, "second", 10.004, 0.001),
  zone(1, "third", 500, 400),
  zone(1, "inner", 600, 10),
  zone(1, "far", 60_000_000, 0.01),
  zone(2, "other", 0, 2000),
];

test("arrows reach what is tiny or far away, and stay on the thread", async ({
  viewer,
  studio,
  page,
}) => {
  await viewer.open(sketch(studio, "steps", EVENTS), { select: "zones_1_0_0_1000000" });
  await expectSteps(page, [
    ["ArrowDown", "first"],
    ["ArrowRight", "second"],
    ["ArrowRight", "third"],
    ["ArrowRight ArrowDown", "inner"],
    ["ArrowDown ArrowDown ArrowUp", "third"],
    ["ArrowUp ArrowUp", "outer"],
    ["ArrowDown", "third"],
    ["ArrowLeft ArrowLeft ArrowLeft", "first"],
    ["ArrowUp ArrowRight", "far"],
  ]);
  await expect.poll(async () => (await viewer.range("view"))[0]).toBeGreaterThan(59_999_990_000);
  await expectSteps(page, [
    ["ArrowLeft", "outer"],
    ["Shift+ArrowDown", "other"],
    ["ArrowUp ArrowLeft Shift+ArrowUp", "outer"],
  ]);
});

test("quick presses skip none of a crowd", async ({ viewer, studio, page }) => {
  const trace = studio.record("crowd", "--no-sample");
  const zones = trace.query<Zone>("SELECT * FROM zones WHERE depth = 1 LIMIT 13 OFFSET 600000");
  await viewer.open(trace, { select: selectOf(zones[0] as Zone) });
  for (let i = 0; i < 12; i++) await page.keyboard.press("ArrowRight");
  await expect(viewer.fact("Start")).toHaveAttribute("title", exactly(zones[12]?.start_ns ?? 0));
});

test("arrows work after any click, and brackets go on from a zone", async ({
  viewer,
  game,
  page,
}) => {
  const zones = game.query<Zone>("SELECT * FROM zones WHERE name = 'physics' ORDER BY start_ns");
  await viewer.open(game, { select: selectOf(zones[4] as Zone) });
  const clicks = [
    page.getByRole("tab", { name: "Flame graph" }),
    page.getByRole("heading", { level: 1 }),
    page.getByLabel("Switch between light and dark"),
    page.getByText("Frames of game"),
  ];
  for (const [i, target] of clicks.entries()) {
    await target.click();
    await expectSteps(page, [["ArrowRight", i % 2 ? "physics" : "render"]]);
  }
  await expectSteps(page, [
    ["]", "Frame 8 of game"],
    ["ArrowDown", "physics"],
    ["[", "Frame 7 of game"],
  ]);
  await page.getByLabel("Overview").click({ position: { x: 400, y: 40 } });
  const heading = page.getByLabel("Details").getByRole("heading").first();
  await expect(heading).not.toHaveText("Frame 7 of game");
  const number = Number((await heading.textContent())?.split(" ")[1]);
  await expectSteps(page, [["ArrowRight", `Frame ${number + 1} of game`]]);
});

test("arrows walk the flame chart", async ({ viewer, studio, page }) => {
  const trace = studio.record("plain");
  needsSamples(trace);
  await viewer.open(trace, { search: "spin", tab: "selection" });
  await expectSteps(page, [
    ["n", "spin"],
    ["ArrowUp", "plain"],
    ["ArrowUp", "main"],
    ["ArrowDown ArrowDown", "spin"],
  ]);
});
