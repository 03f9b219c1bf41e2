// Reads server-sent events.

import { ClientError } from "./errors.js";

const LONGEST_EVENT = 256 * 2 ** 20;

const web = globalThis as unknown as {
  TextDecoder: new () => { decode(bytes: Uint8Array, options: { stream: true }): string };
};

/** Takes a stream in any pieces, and gives the data of each event that is complete. */
export class EventReader {
  readonly #decoder = new web.TextDecoder();
  #line = "";
  #data = "";
  #afterCr = false;

  feed(chunk: Uint8Array): string[] {
    const text = this.#decoder.decode(chunk, { stream: true });
    if (!text) return [];
    const pieces = (this.#afterCr ? text.replace(/^\n/, "") : text).split(/\r\n|\r|\n/);
    const rest = pieces.pop()!;
    this.#afterCr = text.endsWith("\r");
    const events: string[] = [];
    for (const piece of pieces) {
      const line = this.#line + piece;
      this.#line = "";
      if (/^data(:|$)/.test(line)) this.#data += `${line.slice(5).replace(/^ /, "")}\n`;
      else if (!line) {
        if (this.#data.length > 1) events.push(this.#data.slice(0, -1));
        this.#data = "";
      }
    }
    this.#line += rest;
    if (this.#line.length + this.#data.length > LONGEST_EVENT) {
      throw new ClientError(`the server sent an event of over ${LONGEST_EVENT} characters`);
    }
    return events;
  }
}
