// The one client that loads every server. It reads a call as a line of JSON, and writes the result as another.
// It checks each event that it counts, and exits at the first that is wrong.
const assert = require("node:assert");
const { createInterface } = require("node:readline");
const WebSocket = require("ws");

const micros = () => Number(process.hrtime.bigint() / 1000n);
const groups = new Map();

class Connection {
  events = 0;
  durable = 0;
  seq = 0;
  #sent = 0;

  /** Resolves once it is attached, and has had the whole history that it asked for. */
  async open(url, socketio, sessionId, fromSeq) {
    this.socketio = socketio;
    this.socket = new WebSocket(socketio ? `${url}socket.io/?EIO=4&transport=websocket` : url, {
      perMessageDeflate: false,
    });
    this.socket.on("upgrade", (response) => (this.tcp = response.socket));
    this.socket.on("message", (data) => this.#frame(data.toString()));
    this.socket.on("close", (code) => this.onClose(code));
    await new Promise((resolve) => (socketio ? (this.onJoin = resolve) : this.socket.on("open", resolve)));
    const caughtUp = new Promise((resolve) => (this.onIdle = resolve));
    await this.ask({ type: "attach", protocolVersion: 1, sessionId, fromSeq });
    await caughtUp;
    return this;
  }

  onClose(code) {
    assert.fail(`the server closed a connection with ${code}`);
  }

  /** With a reset, which frees the port at once. */
  close() {
    this.onClose = () => {};
    if (!this.tcp.destroyed) this.tcp.resetAndDestroy();
  }

  ask(command) {
    const text = JSON.stringify({ id: `${++this.#sent}`, sessionId: this.sessionId, ...command });
    this.socket.send(this.socketio ? `42${this.#sent}["command",${text}]` : text);
    return new Promise((resolve) => (this.onAnswer = resolve));
  }

  /** Resolves once all of a turn's deltas have come, in order, and the session is idle again. */
  expect({ count, size }, delays) {
    let next = 0;
    this.onDelta = (delta) => {
      const [number, made] = delta.split(" ", 2);
      assert(+number === next++ && delta.length === size, "a delta is lost, repeated or changed");
      delays.push(micros() - made);
    };
    return new Promise((resolve) => (this.onIdle = () => next === count && resolve()));
  }

  #frame(text) {
    if (!this.socketio) this.#event(JSON.parse(text));
    else if (text[0] === "0") this.socket.send("40");
    else if (text === "2") this.socket.send("3");
    else if (text[1] === "0") this.onJoin();
    else this.#event(JSON.parse(text.slice(text.indexOf("["))).at(-1));
  }

  #event(event) {
    if (event.type === "replay") return event.events.forEach((each) => this.#event(each));
    this.events++;
    if (event.type === "text_delta") return this.onDelta?.(event.delta);
    if (event.type.endsWith("error") || event.success === false) assert.fail(JSON.stringify(event));
    if (event.id !== undefined) {
      assert(event.id === `${this.#sent}`, "an answer is to another command");
      this.onAnswer(event);
    } else if (event.seq !== undefined) {
      assert(event.seq > this.seq, "the history is out of order");
      this.seq = event.seq;
      this.durable++;
    } else if (event.type === "attached") {
      this.sessionId = event.sessionId;
    } else if (event.type === "session_state" && event.status === "idle") {
      this.onIdle();
    }
  }
}

const total = (group, name) => group.reduce((sum, each) => sum + each[name], 0);

function percentiles(delays) {
  const sorted = Float64Array.from(delays).sort();
  const at = (share) => sorted[Math.ceil(share * sorted.length) - 1] / 1000;
  return { p50: at(0.5), p99: at(0.99) };
}

let probing;

const calls = {
  /** Deals `count` connections over the sessions, and each session's over the URLs. Null is a new session. */
  async open({ name, urls, socketio, count, sessions, atOnce }) {
    const group = [];
    let next = 0;
    const work = async () => {
      for (let index; (index = next++) < count; ) {
        const { id, seq } = sessions[index % sessions.length] ?? { seq: 0 };
        const url = urls[(Math.floor(index / sessions.length) + (index % sessions.length)) % urls.length];
        group[index] = await new Connection().open(url, socketio, id, seq);
      }
    };
    await Promise.all(Array.from({ length: atOnce }, work));
    groups.set(name, group);
    return { durable: total(group, "durable"), id: group[0].sessionId };
  },

  /** The first connection prompts, and all of them follow the turn. */
  async turn({ name, ...stream }) {
    const group = groups.get(name);
    const delays = [];
    for (const each of group) each.events = 0;
    const ended = group.map((each) => each.expect(stream, delays));
    await group[0].ask({ type: "user_message", text: JSON.stringify(stream) });
    await Promise.all(ended);
    return { deltas: delays.length, events: total(group, "events"), ...percentiles(delays), seq: group[0].seq };
  },

  /** Each connection sends the command, waits for the answer, and sends it again. */
  async repeat({ name, command, times }) {
    let answered = 0;
    const work = async (connection) => {
      for (let left = times; left--; answered++) await connection.ask(command);
    };
    await Promise.all(groups.get(name).map(work));
    return { answered };
  },

  /** Times a command every few milliseconds, until `probed`. */
  async probe({ name, command }) {
    const state = (probing = { delays: [], stop: false });
    state.done = (async () => {
      do {
        const began = micros();
        await groups.get(name)[0].ask(command);
        state.delays.push(micros() - began);
        await new Promise((resolve) => setTimeout(resolve, 5));
      } while (!state.stop);
    })();
  },

  async probed() {
    probing.stop = true;
    await probing.done;
    return percentiles(probing.delays);
  },

  async stall({ name }) {
    const [connection] = groups.get(name);
    connection.onClose = () => {};
    connection.socket.pause();
  },

  /** Reads again, and says whether the connection is still served. */
  async wake({ name, command }) {
    const [connection] = groups.get(name);
    if (connection.socket.readyState !== WebSocket.OPEN) return { served: false };
    const closed = new Promise((resolve) => (connection.onClose = () => resolve(false)));
    connection.socket.on("error", () => {}).resume();
    return { served: await Promise.race([closed, connection.ask(command).then(() => true)]) };
  },

  async close({ name }) {
    for (const each of groups.get(name)) each.close();
    groups.delete(name);
  },
};

(async () => {
  for await (const line of createInterface({ input: process.stdin })) {
    const { call, ...values } = JSON.parse(line);
    const began = micros();
    const result = await calls[call](values);
    console.log(JSON.stringify({ ...result, seconds: (micros() - began) / 1e6 }));
  }
  process.exit();
})();
