// Why a list is empty: it was not recorded, its source gave nothing, nothing happened, or the user
// has filtered it out.
import type { Signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import type { Counted, TraceFacts } from "../api/types";
import { isLive, mainFrames, trace } from "../state/trace";
import { range, threads } from "../state/view";
import { printable } from "../text";
import { setter } from "../widgets/inputs";
import { Link } from "../widgets/links";
import { Notice } from "../widgets/states";

export type Recorded = Exclude<Counted, "counters"> | "wait_stacks" | "frames";

interface Origin {
  /** The option or macro that makes them. */
  from: string;
  /** The fact that a recording has if it asked for them. Macros need no asking. */
  fact?: keyof TraceFacts["info"];
  /** The recorder's notes that tell why their source failed. */
  notes?: RegExp;
  /** They come from the kernel, and need no runtime in the program. */
  isKernels?: boolean;
  /** If they were asked for, and nothing failed. */
  quiet?: string;
}

const SAMPLER = { fact: "sample_hz", notes: /sampl|perf_event/, isKernels: true } as const;
const RESIDENCE = { from: "weft record --memory", fact: "memory", isKernels: true } as const;

const ORIGINS: Record<Recorded, Origin> = {
  zones: { from: 'WEFT_ZONE("name")' },
  frames: { from: 'WEFT_FRAME("name")' },
  frame_images: { from: "FrameImage(rgba, width, height, 0, false)" },
  messages: { from: 'WEFT_MESSAGE("loaded %d meshes", n)' },
  spans: { from: 'WEFT_SPAN_BEGIN("name", id)' },
  flow_steps: { from: 'WEFT_FLOW_BEGIN("name", id)' },
  fiber_runs: { from: 'WEFT_FIBER_ENTER("name", id)' },
  samples: {
    ...SAMPLER,
    from: "weft record --sample 999",
    quiet: "The program ran too briefly, or only waited.",
  },
  waits: { ...SAMPLER, from: "weft record --waits", quiet: "No thread was seen to leave the CPU." },
  wait_stacks: {
    from: "weft record --waits",
    fact: "waits",
    notes: /stacks.*weft doctor|perf_event|no waits/,
    isKernels: true,
    quiet: "No thread blocked.",
  },
  lock_waits: {
    from: "weft record --locks",
    fact: "locks",
    quiet:
      "No thread found a lock taken among libc's mutexes and the marked locks. Those made of futexes or semaphores show with --waits, as root.",
  },
  calls: {
    from: "weft record --calls PATTERN",
    fact: "calls",
    notes: /^--(calls|probe|gl|vulkan) /,
    quiet: "The program called none of those functions.",
  },
  gpu_zones: { from: "weft record --gpu", notes: /^--(gl|vulkan|gpu) / },
  memory: { ...RESIDENCE, quiet: "No process lived long enough." },
  page_faults: { ...RESIDENCE, notes: /perf_event/, quiet: "There were too few for a sample." },
  allocations: {
    from: "weft record --heap",
    fact: "heap",
    quiet: "The program made none that weft could see.",
  },
};

function reasonOf(facts: TraceFacts, kind: Recorded): ComponentChildren {
  const { from, fact, notes, isKernels, quiet } = ORIGINS[kind];
  const note = facts.notes.find((line) => notes?.test(line));
  const untraced = !isKernels && facts.processes.find((process) => process.untraced)?.untraced;
  const wasAsked = fact && facts.info[fact];
  if (facts.info.imported) return `The imported file (${printable(facts.info.imported)}) has none.`;
  if (note) return `Their source gave nothing: ${printable(note)}.`;
  if (untraced && (wasAsked || !fact))
    return `A program could not be traced: ${printable(untraced)}.`;
  if (wasAsked) return isLive.value ? "There have been none so far." : quiet;
  return (
    <>
      {fact ? "They were not recorded. They come from " : "They come from "}
      <code>{from}</code>.
    </>
  );
}

function isInTrace({ counts, info }: TraceFacts, kind: Recorded): boolean {
  if (kind === "wait_stacks") return Boolean(counts.waits && info.waits);
  return kind === "frames" ? mainFrames.value !== undefined : counts[kind] > 0;
}

interface Props {
  kind: Recorded;
  /** What the list is of, in the plural. */
  what: string;
  /** What the user has typed to filter it. */
  filter?: Signal<string>;
  /** The reason, if the trace has that kind and nothing is filtered out. */
  children?: ComponentChildren;
}

export function Absence({ kind, what, filter, children }: Props) {
  if (!trace.value) return null;
  if (!isInTrace(trace.value, kind))
    return <Notice title={`No ${what}`}>{reasonOf(trace.value, kind)}</Notice>;
  const limits: [isSet: unknown, remedy: string, clear: () => void][] = [
    [filter?.value, "Clear the filter", () => filter && setter(filter)("")],
    [range.value, "Show all of the time", () => setter(range)(null)],
    [threads.value.length, "Show all threads", () => setter(threads)([])],
  ];
  const set = limits.filter(([isSet]) => isSet);
  if (!set.length) {
    const note = kind === "wait_stacks" && reasonOf(trace.value, kind);
    return <Notice title={`No ${what}`}>{children ?? note}</Notice>;
  }
  const selected = [range.value && "range", threads.value.length && "threads"].filter(Boolean);
  const matching = filter?.value ? ` that match “${printable(filter.value)}”` : "";
  const within = selected.length ? ` in the selected ${selected.join(" and ")}` : "";
  return (
    <Notice title={`No ${what}${matching}${within}`}>
      {set.map(([, remedy, clear]) => (
        <Link key={remedy} to={clear}>
          {remedy}
        </Link>
      ))}
    </Notice>
  );
}
