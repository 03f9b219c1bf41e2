// The session on the screen, and what the user can do to it.

import { computed, signal } from "@preact/signals";
import type { ModelView, ResponseEvent, ServerEvent, SessionStateEvent } from "sessionwire-protocol";
import type { Client } from "sessionwire-protocol/client";
import { command } from "../wire/connection";
import { announcement } from "./notices";
import { Transcript } from "./transcript";

const ANNOUNCED_CHARACTERS = 400;

export const current = signal<Session | undefined>(undefined);

export class Session {
  readonly transcript = new Transcript();
  /** Absent until the history has arrived. */
  readonly state = signal<SessionStateEvent | undefined>(undefined);
  readonly busy = computed(() => (this.state.value?.status ?? "idle") !== "idle");
  readonly models = signal<ModelView[]>([]);
  readonly thinkingLevels = signal<string[]>([]);
  /** Steering from this tab that the agent has not been given yet. */
  readonly queued = signal<string[]>([]);

  constructor(readonly id: string) {}

  /** The server acts on the attached session, whichever a command names. So this checks that it is this one. */
  async command(send: (client: Client, sessionId: string) => Promise<ResponseEvent>): Promise<ResponseEvent> {
    if (current.peek() !== this) throw new Error("another session has been opened");
    return command((client) => send(client, this.id));
  }

  apply(event: ServerEvent): void {
    this.transcript.apply(event);
    if (event.type === "session_state") {
      const before = this.state.peek();
      this.state.value = event;
      if (event.status === "idle") this.queued.value = [];
      if (event.model !== before?.model) void this.listModels();
    } else if (event.type === "message" && this.state.peek()) {
      if (event.role === "user") this.queued.value = this.queued.value.filter((text) => !event.text.includes(text));
      else announcement.value = `Agent: ${event.error ?? event.text}`.slice(0, ANNOUNCED_CHARACTERS);
    }
  }

  /** It is asked again on the next connection, so a failure needs no report. */
  async listModels(): Promise<void> {
    const response = await this.command((client) => client.listModels()).catch(() => undefined);
    if (!response) return;
    this.models.value = response.models ?? [];
    this.thinkingLevels.value = response.thinkingLevels ?? [];
  }
}
