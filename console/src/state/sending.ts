// Sending a draft, and taking steering back into it.

import type { AttachmentRef } from "sessionwire-protocol";
import { http } from "../wire/server";
import type { Draft } from "./drafts";
import { attempt, problems, report } from "./notices";
import type { Session } from "./session";

const MAX_UPLOAD_MIB = 25;
const UPLOAD_TIMEOUT_MS = 600_000;

export function addFiles(draft: Draft, files: Iterable<File>): void {
  for (const file of files) {
    if (file.size <= MAX_UPLOAD_MIB * 2 ** 20) draft.files.value = [...draft.files.value, file];
    else report(`${file.name} was not attached`, `a file may have at most ${MAX_UPLOAD_MIB} MiB`);
  }
}

/** The draft is kept until the server has acknowledged it. */
export async function send(session: Session, draft: Draft): Promise<void> {
  const written = draft.text.value;
  const text = written.trim();
  const files = draft.files.value;
  if (draft.sending.value || !(text || files.length)) return;
  draft.sending.value = true;
  problems.value = [];
  try {
    const attachments: AttachmentRef[] = [];
    for (const file of files) attachments.push(await upload(session, file));
    const steering = session.busy.value;
    await session.command((client, sessionId) => client.userMessage({ sessionId, text, attachments }));
    if (steering && session.busy.value) session.queued.value = [...session.queued.value, text];
    if (draft.text.value.startsWith(written)) draft.write(draft.text.value.slice(written.length));
    draft.files.value = draft.files.value.filter((file) => !files.includes(file));
  } catch (error) {
    report("Your message is still in the editor", error);
  }
  draft.sending.value = false;
}

async function upload(session: Session, file: File): Promise<AttachmentRef> {
  const response = await http.upload({ session: session.id }, { file }, { timeoutMs: UPLOAD_TIMEOUT_MS });
  if (response.status !== 200) throw new Error(`${file.name} was refused: ${response.body.error}`);
  return { id: response.body.id };
}

/** Both commands empty the queue. `cancel` stops the run too. */
export async function takeBack(session: Session, draft: Draft, by: "cancel" | "dequeue"): Promise<void> {
  const what = by === "cancel" ? "The agent was not stopped" : "The message was not taken back";
  const response = await attempt(what, session.command((client, sessionId) => client[by]({ sessionId })));
  if (!response) return;
  session.queued.value = [];
  draft.restore(response.restored ?? []);
}
