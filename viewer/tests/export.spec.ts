// The page of `weft export --format html`, against that of `weft view`.
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { type Engine, startEngine } from "../src/offline/engine";
import { downloaded, needsSamples, test, type Viewer, type Zone } from "./fixtures";
import type { Trace } from "./weft";

const SOURCE = "tests/programs/scenes.c";
const ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n";
// A page has no disassembler, and transport.ts answers the others itself.
const WITHOUT_ENGINE = ["assembly", "version", "stop"];

type Question = [route: string, form: string];

/** About the game. The page asks these only after a click or a key. */
const RARER_QUESTIONS: Question[] = [
  ["box", "thread=1&depth=0"],
  ["neighbour", "layer=zones&owner=1&depth=0&start=1000"],
  ["search", "text=TEXTURE"],
  ["flame", "profile=waits&direction=bottom-up&match=SLEEP"],
  ["sql", "sql=SELECT *, 1.0 / dur_ns FROM zones&format=csv"],
  ["sql", "sql=ATTACH 'other' AS other"],
  ["report", "kind=summary"],
  ["report", "kind=frames"],
];

declare global {
  interface Window {
    questions: Question[];
  }
}

async function openFile(viewer: Viewer, path: string, state: Record<string, string> = {}) {
  await viewer.page.goto("about:blank");
  await viewer.page.goto(`${pathToFileURL(path)}#${new URLSearchParams(state)}`);
  await viewer.settle();
}

async function engineOf(path: string): Promise<Engine> {
  const page = readFileSync(path, "utf8");
  const block = (id: string) =>
    Buffer.from(page.match(`id="${id}" data-size="\\d+">\n(.*)`)?.[1] ?? "", "base64");
  const code = await WebAssembly.compile(new Uint8Array(gunzipSync(block("engine"))));
  const engine = await startEngine(code);
  engine.load(block("contents"), block("trace"));
  return engine;
}

/** The text of each panel but Recording, which has the trace's path. */
async function readPanels(viewer: Viewer): Promise<Record<string, string | null>> {
  const texts: Record<string, string | null> = {};
  for (const tab of await viewer.page.getByRole("tab").filter({ hasNotText: "Recording" }).all()) {
    await tab.click();
    await viewer.settle();
    const text = await viewer.panel.textContent();
    texts[(await tab.textContent()) ?? ""] = text?.replace("Assembly", "") ?? null;
  }
  return texts;
}

function stateOfGame(game: Trace): Record<string, string> {
  const zone = game.row<Zone>("SELECT * FROM zones WHERE name = 'render' ORDER BY dur_ns DESC");
  const range = `${Math.round(zone.start_ns / 3)}_${zone.start_ns + 1000}`;
  const select = `zones_${zone.thread}_${zone.depth}_${zone.start_ns}_${zone.dur_ns}`;
  const file = game.row<{ file: string }>("SELECT file FROM zones").file;
  return { range, select, file, view: `0_${zone.start_ns + zone.dur_ns}`, zone: "render" };
}

test("the exported page shows what the served one does, without the network", async ({
  viewer,
  game,
  page,
}) => {
  const read = async () => ({
    picture: await viewer.canvas.evaluate((canvas: HTMLCanvasElement) =>
      canvas
        .getContext("2d")
        ?.getImageData(0, 0, canvas.width, canvas.height)
        .data.reduce((hash, byte) => (Math.imul(hash, 31) + byte) | 0),
    ),
    ...(await readPanels(viewer)),
    Source: null, // only the served one has assembly there; the next test compares the source
  });
  await viewer.open(game, stateOfGame(game));
  const served = await read();
  await page.goto("about:blank");
  const asked: string[] = [];
  page.context().on("request", (sent) => asked.push(sent.url()));
  const path = game.exportPage("--with-source");
  await openFile(viewer, path, stateOfGame(game));
  expect(await read()).toEqual(served);
  const own = [String(pathToFileURL(path)), "blob:", "data:"];
  expect(asked.filter((url) => !own.some((start) => url.startsWith(start)))).toEqual([]);
});

