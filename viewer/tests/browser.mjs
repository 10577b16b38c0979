// How the tests and the benchmark start the system's Chromium. Playwright's own is never fetched.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const folders = (process.env.PATH ?? "").split(delimiter);

export const launchOptions = {
  executablePath:
    process.env.CHROMIUM ??
    ["chromium", "chromium-browser", "google-chrome"]
      .flatMap((name) => folders.map((folder) => join(folder, name)))
      .find(existsSync),
  args: ["--disable-gpu", "--disable-quic"],
};
