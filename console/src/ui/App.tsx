import { useLayoutEffect } from "preact/hooks";
import { dialog, drawerOpen, focusOn, narrow, panel } from "../state/layout";
import { draft } from "../state/navigation";
import { addFiles } from "../state/sending";
import { current } from "../state/session";
import { Composer } from "./Composer";
import { Conversation } from "./Conversation";
import { Directory } from "./Directory";
import { UnsentComments } from "./Discussion";
import { Header } from "./Header";
import { Help } from "./Help";
import { History } from "./History";
import { Panel } from "./Panel";
import { Permissions } from "./Permissions";
import { watchSelection } from "./selecting";
import { closeDrawer, onShortcut } from "./shortcuts";
import { Sidebar } from "./Sidebar";
import { Status } from "./Status";

export function App() {
  useLayoutEffect(() => {
    const shown = new AbortController();
    addEventListener("keydown", onShortcut, { signal: shown.signal });
    watchSelection(shown.signal);
    focusOn("editor");
    return () => shown.abort();
  }, []);
  return (
    <div class="app" onDragOver={takeFiles} onDrop={takeFiles}>
      <Sidebar />
      {drawerOpen.value && <div class="scrim" onClick={closeDrawer} />}
      <main inert={drawerOpen.value || (narrow.value && panel.value !== undefined)}>
        <Header />
        <Conversation />
        <div class="dock">
          <Status />
          <Permissions />
          <UnsentComments />
          <Composer />
        </div>
      </main>
      {panel.value && <Panel content={panel.value} />}
      {dialog.value === "help" && <Help />}
      {dialog.value === "directory" && current.value && <Directory session={current.value} />}
      {dialog.value === "history" && current.value && <History session={current.value} />}
    </div>
  );
}

function takeFiles(event: DragEvent): void {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  if (event.type === "drop") addFiles(draft.value, event.dataTransfer.files);
}
