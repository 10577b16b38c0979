// Which frames of the stacks are shown. Every request carries this, so all views agree.
import { computed } from "@preact/signals";
import { encode, setCommonForm } from "../api/client";
import { asFlag, asOneOf, asText, inUrl } from "./url";

export const FRAME_CHOICES = ["both", "script", "native", "all"] as const;
export type FrameChoice = (typeof FRAME_CHOICES)[number];

export const frameChoice = inUrl<FrameChoice>("stack-frames", "both", asOneOf(FRAME_CHOICES));
export const foldsInlined = inUrl("fold-inlined", false, asFlag);
/** Names or patterns of functions and modules, with commas between them. */
export const hiddenNames = inUrl("hide", "", asText);
export const focusedNames = inUrl("focus-on", "", asText);

/** Empty for the default. */
export const frameForm = computed(() =>
  encode({
    stack_frames: frameChoice.value === "both" ? undefined : frameChoice.value,
    fold_inlined: foldsInlined.value ? 1 : undefined,
    hide: hiddenNames.value.trim(),
    focus_on: focusedNames.value.trim(),
  }),
);

frameForm.subscribe(setCommonForm);
