// The one connection. The generated client reconnects it, and resumes the session's history.

import { signal } from "@preact/signals";
import type { JournalErrorEvent, JournalRefusedEvent, ResponseEvent, ReviewErrorEvent } from "sessionwire-protocol";
import { backoff, Client, ConnectionLost, type Event } from "sessionwire-protocol/client";
import { describe, report } from "../state/notices";
import { discover } from "./server";
import { openSocket } from "./socket";

const LONGEST_WAIT_MS = 4000;

export const connection = signal<"connecting" | "online" | "reconnecting" | "closed">("connecting");
/** Why the server cannot be reached, if it has said. */
export const trouble = signal("");
let client: Client;

/** The server answered, and said no. */
export class Refusal extends Error {}

/** Sends a command now or not at all: one that waited for a connection might reach another session. */
export async function command(send: (client: Client) => Promise<ResponseEvent>): Promise<ResponseEvent> {
  const response = await send(connected());
  if (!response.success) throw new Refusal(response.error ?? "the server refused");
  return response;
}

export type Refused = ResponseEvent | JournalErrorEvent | JournalRefusedEvent | ReviewErrorEvent;

/** Like `command`, for a capability that answers with events of its own. */
export async function ask<Answer extends Event>(send: (client: Client) => Promise<Answer>): Promise<Exclude<Answer, Refused>> {
  const answer: Event = await send(connected());
  if (answer.type === "response") throw new Refusal(answer.error ?? "the server refused");
  if (answer.type === "journal.error" || answer.type === "journal.refused" || answer.type === "review.error") throw new Refusal(answer.message);
  return answer as Exclude<Answer, Refused>;
}

function connected(): Client {
  if (connection.peek() !== "online") throw new Error("there is no connection to the server");
  return client;
}

export async function connect(take: (event: Event) => void): Promise<void> {
  // A client tries its first connection once.
  for (let attempt = 0; !(await (client = makeClient()).connect().catch(() => false)); attempt++) {
    connection.value = "reconnecting";
    await new Promise((resolve) => setTimeout(resolve, wait(attempt)));
  }
  for (let last: unknown; ; ) {
    try {
      for await (const event of client) take(event);
      break;
    } catch (error) {
      // The error that ended a client is thrown again and again.
      if (error instanceof ConnectionLost || error === last) {
        trouble.value = describe(error);
        break;
      }
      report("An event could not be read", (last = error));
    }
  }
  connection.value = "closed";
}

function wait(attempt: number): number {
  return Math.min(backoff(attempt), LONGEST_WAIT_MS);
}

/** The cheapest command. Its answer comes once the client has resumed what it was reading. */
function barrier(): Promise<boolean> {
  return client.unwatchSubagent({ callId: "" }, { timeoutMs: 120_000 }).then(
    () => true,
    () => false,
  );
}

function makeClient(): Client {
  return new Client(
    async (listener) => {
      await discover().catch((error: unknown) => {
        trouble.value = error instanceof ConnectionLost ? "" : describe(error);
        throw new ConnectionLost(1006, describe(error));
      });
      return openSocket(listener, barrier);
    },
    {
      handshake() {
        trouble.value = "";
        void barrier().then((answered) => answered && (connection.value = "online"));
      },
      reconnect(attempt) {
        connection.value = "reconnecting";
        return wait(attempt);
      },
    },
  );
}
