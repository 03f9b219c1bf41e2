import type { SessionStatus } from "sessionwire-protocol";
import { panel } from "../state/layout";
import { draft, place, refusal, startNew } from "../state/navigation";
import { requestsOf } from "../state/permissions";
import { current } from "../state/session";
import { startsSubagent } from "../state/subagent";
import type { Call } from "../state/transcript";
import { connection } from "../wire/connection";
import { TranscriptView } from "./TranscriptView";
import { Welcome } from "./Welcome";

const DOING: Record<SessionStatus, string> = { idle: "", thinking: "Working", streaming: "Writing", tool: "Running tools" };

export function Conversation() {
  const session = current.value;
  const state = session?.state.value;
  if (refusal.value) {
    return (
      <div class="placeholder" role="alert">
        <h2>This session cannot be opened</h2>
        <p class="plain">{refusal.value}</p>
        <button type="button" class="button" onClick={startNew}>
          Start a new session
        </button>
      </div>
    );
  }
  if (!session || !state) {
    return (
      <div class="placeholder">
        <span class="spinner" role="img" aria-label="Loading" />
      </div>
    );
  }
  const busy = session.busy.value && connection.value === "online";
  return (
    <TranscriptView
      key={session.id}
      transcript={session.transcript}
      label="Conversation"
      busy={busy}
      sessionId={session.id}
      actions={toolActions}
      empty={!place.value.sessionId && <Welcome session={session} />}
      jump={draft.value.sending.value}
    >
      {busy && (
        <div class="activity">
          <span class="pulse" />
          {requestsOf(session.id).length ? "Waiting for permission" : DOING[state.status]}
        </div>
      )}
    </TranscriptView>
  );
}

function toolActions(call: Call) {
  const open = () => (panel.value = { kind: "subagent", callId: call.callId });
  return (
    startsSubagent(call) && (
      <button type="button" class="button" onClick={open}>
        Open subagent
      </button>
    )
  );
}
