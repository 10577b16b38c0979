// The critical path of the selection.
import { join } from "node:path";
import { expect } from "@playwright/test";
import { around, test, type Zone } from "./fixtures";
import { BUILD, run, Trace } from "./weft";

test("a selected zone tells its story and lights up its path", async ({ viewer, studio, page }) => {
  const path = join(studio.folder, "store.weft");
  run("record", "-o", path, "--waits", join(BUILD, "examples/store"));
  const trace = new Trace(path);
  const zone = trace.row<Zone>("SELECT * FROM zones ORDER BY dur_ns DESC LIMIT 1");
  const select = `zones_${zone.thread}_0_${zone.start_ns}_${zone.dur_ns}`;
  await viewer.open(trace, { view: around(zone), select, tab: "selection" });
  const picture = () => viewer.canvas.screenshot();
  const story = page.getByRole("region", { name: "Critical path" });
  await expect(story).toContainText("waited for the lock table, held by janitor");
  const lit = await picture();
  await viewer.showTab("Zones");
  await expect.poll(async () => (await picture()).equals(lit)).toBe(false);
});
