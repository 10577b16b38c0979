// What the reader of the heap's figures must know, in the words of the reports.
import { counted, formatBytes, printable } from "../text";

export interface Amount {
  bytes: number;
  blocks: number;
}

export interface Caveats {
  estimated: boolean;
  unreliable: string | null;
  unseen: { pid: number | null; command: string | null; why: string }[];
  unscanned?: (Amount & { why: string })[];
  interrupted?: Amount;
}

export function amountText({ bytes, blocks }: Amount): string {
  return `${formatBytes(bytes)} in ${counted(blocks, "block")}`;
}

function linesOf({ estimated, unreliable, unseen, unscanned = [], interrupted }: Caveats) {
  return [
    unreliable &&
      `This report is unreliable: ${unreliable}, so blocks that were freed may seem live.`,
    ...unscanned.map(
      (part) => `Not scanned, so ${amountText(part)} may still be reachable: ${part.why}.`,
    ),
    interrupted?.blocks &&
      `Processes that were killed or still ran had no chance to free ${amountText(interrupted)} of this.`,
    estimated && "Allocations were sampled, so these figures are estimates.",
    ...unseen.map(({ pid, command, why }) =>
      pid ? `weft cannot see the allocations of ${command} (${pid}): ${why}.` : `Note: ${why}.`,
    ),
  ].filter((line) => typeof line === "string");
}

export function CaveatList({ caveats }: { caveats: Caveats }) {
  const lines = linesOf(caveats);
  if (!lines.length) return null;
  return (
    <ul class="caveats" aria-label="Caveats">
      {lines.map((line) => (
        <li key={line} class="remark">
          {printable(line)}
        </li>
      ))}
    </ul>
  );
}
