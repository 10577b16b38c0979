import { signal, useSignalEffect } from "@preact/signals";
import { useRef } from "preact/hooks";
import { IconButton } from "../widgets/icon";
import { setter } from "../widgets/inputs";

export const isHelpOpen = signal(false);

const SECTIONS: [title: string, rows: [keys: string, meaning: string][]][] = [
  [
    "Move",
    [
      ["Wheel|Pinch", "Zoom"],
      ["Drag", "Pan and scroll"],
      ["Shift+Wheel", "Scroll the tracks"],
      ["W|S", "Zoom in and out"],
      ["A|D", "Pan"],
      ["F|Double-click", "Zoom to the selection"],
      ["0", "Show the whole trace"],
    ],
  ],
  [
    "Select",
    [
      ["Click", "An event, and why it was slow"],
      ["←|→", "The previous or next event"],
      ["↑|↓", "The one around or inside it"],
      ["Shift+↑|Shift+↓", "One on another track"],
      ["[|]", "The previous or next frame"],
      ["Shift+Drag", "A range, for the panels"],
      ["M", "The selected event's range"],
      ["V", "The range in view"],
      ["Esc", "Nothing"],
    ],
  ],
  [
    "More",
    [
      ["/", "Search events, functions and tracks"],
      ["N|Shift+N", "Next or previous match"],
      ["1|…|9", "A panel"],
      ["T", "Light or dark"],
      ["?", "This help"],
    ],
  ],
];

const LEGEND = [
  ["running", "Running"],
  ["preempted", "Preempted"],
  ["blocked", "Blocked"],
  ["lock", "Waiting for a lock"],
  ["on-cpu", "Function on a CPU"],
  ["off-cpu", "Function in which the thread waits"],
  ["crowd", "Too small to tell apart"],
  ["stall", "Stalled by the recorder"],
  ["message", "Message"],
  ["flow", "Step of a flow"],
  ["loss", "Loss"],
];

function Section({ title, rows }: { title: string; rows: [string, string][] }) {
  return (
    <section>
      <h3>{title}</h3>
      <dl>
        {rows.map(([keys, meaning]) => (
          <div key={keys}>
            <dt>{meaning}</dt>
            <dd>
              {keys.split("|").map((key) => (key === "…" ? key : <kbd key={key}>{key}</kbd>))}
            </dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

export function Help() {
  const dialog = useRef<HTMLDialogElement>(null);
  const close = () => setter(isHelpOpen)(false);
  useSignalEffect(() => (isHelpOpen.value ? dialog.current?.showModal() : dialog.current?.close()));
  return (
    <dialog class="help" ref={dialog} aria-label="Help" onClose={close}>
      <header>
        <h2>Keys and gestures</h2>
        <IconButton icon="close" label="Close" onClick={close} />
      </header>
      <div class="sections">
        {SECTIONS.map(([title, rows]) => (
          <Section key={title} title={title} rows={rows} />
        ))}
      </div>
      <ul class="legend">
        {LEGEND.map(([look, meaning]) => (
          <li key={look}>
            <i class={look} />
            {meaning}
          </li>
        ))}
      </ul>
    </dialog>
  );
}
