// The keys that work anywhere on the page. The editor has its own.

import { dialog, drawerOpen, focusOn, narrow, panel, toggleFrames } from "../state/layout";
import { startNew } from "../state/navigation";
import { offers } from "../wire/server";
import { commentByKey } from "./selecting";

export const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

/** Each is pressed with the modifier. */
const SHORTCUTS = [
  { key: "k", shift: false, does: "Find a session", run: findSession },
  { key: "o", shift: true, does: "Start a new session", run: newSession },
  { key: "i", shift: false, does: "Go to the editor", run: toEditor },
  { key: "j", shift: false, does: "Go to the request for permission", run: () => focusOn("permission") },
  { key: "e", shift: false, does: "Comment on an answer", run: commentByKey, needs: "review" },
  { key: ".", shift: false, does: "Show or hide the raw frames", run: toggleFrames },
  { key: "/", shift: false, does: "Show these keys", run: () => void (dialog.value = "help") },
];

export function shortcuts() {
  return SHORTCUTS.filter(({ needs }) => !needs || offers(needs));
}

export function onShortcut(event: KeyboardEvent): void {
  if (event.defaultPrevented || dialog.value) return;
  if (event.key === "Escape") {
    if (drawerOpen.value) closeDrawer();
    else panel.value = undefined;
  }
  if (!(MODIFIER === "⌘" ? event.metaKey : event.ctrlKey) || event.altKey) return;
  // On many layouts `/` itself needs Shift.
  const shortcut = shortcuts().find(({ key, shift }) => key === event.key.toLowerCase() && (shift === event.shiftKey || key === "/"));
  if (!shortcut) return;
  event.preventDefault();
  shortcut.run();
}

export function newSession(): void {
  startNew();
  toEditor();
}

export function closeDrawer(): void {
  drawerOpen.value = false;
  focusOn("menu");
}

function toEditor(): void {
  drawerOpen.value = false;
  if (narrow.value) panel.value = undefined;
  focusOn("editor");
}

function findSession(): void {
  drawerOpen.value = narrow.value;
  focusOn("search");
}
