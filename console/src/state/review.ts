// The comments on the open session's answers. They are kept in the session's review thread, which the first one creates.

import { computed, signal } from "@preact/signals";
import type { ReviewAnchor, ReviewComment, ReviewState, ReviewStateEvent, ServerEvent } from "sessionwire-protocol";
import type { Client } from "sessionwire-protocol/client";
import { ask, type Refused, Refusal } from "../wire/connection";
import { offers } from "../wire/server";
import { announcement, attempt, report } from "./notices";
import { current } from "./session";

const PAUSE_MS = 150;

export const review = signal<ReviewState | undefined>(undefined);
export const unsent = computed(() => review.value?.comments.filter(({ sent }) => !sent) ?? []);
/** New comments and changes to unsent ones, in any session, until the server has stored them. */
export const writing = signal<ReviewComment[]>([]);
/** The thread that this connection watches. */
let watched: { sessionId: string; id: string } | undefined;
let refreshing = false;
let outdated = false;

/** For a new connection, or another session. */
export function followReview(): void {
  if (watched?.sessionId !== current.peek()?.id) review.value = undefined;
  if (watched) watched = { ...watched, id: "" };
  void refreshReview();
}

export function applyToReview(event: ServerEvent): void {
  if (event.type === "thread.updated") followReview();
  if (event.type === "agent.updated") void refreshReview();
  // Nobody is told of a new thread, but the comments that another client sends arrive as messages.
  const events = event.type === "replay" ? event.events : [event];
  if (!watched?.id && events.some(({ type }) => type === "message")) void refreshReview();
}

/** However many changes are announced, it asks a few times a second at most. */
export async function refreshReview(): Promise<void> {
  outdated = true;
  if (refreshing || !offers("review")) return;
  refreshing = true;
  while (outdated) {
    outdated = false;
    await read().catch((error: unknown) => error instanceof Refusal && report("The comments cannot be shown", error));
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
  refreshing = false;
}

async function read(): Promise<void> {
  const sessionId = current.peek()?.id;
  if (!sessionId) return;
  if (!threadOf(sessionId)) {
    const [found] = (await ask((client) => client.threadList({ params: { sessionId, status: "pending" } }))).threads;
    if (found) await watch(sessionId, found.id);
    else if (!threadOf(sessionId)) review.value = undefined;
  }
  const id = threadOf(sessionId);
  if (id) show((await ask((client) => client.agentGet({ params: { id } }))).state);
}

function threadOf(sessionId: string | undefined): string | undefined {
  return watched?.sessionId === sessionId ? watched?.id : undefined;
}

async function watch(sessionId: string, id: string): Promise<void> {
  await ask((client) => client.threadWatch({ params: { id } }));
  watched = { sessionId, id };
}

function show(state: ReviewState): void {
  if (state.threadId !== threadOf(current.peek()?.id)) return;
  const known = review.peek()?.comments;
  const reply = known && state.comments.findLast(({ id, author }) => author && !known.some((other) => other.id === id));
  if (reply) announcement.value = "A comment has a reply.";
  review.value = state;
}

type Change = (client: Client, id: string) => Promise<ReviewStateEvent | Refused>;

/** It reports a failure under the heading `what`, and says whether it succeeded. */
async function change(what: string, send: Change): Promise<boolean> {
  async function run(sessionId: string): Promise<true> {
    const id = threadOf(sessionId) || (await ask((client) => client.threadCreate({ params: { sessionId } }))).thread.id;
    if (id !== threadOf(sessionId)) await watch(sessionId, id);
    show((await ask((client) => send(client, id))).state);
    return true;
  }
  const session = current.peek();
  return (session && (await attempt(what, run(session.id)))) ?? false;
}

export function begin(messageId: string, anchor: ReviewAnchor, replyTo?: string): void {
  // `randomUUID` needs TLS.
  const id = crypto.getRandomValues(new BigUint64Array(2)).join("-");
  write({ id, messageId, anchor, body: "", sent: false, ...(replyTo && { replyTo }) });
}

export function write(comment: ReviewComment): void {
  const known = writing.value.some(({ id }) => id === comment.id);
  writing.value = known ? writing.value.map((other) => (other.id === comment.id ? comment : other)) : [...writing.value, comment];
}

export function abandon(id: string): void {
  writing.value = writing.value.filter((other) => other.id !== id);
}

export async function save(draft: ReviewComment): Promise<boolean> {
  const comment = { ...draft, body: draft.body.trim() };
  const saved = await change("Your comment was not saved", (client, id) => client.agentComment({ params: { id, comment } }));
  if (saved) abandon(comment.id);
  return saved;
}

export function remove(commentId: string): Promise<boolean> {
  return change("The comment was not deleted", (client, id) => client.agentUncomment({ params: { id, commentId } }));
}

export function sendComments(): Promise<boolean> {
  return change("Your comments were not sent", (client, id) => client.agentPrompt({ params: { id, text: "" } }));
}

export function retry(submissionId: string): Promise<boolean> {
  return change("The comment was not sent again", (client, id) => client.agentPrompt({ params: { id, text: "", retry: submissionId } }));
}
