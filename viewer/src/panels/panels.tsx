// The tabs under the timeline, and the range and threads that they follow.
import type { FunctionComponent } from "preact";
import type { Counted } from "../api/types";
import { tab } from "../state/actions";
import { mainFrames, trace } from "../state/trace";
import { chosenTab, range, TABS, type Tab, threads } from "../state/view";
import { zoomToFit } from "../state/viewport";
import { counted, formatDuration, formatMoment } from "../text";
import { IconButton } from "../widgets/icon";
import { Button, setter } from "../widgets/inputs";
import { ThreadLink } from "../widgets/links";
import { AsyncPanel } from "./async";
import { CallsPanel } from "./calls";
import { FlamePanel } from "./flame";
import { FrameMenu } from "./frame_menu";
import { FunctionsPanel } from "./functions";
import { LocksPanel } from "./locks";
import { MemoryPanel } from "./memory";
import { MessagesPanel } from "./messages";
import { RecordingPanel } from "./recording";
import { SelectionPanel } from "./selection";
import { SourcePanel } from "./source";
import { SqlPanel } from "./sql";
import { WaitsPanel } from "./waits";
import { ZonesPanel } from "./zones";

/** The title, the content, and the events without which it has nothing to show. */
const PANELS: Record<Tab, [string, FunctionComponent, ...Counted[]]> = {
  selection: ["Selection", SelectionPanel],
  zones: ["Zones", ZonesPanel, "zones"],
  flame: ["Flame graph", FlamePanel],
  functions: ["Functions", FunctionsPanel],
  waits: ["Waits", WaitsPanel, "waits"],
  locks: ["Locks", LocksPanel, "lock_waits"],
  calls: ["Calls", CallsPanel, "calls"],
  memory: ["Memory", MemoryPanel, "allocations", "memory"],
  messages: ["Messages", MessagesPanel, "messages"],
  async: ["Async", AsyncPanel, "spans", "flow_steps", "fiber_runs"],
  source: ["Source", SourcePanel],
  sql: ["SQL", SqlPanel],
  trace: ["Recording", RecordingPanel],
};

function onTabKey(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step) return;
  const index = (TABS.indexOf(tab.value) + step + TABS.length) % TABS.length;
  const next = event.currentTarget.children[index] as HTMLElement;
  next.click();
  next.focus();
}

function TabButton({ name }: { name: Tab }) {
  const [title, , ...needs] = PANELS[name];
  const isChosen = name === tab.value;
  const hasFrames = name === "zones" && mainFrames.value;
  const isVacant = needs.length && !hasFrames && !needs.some((kind) => trace.value?.counts[kind]);
  return (
    <button
      type="button"
      role="tab"
      class={isVacant ? "vacant" : ""}
      aria-selected={isChosen}
      tabIndex={isChosen ? 0 : -1}
      onClick={() => setter(chosenTab)(name)}
    >
      {title}
    </button>
  );
}

function Scope() {
  const [span, ids] = [range.value, threads.value];
  return (
    <div class="scope">
      {!span && !ids.length && (
        <span class="hint">Whole trace · drag on the ruler to narrow it</span>
      )}
      {span && (
        <span class="chip accent">
          <Button look="link" onClick={() => zoomToFit(span)}>
            {`${formatDuration(span.to - span.from)} from ${formatMoment(span.from)}`}
          </Button>
          <IconButton icon="close" label="Clear the range" onClick={() => setter(range)(null)} />
        </span>
      )}
      {ids.length > 0 && (
        <span class="chip accent">
          {ids.length > 1 ? counted(ids.length, "thread") : <ThreadLink id={ids[0]} />}
          <IconButton icon="close" label="Clear the threads" onClick={() => setter(threads)([])} />
        </span>
      )}
    </div>
  );
}

export function Panels() {
  const [title, Panel] = PANELS[tab.value];
  return (
    <section class="panels">
      <div class="tab-bar">
        <div role="tablist" onKeyDown={onTabKey}>
          {TABS.map((name) => (
            <TabButton key={name} name={name} />
          ))}
        </div>
        <Scope />
        <FrameMenu />
      </div>
      <div class="panel" role="tabpanel" aria-label={title}>
        <Panel />
      </div>
    </section>
  );
}
