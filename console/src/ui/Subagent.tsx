import { useEffect, useMemo } from "preact/hooks";
import { current, type Session } from "../state/session";
import { Watch } from "../state/subagent";
import { Notice } from "../text/Blocks";
import { connection } from "../wire/connection";
import { TranscriptView } from "./TranscriptView";

export function Subagent({ callId }: { callId: string }) {
  return current.value ? <Watched session={current.value} callId={callId} /> : null;
}

function Watched({ session, callId }: { session: Session; callId: string }) {
  session.transcript.changes.watch();
  const watch = useMemo(() => new Watch(session, callId), [session, callId]);
  const online = connection.value === "online";
  const running = session.transcript.calls.get(callId)?.outcome === "running";
  useEffect(() => {
    if (online) watch.start();
    return () => watch.stop();
  }, [watch, online]);
  return (
    <TranscriptView transcript={watch.transcript} label="The subagent's conversation" busy={running && online}>
      {watch.refusal.value && (
        <>
          <Notice severity="error" text={watch.refusal.value} />
          <button type="button" class="button earlier" onClick={() => watch.start()}>
            Try again
          </button>
        </>
      )}
    </TranscriptView>
  );
}
