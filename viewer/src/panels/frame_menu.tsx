// Chooses the frames that all stacks show.
import { batch, type Signal } from "@preact/signals";
import {
  type FrameChoice,
  focusedNames,
  foldsInlined,
  frameChoice,
  frameForm,
  hiddenNames,
} from "../state/frames";
import { trace } from "../state/trace";
import { Button, Choice, setter } from "../widgets/inputs";

const CHOICES: [FrameChoice, string][] = [
  ["both", "Both"],
  ["script", "Script"],
  ["native", "Native"],
  ["all", "With the interpreter"],
];

function Names({ label, names }: { label: string; names: Signal<string> }) {
  return (
    <label>
      {label}
      <input
        type="text"
        placeholder="function or module, such as libc*"
        spellcheck={false}
        defaultValue={names.value}
        key={names.value}
        onChange={(event) => setter(names)(event.currentTarget.value)}
      />
    </label>
  );
}

function reset(): void {
  batch(() => {
    frameChoice.value = "both";
    foldsInlined.value = false;
    hiddenNames.value = focusedNames.value = "";
  });
}

export function FrameMenu() {
  return (
    <>
      <button
        type="button"
        class={frameForm.value ? "chip accent" : "chip"}
        popovertarget="frame-menu"
      >
        {frameForm.value ? "Stacks: filtered" : "Stacks"}
      </button>
      <div id="frame-menu" class="frame-menu" popover="auto">
        {trace.value?.has_scripts && (
          <Choice
            label="Frames"
            options={CHOICES}
            value={frameChoice.value}
            onChoose={setter(frameChoice)}
          />
        )}
        <Names label="Hide" names={hiddenNames} />
        <Names label="Focus on" names={focusedNames} />
        <label>
          Fold inlined calls
          <input
            type="checkbox"
            checked={foldsInlined.value}
            onChange={(event) => setter(foldsInlined)(event.currentTarget.checked)}
          />
        </label>
        {frameForm.value && <Button onClick={reset}>Show the usual frames</Button>}
      </div>
    </>
  );
}
