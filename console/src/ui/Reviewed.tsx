// An answer that can be commented on, with its commented passages marked and its discussions below.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ReviewComment } from "sessionwire-protocol";
import { touchOnly } from "../state/layout";
import { review, writing } from "../state/review";
import { Markdown } from "../text/Markdown";
import { Passages } from "../text/passages";
import { IconButton } from "./Button";
import { Discussion, discussionsOf } from "./Discussion";
import { Icon } from "./Icon";
import { caretIn, commentOnSelection, lendCaret, selected } from "./selecting";

/** Highlights mark text without changing the page's elements. A browser that lacks them shows only the quotes. */
function highlight(name: string): Highlight | undefined {
  if (!CSS.highlights) return undefined;
  if (!CSS.highlights.has(name)) CSS.highlights.set(name, new Highlight());
  return CSS.highlights.get(name);
}

export function Reviewed({ messageId, text, tools }: { messageId: string; text: string; tools: ComponentChildren }) {
  const box = useRef<HTMLDivElement>(null);
  const marks = useRef<{ id: string; range: Range }[]>([]);
  const [drawing, setDrawing] = useState(0);
  const drawn = () => box.current!.querySelector<HTMLElement>(".markdown")!;
  const here = (comment: ReviewComment) => comment.messageId === messageId;
  const discussions = discussionsOf(review.value?.comments.filter(here) ?? [], writing.value.filter(here));
  const marked = discussions.map((all) => ({ ...all[0]!, body: "", sent: all.every(({ sent }) => sent) }));
  const chosen = selected.value?.messageId === messageId ? selected.value : undefined;
  const hasCaret = caretIn.value === messageId;
  const focusButton = () => box.current?.querySelector<HTMLElement>(".answer-tools button")?.focus();

  useLayoutEffect(() => {
    const passages = marked.length ? new Passages(drawn()) : undefined;
    const found = marked.flatMap(({ id, anchor, sent }) => {
      const range = passages?.rangeOf(anchor);
      return range ? { id, range, set: highlight(sent ? "sent" : "unsent")?.add(range) } : [];
    });
    marks.current = found;
    return () => found.forEach(({ range, set }) => set?.delete(range));
  }, [JSON.stringify(marked), drawing]);

  useLayoutEffect(() => {
    if (!hasCaret) return undefined;
    function done(cancelled: boolean): void {
      if (caretIn.value === messageId) caretIn.value = undefined;
      if (!cancelled) return;
      getSelection()?.removeAllRanges();
      focusButton();
    }
    return lendCaret(drawn(), done, () => setDrawing(drawing + 1));
  }, [hasCaret, drawing]);

  function openMark({ clientX: x, clientY: y }: MouseEvent): void {
    if (!getSelection()?.isCollapsed || hasCaret) return;
    const covers = (part: DOMRect) => part.left <= x && x <= part.right && part.top <= y && y <= part.bottom;
    const mark = marks.current.find(({ range }) => [...range.getClientRects()].some(covers));
    if (mark) document.getElementById(`discussion-${mark.id}`)?.focus();
  }

  return (
    <>
      <div class="answer" data-reviewed={messageId} ref={box} onClick={openMark}>
        <Markdown key={drawing} text={text} />
        <div class="answer-tools">
          <IconButton icon="comment" label="Select text to comment on" onClick={() => commentOnSelection() || (caretIn.value = messageId)} />
          {tools}
        </div>
        {chosen && (touchOnly || !hasCaret) && (
          <button
            type="button"
            class="button solid offer"
            style={{ left: `clamp(0px, ${chosen.left - 52}px, 100% - 104px)`, top: `${chosen.top}px` }}
            onMouseDown={(event) => event.preventDefault()}
            onClick={() => commentOnSelection(chosen)}
          >
            <Icon name="comment" />
            Comment
          </button>
        )}
      </div>
      {hasCaret && (
        <p class="hint" role="status">
          <span class="keyboard">
            Select with <kbd>Shift</kbd> and the arrow keys. <kbd>Enter</kbd> comments, <kbd>Esc</kbd> leaves.
          </span>
          <span class="touch">Touch and hold a word to select it.</span>
        </p>
      )}
      {discussions.map((comments) => (
        <Discussion key={comments[0]!.id} comments={comments} leave={focusButton} />
      ))}
    </>
  );
}
