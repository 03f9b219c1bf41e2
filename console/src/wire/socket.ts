// The generated client's channel: a WebSocket whose frames are recorded, and whose silence is noticed.

import type { Channel, ChannelListener } from "sessionwire-protocol/client";
import { record } from "./frames";
import { base } from "./server";

const CHECK_MS = 15_000;
const DROPPED = 1006;

/** `probe` must make the server say something. A phone that has slept holds a dead socket for minutes. */
export function openSocket(listener: ChannelListener, probe: () => void): Channel {
  const socket = new WebSocket(base.replace(/^http/, "ws"));
  let silentChecks = 0;
  const timer = setInterval(() => {
    if (socket.bufferedAmount) return;
    if (++silentChecks === 2) probe();
    if (silentChecks === 4) end(DROPPED, "the server went silent");
  }, CHECK_MS);

  function end(code: number, reason: string): void {
    clearInterval(timer);
    socket.onclose = socket.onmessage = null;
    socket.close();
    listener.closed(code, reason);
  }

  socket.onopen = () => listener.opened();
  socket.onclose = ({ code, reason }) => end(code, reason);
  socket.onmessage = ({ data }) => {
    silentChecks = 0;
    record("received", String(data));
    listener.frame(String(data));
  };
  return {
    send(frame) {
      record("sent", String(frame));
      socket.send(String(frame));
    },
    close: () => end(1000, ""),
  };
}
