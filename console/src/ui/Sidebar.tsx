import { useEffect, useState } from "preact/hooks";
import type { SessionSummaryView } from "sessionwire-protocol";
import { hasMore, listMore, sessions } from "../state/catalogue";
import { dialog, drawerOpen, focusOn, narrow } from "../state/layout";
import { addressOf, place } from "../state/navigation";
import { requestsOf } from "../state/permissions";
import { connection } from "../wire/connection";
import { IconButton } from "./Button";
import { age, folderName } from "./format";
import { Icon } from "./Icon";
import { closeDrawer, newSession } from "./shortcuts";

const STATES = { connecting: "Connecting", online: "Connected", reconnecting: "Reconnecting", closed: "Disconnected" };

export function Sidebar() {
  const [query, setQuery] = useState("");
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 30_000);
    return () => clearInterval(timer);
  }, []);
  const shown = sessions.value?.filter(({ title = "", cwd }) =>
    `${title}\n${folderName(cwd)}`.toLowerCase().includes(query.trim().toLowerCase()),
  );

  function opened(): void {
    setQuery("");
    drawerOpen.value = false;
    focusOn("editor");
  }

  return (
    <nav class={`sidebar ${drawerOpen.value ? "open" : ""}`} aria-label="Sessions" inert={narrow.value && !drawerOpen.value}>
      <div class="bar">
        <img src="console/icon.svg" alt="" width={24} height={24} />
        <span class="brand">sessionwire</span>
        {narrow.value && <IconButton id="menu-close" icon="close" label="Close sessions" onClick={closeDrawer} />}
      </div>
      <button type="button" class="button new" onClick={newSession}>
        <Icon name="plus" />
        New session
      </button>
      <div class="finder" onKeyDown={moveFocus}>
        <input
          id="search"
          type="search"
          placeholder="Search sessions"
          aria-label="Search sessions"
          autocomplete="off"
          value={query}
          onInput={({ currentTarget }) => setQuery(currentTarget.value)}
        />
        <ul class="sessions">
          {shown?.map((session) => <Row key={session.sessionId} session={session} now={now} opened={opened} />)}
          {shown?.length === 0 && <li class="nothing">{query ? "No session matches." : "Your sessions will be listed here."}</li>}
          {hasMore.value && (
            <li class="nothing">
              <button type="button" class="button" onClick={listMore}>
                Load older sessions
              </button>
            </li>
          )}
        </ul>
      </div>
      <div class="bar foot">
        <span class={`light ${connection.value}`} />
        <span class="spacer">{STATES[connection.value]}</span>
        <IconButton icon="info" label="Help and sign-out" onClick={() => (dialog.value = "help")} />
      </div>
    </nav>
  );
}

function Row({ session, now, opened }: { session: SessionSummaryView; now: number; opened: () => void }) {
  const { sessionId, title, cwd, settledAt, unread, status = "idle" } = session;
  const isCurrent = sessionId === place.value.sessionId;
  return (
    <li>
      {/* The list is one stop for Tab, at its search box. The arrow keys move within it. */}
      <a href={addressOf(sessionId)} aria-current={isCurrent && "page"} tabIndex={isCurrent ? 0 : -1} onClick={opened}>
        <span class={`clip ${unread ? "strong" : ""}`}>{title || "Untitled"}</span>
        {requestsOf(sessionId).length > 0 ? (
          <span class="badge waiting">Waiting</span>
        ) : status !== "idle" ? (
          <span class="spinner" role="img" aria-label="Running" />
        ) : (
          unread && <span class="unread" role="img" aria-label="Unread" />
        )}
        <small class="clip">
          {folderName(cwd)} · {age(settledAt, now)}
        </small>
      </a>
    </li>
  );
}

function moveFocus(event: KeyboardEvent): void {
  const stops = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>("input, a")];
  const at = stops.indexOf(event.target as HTMLElement);
  if (event.key === "Enter" && at === 0) stops[1]?.click();
  else if (event.key === "ArrowDown") stops[at + 1]?.focus();
  else if (event.key === "ArrowUp") stops[at - 1]?.focus();
  else return;
  event.preventDefault();
}
