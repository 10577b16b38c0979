import { useComputed } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { trackFilter } from "../state/view";
import { viewport } from "../state/viewport";
import { type Size, useCanvas } from "./canvas";
import { listenForGestures } from "./gestures";
import { hover } from "./hit";
import { HoverCard } from "./hover_card";
import { Labels } from "./labels";
import { scrollingTracks, size } from "./layout";
import { paintTimeline } from "./paint";
import { eventFeed, plotFeed } from "./pictures";

const getViewport = () => viewport.value;

function setSize(next: Size): void {
  size.value = next;
}

function NoTracks() {
  if (scrollingTracks.value.placed.length) return null;
  return (
    <p class="no-tracks">
      {trackFilter.value ? "No track has that in its name." : "The trace has no threads yet."}
    </p>
  );
}

export function Timeline() {
  const canvas = useRef<HTMLCanvasElement>(null);
  useCanvas(canvas, getViewport, paintTimeline, setSize);
  useEffect(() => (canvas.current ? listenForGestures(canvas.current) : undefined), []);
  useEffect(eventFeed.start, []);
  useEffect(plotFeed.start, []);
  const isBusy = useComputed(
    () => !size.value.width || eventFeed.isBehind.value || plotFeed.isBehind.value,
  );
  const look = useComputed(() => (hover.value?.hit?.probe ? "over-event" : ""));
  return (
    <section class="timeline">
      <Labels />
      <div class="stage">
        <canvas ref={canvas} class={look} tabIndex={0} aria-label="Timeline" aria-busy={isBusy} />
        <NoTracks />
      </div>
      <HoverCard canvas={canvas} />
    </section>
  );
}
