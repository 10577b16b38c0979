// How the durations of one kind of event spread, on a logarithmic axis.
import { counted, formatDuration } from "../text";

const BARS = 48;

interface Props {
  /** Durations and how many have each, ascending. */
  buckets: [number, number][];
  color: string;
  marks: [name: string, ns: number][];
  /** Gets the longest of a bar's durations. */
  onChoose: (ns: number) => void;
}

export function Histogram({ buckets, color, marks, onChoose }: Props) {
  const least = Math.max(1, buckets[0]?.[0] ?? 1) / 1.05;
  const most = Math.max(1, buckets.at(-1)?.[0] ?? 1) * 1.05;
  const placeOf = (ns: number) => Math.max(0, Math.log(ns / least) / Math.log(most / least));
  const durationAt = (place: number) => formatDuration(least * (most / least) ** place);
  // Short durations are whole nanoseconds, and more bars than those would leave false gaps.
  const bars = Math.max(
    3,
    Math.min(BARS, Math.floor(Math.log(most / least) * Math.min(least, 40))),
  );
  const counts = new Array<number>(bars).fill(0);
  const longest = new Array<number>(bars).fill(0);
  for (const [ns, count] of buckets) {
    const bar = Math.min(bars - 1, Math.floor(placeOf(ns) * bars));
    counts[bar] = (counts[bar] ?? 0) + count;
    longest[bar] = ns;
  }
  const tallest = Math.max(...counts);
  return (
    <figure class="histogram" aria-label="Histogram of durations" style={{ "--color": color }}>
      <div class="bars">
        {counts.map((count, bar) => (
          <button
            key={bar}
            type="button"
            disabled={!count}
            onClick={() => onChoose(longest[bar] ?? 0)}
            title={`${counted(count, "zone")} from ${durationAt(bar / bars)} to ${durationAt((bar + 1) / bars)}`}
            style={{ "--height": count ? 0.03 + 0.97 * Math.sqrt(count / tallest) : 0 }}
          />
        ))}
        {marks.map(([name, ns], i) => (
          <b
            key={name}
            class={placeOf(ns) > 0.8 ? "late" : ""}
            style={{ left: `${100 * placeOf(ns)}%`, "--level": i }}
          >
            {name}
          </b>
        ))}
      </div>
      <figcaption>
        {[0, 0.25, 0.5, 0.75, 1].map((place) => (
          <span key={place}>{durationAt(place)}</span>
        ))}
      </figcaption>
    </figure>
  );
}
