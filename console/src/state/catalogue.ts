// The list of sessions.

import { signal } from "@preact/signals";
import type { ServerEvent, SessionSummaryView } from "sessionwire-protocol";
import { command, Refusal } from "../wire/connection";
import { report } from "./notices";

const PAGE = 100;
const PAUSE_MS = 250;

export const sessions = signal<SessionSummaryView[] | undefined>(undefined);
export const hasMore = signal(false);
let limit = PAGE;
let listing = false;
let outdated = false;

/** However many changes are announced, it asks a few times a second at most. */
export async function listSessions(): Promise<void> {
  outdated = true;
  if (listing) return;
  listing = true;
  while (outdated) {
    outdated = false;
    try {
      sessions.value = (await command((client) => client.listSessions({ limit }))).sessions ?? [];
      hasMore.value = sessions.value.length === limit;
    } catch (error) {
      if (error instanceof Refusal) report("The sessions could not be listed", error);
    }
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
  listing = false;
}

export function listMore(): void {
  limit += PAGE;
  void listSessions();
}

export function applyToCatalogue(event: ServerEvent): void {
  if (event.type === "session_read") change(event.sessionId, { unread: false });
  if (event.type === "session_activity") change(event.sessionId, { status: event.status });
  if (event.type === "sessions_changed") void listSessions();
}

function change(sessionId: string, fields: Partial<SessionSummaryView>): void {
  sessions.value = sessions.value?.map((one) => (one.sessionId === sessionId ? { ...one, ...fields } : one));
}
