// Frames over a byte stream, in Node: a child's stdio, a unix socket or TCP.

import { type Channel, type ChannelListener, MAX_INCOMING_BYTES } from "./channel.js";
import { DROPPED } from "./errors.js";
import { after, concat, load, toBytes } from "./platform.js";

interface Emitter {
  on(event: string, listener: (...values: never[]) => void): void;
}

interface Stream extends Emitter {
  write(bytes: Uint8Array, done: () => void): void;
  end(): void;
  destroy(): void;
}

interface Child extends Emitter {
  stdin: Stream;
  stdout: Stream;
  kill(signal: string): void;
}

const GRACE_MS = 2000;
const NEWLINE = 10;

export async function openStdio(
  listener: ChannelListener,
  [program, ...rest]: readonly string[],
  prefixed: boolean,
): Promise<Channel> {
  const { spawn } = await load<{ spawn(...values: unknown[]): Child }>("node:child_process");
  const child = spawn(program, rest, { stdio: ["pipe", "pipe", "inherit"] });
  const exited = new Promise((resolve) => ["exit", "error"].forEach((event) => child.on(event, resolve)));
  child.on("spawn", () => listener.opened());
  child.on("error", (error: Error) => listener.closed(DROPPED, `could not connect: ${error.message}`));
  child.on("close", (status: number | null, signal: string) =>
    listener.closed(DROPPED, `the server exited with status ${status ?? signal}`),
  );
  child.stdin.on("error", () => {}); // The exit that follows says more.
  child.stdout.on("data", splitter(listener, prefixed));
  return {
    send: sender(child.stdin, prefixed),
    async close() {
      child.stdin.end();
      await exited.finally(after(GRACE_MS, () => child.kill("SIGKILL")));
      child.stdout.destroy();
    },
  };
}

export async function openSocket(
  listener: ChannelListener,
  address: string | { host: string; port: number },
  prefixed: boolean,
): Promise<Channel> {
  const { connect } = await load<{ connect(options: object): Stream }>("node:net");
  const socket = connect(typeof address === "string" ? { path: address } : { ...address, noDelay: true });
  const ended = new Promise((resolve) => socket.on("close", resolve));
  socket.on("connect", () => listener.opened());
  socket.on("error", (error: Error) => listener.closed(DROPPED, error.message));
  socket.on("close", () => listener.closed(DROPPED, "the connection dropped"));
  socket.on("data", splitter(listener, prefixed));
  return {
    send: sender(socket, prefixed),
    async close() {
      socket.end();
      await ended.finally(after(GRACE_MS, () => socket.destroy()));
    },
  };
}

function sender(stream: Stream, prefixed: boolean): Channel["send"] {
  return (frame) => {
    const bytes = toBytes(frame);
    const size = Uint8Array.from([24, 16, 8, 0], (shift) => bytes.length >>> shift);
    const parts = prefixed ? [size, bytes] : [bytes, Uint8Array.of(NEWLINE)];
    return new Promise((resolve) => stream.write(concat(parts), () => resolve()));
  };
}

/** Cuts chunks into frames, copying each byte once. */
function splitter(listener: ChannelListener, prefixed: boolean): (chunk: Uint8Array) => void {
  let parts: Uint8Array[] = [];
  let held = 0;
  let size: number | undefined;
  return (chunk) => {
    while (chunk.length || size === 0) {
      if (Math.max(held, size ?? 0) > MAX_INCOMING_BYTES) {
        return listener.closed(1009, `the server sent a frame of over ${MAX_INCOMING_BYTES} bytes`);
      }
      const needed = prefixed ? (size ?? 4) - held : chunk.indexOf(NEWLINE) + 1 || Infinity;
      parts.push(chunk.subarray(0, needed));
      held += Math.min(needed, chunk.length);
      if (needed > chunk.length) return;
      const whole = concat(parts);
      [chunk, parts, held] = [chunk.subarray(needed), [], 0];
      if (prefixed && size === undefined) {
        size = new DataView(whole.buffer).getUint32(0);
      } else {
        size = undefined;
        if (prefixed || whole.some((byte) => byte > 32)) listener.frame(whole);
      }
    }
  };
}
