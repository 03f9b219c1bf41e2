// What a user of the TypeScript client does with the reference server. It runs in Node and in a browser.
import { Client, HttpClient } from "./dist/client.js";

const answers = (text) => (event) => event.role === "assistant" && event.text?.includes(text);

async function until(client, wanted, history = []) {
  for await (const event of client) {
    if ("seq" in event) history.push(event);
    if (wanted(event)) return event;
  }
  throw new Error("the events ended");
}

export async function survive(url, restart) {
  const history = [];
  const client = await new Client(url, { reconnect: () => 50 }).connect();
  await client.attach({ fromSeq: 0 });
  const { sessionId } = await until(client, (event) => event.type === "attached");
  await client.userMessage({ sessionId, text: "first" });
  await until(client, answers("first"), history);
  await client.userMessage({ sessionId, text: "/long" });
  await until(client, (event) => event.type === "text_delta", history);
  await restart();
  await until(client, (event) => event.type === "attached", history);
  await client.userMessage({ sessionId, text: "last" });
  await until(client, answers("last"), history);
  await client.close();

  const replayed = [];
  const fresh = await new Client(url).connect();
  await fresh.attach({ sessionId, fromSeq: 0 });
  await until(fresh, answers("last"), replayed);
  await fresh.close();
  return { history, replayed };
}

export async function mismatch(url, Socket) {
  class FromTheFuture extends Socket {
    send(frame) {
      super.send(frame.replace('"protocolVersion":1', '"protocolVersion":2'));
    }
  }
  let retries = 0;
  const client = await new Client(url, { WebSocket: FromTheFuture, reconnect: () => retries++ }).connect();
  const { success } = await client.attach({ fromSeq: 0 });
  const { code } = await until(client, () => false).catch((error) => error);
  return { success, code, retries };
}

export async function files(url) {
  const http = new HttpClient(url);
  const file = new File([Uint8Array.of(0, 255)], "a b.txt", { type: "text/plain" });
  const { body } = await http.upload({ session: "s-1" }, { file });
  const fetched = await http.attachment({ session: "s-1", id: body.id });
  return {
    type: body.mimeType,
    bytes: [...fetched.body],
    missing: (await http.attachment({ session: "s-1", id: "no?such#file" })).status,
    dots: await http.attachment({ session: "..", id: "health" }).catch((error) => error.name),
    undeclared: await new HttpClient(`${url}elsewhere`).health().catch((error) => error.name),
  };
}
