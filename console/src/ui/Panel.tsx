// The panel beside the conversation. On a phone it covers it.

import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { panel, type PanelContent } from "../state/layout";
import { IconButton } from "./Button";
import { Frames } from "./Frames";
import { Subagent } from "./Subagent";

function draw(content: PanelContent): [title: string, body: JSX.Element] {
  switch (content.kind) {
    case "frames":
      return ["Raw frames", <Frames />];
    case "subagent":
      return ["Subagent", <Subagent key={content.callId} callId={content.callId} />];
  }
}

export function Panel({ content }: { content: PanelContent }) {
  const [title, body] = draw(content);
  const element = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    element.current?.focus();
    return () => void setTimeout(() => document.activeElement === document.body && opener?.focus());
  }, []);
  return (
    <aside class="panel" aria-label={title} ref={element} tabIndex={-1}>
      <div class="bar">
        <h2 class="spacer">{title}</h2>
        <IconButton icon="close" label="Close panel" onClick={() => (panel.value = undefined)} />
      </div>
      {body}
    </aside>
  );
}
