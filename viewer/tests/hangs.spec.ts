// Deadlocks in the Locks panel.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "@playwright/test";
import { test } from "./fixtures";
import { run, Trace } from "./weft";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

test("a deadlock is listed, and leads to its wait", async ({ viewer, studio, page }) => {
  const [program, path] = [join(studio.folder, "hung"), join(studio.folder, "hung.weft")];
  const flags = ["-O1", "-g", "-pthread", "-D_GNU_SOURCE", "-Iinclude", "-o", program];
  execFileSync("gcc", [...flags, "tests/programs/hung.c"], { cwd: ROOT });
  run("record", "-o", path, "--locks", program, "cycle");
  await viewer.open(new Trace(path), { tab: "locks" });
  await expect
    .poll(async () => (await viewer.table("Deadlocks", "Waits for")).flat().sort())
    .toEqual(["accounts", "ledger"]);
  const table = page.getByRole("table", { name: "Deadlocks" });
  await table
    .getByText(/^[\d.]+ ms$/)
    .first()
    .click();
  await expect.poll(() => viewer.state("select")).toMatch(/^locks_/);
});
