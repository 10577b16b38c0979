import { computed } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { outage } from "../api/client";
import { Panels } from "../panels/panels";
import { complaint } from "../state/actions";
import { failure, plots, reconnect, trace, tracks } from "../state/trace";
import { panelPercent } from "../state/view";
import { printable } from "../text";
import { Overview } from "../timeline/overview";
import { Timeline } from "../timeline/timeline";
import { families } from "../timeline/tracks";
import { IconButton, LOGO } from "../widgets/icon";
import { Button, setter } from "../widgets/inputs";
import { Notice } from "../widgets/states";
import { Header } from "./header";
import { Help } from "./help";

const [LEAST_PERCENT, MOST_PERCENT] = [5, 85];

const ABOVE_AND_BELOW_TRACKS = 160;

// The panels take the room that the tracks leave; folding one does not move the divider.
const fittingPercent = computed(() => {
  void [tracks.value, plots.value];
  const needed = families
    .peek()
    .flat()
    .reduce((sum, track) => sum + track.height, ABOVE_AND_BELOW_TRACKS);
  const least = trace.value?.counts.zones || trace.value?.counts.samples ? 38 : 52;
  return Math.max(least, Math.min(Math.floor(100 * (1 - needed / innerHeight)), least + 20));
});

const percent = computed(() =>
  Math.max(LEAST_PERCENT, Math.min(panelPercent.value || fittingPercent.value, MOST_PERCENT)),
);

function resize(to: number): void {
  panelPercent.value = Math.max(LEAST_PERCENT, Math.min(to, MOST_PERCENT));
}

function Divider() {
  return (
    <hr
      class="divider"
      tabIndex={0}
      aria-label="Height of the panels"
      aria-valuenow={Math.round(percent.value)}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={(event) =>
        event.currentTarget.hasPointerCapture(event.pointerId) &&
        resize(100 * (1 - event.clientY / innerHeight))
      }
      onKeyDown={(event) => resize(percent.value + ({ ArrowUp: 5, ArrowDown: -5 }[event.key] ?? 0))}
    />
  );
}

function Frame({ children }: { children: ComponentChildren }) {
  return (
    <div class="app" style={{ "--panels": `${percent.value}vh` }}>
      {children}
    </div>
  );
}

function Toast() {
  const lasting = outage.value ?? failure.value;
  const { text = lasting, retry = lasting ? reconnect : undefined } = complaint.value ?? {};
  if (!text) return null;
  return (
    <div class="toast" role="alert">
      {printable(outage.value ? `${outage.value}. The page keeps trying.` : text)}
      {retry && <Button onClick={retry}>Retry</Button>}
      {!lasting && (
        <IconButton icon="close" label="Dismiss" onClick={() => setter(complaint)(null)} />
      )}
    </div>
  );
}

function Splash() {
  const cause = outage.value ?? failure.value;
  return (
    <main class="splash">
      {cause ? (
        <Notice isError title="The trace cannot be shown" onRetry={reconnect}>
          {printable(cause)}
        </Notice>
      ) : (
        <p role="status">
          <img src={LOGO} alt="" />
          Opening the trace
        </p>
      )}
    </main>
  );
}

export function App() {
  if (!trace.value) return <Splash />;
  return (
    <Frame>
      <Header trace={trace.value} />
      <Overview />
      <Timeline />
      <Divider />
      <Panels />
      <Toast />
      <Help />
    </Frame>
  );
}
