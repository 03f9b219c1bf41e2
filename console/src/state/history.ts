// Forks, checkpoints and compaction.

import type { JournalEvent } from "sessionwire-protocol";
import { ask } from "../wire/connection";
import { focusOn } from "./layout";
import { addressOf } from "./navigation";
import { announcement } from "./notices";

const LISTED = 100;
const SUMMARY_TIMEOUT_MS = 600_000;

/** Opens the fork. With no event, it is of the session as it stands. */
export async function fork(session_id: string, at_event_id?: string): Promise<void> {
  const forked = await ask((client) => client.journalFork({ session_id, at_event_id }));
  location.hash = addressOf(forked.session_id);
  announcement.value = "You are now in the fork.";
  focusOn("editor");
}

/** The newest first. */
export async function checkpointsOf(thread_id: string): Promise<JournalEvent[]> {
  return (await ask((client) => client.journalQuery({ thread_id, types: ["CHECKPOINT_CREATED"], reverse: true, limit: LISTED }))).events;
}

export async function checkpoint(session_id: string, label: string): Promise<void> {
  await ask((client) => client.journalCheckpoint({ session_id, label: label.trim() || undefined }));
}

export async function restore(session_id: string, checkpoint_id: string): Promise<void> {
  await ask((client) => client.journalRestore({ session_id, checkpoint_id }));
}

/** With no summary, the agent writes one. */
export async function compact(session_id: string, summary: string): Promise<void> {
  await ask((client) => client.journalCompact({ session_id, summary: summary.trim() || undefined }, { timeoutMs: SUMMARY_TIMEOUT_MS }));
}
