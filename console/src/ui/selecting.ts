// What is selected in an answer, by mouse, touch or keyboard.

import { signal } from "@preact/signals";
import type { ReviewAnchor } from "sessionwire-protocol";
import { begin } from "../state/review";
import { Passages } from "../text/passages";

const TEXT = "[data-reviewed] > .markdown";

interface Selected {
  messageId: string;
  anchor: ReviewAnchor;
  /** Just under its end, in pixels from the answer's corner. */
  left: number;
  top: number;
}

export const selected = signal<Selected | undefined>(undefined);
/** The answer that has a caret in it. */
export const caretIn = signal<string | undefined>(undefined);

export function watchSelection(signal: AbortSignal): void {
  // A button under the pointer would get in the way of dragging.
  let dragging = false;
  const update = () => (selected.value = dragging ? undefined : read());
  addEventListener("mousedown", ({ defaultPrevented, button }) => (dragging = !defaultPrevented && button === 0), { signal });
  for (const end of ["mouseup", "dragend", "keydown"]) {
    addEventListener(end, () => void (dragging && ((dragging = false), update())), { signal });
  }
  document.addEventListener("selectionchange", update, { signal });
}

function read(): Selected | undefined {
  const selection = getSelection();
  if (!selection?.rangeCount || selection.isCollapsed) return undefined;
  const range = selection.getRangeAt(0);
  const text = [...document.querySelectorAll(TEXT)].find((one) => range.intersectsNode(one));
  const passages = text && new Passages(text);
  const anchor = passages?.anchorOf(range);
  const end = anchor && [...(passages?.rangeOf(anchor)?.getClientRects() ?? [])].at(-1);
  if (!text || !anchor || !end) return undefined;
  const corner = text.getBoundingClientRect();
  return { messageId: messageOf(text), anchor, left: end.right - corner.left, top: end.bottom - corner.top };
}

function messageOf(text: Element): string {
  return text.parentElement?.dataset["reviewed"] ?? "";
}

export function commentOnSelection(chosen = read()): boolean {
  if (!chosen) return false;
  getSelection()?.removeAllRanges();
  caretIn.value = undefined;
  begin(chosen.messageId, chosen.anchor);
  return true;
}

/** With nothing selected, it offers a caret in the last answer. */
export function commentByKey(): void {
  const last = [...document.querySelectorAll(TEXT)].at(-1);
  if (!commentOnSelection() && last) caretIn.value = messageOf(last);
}

/**
 * Lends the text a caret, until the returned function is called. Only editable text has one, and with it all
 * the keys that the system and a screen reader know. Every edit is refused.
 */
export function lendCaret(text: HTMLElement, done: (cancelled: boolean) => void, spoilt: () => void): () => void {
  const lent = new AbortController();
  const options = { signal: lent.signal };
  const attributes = { contenteditable: "true", inputmode: "none", spellcheck: "false", role: "textbox", "aria-label": "Select text to comment on" };
  for (const [name, value] of Object.entries(attributes)) text.setAttribute(name, value);
  text.focus();
  getSelection()?.collapse(text, 0);
  text.addEventListener("beforeinput", (event) => event.preventDefault(), options);
  text.addEventListener("input", spoilt, options); // an input method cannot be refused
  text.addEventListener("blur", () => done(false), options);
  text.addEventListener(
    "keydown",
    (event) => {
      if (event.key !== "Enter" && event.key !== "Escape") return;
      event.preventDefault();
      if (event.key === "Escape") return done(true);
      const selection = getSelection();
      const at = selection?.focusNode;
      const block = (at instanceof Element ? at : at?.parentElement)?.closest("p, li, pre, td, th, h1, h2, h3, h4, h5, h6");
      if (selection?.isCollapsed) selection.selectAllChildren(block ?? text.firstElementChild ?? text);
      commentOnSelection();
    },
    options,
  );
  return () => {
    lent.abort();
    for (const name of Object.keys(attributes)) text.removeAttribute(name);
  };
}
