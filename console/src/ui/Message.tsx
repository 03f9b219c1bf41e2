import type { ComponentChildren } from "preact";
import type { MessageEvent } from "sessionwire-protocol";
import { fork } from "../state/history";
import { attempt } from "../state/notices";
import { Attachment, Notice } from "../text/Blocks";
import { Markdown } from "../text/Markdown";
import { offers } from "../wire/server";
import { CopyButton, IconButton } from "./Button";
import { Disclosure } from "./Disclosure";
import { Reviewed } from "./Reviewed";

export function UserMessage({ message }: { message: MessageEvent }) {
  return (
    <article class="message user" aria-label="You" data-message={message.messageId}>
      {message.text && <div class="bubble plain">{message.text}</div>}
      {message.attachments && (
        <div class="chips">
          {message.attachments.map((file) => (
            <Attachment file={file} />
          ))}
        </div>
      )}
    </article>
  );
}

interface AnswerProps {
  /** A live message has no lasting id. */
  message: Pick<MessageEvent, "text" | "thinking" | "error"> & Partial<Pick<MessageEvent, "messageId">>;
  /** Only the stored answers of a session can be commented on, or forked at. */
  sessionId?: string;
  /** Its tool calls. */
  children: ComponentChildren[];
}

export function Answer({ message: { messageId, text, thinking, error }, sessionId, children }: AnswerProps) {
  const live = messageId === undefined;
  const empty = !(text || thinking || error || children.length);
  if (empty && live) return null;
  const reviewed = sessionId && !live && offers("review");
  const tools = !live && (
    <>
      {sessionId && offers("journal") && !children.length && (
        <IconButton icon="fork" label="Fork after this answer" onClick={() => attempt("No fork was made", fork(sessionId, messageId))} />
      )}
      <CopyButton label="Copy answer" text={text} />
    </>
  );
  return (
    <article class="message assistant" aria-label="Agent" aria-busy={live} data-message={messageId}>
      {thinking && (
        <Disclosure class="thinking" summary="Thinking" suggested={live && !text}>
          {() => <Markdown text={thinking} />}
        </Disclosure>
      )}
      {text && reviewed && <Reviewed messageId={messageId} text={text} tools={tools} />}
      {text && !reviewed && (
        <div class="answer">
          <Markdown text={text} />
          <div class="answer-tools">{tools}</div>
        </div>
      )}
      {children}
      {error && <Notice severity="error" text={error} />}
      {empty && <span class="tone-muted">No answer.</span>}
    </article>
  );
}
