// A series of connections: timeouts, reconnection and resuming.

import type { Opener } from "./channel.js";
import { commandOf, type Incoming } from "./codec.js";
import { ClientError, ConnectionLost, DROPPED, TimeoutError } from "./errors.js";
import { Link, type Shared } from "./link.js";
import { type Data, get } from "./plan.js";
import { Signal } from "./platform.js";

export type Reconnect = (attempt: number) => number | undefined;

const STABLE_MS = 5000;
export const NOT_CONNECTED = "the client is not connected; call `connect()` first";

/** Milliseconds to wait before attempt 0, 1, ...: doubling from 100 to 10,000, less up to half at random. */
export function backoff(attempt: number): number {
  return Math.min(10_000, 100 * 2 ** attempt) * (1 - Math.random() / 2);
}

interface Settings {
  open: Opener;
  greet(link: Link): unknown;
  reconnect: Reconnect | false;
  timeoutMs: number;
}

export class Session {
  readonly shared: Shared;
  running: Promise<void> | undefined;
  readonly #settings: Settings;
  readonly #changed = new Signal();
  /** The last connection that was ready for commands, and the last that was begun. */
  #link: Link | undefined;
  #newest: Link | undefined;
  /** Why a call should fail at once, where otherwise it would wait for a connection. */
  #down: unknown = new ClientError(NOT_CONNECTED);
  #finished = false;
  #abandonHandshake = () => {};

  constructor(shared: Shared, settings: Settings) {
    this.shared = shared;
    this.#settings = settings;
  }

  async start(): Promise<void> {
    if (this.running) throw new ClientError("a client connects once; make a new one");
    this.#down = undefined;
    this.running = this.#run().catch((error) => this.#finish(error));
    await this.#changed.until(() => this.#link ?? this.#down);
    if (!this.#link) throw this.#down;
  }

  async stop(): Promise<void> {
    if (!this.running) return;
    const closed = new ConnectionLost(1000, "the client is closed");
    this.#finish(closed);
    this.#newest?.drop(closed);
    this.#abandonHandshake();
    await this.running;
  }

  async call(name: string, frame: Data, timeoutMs?: number, link?: Link): Promise<Incoming | undefined> {
    const ms = timeoutMs ?? (commandOf(this.shared.codec, name).openEnded ? Infinity : this.#allowed(name));
    const ready = () => (this.#link?.lost ? undefined : this.#link);
    const started = Date.now();
    if (!link && !ready()) {
      await this.#changed.until(() => ready() ?? this.#down, ms < Infinity ? ms : this.#settings.timeoutMs);
    }
    link ??= ready();
    if (link) return link.call(name, frame, ms - (Date.now() - started));
    throw this.#down ?? new TimeoutError(`\`${name}\` was not sent: the client is still reconnecting`);
  }

  #allowed(name: string): number {
    return Math.max(this.#settings.timeoutMs, (commandOf(this.shared.codec, name).within ?? 0) * 1000);
  }

  #setDown(error: unknown): void {
    if (!this.#finished) this.#down = error;
    this.#changed.notify();
  }

  #finish(error: unknown): void {
    if (this.#finished) return;
    this.#down = error ?? new ClientError("the handshake failed");
    this.#finished = true;
    this.#changed.notify();
    this.shared.inbox.end(error instanceof ConnectionLost && error.code === 1000 ? undefined : this.#down);
  }

  async #run(): Promise<void> {
    const { reconnect } = this.#settings;
    for (let attempt = 0; !this.#finished; attempt++) {
      const link = (this.#newest = new Link(this.shared));
      if ((await this.#live(link)) >= STABLE_MS) attempt = 0;
      if (link.fatal) throw link.fatal;
      if (!reconnect || !this.#link || !this.shared.codec.plan.retried.includes(link.lost?.code ?? 0)) {
        throw link.lost;
      }
      if (link.overflowed) {
        this.#setDown(link.lost);
        await this.shared.inbox.room();
        this.#setDown(undefined);
        attempt = 0;
      }
      const delay = reconnect(attempt);
      if (delay === undefined) throw link.lost;
      await this.#changed.until(() => this.#finished, delay);
    }
  }

  /** Makes a connection and sees it out. Returns how long it was of use. */
  async #live(link: Link): Promise<number> {
    try {
      await link.open(this.#settings.open, this.#settings.timeoutMs);
      if (this.#finished) return 0;
      const abandoned = new Promise<void>((resolve) => (this.#abandonHandshake = resolve));
      await Promise.race([this.#prepare(link), abandoned]);
      if (this.#finished) return 0;
      const since = Date.now();
      this.#link = link;
      this.#changed.notify();
      await link.ended();
      return Date.now() - since;
    } catch (error) {
      if (!(error instanceof ConnectionLost || error instanceof TimeoutError)) throw error;
      link.drop(new ConnectionLost(DROPPED, error instanceof ConnectionLost ? error.reason : error.message));
      return 0;
    } finally {
      await link.close();
    }
  }

  async #prepare(link: Link): Promise<void> {
    await this.#settings.greet(link);
    for (const follower of this.shared.followers) {
      const { name, resume, stream, manual } = follower.log;
      const { idField } = commandOf(this.shared.codec, resume);
      for (const request of follower.due()) {
        if (manual) {
          follower.forget(get(request, stream));
          this.shared.inbox.put(new ClientError(`send \`${resume}\` to resume \`${name}\``), 0);
          continue;
        }
        if (idField !== undefined && idField !== stream) delete request[idField];
        await link.call(resume, request, this.#allowed(resume), true);
      }
    }
  }
}
