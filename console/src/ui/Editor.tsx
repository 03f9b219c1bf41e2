// The text box, with its suggestions and its keys.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { PickerItem } from "sessionwire-protocol";
import type { Draft } from "../state/drafts";
import { touchOnly } from "../state/layout";
import { addFiles } from "../state/sending";
import type { Session } from "../state/session";
import { completion, mentionBefore, Picker, useSuggestions } from "./Picker";

interface Props {
  session: Session | undefined;
  draft: Draft;
  submit: () => void;
  stop: () => void;
}

/** Replaces a part of the text as typing would. */
export function typeInEditor(text: string, start?: number, end?: number): void {
  const editor = document.getElementById("editor") as HTMLTextAreaElement;
  editor.focus();
  editor.setRangeText(text, start ?? editor.selectionStart, end ?? editor.selectionEnd, "end");
  editor.dispatchEvent(new Event("input"));
}

export function Editor({ session, draft, submit, stop }: Props) {
  const text = draft.text.value;
  const area = useRef<HTMLTextAreaElement>(null);
  // Where the user last typed. Moving away from there closes the suggestions.
  const [caret, setCaret] = useState<number>();
  const [active, setActive] = useState(0);
  const mention = caret === undefined || caret > text.length ? undefined : mentionBefore(text, caret);
  const found = useSuggestions(session, mention);
  const selected = found?.items[active];
  const stale = found?.query !== mention?.query;

  useLayoutEffect(() => {
    const { style, parentElement: holder } = area.current!;
    // The holder keeps its height while the box is measured, or the transcript above would jump.
    holder!.style.minHeight = style.height;
    style.height = "auto";
    style.height = `${area.current!.scrollHeight}px`;
    holder!.style.minHeight = "";
  }, [text]);

  function choose(item: PickerItem): void {
    if (mention) typeInEditor(`${completion(mention, item)} `, mention.start, caret);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { key, shiftKey } = event;
    // Safari ends a composition before it reports the Enter that did so, and marks it with this code.
    if (event.isComposing || event.keyCode === 229) return;
    if (["ArrowLeft", "ArrowRight", "Home", "End"].includes(key)) return setCaret(undefined);
    if (found && selected && (key === "ArrowDown" || key === "ArrowUp")) {
      setActive((active + (key === "ArrowDown" ? 1 : found.items.length - 1)) % found.items.length);
    } else if (selected && (key === "Enter" || key === "Tab") && !shiftKey) {
      if (!stale) choose(selected);
    } else if (key === "Escape" && mention) {
      setCaret(undefined);
    } else if (key === "Escape" && session?.busy.value && !event.repeat) {
      stop();
    } else if (key === "Enter" && !shiftKey && (!touchOnly || event.ctrlKey || event.metaKey)) {
      setCaret(undefined);
      submit();
    } else {
      return;
    }
    event.preventDefault();
  }

  return (
    <div>
      {found && <Picker found={found} stale={stale} active={active} choose={choose} />}
      <textarea
        id="editor"
        ref={area}
        rows={1}
        dir="auto"
        value={text}
        aria-label="Message"
        aria-autocomplete="list"
        aria-controls={selected && "picker"}
        aria-activedescendant={selected && `suggestion-${active}`}
        placeholder={session?.busy.value ? "Steer the agent…" : "Message the agent…"}
        onInput={({ currentTarget }) => {
          draft.write(currentTarget.value);
          setCaret(currentTarget.selectionStart);
          setActive(0);
        }}
        onKeyDown={onKeyDown}
        onClick={() => setCaret(undefined)}
        onBlur={() => setCaret(undefined)}
        onPaste={({ clipboardData }) => {
          // Text copied from a document often comes with a picture of itself.
          if (clipboardData && !clipboardData.getData("text/plain")) addFiles(draft, clipboardData.files);
        }}
      />
    </div>
  );
}
