// A journal event in a person's words. A payload need not fit its type, so every field is checked as it is read.

import type { JournalEvent } from "sessionwire-protocol";
import type { IconName } from "../ui/Icon";

export interface Telling {
  icon: IconName;
  title: string;
  text?: string;
  thinking?: string;
  code?: string;
}

const OPERATIONS = new Map([["create", "created"], ["delete", "deleted"]]);

/** Nothing, for an event that only passes the work on. */
export function tell({ type, payload, actor_id }: JournalEvent): Telling | undefined {
  const byUser = actor_id === "user";
  const tool = textOf(payload, "tool_name");
  switch (type) {
    case "USER_MESSAGE": {
      const text = textOf(payload, "content") || blocksOf(payload, "content", "text");
      return byUser ? { icon: "person", title: "You wrote", text } : { icon: "robot", title: "The agent gave a subagent this task", text };
    }
    case "AGENT_MESSAGE_END": {
      const [text, thinking] = [blocksOf(payload, "content", "text"), blocksOf(payload, "content", "thinking")];
      return text || thinking ? { icon: "robot", title: text ? "The agent said" : "The agent thought", text, thinking } : undefined;
    }
    case "TOOL_EXECUTION_START": {
      const code = JSON.stringify(field(payload, "arguments") ?? {}, null, 2);
      return { icon: "terminal", title: `It called ${tool}`, code: code === "{}" ? "" : code };
    }
    case "USER_APPROVAL":
      return { icon: "shield", title: byUser ? "You allowed it" : "The server’s policy allowed it" };
    case "USER_REJECTION":
      return { icon: "shield", title: byUser && field(payload, "reason") === "answered" ? "You refused it" : "It was not allowed" };
    case "TOOL_EXECUTION_END": {
      const failed = field(payload, "is_error") === true;
      return { icon: failed ? "warning" : "check", title: `The call ${failed ? "failed" : "succeeded"}`, text: blocksOf(payload, "result", "text") };
    }
    case "FILE_MUTATION_APPLIED": {
      const change = field(payload, "mutation") ?? payload;
      return { icon: "edit", title: `${textOf(change, "path")} was ${OPERATIONS.get(textOf(change, "operation")) ?? "changed"}` };
    }
    default:
      return undefined;
  }
}

function field(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null ? (value as Record<string, unknown>)[name] : undefined;
}

export function textOf(value: unknown, name: string): string {
  const found = field(value, name);
  return typeof found === "string" ? found : "";
}

/** A block's text is in the field that has the name of its type. */
function blocksOf(value: unknown, name: string, type: "text" | "thinking"): string {
  const blocks = field(value, name);
  return Array.isArray(blocks) ? blocks.map((block) => textOf(block, type)).join("") : "";
}
