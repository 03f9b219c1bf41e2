import { useEffect, useState } from "preact/hooks";
import type { JournalEvent } from "sessionwire-protocol";
import { checkpoint, checkpointsOf, compact, fork, restore } from "../state/history";
import { describe } from "../state/notices";
import type { Session } from "../state/session";
import { Notice } from "../text/Blocks";
import { textOf } from "../text/telling";
import { Dialog } from "./Dialog";
import { age } from "./format";

/** Forks the session, and changes what its agent remembers. */
export function History({ session: { id } }: { session: Session }) {
  const [checkpoints, setCheckpoints] = useState<JournalEvent[]>([]);
  const [label, setLabel] = useState("");
  const [summary, setSummary] = useState("");
  const [error, setError] = useState("");
  const [working, setWorking] = useState(false);
  const list = () => checkpointsOf(id).then(setCheckpoints);
  const fail = (reason: unknown) => setError(describe(reason));
  useEffect(() => void list().catch(fail), [id]);

  /** A handler for a click or a form. */
  const doing = (work: () => Promise<unknown>, then: () => unknown) => (event: Event) => {
    event.preventDefault();
    if (working) return;
    setError("");
    setWorking(true);
    void work().then(then).catch(fail).finally(() => setWorking(false));
  };

  return (
    <Dialog title="History">
      {(close) => (
        <div class="history" aria-busy={working}>
          <section>
            <h3>Fork</h3>
            <div class="row">
              <p class="spacer">Go on in a copy of this session. Both work on the same files.</p>
              <button type="button" class="button" onClick={doing(() => fork(id), close)}>
                Fork
              </button>
            </div>
          </section>
          <form onSubmit={doing(() => checkpoint(id, label), () => (setLabel(""), list()))}>
            <h3>Checkpoints</h3>
            <p>Restoring one makes the agent forget what came after it. No file is put back.</p>
            <div class="row">
              <input aria-label="Checkpoint name" placeholder="Name (optional)" maxLength={120} value={label} onInput={({ currentTarget }) => setLabel(currentTarget.value)} />
              <button class="button">Add checkpoint</button>
            </div>
            <ul>
              {checkpoints.map(({ event_id, payload, timestamp }) => (
                <li key={event_id} class="row">
                  <span class="clip">{textOf(payload, "label") || "Checkpoint"}</span>
                  <small class="spacer">{age(timestamp, Date.now())}</small>
                  <button type="button" class="link" onClick={doing(() => restore(id, event_id), close)}>
                    Restore
                  </button>
                  <button type="button" class="link" onClick={doing(() => fork(id, event_id), close)}>
                    Fork here
                  </button>
                </li>
              ))}
            </ul>
          </form>
          <form onSubmit={doing(() => compact(id, summary), close)}>
            <h3>Compact</h3>
            <p>Give the agent a summary in place of everything so far. You keep the whole history.</p>
            <textarea aria-label="Summary" placeholder="Leave this empty to have the agent write it" maxLength={16_000} value={summary} onInput={({ currentTarget }) => setSummary(currentTarget.value)} />
            <div class="row">
              <button class="button">Compact</button>
              {working && <span class="spinner" role="img" aria-label="Working" />}
            </div>
          </form>
          <div role="alert">{error && <Notice severity="error" text={error} />}</div>
        </div>
      )}
    </Dialog>
  );
}
