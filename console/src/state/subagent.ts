// The one subagent that a connection can watch.

import { signal } from "@preact/signals";
import type { SubagentEventsEvent } from "sessionwire-protocol";
import { discovery } from "../wire/server";
import { describe } from "./notices";
import type { Session } from "./session";
import { type Call, Transcript } from "./transcript";

let watched: Watch | undefined;

export function startsSubagent(call: Call): boolean {
  return call.name === (discovery.value?.parameters?.["subagent_tool"] ?? "subagent");
}

export function applyToSubagent({ callId, events }: SubagentEventsEvent): void {
  if (watched?.callId === callId) for (const event of events) watched.transcript.apply(event);
}

export class Watch {
  readonly transcript = new Transcript();
  readonly refusal = signal("");

  constructor(
    readonly session: Session,
    readonly callId: string,
  ) {}

  /** A watch ends with its connection, so this is called again on each. */
  start(): void {
    watched = this;
    const from = { callId: this.callId, fromSeq: this.transcript.lastSeq };
    this.refusal.value = "";
    this.session
      .command((client, sessionId) => client.watchSubagent({ sessionId, ...from }))
      .catch((error: unknown) => (this.refusal.value = describe(error)));
  }

  stop(): void {
    if (watched !== this) return;
    watched = undefined;
    this.session.command((client) => client.unwatchSubagent({ callId: this.callId })).catch(() => {});
  }
}
