// A bare Node `ws` server. It encodes each event once, and validates and stores nothing.
const { randomUUID } = require("node:crypto");
const { setImmediate, setTimeout } = require("node:timers/promises");
const { WebSocketServer } = require("ws");

const IDLE = JSON.stringify({ type: "session_state", status: "idle" });
const rooms = new Map();

async function stream(session, { count, size, pause }) {
  const room = rooms.get(session);
  const messageId = `${session}:live:1`;
  for (let number = 0; number < count; number++) {
    const delta = `${number} ${process.hrtime.bigint() / 1000n} `.padEnd(size, "x");
    const frame = Buffer.from(JSON.stringify({ type: "text_delta", messageId, delta }));
    for (const client of room) client.send(frame, { binary: false });
    await (pause ? setTimeout(pause * 1000) : setImmediate());
  }
  for (const client of room) client.send(IDLE);
}

function answer(client, command) {
  const response = { type: "response", id: command.id, success: true };
  if (command.type === "attach") {
    const sessionId = command.sessionId ?? randomUUID();
    if (!rooms.has(sessionId)) rooms.set(sessionId, new Set());
    rooms.get(sessionId).add(client);
    client.on("close", () => rooms.get(sessionId).delete(client));
    client.send(JSON.stringify({ type: "attached", sessionId, head: 0 }));
    client.send(IDLE);
  } else if (command.type === "user_message") {
    stream(command.sessionId, JSON.parse(command.text));
  } else {
    response.restored = [];
  }
  client.send(JSON.stringify(response));
}

const server = new WebSocketServer({ host: "127.0.0.1", port: 0, backlog: 2048 }, () =>
  console.log(`ws://127.0.0.1:${server.address().port}/`),
);
server.on("connection", (client) => client.on("message", (data) => answer(client, JSON.parse(data))));
