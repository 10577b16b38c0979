// How the tests and the benchmark start the system's browsers. Playwright's own are never fetched.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

function onPath(name) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders.map((folder) => join(folder, name)).find(existsSync);
}

export const launchOptions = {
  executablePath: process.env.CHROMIUM || onPath("chromium"),
  args: ["--disable-gpu", "--disable-quic"],
};

// By the value of WEFT_BROWSER. One of the two has dense pixels, so that each test meets both.
export const browsers = {
  chromium: { launchOptions },
  firefox: {
    browserName: "_bidiFirefox", // the driver that needs no patched Firefox
    channel: "moz-firefox",
    launchOptions: { executablePath: process.env.FIREFOX || onPath("firefox-esr") },
    deviceScaleFactor: 2,
  },
};
