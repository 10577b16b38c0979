// Light and dark. The style sheet holds the colours, and canvases read them from it.
import { computed, signal } from "@preact/signals";
import { trace } from "./state/trace";
import { printable } from "./text";

const STORED = "weft-theme";
const darkSystem = matchMedia("(prefers-color-scheme: dark)");
const prefersDark = signal(darkSystem.matches);
const chosen = signal(localStorage.getItem(STORED));
darkSystem.addEventListener("change", () => {
  prefersDark.value = darkSystem.matches;
});

export const isDark = computed(() => (chosen.value ? chosen.value === "dark" : prefersDark.value));

export function toggleTheme(): void {
  chosen.value = isDark.value ? "light" : "dark";
  localStorage.setItem(STORED, chosen.value);
}

const COLOR_NAMES = [
  "surface",
  "raised",
  "line",
  "grid",
  "text",
  "muted",
  "faint",
  "accent",
  "running",
  "preempted",
  "blocked",
  "lock",
  "flow",
  "warning",
  "alarm",
  "plot",
  "heap",
  "frame",
  "ink",
] as const;

export type Palette = Record<(typeof COLOR_NAMES)[number] | "font", string>;

/** Applies the theme to the page, and reads its colours back. */
export const palette = computed(() => {
  document.documentElement.dataset.theme = isDark.value ? "dark" : "light";
  const style = getComputedStyle(document.documentElement);
  const entries = [...COLOR_NAMES, "font"].map((name) => [
    name,
    style.getPropertyValue(`--${name}`),
  ]);
  return Object.fromEntries(entries) as Palette;
});

const GOLDEN_RATIO = 0.618034;

const ranks = computed(
  () => new Map(trace.value?.first_names.map((name, rank) => [printable(name), rank])),
);

// Steps of the golden ratio keep hues far apart. Red is left to what went wrong.
function hueOf(name: string): number {
  return hueOfRank(ranks.value.get(name) ?? hash(name) % 1000);
}

function hueOfRank(rank: number): number {
  return Math.round(45 + 305 * ((rank * GOLDEN_RATIO + 0.7) % 1));
}

function hash(name: string): number {
  let value = 0x811c9dc5;
  for (let i = 0; i < name.length; i++) value = Math.imul(value ^ name.charCodeAt(i), 0x01000193);
  return (value ^ (value >>> 15)) >>> 0;
}

function hueOfRgb(rgb: number): { hue: number; chroma: number } {
  const [red = 0, green = 0, blue = 0] = [16, 8, 0].map((bits) => ((rgb >> bits) & 255) / 255);
  const tone = (r: number, g: number, b: number) =>
    Math.cbrt(r * red ** 2.2 + g * green ** 2.2 + b * blue ** 2.2);
  const long = tone(0.412, 0.536, 0.052);
  const medium = tone(0.212, 0.681, 0.107);
  const short = tone(0.088, 0.282, 0.63);
  const a = 1.978 * long - 2.429 * medium + 0.451 * short;
  const b = 0.026 * long + 0.783 * medium - 0.809 * short;
  return { hue: (Math.atan2(b, a) * 180) / Math.PI, chroma: Math.min(0.13, Math.hypot(a, b)) };
}

/** Every box is equally light, so one ink reads on all. The program's own colour gives the hue. */
export function colorOf(name: string, rgb = 0, vividness = 1): string {
  const { hue, chroma } = rgb ? hueOfRgb(rgb) : { hue: hueOf(name), chroma: 0.1 * vividness };
  return `oklch(${isDark.value ? 0.535 : 0.83} ${chroma.toFixed(3)} ${hue})`;
}

export function colorOfThread(id: number): string {
  return `oklch(${isDark.value ? 0.535 : 0.83} 0.08 ${hueOfRank(id)})`;
}

/** A module gives the hue and the function a slight shade, so that libraries stand apart. */
export function colorOfFunction(name: string, module: string): string {
  const isProgram = !/\.so(\.|$)|\.dll$|^\[/i.test(module);
  const shade = (hash(name) % 100) / 100 - 0.5;
  const hue = isProgram ? 62 + shade * 44 : 215 + (hash(module) % 5) * 22 - 44 + shade * 16;
  const chroma = module === "[kernel]" || !module ? 0.015 : isProgram ? 0.1 : 0.07;
  return `oklch(${(isDark.value ? 0.52 : 0.85) + shade * 0.04} ${chroma} ${hue})`;
}

/** From blue at -1 through grey to red at 1. The root makes small changes show. */
export function colorOfChange(change: number): string {
  const strength = Math.abs(change) ** 0.6;
  const lightness = isDark.value ? 0.38 + 0.14 * strength : 0.92 - 0.19 * strength;
  return `oklch(${lightness.toFixed(3)} ${(0.15 * strength).toFixed(3)} ${change > 0 ? 22 : 250})`;
}
