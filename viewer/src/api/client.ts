// Asks the server. Times are nanoseconds, which a number holds exactly for 104 days.

export type Parameters = Record<string, string | number | undefined>;

const page = Math.random().toString(36).slice(2);
let turn = 0;

export function encode(parameters: Parameters): string {
  const form = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters))
    if (value !== undefined && value !== "") form.set(name, String(value));
  return form.toString();
}

/** A question on a channel makes the server drop the earlier ones of that channel. */
export async function ask<T>(route: string, form = "", channel?: string): Promise<T> {
  const body = channel ? `${form}&${encode({ channel: page + channel, turn: ++turn })}` : form;
  const reply = await fetch(`api/${route}`, { method: "POST", body }).catch(() => {
    throw new Error("weft view does not answer");
  });
  if (!reply.ok) throw new Error(await reply.text());
  return (await reply.json()) as T;
}

export function messageOf(failure: unknown): string {
  return failure instanceof Error ? failure.message : String(failure);
}
