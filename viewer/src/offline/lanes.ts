// Shares the page's questions out among workers, as the server does among its readers, so that a
// slow statistic never holds up the timeline.
import type { Reply } from "./engine";
import type { Outcome, Parts, Question } from "./worker";

/** The bundle of worker.ts. */
declare const WORKER_SCRIPT: string;
declare const trustedTypes:
  | { createPolicy: <Rules>(name: string, rules: Rules) => Rules }
  | undefined;

/** A worker can be stopped only by ending it, and most questions take less than starting another. */
const PATIENCE_MS = 300;
const SUPERSEDED = { refusal: "a later request took this one's place" };

interface Job extends Question {
  channel: string | null;
  settle: (reply: Reply) => void;
}

interface Seat {
  worker?: Worker;
  job?: Job;
}

const blobUrl = URL.createObjectURL(new Blob([WORKER_SCRIPT], { type: "text/javascript" }));
const rules = { createScriptURL: (_: string) => blobUrl };
const policy =
  typeof trustedTypes === "undefined" ? rules : trustedTypes.createPolicy("weft", rules);

export class Lane {
  private readonly seats: Seat[];
  private queue: Job[] = [];

  /** Workers that keep outlines always finish, since starting anew would lose those. */
  constructor(
    private readonly parts: Parts,
    workers: number,
    private readonly keepsOutlines: boolean,
  ) {
    this.seats = Array.from({ length: workers }, () => ({}));
  }

  ask(route: string, form: string, signal: AbortSignal): Promise<Reply> {
    const channel = new URLSearchParams(form).get("channel");
    return new Promise((settle, reject) => {
      signal.throwIfAborted();
      const job = { route, form, channel, settle };
      signal.addEventListener("abort", () => {
        reject(signal.reason);
        this.giveUp((other) => other === job);
      });
      if (channel) this.giveUp((other) => other.channel === channel);
      this.queue.push(job);
      this.proceed();
    });
  }

  private giveUp(isMeant: (job: Job) => boolean): void {
    for (const job of this.queue.filter(isMeant)) job.settle(SUPERSEDED);
    this.queue = this.queue.filter((job) => !isMeant(job));
    if (this.keepsOutlines) return;
    for (const seat of this.seats) {
      const { job } = seat;
      if (job && isMeant(job))
        setTimeout(() => seat.job === job && this.dismiss(seat, SUPERSEDED), PATIENCE_MS);
    }
  }

  private proceed(): void {
    const free = this.seats.filter((seat) => !seat.job);
    const seat = free.find(({ worker }) => worker) ?? free[0];
    const job = seat && this.queue.shift();
    if (!job) return;
    seat.job = job;
    seat.worker ??= this.hire(seat);
    seat.worker.postMessage({ route: job.route, form: job.form } satisfies Question);
  }

  private hire(seat: Seat): Worker {
    const worker = new Worker(policy.createScriptURL(""));
    const fail = (cause: string) =>
      this.dismiss(seat, {
        refusal: `this page cannot work that out: ${cause}. Choose a shorter range, or use weft view`,
      });
    worker.onmessage = ({ data }: MessageEvent<Outcome>) => {
      if (seat.worker !== worker) return;
      if ("failure" in data) fail(data.failure);
      else this.finish(seat, data);
    };
    worker.onerror = () => seat.worker === worker && fail("its worker did not start");
    worker.postMessage(this.parts);
    return worker;
  }

  private dismiss(seat: Seat, reply: Reply): void {
    seat.worker?.terminate();
    seat.worker = undefined;
    this.finish(seat, reply);
  }

  private finish(seat: Seat, reply: Reply): void {
    seat.job?.settle(reply);
    seat.job = undefined;
    this.proceed();
  }
}
