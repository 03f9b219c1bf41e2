// The chain of causes behind a tool call, or behind a file that it changed.

import { useEffect, useState } from "preact/hooks";
import type { JournalEvent } from "sessionwire-protocol";
import { type Causes, causesOf } from "../state/causes";
import type { Question } from "../state/layout";
import { describe } from "../state/notices";
import { Notice } from "../text/Blocks";
import { Code } from "../text/Code";
import { Markdown } from "../text/Markdown";
import { tell } from "../text/telling";
import { connection } from "../wire/connection";
import { Disclosure } from "./Disclosure";
import { Icon } from "./Icon";

/** Anything longer is folded. */
const SHORT = 400;

export function Why({ question: { transcript, callId } }: { question: Question }) {
  transcript.changes.watch();
  const seq = transcript.seqs.get(callId);
  const online = connection.value === "online";
  const [causes, setCauses] = useState<Causes>();
  const [error, setError] = useState("");
  const [whole, setWhole] = useState(false);
  useEffect(() => {
    let wanted = true;
    setError("");
    if (seq !== undefined && online) {
      causesOf(seq).then(
        (found) => wanted && setCauses(found),
        (reason: unknown) => wanted && setError(describe(reason)),
      );
    }
    return () => void (wanted = false);
  }, [seq, online]);

  return (
    <div class="scroller why" tabIndex={0}>
      {error && <Notice severity="error" text={`The causes could not be read: ${error}`} />}
      {!causes && !error && <span class="spinner" role="img" aria-label="Loading" />}
      {causes?.more && <Notice severity="info" text="The chain goes further back than is shown." />}
      {causes && (
        <>
          <ol class="chain">{causes.events.map((event) => <Step key={event.event_id} event={event} whole={whole} />)}</ol>
          {transcript.calls.get(callId)?.outcome === "running" && <Notice severity="info" text="The call has no result yet." />}
          <label class="tone-muted">
            <input type="checkbox" checked={whole} onChange={() => setWhole(!whole)} /> Show all {causes.events.length} journal events
          </label>
        </>
      )}
    </div>
  );
}

function Step({ event, whole }: { event: JournalEvent; whole: boolean }) {
  const told = tell(event);
  if (!told && !whole) return null;
  const time = new Date(event.timestamp);
  return (
    <li class={told ? "" : "minor"}>
      <span class="node">{told && <Icon name={told.icon} />}</span>
      {told && (
        <h3>
          <span class="plain spacer">{told.title}</span>
          <small title={time.toLocaleString()}>{time.toLocaleTimeString()}</small>
        </h3>
      )}
      {told?.thinking && (
        <Disclosure class="thinking" summary="Thinking" suggested={!told.text}>
          {() => <Markdown text={told.thinking ?? ""} />}
        </Disclosure>
      )}
      {told?.text && <Folded text={told.text} markdown={event.type === "AGENT_MESSAGE_END"} />}
      {told?.code && (
        <Disclosure class="thinking" summary="Arguments" suggested={told.code.length < SHORT}>
          {() => <Code lang="json" text={told.code ?? ""} />}
        </Disclosure>
      )}
      {whole && (
        <Disclosure class="thinking" summary={<span class="mono">{`${event.sequence} ${event.type}`}</span>}>
          {() => <Code lang="json" text={JSON.stringify(event, null, 2)} />}
        </Disclosure>
      )}
    </li>
  );
}

function Folded({ text, markdown }: { text: string; markdown: boolean }) {
  const [open, setOpen] = useState(false);
  const long = text.length > SHORT;
  const shown = long && !open ? `${text.slice(0, SHORT).replace(/\p{Surrogate}$/u, "")}…` : text;
  return (
    <div>
      {markdown ? <Markdown text={shown} /> : <p class="plain">{shown}</p>}
      {long && (
        <button type="button" class="link" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? "Show less" : "Show all"}
        </button>
      )}
    </div>
  );
}
