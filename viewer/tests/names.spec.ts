import { expect } from "@playwright/test";
import { abbreviate } from "../src/names";
import { test } from "./fixtures";
import { run } from "./weft";

const REPORT_WIDTH = 200;
const PARTS =
  "< < < > > > -> :: , T fn_ std::vector operator operator<< Drop _as_ (int) {{closure}}";

test("the page shortens names as the reports do", ({ studio }) => {
  const parts = PARTS.split(" ");
  let seed = 1;
  const next = (limit: number) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  const nested = (depth: number): string =>
    Array.from({ length: 1 + next(5) }, () =>
      depth && next(2) ? `map<${nested(depth - 1)}>` : parts[next(parts.length)],
    ).join("");
  const names = Array.from({ length: 400 }, (_, i) => `n${i}_${nested(5)}_end`);
  const trace = studio.importZones("names", names);
  const report = run("report", "zones", trace.path, "--top", "1000");
  const shown = report.match(/n\d+_\S+/g) ?? [];
  expect(shown.filter((name) => name.includes("<…>")).length).toBeGreaterThan(50);
  expect(shown.sort()).toEqual(names.map((name) => abbreviate(name, REPORT_WIDTH)).sort());
});
