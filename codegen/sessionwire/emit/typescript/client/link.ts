// One connection: pairs commands with replies, answers the server's requests, and passes events on.

import type { Channel, Opener } from "./channel.js";
import { type Codec, commandOf, frameOf, type Incoming, plain, read, RESPONSE, validate, write } from "./codec.js";
import { ClientError, ConnectionLost, DROPPED, errorFields, RpcError, TimeoutError } from "./errors.js";
import type { Inbox } from "./inbox.js";
import type { Follower, Reader } from "./logs.js";
import { type Data, type Exchange, get, matches } from "./plan.js";
import { after, platform, Signal, uuid } from "./platform.js";

const MAX_OPEN_REQUESTS = 1024;

/** What outlives a connection. */
export interface Shared {
  codec: Codec;
  inbox: Inbox;
  followers: Follower[];
  answers: { [name: string]: ((request: Data) => unknown) | undefined };
  lastId: number;
}

interface Call {
  /** With nothing if the connection ended first. */
  settle(reply?: Incoming): void;
  readers: [Follower, Reader][];
  resumed: boolean;
}

export class Link {
  lost: ConnectionLost | undefined;
  /** Why a new connection would do no better. */
  fatal: unknown;
  overflowed = false;
  readonly #shared: Shared;
  readonly #calls = new Map<string, Call[]>();
  readonly #changed = new Signal();
  #channel: Channel | undefined;
  #opened = false;
  #answering = 0;
  #lastAnswer: Promise<void> | undefined;

  constructor(shared: Shared) {
    this.#shared = shared;
  }

