// measure.mjs WEFT TRACE END_NS: times the viewer in Chromium, for bench/bench_viewer.py.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { chromium } from "@playwright/test";
import { launchOptions } from "./browser.mjs";

const STARTS = 5;
const MOVES = 300;
const PAINTED = '.timeline canvas[aria-busy="false"]';
const [weft, trace, end] = process.argv.slice(2);

async function open(browser) {
  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  const began = performance.now();
  const server = spawn(weft, ["view", trace, "--no-open"], { stdio: ["ignore", "pipe", "ignore"] });
  process.on("exit", () => server.kill());
  const [url] = await once(server.stdout, "data");
  await page.goto(String(url).trim(), { waitUntil: "commit" });
  await page.waitForFunction((selector) => document.querySelector(selector), PAINTED);
  return { page, server, firstPictureMs: performance.now() - began };
}

// Runs in the page. A jump to an unrelated place and scale is the worst that a pan or zoom can be.
async function jump([selector, from, to]) {
  const frame = () => new Promise(requestAnimationFrame);
  performance.clearResourceTimings();
  const began = performance.now();
  location.hash = `view=${from}_${to}`;
  const replies = () => performance.getEntriesByName(new URL("api/cells", location).href);
  do await frame();
  while (
    !(replies().length && document.querySelector(selector)) &&
    performance.now() < began + 5000
  );
  const [reply] = replies();
  return {
    pictureMs: performance.now() - began,
    replyMs: reply.duration,
    bytes: reply.decodedBodySize,
  };
}

async function roam(page) {
  const moves = [];
  for (let i = 1; i <= MOVES; i++) {
    const width = Math.round(1e3 * (end / 2e3) ** ((i * 0.618034) % 1));
    const from = Math.round((end - width) * ((i * Math.SQRT2) % 1));
    moves.push(await page.evaluate(jump, [PAINTED, from, from + width]));
  }
  return moves;
}

const browser = await chromium.launch(launchOptions);
const result = { firstPictureMs: [] };
for (let i = 1; i <= STARTS; i++) {
  const { page, server, firstPictureMs } = await open(browser);
  result.firstPictureMs.push(firstPictureMs);
  if (i === STARTS) {
    await page.waitForFunction(() => !document.querySelector('[aria-busy="true"]'));
    result.moves = await roam(page);
    const status = readFileSync(`/proc/${server.pid}/status`, "utf8");
    result.serverBytes = 1024 * Number(status.match(/VmHWM:\s*(\d+)/)[1]);
  }
  await page.close();
  server.kill();
}
await browser.close();
console.log(JSON.stringify(result));
