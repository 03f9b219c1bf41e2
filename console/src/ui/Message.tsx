import type { ComponentChildren } from "preact";
import type { MessageEvent } from "sessionwire-protocol";
import { Attachment, Notice } from "../text/Blocks";
import { Markdown } from "../text/Markdown";
import { CopyButton } from "./Button";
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
  reviewed?: boolean;
  /** Its tool calls. */
  children: ComponentChildren[];
}

export function Answer({ message: { messageId, text, thinking, error }, reviewed, children }: AnswerProps) {
  const live = messageId === undefined;
  const empty = !(text || thinking || error || children.length);
  if (empty && live) return null;
  return (
    <article class="message assistant" aria-label="Agent" aria-busy={live} data-message={messageId}>
      {thinking && (
        <Disclosure class="thinking" summary="Thinking" suggested={live && !text}>
          {() => <Markdown text={thinking} />}
        </Disclosure>
      )}
      {text && reviewed && !live && <Reviewed messageId={messageId} text={text} />}
      {text && !(reviewed && !live) && (
        <div class="answer">
          <Markdown text={text} />
          <div class="answer-tools">{!live && <CopyButton label="Copy answer" text={text} />}</div>
        </div>
      )}
      {children}
      {error && <Notice severity="error" text={error} />}
      {empty && <span class="tone-muted">No answer.</span>}
    </article>
  );
}
