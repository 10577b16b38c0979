import type { ComponentChildren } from "preact";

/** A list, and beside it the details of its chosen row. */
export function Split({
  side,
  isEven,
  children,
}: {
  side: ComponentChildren;
  isEven?: boolean;
  children: ComponentChildren;
}) {
  return (
    <div class={isEven ? "split even" : "split"}>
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
