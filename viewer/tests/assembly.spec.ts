// Source beside assembly, samples of an event, and counters.
import { execFileSync } from "node:child_process";
import { join, resolve } from "node:path";
import { expect } from "@playwright/test";
import { test } from "./fixtures";
import { BUILD, run, type Studio, Trace } from "./weft";

const SOURCE = resolve("../tests/programs/annotated.c");

function record({ folder }: Studio, scene: string, ...options: string[]): Trace {
  const [program, path] = [join(folder, "annotated"), join(folder, `${scene}.weft`)];
  const flags = ["-O2", "-g", "-D_GNU_SOURCE", "-I../include", "-pthread", "-o", program];
  execFileSync("gcc", [...flags, SOURCE, join(BUILD, "lib", "libweft.a")]);
  run("record", "-o", path, ...options, "--", program, scene, "5000000");
  return new Trace(path);
}

test("source and assembly do not cancel each other", async ({ viewer, studio, page }) => {
  const channels = new Map<string, string | null>();
  page.on("request", (request) => {
    const form = new URLSearchParams(request.postData() ?? "");
    channels.set(request.url().split("/").pop() ?? "", form.get("channel"));
  });
  await viewer.open(record(studio, "work"), { tab: "functions", function: "work" });
  await viewer.panel.getByRole("button", { name: "Assembly" }).click();
  await expect.poll(() => channels.has("source") && channels.has("assembly")).toBe(true);
  expect(channels.get("assembly")).not.toBe(channels.get("source"));
});

test("a line and its instructions choose each other", async ({ viewer, studio }) => {
  await viewer.open(record(studio, "work"), { tab: "functions", function: "work" });
  await viewer.panel.getByRole("button", { name: "Assembly" }).click();
  const source = viewer.panel.getByRole("list", { name: "Source" });
  const assembly = viewer.panel.getByRole("list", { name: "Assembly" });
  await expect(source.locator(".chosen")).toContainText("a half");
  await expect(assembly.locator(".chosen").filter({ hasText: "div" }).last()).toBeVisible();
  await assembly.getByText("callee").click();
  await expect(source.locator(".chosen")).toContainText("a call");
  await source.getByText("getpid").click();
  await expect(assembly.locator(".chosen").first()).toContainText("getpid");
  await viewer.panel.getByText("AT&T").click();
  await expect(assembly).toContainText("%r");
});

test("samples of faults are shown as counts, beside the counters", async ({ viewer, studio }) => {
  const trace = record(studio, "faults", "--sample-event", "page-faults/50", "--counters");
  await viewer.open(trace, { tab: "functions" });
  await expect(viewer.panel).toContainText("page-faults");
  await expect(viewer.panel.getByRole("row", { name: "touch" }).first()).toContainText(
    /[34],\d\d0/,
  );
  await viewer.panel.getByText("Counters").click();
  await viewer.panel.getByLabel("Counts of", { exact: true }).getByText("Zones").click();
  await expect(viewer.panel.getByRole("row", { name: /^load/ })).toContainText(/[23],\d\d0/);
});
