// A transcript in a scrolling box. Only its end is drawn, however long it is, until the reader asks for more.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Call, Entry, Transcript } from "../state/transcript";
import { Notice } from "../text/Blocks";
import { IconButton } from "./Button";
import { useFollowing } from "./following";
import { Answer, UserMessage } from "./Message";
import { ToolCall } from "./ToolCall";

const PAGE = 60;

interface Props {
  transcript: Transcript;
  label: string;
  busy: boolean;
  /** A subagent has none. */
  sessionId?: string;
  /** Buttons to put under a tool call. */
  actions?: (call: Call) => ComponentChildren;
  /** Shown in place of an empty transcript. */
  empty?: ComponentChildren;
  /** Shown at the end. */
  children?: ComponentChildren;
  /** When this changes, the box goes back to the end. */
  jump?: unknown;
}

export function TranscriptView({ transcript, label, busy, sessionId, actions, empty, children, jump }: Props) {
  transcript.changes.watch();
  const { entries, live, calls } = transcript;
  const { box, following, follow } = useFollowing();
  const first = useRef(0);
  // How far from the end the reader was on asking for earlier entries.
  const [kept, keep] = useState<{ distance: number }>();
  if (following) first.current = Math.max(0, entries.length - PAGE);

  useLayoutEffect(() => follow(true), [jump]);
  useLayoutEffect(() => {
    if (kept && box.current) box.current.scrollTop = box.current.scrollHeight - kept.distance;
  }, [kept]);

  function showEarlier(): void {
    follow(false);
    first.current = Math.max(0, first.current - PAGE);
    if (box.current) keep({ distance: box.current.scrollHeight - box.current.scrollTop });
  }

  function drawCall(callId: string) {
    const call = calls.get(callId);
    return call && <ToolCall key={callId} call={call} transcript={transcript} busy={busy} actions={actions} />;
  }

  function drawEntry(entry: Entry) {
    if (entry.type === "tool_result") return drawCall(entry.callId);
    if (entry.type === "notice") return <Notice key={entry.seq} severity={entry.severity} text={entry.text} />;
    if (entry.role === "user") return <UserMessage key={entry.seq} message={entry} />;
    return <Answer key={entry.seq} message={entry} sessionId={sessionId} children={(entry.toolCalls ?? []).map(({ callId }) => drawCall(callId))} />;
  }

  return (
    <div class="transcript">
      <div class="scroller" ref={box} role="log" aria-live="off" aria-label={label} tabIndex={0}>
        <div class="column">
          {!entries.length && empty}
          {first.current > 0 && (
            <button type="button" class="button earlier" onClick={showEarlier}>
              Show earlier messages ({first.current.toLocaleString()})
            </button>
          )}
          {entries.slice(first.current).map(drawEntry)}
          {[...live].map(([id, message]) => (
            <Answer key={id} message={{ ...message }} children={transcript.unlisted(message).map(drawCall)} />
          ))}
          {children}
        </div>
      </div>
      {!following && <IconButton icon="down" label="Jump to the end" kind="solid" onClick={() => follow(true)} />}
    </div>
  );
}
