// The panel beside the conversation. On a phone it covers it.

import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { panel, type PanelContent } from "../state/layout";
import { IconButton } from "./Button";
import { Frames } from "./Frames";
import { Subagent } from "./Subagent";
import { Why } from "./Why";

function draw(content: PanelContent): [title: string, body: JSX.Element] {
  switch (content.kind) {
    case "frames":
      return ["Raw frames", <Frames />];
    case "subagent":
      return ["Subagent", <Subagent key={content.callId} callId={content.callId} />];
    case "why": {
      const call = content.transcript.calls.get(content.callId);
      const title = content.path ? `Why this change to ${content.path}?` : `Why this call to ${call?.view.label ?? call?.name}?`;
      return [title, <Why key={content.callId} question={content} />];
    }
  }
}

export function Panel({ content }: { content: PanelContent }) {
  const [title, body] = draw(content);
  const element = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    element.current?.focus();
    return () => void setTimeout(() => document.activeElement === document.body && opener?.focus());
  }, [content]);
  return (
    <aside class="panel" aria-label={title} ref={element} tabIndex={-1}>
      <div class="bar">
        <h2 class="spacer clip" title={title}>{title}</h2>
        <IconButton icon="close" label="Close panel" onClick={() => (panel.value = undefined)} />
      </div>
      {body}
    </aside>
  );
}
