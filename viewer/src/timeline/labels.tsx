// The names of the tracks. Only those on the screen exist, however many there are.
import { useLayoutEffect, useRef } from "preact/hooks";
import { chosenTrack, folded, pinned, threads, toggle, trackFilter } from "../state/view";
import { Icon, IconButton } from "../widgets/icon";
import { TextFilter } from "../widgets/inputs";
import {
  type Placed,
  pinnedTracks,
  scrollingNearScreen,
  scrollingTracks,
  scrollTo,
  scrollTop,
} from "./layout";
import { formatPlotValue, plotScale } from "./paint_lanes";
import type { Track } from "./tracks";

function selectThreads(ids: number[], keepsOthers: boolean): void {
  const others = threads.value.filter((id) => !ids.includes(id));
  const isSelected = threads.value.length - others.length === ids.length;
  if (keepsOthers) threads.value = isSelected ? others : [...others, ...ids];
  else threads.value = isSelected && !others.length ? [] : ids;
}

function Title({ track }: { track: Track }) {
  const { thread, title, note } = track;
  const content = (
    <>
      <span class="name">{title}</span>
      <span class="note">{note}</span>
    </>
  );
  if (!thread)
    return (
      <span class="title" title={track.kind === "process" ? track.process.command : title}>
        {content}
      </span>
    );
  return (
    <button
      type="button"
      class="title"
      title="Make the panels follow this thread; with Ctrl, several"
      aria-pressed={threads.value.includes(thread.id)}
      onClick={(event) => selectThreads([thread.id], event.ctrlKey || event.metaKey)}
    >
      {content}
    </button>
  );
}

function Scale({ track }: { track: Track }) {
  const facts = track.lanes[0]?.facts;
  if (track.kind !== "plot" || !facts || folded.value.includes(track.id)) return null;
  const [bottom, top] = plotScale(facts).map((value) => formatPlotValue(facts, value));
  return <span class="scale">{`${bottom} – ${top}`}</span>;
}

function Label({ placed: { track, top } }: { placed: Placed }) {
  const [isFolded, isPinned] = [folded, pinned].map((list) => list.value.includes(track.id));
  return (
    <li
      class={`label ${track.kind}`}
      style={{ top: `${top}px`, height: `${track.height}px` }}
      aria-current={chosenTrack.value === track.id || undefined}
    >
      <div class="heading">
        <button
          type="button"
          class="fold"
          aria-label={`Fold ${track.title}`}
          aria-expanded={!isFolded}
          disabled={!track.canFold}
          onClick={() => toggle(folded, track.id)}
        >
          <Icon name="down" />
        </button>
        <Title track={track} />
        {track.kind !== "process" && (
          <IconButton
            icon="pin"
            label={`Pin ${track.title}`}
            isPressed={isPinned}
            onClick={() => toggle(pinned, track.id)}
          />
        )}
      </div>
      <Scale track={track} />
    </li>
  );
}

function List({ tracks, height }: { tracks: Placed[]; height: number }) {
  return (
    <ul style={{ height: `${height}px` }}>
      {tracks.map((placed) => (
        <Label key={placed.track.id} placed={placed} />
      ))}
    </ul>
  );
}

export function Labels() {
  const scroller = useRef<HTMLDivElement>(null);
  const { height } = scrollingTracks.value;
  const top = scrollTop.value;
  const isElsewhere = (list: HTMLElement) => Math.abs(list.scrollTop - scrollTop.peek()) >= 1;
  useLayoutEffect(() => {
    if (scroller.current && isElsewhere(scroller.current)) scroller.current.scrollTop = top;
  }, [top, height]);
  return (
    <nav class="labels" aria-label="Tracks" onInput={() => scrollTo(0)}>
      <TextFilter label="Filter tracks" text={trackFilter} />
      <div class="pinned">
        <List tracks={pinnedTracks.value.placed} height={pinnedTracks.value.height} />
      </div>
      <div
        class="scroller"
        ref={scroller}
        onScroll={({ currentTarget: list }) => isElsewhere(list) && scrollTo(list.scrollTop)}
      >
        <List tracks={scrollingNearScreen(100)} height={height} />
      </div>
    </nav>
  );
}
