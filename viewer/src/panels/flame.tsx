import { signal } from "@preact/signals";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { useAnswer } from "../api/use_answer";
import { abbreviate, withoutTemplateArguments } from "../names";
import { profile } from "../state/actions";
import { showFunction } from "../state/jumps";
import { asNumbers, asOneOf, asText, inUrl } from "../state/url";
import { scope } from "../state/view";
import { baseName, counted, formatShare, hasText, printable } from "../text";
import { colorOf, colorOfFunction, isDark } from "../theme";
import { type Fact, Facts } from "../widgets/event_facts";
import { Button, Choice, setter, TextFilter } from "../widgets/inputs";
import { Toolbar } from "../widgets/layout";
import { SourceLink } from "../widgets/links";
import { windowWidth } from "../widgets/name";
import { Awaited } from "../widgets/states";
import { Tooltip } from "../widgets/tooltip";
import { type Box, type FlameReply, layOut, neighbourOf, pathOf } from "./flame_boxes";
import {
  ComparisonBar,
  changeFacts,
  changeSummary,
  colorOfDifference,
  measure,
  side,
} from "./flame_changes";
import { about, functionMatch, NoProfile, ProfileChoice, profileParameters } from "./profiles";

const ROW_HEIGHT = 20;
const LETTER_WIDTH = 6;
const TOOLTIP_LETTERS = 200;
const DIRECTIONS = [
  ["top-down", "Top-down"],
  ["bottom-up", "Bottom-up"],
] as const;

const direction = inUrl("direction", "top-down", asOneOf(DIRECTIONS.map(([name]) => name)));
const focusPath = inUrl("focus", [], asNumbers);
/** A path means something only in the profile and direction in which it was chosen. */
const focusedTree = inUrl("focus-of", "", asText);
const hovered = signal<{ x: number; y: number; box: Box } | null>(null);

function treeParameters() {
  return { ...profileParameters(), direction: direction.value, widths: side.value, ...scope.value };
}

const kindOfTree = () => `${profile.value}_${direction.value}`;

function currentFocus(): number[] {
  return focusedTree.value === kindOfTree() ? focusPath.value : [];
}

function focusOn(box: Box | undefined): void {
  focusedTree.value = box ? kindOfTree() : "";
  focusPath.value = pathOf(box);
}

function colorOfBox(box: Box, reply: FlameReply): string {
  const { name, module } = box.function;
  if (side.value !== "alone") return colorOfDifference(box, reply);
  if (profile.value === "zones") return colorOf(printable(name));
  return colorOfFunction(name, module);
}

function factsOf(box: Box, reply: FlameReply): Fact[] {
  if (side.value !== "alone") return changeFacts(box, reply);
  const { format, noun } = about();
  return [
    ["Total", `${format(box.total)}, ${formatShare(box.total, reply.total)}`],
    ["Self", box.self > 0 && `${format(box.self)}, ${formatShare(box.self, reply.total)}`],
    ["Counted", counted(box.count, noun)],
    ["Module", baseName(box.function.module)],
  ];
}

function BoxTip({ reply }: { reply: FlameReply }) {
  useEffect(() => () => setter(hovered)(null), []);
  if (!hovered.value) return null;
  const { x, y, box } = hovered.value;
  const { name, file, line } = box.function;
  return (
    <Tooltip x={x} y={y}>
      <strong>{abbreviate(printable(name), TOOLTIP_LETTERS)}</strong>
      <Facts facts={[...factsOf(box, reply), ["Source", file && `${baseName(file)}:${line}`]]} />
    </Tooltip>
  );
}

// The style sheet cuts what is still too long.
function labelOf({ function: { name }, width }: Box): string {
  const fits = name.length * LETTER_WIDTH < width * windowWidth.value - 40;
  return printable(fits ? name : withoutTemplateArguments(name));
}

