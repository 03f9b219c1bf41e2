// The latest frames, as they crossed the socket.

import { Changes } from "../state/changes";

export const KEPT_FRAMES = 500;
const KEPT_CHARACTERS = 20_000;

export interface Frame {
  key: number;
  direction: "sent" | "received";
  at: number;
  text: string;
  /** Of the whole frame, which `text` may be only the start of. */
  length: number;
}

export const frames: Frame[] = [];
export const frameChanges = new Changes();
let count = 0;

export function record(direction: Frame["direction"], whole: string): void {
  // A bare slice would keep the whole string in memory.
  const text = whole.length > KEPT_CHARACTERS ? structuredClone(whole.slice(0, KEPT_CHARACTERS)) : whole;
  if (frames.push({ key: count++, direction, at: Date.now(), text, length: whole.length }) > KEPT_FRAMES) {
    frames.shift();
  }
  frameChanges.note();
}

export function clearFrames(): void {
  frames.length = 0;
  frameChanges.note();
}
