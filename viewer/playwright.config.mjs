import { join, resolve } from "node:path";
import { browsers } from "./tests/browser.mjs";

const build = resolve(process.env.WEFT_BUILD ?? "../build/release");
process.env.WEFT_BUILD = build;
const browser = process.env.WEFT_BROWSER ?? "chromium";

// The limits are generous, since they only end a test that has already failed.
export default {
  testDir: "tests",
  outputDir: join(build, `${browser}-tests`),
  fullyParallel: true,
  workers: 2,
  retries: 1,
  timeout: 120_000,
  expect: { timeout: 30_000 },
  reporter: [["dot"], ["junit", { outputFile: join(build, `${browser}-results.xml`) }]],
  use: {
    ...browsers[browser],
    viewport: { width: 1400, height: 900 },
    contextOptions: { reducedMotion: "reduce" },
    screenshot: "only-on-failure",
  },
};