test("every route answers in an export as it does in weft view", async ({
  viewer,
  game,
  studio,
  page,
}) => {
  needsSamples(game);
  const compared = new Set(WITHOUT_ENGINE);
  await page.addInitScript(() => {
    const usualFetch = fetch;
    window.questions = [];
    window.fetch = (url, options) => {
      window.questions.push([String(url).replace("api/", ""), String(options?.body)]);
      return usualFetch(url, options);
    };
  });

  // Asks again what the page has asked, since it may have given up on some.
  const compare = async (trace: Trace, more: Question[] = []) => {
    const engine = await engineOf(trace.exportPage("--with-source"));
    for (const [route, asked] of [...(await page.evaluate(() => window.questions)), ...more]) {
      if (WITHOUT_ENGINE.includes(route)) continue;
      const body = asked.replace(/&channel=.*/, "");
      const served = await fetch(new URL(`api/${route}`, page.url()), { method: "POST", body });
      const text = (await served.text())
        .replace(`"path":"${studio.folder}/`, '"path":"')
        .replace('"has_disassembler":true', '"has_disassembler":false');
      const reply = engine.answer(route, body);
      expect(
        "file" in reply ? { json: await reply.file.text() } : reply,
        `${route}?${body}`,
      ).toEqual(served.ok ? { json: text } : { refusal: text });
      if (served.ok) compared.add(route);
    }
  };

  await viewer.open(game, stateOfGame(game));
  await readPanels(viewer);
  const dur = game.value("SELECT dur_ns FROM zones WHERE name = 'render'");
  await compare(game, [...RARER_QUESTIONS, ["zone", `name=render&dur=${dur}`]]);
  for (const [trace, ...tabs] of [
    [studio.record("heap", "--heap", "--calls", "usleep(uint)->int,malloc"), "Memory", "Calls"],
    [studio.record("queue", "--locks", "--waits"), "Locks", "Waits"],
    [studio.record("relay", "--no-sample"), "Async"],
  ] as const) {
    await viewer.open(trace);
    for (const tab of tabs) await viewer.showTab(tab);
    await compare(trace);
  }

  const table = readFileSync(new URL("../../src/tool/server/routes.c", import.meta.url), "utf8");
  const routes = [...table.matchAll(/\{"(\w+)", route_|strcmp\(name, "(\w+)"/g)];
  expect([...compared].sort(), "a new route may need a line in RARER_QUESTIONS").toEqual(
    routes.map(([, listed, apart]) => listed ?? apart).sort(),
  );
});

test("an exported page keeps its state in the URL", async ({ viewer, game, page }) => {
  await openFile(viewer, game.exportPage());
  await viewer.showTab("Messages");
  await expect.poll(() => viewer.state("tab")).toBe("messages");
  await page.reload();
  await expect(viewer.panel).toContainText("checkpoint 10");
  await page.goBack();
  await viewer.expectTable(
    "Zones",
    ["Zone", "Total"],
    game,
    "SELECT name, sum(dur_ns) FROM zones GROUP BY name ORDER BY sum(self_ns) DESC",
  );
});

test("an export without source says how to get it", async ({ viewer, game }) => {
  await openFile(viewer, game.exportPage(), { tab: "source", file: SOURCE });
  await expect(viewer.panel).toContainText("--with-source");
});

test("names stay text in an export", async ({ viewer, studio }) => {
  await openFile(viewer, studio.record("markup", "--no-sample").exportPage(), { tab: "messages" });
  await expect(viewer.track("<b>bold</b>")).toBeVisible();
  await expect(viewer.panel).toContainText("</td><script>alert(2)</script>");
});

test("an endless query holds up nothing in an export", async ({ viewer, game, page }) => {
  await openFile(viewer, game.exportPage());
  const ask = (sql: string) =>
    page.evaluate((hash) => location.assign(hash), `#${new URLSearchParams({ tab: "sql", sql })}`);
  for (const round of [1, 2, 3]) {
    await ask(`${ENDLESS} -- ${round}`);
    await expect(viewer.panel.locator('[aria-busy="true"]').first()).toBeAttached();
  }
  await ask("SELECT 'answer ' || (6 * 7)");
  await expect(viewer.panel).toContainText("answer 42", { timeout: 8000 }); // before the time limit
});

test("an export's tables can be downloaded", async ({ viewer, game, page }) => {
  await openFile(viewer, game.exportPage(), { tab: "sql", sql: "SELECT 'a' AS text, 7 AS n" });
  expect(await downloaded(page.getByRole("table"))).toMatch(/text,n\s+a,7/);
});

test("an export that was cut short says so", async ({ game, page }) => {
  const path = game.exportPage();
  writeFileSync(path, readFileSync(path).subarray(0, -1000));
  await page.goto(String(pathToFileURL(path)));
  await expect(page.getByRole("alert")).toContainText("cut short");
});
