// The search field. What it says follows from the text and the selection, so it is never stale.
import { batch } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { useAnswer } from "../api/use_answer";
import { functionMatch } from "../panels/profiles";
import {
  allTrackMatches,
  countParameters,
  isEverywhere,
  isLimited,
  knownCount,
  limits,
  type SearchReply,
  searchStep,
  trackIndex,
  trackMatches,
} from "../state/search";
import { trace } from "../state/trace";
import { chosenProfile, chosenTab, searchText } from "../state/view";
import { counted, formatCount, printable } from "../text";
import { Icon, IconButton } from "../widgets/icon";
import { Button, setter } from "../widgets/inputs";

const TYPING_MS = 120;
const listed = new Intl.ListFormat("en");

function useRestingText(): string {
  const text = searchText.value;
  const [resting, setResting] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setResting(text), TYPING_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return resting;
}

function statusOf({ matches, own_rank }: SearchReply): string {
  const tracks = trackMatches.value.length;
  const rank = trackIndex.value + 1 || (own_rank && tracks + own_rank);
  if (rank) return `${formatCount(rank)} of ${formatCount(tracks + matches)}`;
  return tracks + matches ? counted(tracks + matches, "match", "matches") : "No match";
}

function Limits({ text, within }: { text: string; within: number }) {
  const { data, isLoading } = useAnswer<SearchReply>("search", { text }, "elsewhere");
  const more = data && !isLoading ? data.matches + allTrackMatches.value.length - within : null;
  return (
    <p class="remark" role="status">
      {`Only in ${listed.format(limits.value)}. `}
      {more !== null && `${more > 0 ? `${formatCount(more)} more` : "None"} elsewhere. `}
      <Button look="link" onClick={() => setter(isEverywhere)(true)}>
        Search everywhere
      </Button>
    </p>
  );
}

// An allocation is no event of the timeline.
function AmongAllocations({ text }: { text: string }) {
  const look = () =>
    batch(() => {
      functionMatch.value = text;
      chosenProfile.value = "bytes";
      chosenTab.value = "functions";
    });
  return (
    <p class="remark" role="status">
      {"A function has that name, but no sample or wait. "}
      <Button look="link" onClick={look}>
        Look among the allocations
      </Button>
    </p>
  );
}

export function Search() {
  const text = searchText.value;
  const isResting = useRestingText() === text;
  const asked = isResting && !knownCount.value ? countParameters.value : null;
  const answer = useAnswer<SearchReply>("search", asked, "count");
  const { error, isLoading, retry } = answer;
  const data = knownCount.value ?? answer.data;
  const within = data ? data.matches + trackMatches.value.length : 0;
  return (
    <search class="search">
      <label class="filter">
        <Icon name="search" />
        <input
          id="search"
          type="text"
          aria-label="Search"
          placeholder="Search names and texts"
          autocomplete="off"
          spellcheck={false}
          value={text}
          onInput={(event) => setter(searchText)(event.currentTarget.value)}
          onKeyDown={(event) =>
            event.key === "Enter" && !event.isComposing && searchStep(event.shiftKey ? -1 : 1)
          }
        />
        {text ? (
          <output aria-busy={isLoading || !isResting}>{data ? statusOf(data) : ""}</output>
        ) : (
          <kbd>/</kbd>
        )}
      </label>
      <IconButton icon="up" label="Previous match" onClick={() => searchStep(-1)} />
      <IconButton icon="down" label="Next match" onClick={() => searchStep(1)} />
      {error && retry && (
        <p class="remark" role="status">
          {`${printable(error)}. `}
          <Button look="link" onClick={retry}>
            Retry
          </Button>
        </p>
      )}
      {data && isLimited.value && <Limits text={text} within={within} />}
      {data?.is_function && !within && !isLimited.value && trace.value?.counts.allocations ? (
        <AmongAllocations text={text} />
      ) : null}
    </search>
  );
}
