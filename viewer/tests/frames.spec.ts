// The Stacks menu, on a Lua script.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import { needsSamples, test, type Viewer } from "./fixtures";
import { run, type Studio, Trace } from "./weft";

const SCRIPT = `
local function inner() local sum = 0 for i = 1, 1e5 do sum = sum + i % 7 end end
local function outer() inner() return nil end
while os.clock() < 0.2 do outer() end
`;

function recordScript(studio: Studio): Trace {
  const [script, path] = [join(studio.folder, "spin.lua"), join(studio.folder, "spin.weft")];
  writeFileSync(script, SCRIPT);
  run("record", "-o", path, "lua5.4", script);
  return new Trace(path);
}

/** Waits until the panel lists what `report cpu` does with these options. */
async function expectAsReported(viewer: Viewer, trace: Trace, ...options: string[]) {
  const report = JSON.parse(run("report", "cpu", trace.path, "--format", "json", ...options)) as {
    functions: { function: string; self_ns: number }[];
  };
  const [top] = report.functions;
  await expect
    .poll(async () => (await viewer.table("Functions", "Function", "Self"))[0])
    .toEqual([top?.function, top?.self_ns]);
  return top?.function;
}

test("the menu chooses frames as the reports' options do", async ({ viewer, studio, page }) => {
  const trace = recordScript(studio);
  needsSamples(trace);
  await viewer.open(trace, { tab: "functions" });
  expect(await expectAsReported(viewer, trace)).toBe("inner");

  await page.getByRole("button", { name: "Stacks", exact: true }).click();
  await page.getByRole("button", { name: "Native" }).click();
  expect(await expectAsReported(viewer, trace, "--frames", "native")).not.toBe("inner");

  await page.getByRole("button", { name: "Script", exact: true }).click();
  await page.getByLabel("Hide").fill("inn*");
  await page.keyboard.press("Enter");
  const options = ["--frames", "script", "--hide", "inn*"];
  expect(await expectAsReported(viewer, trace, ...options)).toBe("outer");

  // The exported page takes the same choice from its URL.
  await expect.poll(() => viewer.state("hide")).toBe("inn*");
  const { hash } = new URL(page.url());
  await page.goto(`${pathToFileURL(trace.exportPage())}${hash}`);
  await expectAsReported(viewer, trace, ...options);
  await page.getByRole("button", { name: "Stacks: filtered" }).click();
  await page.getByRole("button", { name: "Show the usual frames" }).click();
  await expectAsReported(viewer, trace);
});