function boxElements(boxes: Box[], reply: FlameReply, match: string) {
  const focusDepth = reply.focus_depth;
  return boxes.map((box, index) => {
    const isDim = match ? !hasText(box.function.name, match) : box.depth < focusDepth - 1;
    const style = {
      top: `${box.depth * ROW_HEIGHT}px`,
      left: `${100 * box.left}%`,
      width: `${100 * box.width}%`,
      "--color": colorOfBox(box, reply),
    };
    const tabIndex = index === Math.max(0, focusDepth - 1) ? 0 : -1;
    return (
      <button
        key={index}
        type="button"
        class={isDim ? "dim" : ""}
        data-index={index}
        style={style}
        tabIndex={tabIndex}
      >
        {box.width > 0.012 ? labelOf(box) : ""}
      </button>
    );
  });
}

function Graph({ reply, boxes, match }: { reply: FlameReply; boxes: Box[]; match: string }) {
  const graph = useRef<HTMLDivElement>(null);
  const boxOf = ({ target }: Event) => boxes[Number((target as HTMLElement).dataset.index)];
  const onKeyDown = (event: KeyboardEvent) => {
    const box = boxOf(event);
    const next = box && neighbourOf(boxes, box, event.key);
    if (!next) return;
    event.preventDefault();
    graph.current?.querySelector<HTMLElement>(`[data-index="${boxes.indexOf(next)}"]`)?.focus();
  };
  const onPointer = (event: PointerEvent) => {
    const box = event.type === "pointermove" ? boxOf(event) : undefined;
    hovered.value = box ? { x: event.clientX, y: event.clientY, box } : null;
  };
  const elements = useMemo(
    () => boxElements(boxes, reply, match),
    [boxes, match, isDark.value, measure.value, windowWidth.value],
  );
  const rows = boxes.reduce((most, box) => Math.max(most, box.depth + 1), 0);
  return (
    <div class="flame">
      <div
        ref={graph}
        role="toolbar"
        aria-label="Flame graph"
        style={{ height: `${rows * ROW_HEIGHT}px` }}
        onClick={(event) => boxOf(event) && focusOn(boxOf(event))}
        onKeyDown={onKeyDown}
        onPointerMove={onPointer}
        onPointerLeave={onPointer}
      >
        {elements}
      </div>
      <BoxTip reply={reply} />
    </div>
  );
}

function summaryOf({ total, count, matched }: FlameReply): string {
  const { format, noun } = about();
  const matches = functionMatch.value ? `${formatShare(matched, total)} match · ` : "";
  if (side.value !== "alone") return matches + changeSummary({ total, count });
  return `${matches}${format(total)} in ${counted(count, noun)}`;
}

export function FlamePanel() {
  const [focus, match] = [currentFocus(), functionMatch.value];
  const pixels = Math.round(screen.width / 2);
  const answer = useAnswer<FlameReply>("flame", {
    ...treeParameters(),
    focus: focus.join(),
    match,
    pixels,
  });
  const { data } = answer;
  const boxes = useMemo(() => (data ? layOut(data) : []), [data]);
  const focused = boxes[(data?.focus_depth ?? 0) - 1];
  return (
    <>
      <Toolbar summary={data?.total && !answer.isLoading ? summaryOf(data) : ""}>
        <ProfileChoice />
        <Choice
          label="Direction"
          options={DIRECTIONS}
          value={direction.value}
          onChoose={setter(direction)}
        />
        <TextFilter label="Find a function" text={functionMatch} />
        {focused && <Button onClick={() => focusOn(undefined)}>Show all</Button>}
        {focused && side.value === "alone" && (
          <Button onClick={() => showFunction(focused.function)}>Callers and callees</Button>
        )}
        {focused && <SourceLink file={focused.function.file} line={focused.function.line} />}
      </Toolbar>
      <ComparisonBar />
      <Awaited answer={answer}>
        {(reply) =>
          reply.total ? <Graph reply={reply} boxes={boxes} match={match} /> : <NoProfile />
        }
      </Awaited>
    </>
  );
}
