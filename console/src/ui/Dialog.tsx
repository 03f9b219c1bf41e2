import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { dialog } from "../state/layout";
import { IconButton } from "./Button";

/** The browser keeps the focus inside it, and gives it back on closing. */
export function Dialog({ title, children }: { title: string; children: (close: () => void) => ComponentChildren }) {
  const element = useRef<HTMLDialogElement>(null);
  const close = () => element.current?.close();
  useLayoutEffect(() => element.current?.showModal(), []);
  return (
    <dialog
      ref={element}
      aria-label={title}
      onClose={() => (dialog.value = undefined)}
      onClick={({ target }) => target === element.current && close()}
    >
      <div class="bar">
        <h2 class="spacer">{title}</h2>
        <IconButton icon="close" label="Close" onClick={close} />
      </div>
      <div class="dialog-body">{children(close)}</div>
    </dialog>
  );
}
