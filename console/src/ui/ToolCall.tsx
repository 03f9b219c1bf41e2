import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { ViewBlock } from "sessionwire-protocol";
import { panel } from "../state/layout";
import type { Call, Transcript } from "../state/transcript";
import { Blocks } from "../text/Blocks";
import { AskWhy } from "../text/Diff";
import { offers } from "../wire/server";
import { Disclosure } from "./Disclosure";
import { Icon } from "./Icon";

/** What a reader wants to see without asking. */
const SHOWN_AT_ONCE: ViewBlock["kind"][] = ["diff", "image"];

interface Props {
  call: Call;
  transcript: Transcript;
  /** Whether its transcript has a run in flight. */
  busy: boolean;
  actions?: (call: Call) => ComponentChildren;
}

export function ToolCall({ call, transcript, busy, actions }: Props) {
  const explained = offers("journal") && transcript.seqs.has(call.callId);
  return useMemo(() => {
    const why = (path?: string) => void (panel.value = { kind: "why", transcript, callId: call.callId, path });
    const { label = call.name, labelTone = "title", icon = "terminal", title, summary, body = [] } = call.view;
    const head = (
      <>
        <Icon name={icon} />
        <span class={`tool-label clip tone-${labelTone}`}>{label}</span>
        <Blocks blocks={title} />
        {call.outcome === "failed" && <span class="badge">Failed</span>}
        {call.outcome === "running" && busy && <span class="spinner" role="img" aria-label="Running" />}
      </>
    );
    const suggested = call.outcome === "failed" || body.some(({ kind }) => SHOWN_AT_ONCE.includes(kind));
    return (
      <div class={`tool ${explained ? "explained" : ""}`} data-call={call.callId} data-outcome={call.outcome}>
        {body.length ? (
          <Disclosure class="tool-details" summary={head} suggested={suggested}>
            {() => (
              <AskWhy.Provider value={explained ? why : undefined}>
                <Blocks blocks={body} />
              </AskWhy.Provider>
            )}
          </Disclosure>
        ) : (
          <div class="tool-head">{head}</div>
        )}
        {explained && (
          <button type="button" class="link" aria-label={`Why ${label}?`} onClick={() => why()}>
            Why?
          </button>
        )}
        {!!summary?.length && <Blocks blocks={summary} />}
        <div class="tool-actions">{actions?.(call)}</div>
      </div>
    );
  }, [call, busy, actions, explained]);
}
