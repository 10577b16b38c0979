// The names of the tracks. Only those on the screen exist, however many there are.
import { useLayoutEffect, useRef } from "preact/hooks";
import { complain } from "../state/actions";
import { isTrackMatch } from "../state/search";
import { chosenTrack, pinned, threads, toggle, trackFilter } from "../state/view";
import { Icon, IconButton } from "../widgets/icon";
import { TextFilter } from "../widgets/inputs";
import { setFolded, showAllLevels } from "./folds";
import {
  type Placed,
  pinnedTracks,
  placedById,
  scrollingNearScreen,
  scrollingTracks,
  scrollTo,
  scrollTop,
} from "./layout";
import { formatPlotValue, plotScale } from "./paint_lanes";
import type { Track } from "./tracks";

const TWO_LINES = 44;
const NO_ROOM = "No room for this pin: unpin a track, or drag the divider down";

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
      <span class="name">{isTrackMatch(track) ? <mark>{title}</mark> : title}</span>
      <span class="note">{note}</span>
    </>
  );
  if (!thread)
    return (
      <span class="title" title={(track.kind === "group" && track.process?.command) || title}>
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
  if (track.kind !== "plot" || !facts || track.height < TWO_LINES) return null;
  const [bottom, top] = plotScale(facts).map((value) => formatPlotValue(facts, value));
  return <span class="scale">{`${bottom} – ${top}`}</span>;
}

function LevelsButton({ track: { id, title, levels } }: { track: Track }) {
  if (!levels) return null;
  return (
    <IconButton
      icon="levels"
      label={`Show all stacks of ${title}`}
      isPressed={levels.areAllShown}
      onClick={() => showAllLevels(id, !levels.areAllShown)}
    />
  );
}

function LevelsNote({ track: { id, lanes, levels, height } }: { track: Track }) {
  const lane = lanes.find(({ layer }) => layer === "stacks");
  if (!levels || !lane || levels.areAllShown || height < TWO_LINES) return null;
  const [first, last] = [lane.firstDepth + 1, lane.firstDepth + lane.rows];
  return (
    <button type="button" class="scale" title="Show all" onClick={() => showAllLevels(id)}>
      {`levels ${first} to ${last} of ${levels.total}`}
    </button>
  );
}

// A pin that finds no room stays, and takes effect once there is some.
function togglePin(id: string): void {
  toggle(pinned, id);
  if (pinned.value.includes(id) && !placedById.value.get(id)?.isPinned) complain(NO_ROOM);
}

function Label({ placed: { track, top, isPinned } }: { placed: Placed }) {
  const { isFolded } = track;
  const wantsPin = pinned.value.includes(track.id);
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
          onClick={() => setFolded(track.id, !isFolded)}
        >
          <Icon name="down" />
        </button>
        <Title track={track} />
        {wantsPin && !isPinned && (
          <span class="no-room" title={NO_ROOM}>
            no room
          </span>
        )}
        <span class="levels">
          <LevelsButton track={track} />
        </span>
        {track.kind !== "group" && (
          <IconButton
            icon="pin"
            label={`Pin ${track.title}`}
            isPressed={wantsPin}
            onClick={() => togglePin(track.id)}
          />
        )}
      </div>
      <Scale track={track} />
      <LevelsNote track={track} />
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
