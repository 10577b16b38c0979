// Reads what `weft export` put into the page.
import type { Parts } from "./worker";

const DIGITS_AT_ONCE = 1 << 20;

function decode(digits: string, size: number): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(size);
  for (let at = 0, count = 0; at < digits.length; at += DIGITS_AT_ONCE) {
    const piece = atob(digits.slice(at, at + DIGITS_AT_ONCE));
    for (let i = 0; i < piece.length; i++) bytes[count++] = piece.charCodeAt(i);
  }
  return bytes;
}

function block(id: string): Uint8Array<ArrayBuffer> {
  const element = document.getElementById(id);
  const digits = element?.textContent?.trim() ?? "";
  const size = Number(element?.dataset.size);
  if (digits.length !== 4 * Math.ceil(size / 3))
    throw new Error("this file was cut short or changed after weft export wrote it");
  return decode(digits, size);
}

export async function readParts(): Promise<Parts> {
  if (typeof WebAssembly === "undefined")
    throw new Error("this page needs WebAssembly, which the browser has turned off");
  const unpacked = new Blob([block("engine")])
    .stream()
    .pipeThrough(new DecompressionStream("gzip"));
  const code = await WebAssembly.compile(await new Response(unpacked).arrayBuffer());
  return { code, contents: block("contents"), trace: block("trace") };
}
