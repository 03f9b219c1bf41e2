import { type Channel, type ChannelListener, MAX_INCOMING_BYTES } from "./channel.js";
import { ClientError, DROPPED, StatusError } from "./errors.js";
import { after, load } from "./platform.js";

export interface WebSocketOptions {
  /** Sent when the WebSocket is opened. Browsers cannot do this. */
  headers?: { [name: string]: string };
  /** The class to use. The default is the platform's, or else that of the `ws` package. */
  WebSocket?: new (...parameters: never[]) => object;
}

interface Socket {
  binaryType: string;
  readonly bufferedAmount: number;
  readonly readyState: number;
  onopen: () => void;
  onmessage: (event: { data: string | ArrayBuffer }) => void;
  onerror: (event: { message?: string; error?: { code?: string } }) => void;
  onclose: (event: { code: number; reason: string }) => void;
  send(frame: string | Uint8Array): void;
  close(code: number): void;
  terminate?(): void;
}

type SocketClass = new (url: string, protocols: string[], options: object) => Socket;

const OPEN = 1;
const CLOSED = 3;
const MAX_UNSENT_BYTES = 2 ** 20;

export async function openWebSocket(
  listener: ChannelListener,
  address: string,
  options: WebSocketOptions,
  path: string,
  protocols: string[],
): Promise<Channel> {
  const url = address.replace(/^(\w+:\/\/[^/?]*)(?=\?|$)/, (origin) => origin + path);
  const settings = { headers: options.headers, maxPayload: MAX_INCOMING_BYTES };
  const socket = new (await socketClass(options))(url, protocols, settings);
  let cause = "";
  let cancelTermination = () => {};
  socket.binaryType = "arraybuffer";
  socket.onopen = () => listener.opened();
  socket.onmessage = ({ data }) => listener.frame(typeof data === "string" ? data : new Uint8Array(data));
  socket.onerror = ({ message, error }) => {
    cause = message || error?.code || "";
    const status = Number(/^Unexpected server response: (\d+)/.exec(cause)?.[1]);
    if (status < 500 && status !== 408 && status !== 429) listener.failed(new StatusError(status, ""));
    if (error?.code === "WS_ERR_UNSUPPORTED_MESSAGE_LENGTH") listener.closed(1009, cause);
    // Some platforms report no close for a socket that never opened.
    if (socket.readyState !== OPEN) listener.closed(DROPPED, cause || "the connection failed");
  };
  socket.onclose = ({ code, reason }) => {
    cancelTermination();
    listener.closed(code, reason || cause || (code === DROPPED ? "the connection dropped" : ""));
  };
  return {
    async send(frame) {
      socket.send(frame);
      while (socket.readyState === OPEN && socket.bufferedAmount > MAX_UNSENT_BYTES) {
        await new Promise<void>((resolve) => after(10, resolve));
      }
    },
    close() {
      if (socket.readyState === CLOSED) return;
      if (socket.terminate) cancelTermination = after(2000, () => socket.terminate?.());
      socket.close(1000);
    },
  };
}

async function socketClass(options: WebSocketOptions): Promise<SocketClass> {
  if (options.WebSocket) return options.WebSocket as unknown as SocketClass;
  const builtIn = (globalThis as unknown as { WebSocket?: SocketClass }).WebSocket;
  if (builtIn && !options.headers) return builtIn;
  try {
    return (await load<{ default: SocketClass }>("ws")).default;
  } catch (cause) {
    const lack = builtIn ? "this platform's WebSocket cannot send `headers`" : "this platform has no WebSocket";
    throw new ClientError(`${lack}: in Node, install \`ws\` or pass \`WebSocket\``, { cause });
  }
}
