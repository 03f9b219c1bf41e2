import { HttpClient, type StatusError } from "./client.js";
import { isShippedWebhook } from "./guards.js";

declare const AbortController: new () => { signal: never; abort(): void };

export async function main(url: string): Promise<unknown[]> {
  const http = new HttpClient(url, { token: "k" });
  const place = (key: string) =>
    http.placeOrder({ branch: 1 }, { item: "tea" }, { headers: { "idempotency-key": key } });
  const { body } = await place("first");
  const seen: unknown[] = [isShippedWebhook(body) && body, (await place("again")).status];
  seen.push(await place("a\nb").catch((error: Error) => error.name));

  const control = new AbortController();
  for await (const change of http.streamChanges({ headers: { "last-event-id": 6 }, signal: control.signal })) {
    seen.push(change.kind);
    if (change.seq === 7) control.abort();
  }
  const refused = new HttpClient(url).streamChanges().next();
  return [...seen, await refused.catch((error: StatusError) => error.status)];
}

// @ts-expect-error
export const wrong = (http: HttpClient) => http.changes({ headers: { "last-event-id": "6" } });
