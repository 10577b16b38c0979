// bundle.mjs PACKAGES OUTPUT: bundles the page into a C file. PACKAGES has the node_modules.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, extname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const TYPES = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
};

const [packages, output] = process.argv.slice(2).map((path) => resolve(path));
const source = fileURLToPath(new URL("src", import.meta.url));
const esbuild = createRequire(join(packages, "package.json"))("esbuild");

const { outputFiles } = esbuild.buildSync({
  entryPoints: [join(source, "main.tsx"), join(source, "styles", "main.css")],
  entryNames: "[name]",
  outdir: packages,
  nodePaths: [join(packages, "node_modules")],
  bundle: true,
  minify: true,
  target: "es2022",
  write: false,
});
const files = [
  ...outputFiles.map((file) => [basename(file.path), file.contents]),
  ...["index.html", "icon.svg"].map((name) => [name, readFileSync(join(source, name))]),
];

const lines = [
  '#include "server/assets.h"',
  ...files.map(([, bytes], i) => `static const unsigned char file${i}[] = {${bytes.join(",")}};`),
  "const struct asset page_assets[] = {",
  ...files.map(([name], i) => `{"${name}", "${TYPES[extname(name)]}", file${i}, sizeof file${i}},`),
  "{0}};",
  'const char page_absence[] = "";',
];
writeFileSync(output, `${lines.join("\n")}\n`);
