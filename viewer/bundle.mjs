// bundle.mjs PACKAGES OUTPUT [ENGINE]: bundles the page into a C file. PACKAGES has the
// node_modules. With ENGINE, a file of WebAssembly, it is the page of `weft export --format html`.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { extname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

const TYPES = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
};

const [packages, output, engine] = process.argv.slice(2).map((path) => resolve(path));
const source = fileURLToPath(new URL("src", import.meta.url));
const esbuild = createRequire(join(packages, "package.json"))("esbuild");

const read = (name) => readFileSync(join(source, name));

function bundle(entry, define = {}) {
  return esbuild.buildSync({
    entryPoints: [join(source, entry)],
    nodePaths: [join(packages, "node_modules")],
    define,
    bundle: true,
    minify: true,
    target: "es2022",
    write: false,
  }).outputFiles[0].text;
}

function servedPage() {
  const files = [
    ["main.js", Buffer.from(bundle("main.tsx"))],
    ["main.css", Buffer.from(bundle("styles/main.css"))],
    ...["index.html", "icon.svg"].map((name) => [name, read(name)]),
  ];
  return [
    '#include "server/assets.h"',
    ...files.map(([, bytes], i) => `static const unsigned char file${i}[] = {${bytes.join(",")}};`),
    "const struct asset page_assets[] = {",
    ...files.map(
      ([name], i) => `{"${name}", "${TYPES[extname(name)]}", file${i}, sizeof file${i}},`,
    ),
    "{0}};",
    'const char page_absence[] = "";',
  ];
}

// Octal escapes end after three digits, and a question mark could start a trigraph.
function literalOf(line) {
  const octal = (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`;
  const bytes = Buffer.from(`${line}\n`).toString("latin1");
  return `"${bytes.replace(/[^ -~]|["?\\]/g, octal)}"`;
}

function exportedPage() {
  const WORKER_SCRIPT = JSON.stringify(bundle("offline/worker.ts"));
  const script = bundle("offline/main.ts", { WORKER_SCRIPT });
  const style = bundle("styles/main.css");
  if (/<!--|<\/(script|style)/i.test(script + style))
    throw new Error("the script or the style has text that would end it early in a page");
  const hash = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const policy = [
    "default-src 'none'",
    `script-src ${hash(script)} 'wasm-unsafe-eval'`,
    `style-src ${hash(style)}`,
    "img-src data:",
    "worker-src blob:",
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types weft",
  ];
  const packed = gzipSync(readFileSync(engine), { level: 9 });
  const head = [
    `<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">`,
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
    '<meta name="color-scheme" content="light dark">',
    "<title>weft</title>",
    "<!-- Has parts of Preact and wasi-libc (MIT), zstd and xxHash (BSD), and SQLite. -->",
    `<link rel="icon" href="data:image/svg+xml;base64,${read("icon.svg").toString("base64")}">`,
    `<style>${style}</style>`,
    `<script type="module">${script}</script>`,
    `<script type="text/plain" id="engine" data-size="${packed.length}">`,
    packed.toString("base64"),
    "</script>",
  ];
  return [
    '#include "cli/page_assets.h"',
    `const char export_page[] = ${head.map(literalOf).join("\n")};`,
    'const char export_page_absence[] = "";',
  ];
}

writeFileSync(output, `${(engine ? exportedPage() : servedPage()).join("\n")}\n`);
