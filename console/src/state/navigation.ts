// Keeps the address bar, the attached session and the session on the screen the same.

import { batch, computed, signal } from "@preact/signals";
import type { AttachedEvent } from "sessionwire-protocol";
import { ConnectionLost } from "sessionwire-protocol/client";
import { command, connection } from "../wire/connection";
import { draftOf } from "./drafts";
import { describe } from "./notices";
import { current, Session } from "./session";

/** With no `sessionId`, a new session, which gets an address with its first message. */
interface Place {
  sessionId?: string;
  like?: string;
}

export const place = signal<Place>({});
export const draft = computed(() => draftOf(place.value.sessionId));
/** Why the session in the address could not be opened. */
export const refusal = signal("");
let joining: Place | undefined;
/** Whether this connection is attached to the session on the screen. */
let attached = false;

export function addressOf(sessionId: string): string {
  return `#${new URLSearchParams({ session: sessionId })}`;
}

export function readAddress(): void {
  const sessionId = new URLSearchParams(location.hash.slice(1)).get("session") || undefined;
  // Anything else is dropped, such as a token that a browser already signed in had no use for.
  history.replaceState(null, "", sessionId ? addressOf(sessionId) : location.pathname);
  if (sessionId !== place.value.sessionId) go({ sessionId });
}

export function startNew(): void {
  if (!place.value.sessionId && !refusal.value) return;
  history.pushState(null, "", location.pathname);
  go({ like: current.value?.id });
}

function go(to: Place): void {
  attached = false;
  batch(() => {
    place.value = to;
    current.value = undefined;
    refusal.value = "";
  });
  void join();
}

export function takeAttached({ sessionId }: AttachedEvent): void {
  if (joining === place.value && current.value?.id !== sessionId) current.value = new Session(sessionId);
  attached = current.value?.id === sessionId;
}

export function takeDrop(): void {
  attached = false;
}

export function takeUserMessage({ id }: Session): void {
  if (place.value.sessionId) return;
  draft.value.moveTo(id);
  place.value = { sessionId: id };
  history.replaceState(null, "", addressOf(id));
}

/** One attach at a time, so that each `attached` is known to be for the place that was asked for. */
export async function join(): Promise<void> {
  if (joining || attached || connection.peek() !== "online") return;
  const to = (joining = place.peek());
  try {
    await command((client) => client.attach({ ...to, fromSeq: 0 }, { timeoutMs: Infinity }));
    refusal.value = "";
  } catch (error) {
    if (to === place.peek() && !(error instanceof ConnectionLost)) {
      current.value = undefined;
      refusal.value = describe(error);
    }
  }
  joining = undefined;
  if (to !== place.peek()) await join();
}
