// How the tests and the benchmark start the system's Chromium. Playwright's own is never fetched.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));

export const launchOptions = {
  executablePath: process.env.CHROMIUM || onPath.find(existsSync),
  args: ["--disable-gpu", "--disable-quic"],
};
