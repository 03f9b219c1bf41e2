// A comment on an answer, and the replies to it.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ReviewComment, ReviewSubmissionStatus } from "sessionwire-protocol";
import { focusOn, touchOnly } from "../state/layout";
import { abandon, begin, remove, retry, review, save, sendComments, unsent, write, writing } from "../state/review";
import { Markdown } from "../text/Markdown";
import { connection } from "../wire/connection";
import { Icon } from "./Icon";

const AGENT = "embedded-agent";
const STATUSES: Record<ReviewSubmissionStatus, string> = { queued: "Queued", running: "Being answered", completed: "Answered below", failed: "Not answered" };

/** Each list starts with the comment that began it. A reply to a reply belongs to the same list. */
export function discussionsOf(stored: ReviewComment[], drafts: ReviewComment[]): ReviewComment[][] {
  const lists = new Map<string, ReviewComment[]>();
  for (const comment of [...stored, ...drafts]) {
    if (lists.has(comment.id)) continue;
    const list = lists.get(comment.replyTo ?? "") ?? [];
    list.push(comment);
    lists.set(comment.id, list);
  }
  return [...new Set(lists.values())];
}

/** `leave` takes the focus when the discussion is gone. */
export function Discussion({ comments, leave }: { comments: ReviewComment[]; leave: () => void }) {
  const element = useRef<HTMLElement>(null);
  const { id, messageId, anchor } = comments[0]!;
  const draftOf = (comment: ReviewComment) => writing.value.find((draft) => draft.id === comment.id);
  const keepFocus = () => setTimeout(() => document.activeElement === document.body && (element.current ? element.current.focus() : leave()));
  const settled = comments.every((comment) => comment.sent && !draftOf(comment));
  return (
    <section id={`discussion-${id}`} class={`discussion ${settled ? "" : "unsent"}`} aria-label="Discussion" ref={element} tabIndex={-1}>
      <blockquote class="clip" dir="auto" title={anchor.quote}>{anchor.quote}</blockquote>
      {comments.map((comment) => {
        const draft = draftOf(comment);
        return draft ? <Form key={comment.id} draft={draft} done={keepFocus} /> : <Remark key={comment.id} comment={comment} done={keepFocus} />;
      })}
      {settled && (
        <button type="button" class="link" onClick={() => begin(messageId, anchor, id)}>
          Reply
        </button>
      )}
    </section>
  );
}

function Remark({ comment, done }: { comment: ReviewComment; done: () => void }) {
  const { id, author, body, sent } = comment;
  const submission = review.value?.submissions?.findLast(({ commentId }) => commentId === id);
  const offline = connection.value !== "online";
  return (
    <div class="remark">
      <div class="byline">
        <span class="strong clip">{author === AGENT ? "Agent" : (author ?? "You")}</span>
        {!sent && <span class="badge waiting">Not sent</span>}
        {submission && <span class={submission.status === "failed" ? "badge" : "tone-muted"}>{STATUSES[submission.status]}</span>}
        <span class="spacer" />
        {!sent && (
          <>
            <button type="button" class="link" onClick={() => write(comment)}>
              Edit
            </button>
            <button type="button" class="link" disabled={offline} onClick={() => remove(id).then(done)}>
              Delete
            </button>
          </>
        )}
        {submission?.status === "failed" && (
          <button type="button" class="link" disabled={offline} onClick={() => retry(submission.id).then(done)}>
            Send again
          </button>
        )}
      </div>
      {author === AGENT ? <Markdown text={body} /> : <p class="plain" dir="auto">{body}</p>}
    </div>
  );
}

function Form({ draft, done }: { draft: ReviewComment; done: () => void }) {
  const area = useRef<HTMLTextAreaElement>(null);
  const [saving, setSaving] = useState(false);
  useLayoutEffect(() => {
    area.current?.focus({ preventScroll: true });
    area.current?.scrollIntoView({ block: "nearest" });
  }, []);

  async function submit(send: boolean): Promise<void> {
    if (saving || !draft.body.trim()) return;
    setSaving(true);
    const saved = await save(draft);
    setSaving(false);
    if (saved) done();
    if (saved && send) await sendComments();
  }

  function cancel(): void {
    abandon(draft.id);
    done();
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing || event.keyCode === 229) return;
    const send = event.ctrlKey || event.metaKey;
    if (event.key === "Escape") cancel();
    else if (event.key === "Enter" && !event.shiftKey && (!touchOnly || send)) void submit(send);
    else return;
    event.preventDefault();
  }

  return (
    <div class="comment-form">
      <textarea
        ref={area}
        dir="auto"
        aria-label={draft.replyTo ? "Your reply" : "Your comment"}
        placeholder={draft.replyTo ? "Reply…" : "Comment on this…"}
        value={draft.body}
        readOnly={saving}
        onInput={({ currentTarget }) => write({ ...draft, body: currentTarget.value })}
        onKeyDown={onKeyDown}
      />
      <div class="chips">
        <button type="button" class="button primary" disabled={saving || !draft.body.trim()} onClick={() => submit(false)}>
          Save
        </button>
        <button type="button" class="button" onClick={cancel}>
          Cancel
        </button>
      </div>
    </div>
  );
}

/** Above the editor, while there are comments to send. */
export function UnsentComments() {
  const count = unsent.value.length;
  if (!count) return null;
  const send = () => sendComments().then((sent) => sent && focusOn("editor"));
  return (
    <div class="queued" role="status">
      <Icon name="comment" />
      <span class="strong">{count === 1 ? "1 comment" : `${count} comments`}</span>
      <span class="clip">{unsent.value.map(({ body }) => body).join(" · ")}</span>
      <button type="button" class="button primary" disabled={connection.value !== "online"} onClick={send}>
        {count === 1 ? "Send comment" : "Send comments"}
      </button>
    </div>
  );
}
