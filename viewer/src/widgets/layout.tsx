import type { ComponentChildren } from "preact";

/** A list, and beside or under it the details of its chosen row. */
export function Split({
  side,
  isStacked,
  children,
}: {
  side: ComponentChildren;
  /** For two tables that both need the width. */
  isStacked?: boolean;
  children: ComponentChildren;
}) {
  return (
    <div class={isStacked ? "split stacked" : "split"}>
      <div class="main">{children}</div>
      {side && <aside>{side}</aside>}
    </div>
  );
}

export function Toolbar({
  summary,
  children,
}: {
  summary?: ComponentChildren;
  children?: ComponentChildren;
}) {
  return (
    <div class="toolbar">
      {children}
      <span class="summary">{summary}</span>
    </div>
  );
}
