// The arrow keys move the selection on the timeline, wherever the last click has left the focus.
import { pendingSteps } from "../state/actions";
import { scrollTo, scrollTop, size } from "../timeline/layout";
import { stepAcross, stepDown, stepTrack } from "../timeline/steps";

const page = (direction: number) => scrollTo(scrollTop.value + direction * size.value.height * 0.7);

const KEYS: Record<string, (event: KeyboardEvent) => void> = {
  ArrowLeft: () => stepAcross(-1),
  ArrowRight: () => stepAcross(1),
  ArrowUp: (event) => (event.shiftKey ? stepTrack : stepDown)(-1),
  ArrowDown: (event) => (event.shiftKey ? stepTrack : stepDown)(1),
  PageUp: () => page(-1),
  PageDown: () => page(1),
};

let cameByClick = false;

// A click comes after the change of focus that it causes. One by the keyboard has no `detail`.
export function watchFocus(): void {
  addEventListener("focusin", () => {
    cameByClick = false;
  });
  const onClick = (event: MouseEvent) => {
    cameByClick ||= event.detail > 0;
  };
  addEventListener("click", onClick, { capture: true });
}

// Someone without a mouse needs the arrows for tabs and the like, and gets there by Tab.
function belongsToWidget({ target, key }: KeyboardEvent): boolean {
  const isIn = (selector: string) => target instanceof Element && target.closest(selector) !== null;
  if (key.startsWith("Page")) return isIn(".panels");
  if (key !== "ArrowLeft" && key !== "ArrowRight" && isIn("tr[tabindex]")) return true;
  return !cameByClick && isIn(".panels, .divider");
}

export function onArrow(event: KeyboardEvent): void {
  const action = KEYS[event.key];
  if (!action || belongsToWidget(event)) return;
  event.preventDefault();
  event.stopPropagation();
  // A key that is held must not run on after it is let go.
  if (!event.repeat || !pendingSteps()) action(event);
}
