// Remembers how far each log has been read, so that a new connection can go on from there.

import { type Data, get, type Log, matches } from "./plan.js";

export interface Reader {
  /** The command that began it, with `after` kept up to date. */
  request: Data;
  /** Whether the client sent that command unbidden. */
  resumed: boolean;
  answered: boolean;
  /** Entries up to here were delivered on an earlier connection. */
  floor?: unknown;
  live: boolean;
}

export class Follower {
  readonly log: Log;
  readonly #readers = new Map<string, Reader>();
  readonly #asked = new Set<Reader>();

  constructor(log: Log) {
    this.log = log;
  }

  ask(request: Data, resumed: boolean, getsReply: boolean): Reader {
    const floor = resumed ? get(request, this.log.after) : undefined;
    const reader = { request, resumed, answered: !getsReply, floor, live: true };
    if (this.log.opened) this.#asked.add(reader);
    else this.#readers.set(this.#slot(request), reader);
    return reader;
  }

  /** Notes an event that is about to be delivered. False if it has been already. */
  admit(name: string, frame: Data): boolean {
    const { log } = this;
    if (log.opened && matches(log.opened, name, frame)) this.#open(frame);
    const reader = this.#readers.get(this.#slot(frame));
    const position = get(frame, log.position);
    if (reader && typeof position === "number" && matches(log.entries, name, frame)) {
      if (typeof reader.floor === "number" && position <= reader.floor) return false;
      reader.request = { ...reader.request, [log.after]: position };
    }
    return true;
  }

  /** Notes the reply to a resume command. False if it is a refusal. */
  answer(reader: Reader, name: string, reply: Data): boolean {
    reader.answered = true;
    const unopened = this.#asked.delete(reader);
    const accepted = !unopened && (!this.log.accepted || matches(this.log.accepted, name, reply));
    const slot = this.#slot(reader.request);
    if (!accepted && (reader.resumed || this.#readers.get(slot) === reader)) this.#readers.delete(slot);
    return accepted;
  }

  /** A command that was in flight has failed for its caller, so its stream is not taken up again. */
  drop(): void {
    this.#asked.clear();
    for (const [slot, reader] of this.#readers) {
      reader.live = false;
      if (!reader.answered && !reader.resumed) this.#readers.delete(slot);
    }
  }

  due(): Data[] {
    return [...this.#readers.values()].filter(({ live }) => !live).map(({ request }) => ({ ...request }));
  }

  forget(stream: unknown): void {
    for (const [slot, { request }] of this.#readers) {
      if (stream === undefined || get(request, this.log.stream) === stream) this.#readers.delete(slot);
    }
  }

  #slot(frame: Data): string {
    return this.log.multiplexed ? JSON.stringify([get(frame, this.log.stream)]) : "";
  }

  #open(event: Data): void {
    const { stream: key, after, start = 0 } = this.log;
    const stream = get(event, key);
    const named = key === undefined || stream === undefined ? undefined : { [key]: stream };
    const asked = [...this.#asked];
    const last = this.#readers.get("");
    let reader = asked.find(({ request }) => named && get(request, key) === stream) ?? asked[0];
    if (reader) {
      this.#asked.delete(reader);
      reader.request = { ...reader.request, ...named };
    } else if (last && named && get(last.request, key) !== stream) {
      // The server has moved the connection to another stream.
      const request = { ...last.request, ...named, [after]: start };
      reader = { request, resumed: false, answered: true, live: true };
    }
    if (reader) this.#readers.set(this.#slot(reader.request), reader);
  }
}
