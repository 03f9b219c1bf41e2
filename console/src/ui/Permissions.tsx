import type { PermissionRequestEvent } from "sessionwire-protocol";
import { focusOn } from "../state/layout";
import { answer, requestsOf } from "../state/permissions";
import { current } from "../state/session";
import { Blocks } from "../text/Blocks";
import { connection } from "../wire/connection";
import { Icon } from "./Icon";

/** The oldest request of the session. It never takes the focus, or a key meant for the editor could grant it. */
export function Permissions() {
  const [first, ...rest] = requestsOf(current.value?.id);
  return first ? <Request key={first.permission.id} request={first} more={rest.length} /> : null;
}

function Request({ request: { permission, view, subagent }, more }: { request: PermissionRequestEvent; more: number }) {
  function choose(event: MouseEvent, optionId: string): void {
    if (event.detail > 1) return; // the second half of a double click would answer the next request
    void answer(permission.id, optionId);
    focusOn("editor");
  }

  return (
    <section id="permission" class="permission" aria-label="Permission needed" tabIndex={-1}>
      <div class="question">
        <h2>
          <Icon name="shield" />
          <span class="plain spacer">{permission.title}</span>
          <small>{[subagent && "From a subagent", more && `${more} more`].filter(Boolean).join(" · ")}</small>
        </h2>
        {view && <Blocks blocks={[...view.title, ...(view.summary ?? []), ...(view.body ?? [])]} />}
      </div>
      <div class="chips">
        {permission.options.map(({ optionId, name, kind }) => (
          <button
            type="button"
            class={`button ${kind === "allow_once" ? "primary" : ""}`}
            disabled={connection.value !== "online"}
            onClick={(event) => choose(event, optionId)}
          >
            {name || kind.replace("_", " ")}
          </button>
        ))}
      </div>
    </section>
  );
}
