export const MAX_INCOMING_BYTES = 256 * 2 ** 20;

/** One connection, which carries whole frames: strings for JSON, and bytes for CBOR. */
export interface Channel {
  send(frame: string | Uint8Array): void | Promise<void>;
  /** May be called before the channel has opened, and after it has closed. */
  close(): void | Promise<void>;
}

/** What a channel tells its client. */
export interface ChannelListener {
  opened(): void;
  frame(frame: string | Uint8Array): void;
  /** Use 1006 for a connection that dropped or could not be made. */
  closed(code: number, reason: string): void;
  /** Trying again would not help. */
  failed(error: Error): void;
}

export type Opener = (listener: ChannelListener) => Channel | Promise<Channel>;
