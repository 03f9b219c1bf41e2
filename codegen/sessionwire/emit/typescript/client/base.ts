// The part of a client's surface that is the same for every spec.

import type { Opener } from "./channel.js";
import { type Codec, frameOf, RESPONSE, validate } from "./codec.js";
import { ClientError } from "./errors.js";
import { Inbox } from "./inbox.js";
import { type Link, rpcError, type Shared } from "./link.js";
import { Follower } from "./logs.js";
import { get } from "./plan.js";
import { backoff, NOT_CONNECTED, type Reconnect, Session } from "./session.js";

export interface BaseOptions<Client> {
  /** Runs first on every connection. It must use the client that it is given. */
  handshake?: (client: Client) => unknown;
  /** Gives the milliseconds to wait before attempt 0, 1, ..., or undefined to give up. */
  reconnect?: Reconnect | false;
  /** For a connection or a reply, unless the spec gives a command longer. The default is 30,000. */
  timeoutMs?: number;
  /** Bytes of unread events at which to disconnect until they are read: 64 MiB. 0 discards events. */
  maxBuffer?: number;
}

export interface CallOptions {
  timeoutMs?: number;
}

/** A message without its tag. The client fills in the `Filled` fields if they are left out. */
export type Fields<Message, Tag extends string, Filled extends string = never> = Message extends unknown
  ? Omit<Message, Tag | Filled> & Partial<Pick<Message, Filled & keyof Message>>
  : never;

export abstract class BaseClient<Event> implements AsyncIterable<Event> {
  // Not `#private`, which the handshake's view of the client could not inherit.
  private readonly _session: Session;
  private readonly _link: Link | undefined;

  protected constructor(codec: Codec, open: Opener, options: BaseOptions<never> & { answers?: object }) {
    const { handshake, reconnect = backoff, timeoutMs = 30_000, maxBuffer = 64 * 2 ** 20 } = options;
    const answers = { ...options.answers } as Shared["answers"];
    for (const name of Object.keys(answers)) {
      if (codec.plan.requests.some(({ to }) => to.names.includes(name))) continue;
      throw new TypeError(`\`${name}\` in \`answers\` is not a request that the server makes`);
    }
    const followers = codec.plan.logs.map((log) => new Follower(log));
    const shared = { codec, inbox: new Inbox(maxBuffer), followers, answers, lastId: 0 };
    // The handshake's commands go ahead of those that wait for the connection.
    const greet = (link: Link) => handshake?.(Object.create(this, { _link: { value: link } }) as never);
    this._session = new Session(shared, { open, greet, reconnect, timeoutMs });
  }

  /** Makes the first connection, which is tried once, and runs the handshake. */
  async connect(): Promise<this> {
    await this._session.start();
    return this;
  }

  /** Closes for good. Events that have arrived can still be read. */
  close(): Promise<void> {
    return this._session.stop();
  }

  /** Does not resume this stream of a log, or any of its streams, after the next drop. */
  forgetStream(log: string, stream?: string | number): void {
    const follower = this._session.shared.followers.find((one) => one.log.name === log);
    if (!follower) throw new TypeError(`the spec has no log \`${log}\``);
    follower.forget(stream);
  }

  /** Leaving a `for await` loop leaves the client open, and a later loop goes on from there. */
  [Symbol.asyncIterator](): AsyncIterator<Event, undefined> {
    if (!this._session.running) throw new ClientError(NOT_CONNECTED);
    return { next: () => this._session.shared.inbox.next() as Promise<IteratorResult<Event, undefined>> };
  }

  protected async _call<Reply>(name: string, fields: unknown, options?: CallOptions): Promise<Reply> {
    const { codec } = this._session.shared;
    const frame = frameOf(codec, name, fields === undefined ? {} : fields);
    const reply = await this._session.call(name, frame, options?.timeoutMs, this._link);
    if (reply?.error) throw reply.error;
    if (!codec.plan.jsonrpc || reply?.name !== RESPONSE) return reply?.frame as Reply;
    if ("error" in reply.frame) throw rpcError(reply.frame);
    return validate(get(codec.results, `commands.${name}`), reply.frame["result"]) as Reply;
  }
}
