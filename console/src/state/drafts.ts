// What has been written and not yet acknowledged, for each session. The text outlives the page.

import { signal } from "@preact/signals";
import { base } from "../wire/server";

const drafts = new Map<string | undefined, Draft>();

export class Draft {
  readonly text = signal("");
  readonly files = signal<File[]>([]);
  readonly sending = signal(false);
  #key: string;

  constructor(sessionId: string | undefined) {
    this.#key = keyOf(sessionId);
    this.text.value = stored((storage) => storage.getItem(this.#key)) ?? "";
  }

  write(text: string): void {
    this.text.value = text;
    stored((storage) => (text ? storage.setItem(this.#key, text) : storage.removeItem(this.#key)));
  }

  /** Puts text that the server handed back ahead of what is being written. */
  restore(texts: string[]): void {
    this.write([...texts, this.text.value].filter(Boolean).join("\n\n"));
  }

  /** The new session has had its first message, and so has a draft of its own from now on. */
  moveTo(sessionId: string): void {
    stored((storage) => storage.removeItem(this.#key));
    this.#key = keyOf(sessionId);
    this.write(this.text.value);
    drafts.delete(undefined);
    drafts.set(sessionId, this);
  }
}

/** With no id, the draft of a new session. */
export function draftOf(sessionId: string | undefined): Draft {
  const draft = drafts.get(sessionId) ?? new Draft(sessionId);
  drafts.set(sessionId, draft);
  return draft;
}

/** Whoever uses the browser next must not find them. */
export function forgetDrafts(): void {
  stored((storage) => {
    for (const key of Object.keys(storage)) if (key.startsWith(keyOf(""))) storage.removeItem(key);
  });
}

function keyOf(sessionId: string | undefined): string {
  return `draft ${base} ${sessionId ?? "new"}`;
}

/** Storage may be full or forbidden. The draft then lasts as long as the page. */
function stored<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}