  async open(opener: Opener, ms: number): Promise<void> {
    this.#channel = await opener({
      opened: () => {
        this.#opened = true;
        this.#changed.notify();
      },
      frame: (data) => {
        const { full } = this.#shared.inbox; // Asked once a frame, so that a batch of any size gets through.
        for (const event of read(this.#shared.codec, data)) if (!this.lost) this.#take(event, full);
      },
      closed: (code, reason) => this.drop(new ConnectionLost(code, reason)),
      failed: (error) => {
        this.fatal ??= error;
        this.drop(new ConnectionLost(DROPPED, error.message));
      },
    });
    this.#changed.notify();
    if (!(await this.#changed.until(() => this.#opened || this.lost, ms))) {
      this.drop(new ConnectionLost(DROPPED, "could not connect: timed out"));
    }
    if (!this.#opened) throw this.lost;
  }

  /** Sends a command, and waits for its reply if it has one. */
  call(name: string, given: Data, ms: number, resumed = false): Promise<Incoming | undefined> {
    return new Promise((resolve, reject) => {
      const { codec, followers } = this.#shared;
      const exchange = codec.plan.replies.find(({ to }) => matches(to, name, given));
      const frame = this.#identified(name, given, exchange);
      const data = write(codec, frame);
      if (this.lost) throw this.lost;
      const key = exchange ? this.#key(exchange, frame) : `unanswered ${name}`;
      const call: Call = {
        readers: followers
          .filter(({ log }) => log.resume === name)
          .map((follower) => [follower, follower.ask(frame, resumed, exchange !== undefined)]),
        resumed,
        settle: (reply) => {
          cancel();
          if (reply || !this.lost) resolve(reply);
          else reject(new ConnectionLost(this.lost.code, this.lost.reason, true));
        },
      };
      const cancel = after(ms, () => {
        // Otherwise the call keeps its place: a late reply must not be taken for the next one's.
        if (exchange?.match !== undefined && !call.readers.length) this.#release(key, call);
        reject(new TimeoutError(`\`${name}\` got no reply in ${Math.round(ms)} ms`));
      });
      if (!this.#calls.get(key)?.push(call)) this.#calls.set(key, [call]);
      void this.#send(data).then(() => {
        if (exchange) return;
        this.#release(key, call);
        call.settle();
      });
    });
  }

  drop(error: ConnectionLost): void {
    if (this.lost) return;
    this.lost = error;
    for (const follower of this.#shared.followers) follower.drop();
    for (const call of [...this.#calls.values()].flat()) call.settle();
    this.#calls.clear();
    this.#changed.notify();
  }

  async ended(): Promise<void> {
    await this.#changed.until(() => this.lost);
  }

  async close(): Promise<void> {
    this.drop(new ConnectionLost(1000, "the client is closed"));
    await this.#channel?.close();
  }

  async #send(data: string | Uint8Array): Promise<void> {
    try {
      // A server may speak, and be answered, before the opener has returned its channel.
      if (!this.#channel) await this.#changed.until(() => this.#channel ?? this.lost);
      if (!this.lost) await this.#channel?.send(data);
    } catch (error) {
      this.drop(new ConnectionLost(DROPPED, `the connection dropped: ${String(error)}`));
    }
  }

  #identified(name: string, frame: Data, exchange: Exchange | undefined): Data {
    const { idField, idKind } = commandOf(this.#shared.codec, name);
    if (idField === undefined || get(frame, idField) !== undefined) return frame;
    for (;;) {
      const count = ++this.#shared.lastId;
      const id = idKind === "uuid" ? uuid() : idKind === "integer" ? count : String(count);
      const whole = { ...frame, [idField]: id };
      if (exchange?.match !== idField || !this.#calls.has(this.#key(exchange, whole))) return whole;
    }
  }

  #key(exchange: Exchange, frame: Data): string {
    return JSON.stringify([this.#shared.codec.plan.replies.indexOf(exchange), get(frame, exchange.match)]);
  }

  #release(key: string, call: Call): void {
    const calls = this.#calls.get(key) ?? [];
    if (calls.includes(call)) calls.splice(calls.indexOf(call), 1);
    if (!calls.length) this.#calls.delete(key);
  }

  #take(event: Incoming, full: boolean): void {
    const { name, frame, error, size } = event;
    const { codec, inbox, followers, answers } = this.#shared;
    const { plan } = codec;
    if (name && !plan.events.includes(name)) {
      // The server may have a later version of the spec.
      if (plan.jsonrpc && "id" in frame) this.#startAnswer(undefined, event);
      return;
    }
    const key = plan.replies
      .filter(({ by }) => matches(by, name, frame))
      .map((exchange) => this.#key(exchange, frame))
      .find((candidate) => this.#calls.has(candidate));
    const call = key === undefined ? undefined : this.#calls.get(key)?.[0];
    const isAwaited = call && !call.resumed && !plan.logs.some(({ entries }) => matches(entries, name, frame));
    if (full && !isAwaited) {
      return this.#overflow(`over ${inbox.limit} bytes of events are unread; read them, or raise \`maxBuffer\``);
    }
    const verdicts = followers.map((follower) => follower.admit(name, frame));
    if (call && key !== undefined) {
      this.#release(key, call);
      this.#settle(call, event);
    }
    if (isAwaited || verdicts.includes(false)) return;
    if (plan.jsonrpc && name === RESPONSE && !error) {
      if (frame["id"] === null && "error" in frame) inbox.put(rpcError(frame), size);
      return;
    }
    const request = plan.requests.find(({ to }) => matches(to, name, frame));
    const isAnswered = request?.heartbeat || get(answers, name);
    if (request && (plan.jsonrpc || (isAnswered && !error))) this.#startAnswer(request, event);
    else inbox.put(error ?? frame, size);
  }

  #overflow(reason: string): void {
    this.overflowed = true;
    this.drop(new ConnectionLost(DROPPED, reason));
  }

  #settle(call: Call, reply: Incoming): void {
    for (const [follower, reader] of call.readers) {
      if (follower.answer(reader, reply.name, reply.frame) || !call.resumed) continue;
      const answer = JSON.stringify(reply.frame).slice(0, 500);
      const error = new ClientError(`the server refused to resume \`${follower.log.name}\`: ${answer}`);
      this.#shared.inbox.put(error, reply.size);
    }
    call.settle(reply);
  }

  #startAnswer(exchange: Exchange | undefined, request: Incoming): void {
    if (this.#answering >= MAX_OPEN_REQUESTS) {
      return this.#overflow(`${MAX_OPEN_REQUESTS} of the server's requests are unanswered`);
    }
    const inOrder = exchange !== undefined && exchange.match === undefined;
    const answered = this.#answer(exchange, request, inOrder ? this.#lastAnswer : undefined);
    if (inOrder) this.#lastAnswer = answered;
  }

  async #answer(exchange: Exchange | undefined, request: Incoming, earlier?: Promise<void>): Promise<void> {
    this.#answering++;
    try {
      const isRpc = !exchange || this.#shared.codec.plan.jsonrpc;
      const data = await (isRpc ? this.#response(request) : this.#reply(exchange, request));
      await earlier;
      await this.#send(data);
    } catch (error) {
      const thrown = error instanceof Error ? error : new ClientError(String(error));
      if (!this.lost) this.#shared.inbox.put(thrown, request.size);
    } finally {
      this.#answering--;
    }
  }

  async #reply({ by, match }: Exchange, { name, frame }: Incoming): Promise<string | Uint8Array> {
    const { codec, answers } = this.#shared;
    const answer = get(answers, name);
    const reply = answer ? (plain(await answer(frame)) as Data) : frameOf(codec, by.names[0] ?? "", {});
    const id = get(frame, match);
    return write(codec, match === undefined || id === undefined ? reply : { ...reply, [match]: id });
  }

  async #response({ name, frame, error }: Incoming): Promise<string | Uint8Array> {
    const { codec, answers } = this.#shared;
    const head = { jsonrpc: "2.0", id: frame["id"] ?? null };
    try {
      const answer = get(answers, name);
      if (!answer) throw new RpcError(-32601, "Method not found");
      if (error) throw new RpcError(-32602, "Invalid params", error.message);
      const result = validate(get(codec.results, `events.${name}`), plain(await answer(frame)));
      return write(codec, { ...head, result });
    } catch (thrown) {
      if (thrown instanceof RpcError) return write(codec, { ...head, error: plain(errorFields(thrown)) });
      platform.console.error(`the answer to ${name} failed:`, thrown);
      return write(codec, { ...head, error: { code: -32603, message: "Internal error" } });
    }
  }
}

export function rpcError(response: Data): RpcError {
  const { code, message, data } = response["error"] as { code: number; message: string; data?: unknown };
  return new RpcError(code, message, data);
}
