// The parts of the resident size in the Memory panel.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "@playwright/test";
import { test } from "./fixtures";
import { run, Trace } from "./weft";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

test("the parts of the resident size are listed and drawn", async ({ viewer, studio, page }) => {
  const [program, path] = [join(studio.folder, "residents"), join(studio.folder, "parts.weft")];
  const flags = ["-O1", "-g", "-pthread", "-D_GNU_SOURCE", "-o", program];
  execFileSync("gcc", [...flags, "tests/programs/residents.c"], { cwd: ROOT });
  run("record", "-o", path, "--memory", "env", "-C", studio.folder, program);
  await viewer.open(new Trace(path), { tab: "memory" });
  await expect
    .poll(async () => (await viewer.table("Parts", "Part")).flat())
    .toEqual(expect.arrayContaining(["malloc's heap", "stacks", "anonymous mappings"]));
  const cells = page.getByRole("figure", { name: "Resident size over time" }).locator("div");
  await expect(cells.last()).toHaveAttribute("title", /stacks: 15\.\d MiB/);
});
