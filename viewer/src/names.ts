// Shortens C++ and Rust names by the rule of the reports, in src/tool/output/abbreviation.c.
// names.spec.ts holds the two to the same results.

/** The index of the bracket that closes the one at `open`, or -1. */
function closingBracket(name: string, open: number): number {
  for (let depth = 0, at = open; at < name.length; at++) {
    if (name[at] === "<") depth++;
    if (name[at] === ">" && name[at - 1] !== "-" && !--depth) return at;
  }
  return -1;
}

/** `std::vector<…>::push_back`. */
export function withoutTemplateArguments(name: string): string {
  let brief = "";
  let copied = 0;
  for (let open = name.indexOf("<"); open >= 0; open = name.indexOf("<", open + 1)) {
    if (!/\w/.test(name[open - 1] ?? "") || name.endsWith("operator", open)) continue;
    const close = closingBracket(name, open);
    if (close < 0) break;
    if (close <= open + 2) continue;
    brief += `${name.slice(copied, open + 1)}…`;
    copied = open = close;
  }
  return brief + name.slice(copied);
}

/**
 * The name if it fits in `columns`, and else without the arguments of its templates, since its end
 * tells the most. What is still too long is cut.
 */
export function abbreviate(name: string, columns: number): string {
  if (name.length <= columns) return name;
  const brief = withoutTemplateArguments(name);
  if (brief.length <= columns) return brief;
  return `${brief.slice(0, Math.max(0, columns - 1)).replace(/[\ud800-\udbff]$/, "")}…`;
}
