// What is open around the conversation.

import { signal } from "@preact/signals";
import type { Transcript } from "./transcript";

/** Why was this call made, or why did it change this file? */
export interface Question {
  transcript: Transcript;
  callId: string;
  path?: string;
}

/** What the side panel shows. `ui/Panel.tsx` draws each kind. */
export type PanelContent = { kind: "frames" } | { kind: "subagent"; callId: string } | ({ kind: "why" } & Question);

const narrowScreen = matchMedia("(max-width: 860px)");

export const narrow = signal(narrowScreen.matches);
export const drawerOpen = signal(false);
export const panel = signal<PanelContent | undefined>(undefined);
export const dialog = signal<"help" | "directory" | "history" | undefined>(undefined);
/** With no keyboard at hand, Enter makes a new line, and focusing the editor would cover half the page. */
export const touchOnly = matchMedia("(hover: none) and (pointer: coarse)").matches;

narrowScreen.addEventListener("change", () => {
  narrow.value = narrowScreen.matches;
  drawerOpen.value = false;
});

export function toggleFrames(): void {
  panel.value = panel.value?.kind === "frames" ? undefined : { kind: "frames" };
}

/** It waits for the page to be drawn, since the element may be hidden or inert until then. */
export function focusOn(id: "editor" | "search" | "menu" | "menu-close" | "permission"): void {
  if (id !== "editor" || !touchOnly) setTimeout(() => document.getElementById(id)?.focus());
}
