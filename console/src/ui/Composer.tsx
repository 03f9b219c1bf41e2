import { useRef } from "preact/hooks";
import { focusOn } from "../state/layout";
import { draft as currentDraft } from "../state/navigation";
import { report } from "../state/notices";
import { addFiles, send, takeBack } from "../state/sending";
import { current } from "../state/session";
import { connection } from "../wire/connection";
import { IconButton } from "./Button";
import { Editor, typeInEditor } from "./Editor";
import { Icon } from "./Icon";
import { ModelChoice } from "./ModelChoice";

export function Composer() {
  const session = current.value;
  const draft = currentDraft.value;
  const chooser = useRef<HTMLInputElement>(null);
  const files = draft.files.value;
  const busy = session?.busy.value ?? false;
  const ready = connection.value === "online" && session?.state.value !== undefined;
  const written = draft.text.value.trim() !== "" || files.length > 0;

  function submit(): void {
    if (session && ready) void send(session, draft);
    else report("Your message is still in the editor", "the session is not connected");
    focusOn("editor");
  }

  function undo(by: "cancel" | "dequeue"): void {
    if (session) void takeBack(session, draft, by);
    focusOn("editor");
  }

  return (
    <>
      {!!session?.queued.value.length && (
        <div class="queued" role="status">
          <Icon name="clock" />
          <span class="strong">Queued</span>
          <span class="clip">{session.queued.value.map((text) => text || "(files)").join(" · ")}</span>
          <button type="button" class="button" disabled={!ready} onClick={() => undo("dequeue")}>
            Take back
          </button>
        </div>
      )}
      <div class="composer">
        {files.length > 0 && (
          <div class="chips">
            {files.map((file) => (
              <span class="chip">
                {draft.sending.value ? <span class="spinner" role="img" aria-label="Uploading" /> : <Icon name="file" />}
                <span class="clip">{file.name}</span>
                <IconButton
                  icon="close"
                  label={`Remove ${file.name}`}
                  disabled={draft.sending.value}
                  onClick={() => (draft.files.value = files.filter((other) => other !== file))}
                />
              </span>
            ))}
          </div>
        )}
        <Editor session={session} draft={draft} submit={submit} stop={() => undo("cancel")} />
        <div class="controls">
          <input
            ref={chooser}
            type="file"
            multiple
            hidden
            onChange={({ currentTarget }) => {
              addFiles(draft, currentTarget.files ?? []);
              currentTarget.value = "";
            }}
          />
          <IconButton icon="clip" label="Attach files" onClick={() => chooser.current?.click()} />
          <IconButton icon="at" label="Name a file" onClick={() => typeInEditor(/\S$/.test(draft.text.value) ? " @" : "@")} />
          {session && <ModelChoice session={session} disabled={!ready} />}
          <span class="spacer" />
          {busy && <IconButton icon="stop" label="Stop" kind="solid" disabled={!ready} onClick={() => undo("cancel")} />}
          {(written || !busy) && (
            <IconButton
              icon="up"
              label={busy ? "Steer" : "Send"}
              kind="primary"
              disabled={!ready || !written || draft.sending.value}
              onClick={submit}
            />
          )}
        </div>
      </div>
    </>
  );
}
