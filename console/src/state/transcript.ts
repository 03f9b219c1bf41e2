// A session's or a subagent's events, folded into what is drawn.

import type { MessageEvent, NoticeEvent, ServerEvent, ToolCallView, ToolResultEvent } from "sessionwire-protocol";
import { Changes } from "./changes";

export type Entry = MessageEvent | NoticeEvent | ToolResultEvent;

export interface Call extends ToolCallView {
  outcome: "running" | "done" | "failed";
}

export interface LiveMessage {
  text: string;
  thinking: string;
  callIds: Set<string>;
}

export class Transcript {
  readonly changes = new Changes();
  /** A result is an entry only if no message listed its call. */
  readonly entries: Entry[] = [];
  readonly live = new Map<string, LiveMessage>();
  readonly calls = new Map<string, Call>();
  /** For each call, the `seq` of its result, or until then of the message that made it. */
  readonly seqs = new Map<string, number>();
  lastSeq = 0;
  readonly #listed = new Set<string>();

  /** The calls of a live message that no stored message shows yet. */
  unlisted(message: LiveMessage): string[] {
    return [...message.callIds].filter((id) => !this.#listed.has(id));
  }

  apply(event: ServerEvent): void {
    switch (event.type) {
      case "message":
      case "notice":
      case "tool_result":
        if (event.seq > this.lastSeq) this.#store(event);
        break;
      case "replay":
        for (const inner of event.events) this.apply(inner);
        break;
      case "attached":
        this.live.clear();
        break;
      case "session_state":
        if (event.status === "idle") this.live.clear();
        break;
      case "message_start":
        this.live.set(event.messageId, { text: "", thinking: "", callIds: new Set() });
        break;
      case "message_retire":
        this.live.delete(event.messageId);
        break;
      case "text_delta":
      case "thinking_delta": {
        const message = this.live.get(event.messageId);
        if (message) message[event.type === "text_delta" ? "text" : "thinking"] += event.delta;
        break;
      }
      case "tool_call":
        this.live.get(event.messageId)?.callIds.add(event.callId);
        if (!this.calls.has(event.callId)) this.calls.set(event.callId, { ...event, outcome: "running" });
        else this.#progress(event.callId, { view: event.view });
        break;
      case "tool_update":
        this.#progress(event.callId, { view: event.view });
        break;
      case "tool_end":
        this.#progress(event.callId, { view: event.view, outcome: event.isError ? "failed" : "done" });
        break;
      default:
        return;
    }
    this.changes.note();
  }

  #progress(callId: string, change: Partial<Call>): void {
    const call = this.calls.get(callId);
    if (call?.outcome === "running") this.calls.set(callId, { ...call, ...change });
  }

  #store(event: Entry): void {
    this.lastSeq = event.seq;
    if (event.type === "tool_result") {
      this.calls.set(event.callId, { ...event, outcome: event.isError ? "failed" : "done" });
      this.seqs.set(event.callId, event.seq);
      if (this.#listed.has(event.callId)) return;
    }
    for (const call of (event.type === "message" && event.toolCalls) || []) {
      this.#listed.add(call.callId);
      if (!this.seqs.has(call.callId)) this.seqs.set(call.callId, event.seq);
      if (!this.calls.has(call.callId)) this.calls.set(call.callId, { ...call, outcome: "running" });
    }
    this.entries.push(event);
  }
}
