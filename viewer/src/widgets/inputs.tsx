import type { Signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { Icon } from "./icon";

export function TextFilter({ label, text }: { label: string; text: Signal<string> }) {
  return (
    <label class="filter">
      <Icon name="search" />
      <input
        type="text"
        placeholder={label}
        aria-label={label}
        spellcheck={false}
        value={text.value}
        onInput={(event) => {
          text.value = event.currentTarget.value;
        }}
      />
    </label>
  );
}

interface ChoiceProps<T> {
  label: string;
  options: readonly (readonly [T, string])[];
  value: T;
  onChoose: (value: T) => void;
}

export function Choice<T extends string>({ label, options, value, onChoose }: ChoiceProps<T>) {
  return (
    <fieldset class="choice" aria-label={label}>
      {options.map(([option, text]) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === value}
          onClick={() => onChoose(option)}
        >
          {text}
        </button>
      ))}
    </fieldset>
  );
}

export function setter<T>(state: Signal<T>): (value: T) => void {
  return (value) => {
    state.value = value;
  };
}

interface ButtonProps {
  look?: "button" | "link" | "button primary";
  onClick: () => void;
  children: ComponentChildren;
}

export function Button({ look = "button", onClick, children }: ButtonProps) {
  return (
    <button
      type="button"
      class={look}
      onClick={(event) => {
        event.stopPropagation();
        onClick();
      }}
    >
      {children}
    </button>
  );
}
