// The requests for permission that are pending, in every session.

import { signal } from "@preact/signals";
import type { PermissionRequestEvent, ServerEvent } from "sessionwire-protocol";
import { command, Refusal } from "../wire/connection";
import { offers } from "../wire/server";
import { announcement, attempt, report } from "./notices";

export const pending = signal<PermissionRequestEvent[]>([]);

export function requestsOf(sessionId: string | undefined): PermissionRequestEvent[] {
  return pending.value.filter((request) => request.sessionId === sessionId);
}

/** On every connection: the server then sends those that are still pending. */
export function watchPermissions(): void {
  pending.value = [];
  if (!offers("permissions")) return;
  command((client) => client.watchPermissions()).catch((error: unknown) => {
    if (error instanceof Refusal) report("Requests for permission cannot be shown", error);
  });
}

export function applyToPermissions(event: ServerEvent): void {
  if (event.type === "permission_request") {
    pending.value = [...others(event.permission.id), event];
    announcement.value = `Permission needed: ${event.permission.title}`;
  }
  if (event.type === "permission_resolved") pending.value = others(event.requestId);
}

export async function answer(requestId: string, optionId: string): Promise<void> {
  await attempt("Your answer was not taken", command((client) => client.answerPermission({ requestId, optionId })));
}

function others(requestId: string): PermissionRequestEvent[] {
  return pending.value.filter(({ permission }) => permission.id !== requestId);
}
