import { useEffect } from "preact/hooks";
import { sessions } from "../state/catalogue";
import { dialog, drawerOpen, focusOn, narrow, panel, toggleFrames } from "../state/layout";
import { place } from "../state/navigation";
import { requestsOf } from "../state/permissions";
import { current } from "../state/session";
import { offers } from "../wire/server";
import { IconButton } from "./Button";
import { folderName } from "./format";
import { Icon } from "./Icon";

export function Header() {
  const { sessionId } = place.value;
  const state = current.value?.state.value;
  const listed = sessions.value?.find((one) => one.sessionId === sessionId);
  const title = listed?.title || (sessionId ? "Session" : "New session");
  const calling = sessions.value?.filter((one) => one.unread || requestsOf(one.sessionId).length) ?? [];
  const unread = calling.length;
  const elsewhere = calling.filter((one) => one.sessionId !== sessionId).length;
  useEffect(() => {
    document.title = `${unread ? `(${unread}) ` : ""}${title} · sessionwire`;
  }, [title, unread]);

  const facts = [
    state?.branch && `${state.branch}${state.dirtyCount ? `, ${state.dirtyCount} changed` : ""}`,
    state?.contextPercent !== undefined && `${Math.ceil(state.contextPercent)}% of context`,
    state?.cost && `$${state.cost.toFixed(2)}`,
  ];

  function openDrawer(): void {
    drawerOpen.value = true;
    focusOn("menu-close");
  }

  return (
    <header class="bar">
      {narrow.value && (
        <span class="menu">
          <IconButton id="menu" icon="menu" label="Open sessions" expanded={drawerOpen.value} onClick={openDrawer} />
          {elsewhere > 0 && <span class="unread" role="img" aria-label={`${elsewhere} unread or waiting`} />}
        </span>
      )}
      <h1 class="clip">{title}</h1>
      <span class="facts clip">{facts.filter(Boolean).join(" · ")}</span>
      {state && (
        <button type="button" class="button folder" title="Change the directory" onClick={() => (dialog.value = "directory")}>
          <Icon name="folder" />
          <span class="clip">{folderName(state.cwd)}</span>
        </button>
      )}
      {state && sessionId && offers("journal") && <IconButton icon="fork" label="History" onClick={() => (dialog.value = "history")} />}
      <IconButton icon="frames" label="Raw frames" expanded={panel.value?.kind === "frames"} onClick={toggleFrames} />
    </header>
  );
}
