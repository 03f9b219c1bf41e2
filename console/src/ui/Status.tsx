// The state of the connection, what went wrong, and what only a screen reader is told.

import { announcement, dismiss, problems } from "../state/notices";
import { Notice } from "../text/Blocks";
import { connection, trouble } from "../wire/connection";
import { IconButton } from "./Button";

export function Status() {
  const reason = trouble.value && ` (${trouble.value})`;
  return (
    <>
      <div role="status" class="alerts">
        {connection.value === "reconnecting" && <Notice severity="warn" text={`Reconnecting${reason}… Your draft is kept.`} />}
      </div>
      <div role="alert" class="alerts">
        {connection.value === "closed" && (
          <div class="problem">
            <Notice severity="error" text={`The server closed the connection${reason}.`} />
            <button type="button" class="button" onClick={() => location.reload()}>
              Reconnect
            </button>
          </div>
        )}
        {problems.value.map((text) => (
          <div class="problem" key={text}>
            <Notice severity="error" text={text} />
            <IconButton icon="close" label="Dismiss" onClick={() => dismiss(text)} />
          </div>
        ))}
      </div>
      <div class="unseen" aria-live="polite">
        {announcement.value}
      </div>
    </>
  );
}
