// The images of frames and the severities of messages, from a program that is marked up for Tracy.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, type Locator } from "@playwright/test";
import { test, type Zone } from "./fixtures";
import { BUILD, run, type Studio, Trace } from "./weft";

function record({ folder }: Studio): Trace {
  const [program, path] = [join(folder, "images"), join(folder, "images.weft")];
  const inputs = ["../tests/programs/tracy_newer_marks.cpp", join(BUILD, "lib", "libweft.a")];
  const flags = ["-DTRACY_ENABLE", "-I../include/weft/compat", "-pthread", "-o", program];
  execFileSync("g++", [...flags, ...inputs]);
  run("record", "-o", path, "--no-sample", program);
  return new Trace(path);
}

async function expectImage(within: Locator, width: number, upperLeft: number[]) {
  const read = (canvas: HTMLCanvasElement) => [
    canvas.width,
    ...(canvas.getContext("2d")?.getImageData(0, 0, 1, 1).data ?? []),
  ];
  const image = within.getByLabel("Image of the frame");
  await expect.poll(() => image.evaluate(read)).toEqual([width, ...upperLeft, 255]);
}

test("a frame shows its image, and a message its severity", async ({ viewer, studio }) => {
  const trace = record(studio);
  const first = trace.row<Zone>("SELECT * FROM frames WHERE number = 1");
  await viewer.open(trace, { view: `${first.start_ns}_${first.start_ns + first.dur_ns}` });
  const place = await viewer.hover("frame", 0.5);
  await expectImage(viewer.tooltip, 128, [255, 0, 0]);
  await viewer.page.mouse.click(...place);
  await expectImage(viewer.panel, 128, [255, 0, 0]);
  // The second frame's image was sent two frames late, and upside down.
  await viewer.page.keyboard.press("]");
  await expectImage(viewer.panel, 64, [0, 0, 132]);

  await expect.poll(() => viewer.state("select")).not.toContain(`_${first.start_ns}_`);
  await viewer.page.goto(`${pathToFileURL(trace.exportPage())}${new URL(viewer.page.url()).hash}`);
  await expectImage(viewer.panel, 64, [0, 0, 132]);

  await viewer.showTab("Messages");
  await viewer.page.getByLabel("Filter messages").fill("warning");
  await expect
    .poll(() => viewer.table("Messages", "Message", "Severity"))
    .toEqual([["d", "warning"]]);
});
