// The pi-protocol package's own codec: node codec.mjs PACKAGE_ENTRY SOCKET < payloads in hex
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { pathToFileURL } from "node:url";

const { FrameDecoder, decodeCbor, encodeCbor, encodeFrame } = await import(pathToFileURL(process.argv[2]));

const verdicts = JSON.parse(readFileSync(0, "utf8")).map((hex) => {
  try {
    let hasBytes = false;
    const look = (value) => {
      hasBytes ||= value instanceof Uint8Array;
      if (value && typeof value === "object") Object.values(value).forEach(look);
    };
    const value = decodeCbor(Buffer.from(hex, "hex"));
    look(value);
    return hasBytes ? null : { value }; // Byte strings pass the codec, and fail every message's schema.
  } catch {
    return null;
  }
});

const socket = connect(process.argv[3]);
const send = (frame) => encodeFrame(encodeCbor(frame)).forEach((byte) => socket.write(Uint8Array.of(byte)));
const calls = [
  { method: "create", args: [{ id: "from-node", cwd: "." }] },
  { method: "attach", args: ["from-node"] },
  { method: "prompt", args: ["from-node", ["é 🙂"]] },
  { method: "list", args: [] },
  { method: "attach", args: ["nowhere"] },
];
const decoder = new FrameDecoder();
const heard = [];
send({ type: "hello", version: 1 });
for await (const chunk of socket) {
  for (const payload of decoder.push(chunk)) {
    const frame = decodeCbor(payload);
    heard.push({ frame, sameBytes: Buffer.compare(encodeCbor(frame), payload) === 0 });
    const call = calls.shift();
    if (call) send({ type: "request", id: `${heard.length}`, serverId: heard[0].frame.serverId, call });
    else socket.end();
  }
}
decoder.end();
console.log(JSON.stringify({ verdicts, heard }));
