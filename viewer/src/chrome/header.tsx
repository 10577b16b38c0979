import { outage } from "../api/client";
import type { TraceFacts } from "../api/types";
import { isLive } from "../state/trace";
import { chosenTab } from "../state/view";
import { everything, flyTo } from "../state/viewport";
import { baseName, counted, formatCount, formatDuration, printable } from "../text";
import { toggleTheme } from "../theme";
import { IconButton, LOGO } from "../widgets/icon";
import { setter } from "../widgets/inputs";
import { isHelpOpen } from "./help";
import { Search } from "./search";

/** What the user must know before trusting the figures. */
function alertsOf({ processes, losses, stalled_ns, finished, warnings, notes }: TraceFacts) {
  const signal = processes.find((process) => process.signal)?.signal;
  const lost = losses.reduce((sum, loss) => sum + loss.count, 0);
  const remarks = warnings.length - (finished ? 0 : 1) + notes.length;
  const alerts: [tone: string, text: unknown][] = [
    ["alarm", signal && `Killed by ${signal}`],
    ["alarm", lost && `${formatCount(lost)} lost or mended`],
    ["warning", stalled_ns && `Stalled ${formatDuration(stalled_ns)}`],
    ["warning", !finished && !isLive.value && "Incomplete"],
    ["warning", remarks > 0 && counted(remarks, "note")],
  ];
  return alerts.filter(([, text]) => text);
}

export function Header({ trace }: { trace: TraceFacts }) {
  const { counts, threads } = trace;
  const fibers = threads.filter((thread) => thread.is_fiber && !thread.groups_of).length;
  const execs = trace.processes.filter((process) => process.ending === "replaced").length;
  const figures = [
    formatDuration(trace.end_ns),
    counted(threads.filter((thread) => !thread.is_fiber).length - execs, "thread"),
    fibers && counted(fibers, "fiber"),
    counts.zones && counted(counts.zones, "zone"),
    counts.samples && counted(counts.samples, "sample"),
  ];
  return (
    <header class="top">
      <img src={LOGO} alt="weft" />
      <h1 title={printable(trace.info.command ?? "")}>{printable(baseName(trace.path))}</h1>
      <span class="figures">{figures.filter(Boolean).join(" · ")}</span>
      {outage.value && <span class="chip alarm">Disconnected</span>}
      {isLive.value && !outage.value && <span class="chip live">Live</span>}
      {alertsOf(trace).map(([tone, text], i) => (
        <button
          key={i}
          type="button"
          class={`chip ${tone}`}
          onClick={() => setter(chosenTab)("trace")}
        >
          {String(text)}
        </button>
      ))}
      <Search />
      <IconButton icon="fit" label="Show the whole trace" onClick={() => flyTo(everything.value)} />
      <IconButton icon="theme" label="Switch between light and dark" onClick={toggleTheme} />
      <IconButton icon="help" label="Help" onClick={() => setter(isHelpOpen)(true)} />
    </header>
  );
}
