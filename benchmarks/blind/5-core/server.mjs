// An in-memory server for the `core` capability of sessionwire, with a scripted agent.
// Usage: node server.mjs PORT FOLDER

import { createHash, randomBytes, randomUUID } from "node:crypto";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocketServer } from "ws";

const MIB = 1024 * 1024;
const MAX_FRAME = 16 * MIB;
const MAX_FILE = 25 * MIB;
const MAX_BODY = MAX_FILE + MIB;
const MAX_IMAGE = 4 * MIB;
const PAGE_EVENTS = 100;
const PAGE_BYTES = 4 * MIB;
const DEFAULT_LIMIT = 50;
const VERSION = "1.0.0";

const MODELS = [
  { id: "scripted/quick", label: "Scripted Quick", levels: ["off", "low", "medium"], price: 1e-6 },
  { id: "scripted/careful", label: "Scripted Careful", levels: ["low", "medium", "high"], price: 5e-6 },
  { id: "local/tiny", label: "Local Tiny", levels: ["off", "low", "medium", "high"], price: 2e-7 },
];

const SLASH_COMMANDS = [
  ["/compact", "Summarise older messages"],
  ["/explain", "Explain a file"],
  ["/help", "Show what the agent can do"],
  ["/review", "Review the latest changes"],
  ["/test", "Run the tests"],
];

const PARAMETERS = {
  prompt: "Reply with the one word ok.",
  long_prompt: "Count from 1 to 60, one number a line.",
  long_answer_end: "That makes sixty.",
  tool_prompt: "List the current directory.",
  image_prompt: "Show me the logo.",
  subagent_prompt: "Have a subagent survey the project.",
  subagent_tool: "subagent",
  failing_prompt: "Pretend that the provider is down.",
  reply_timeout: 5,
  turn_timeout: 15,
};

const SAMPLE_PROJECT = {
  "README.md": "# Shop\n\nA small sample project.\n",
  "package.json": '{ "name": "shop" }\n',
  ".config/settings.toml": "currency = 'EUR'\n",
  "docs/pricing.md": "Round each total once, after tax.\n",
  "src/cart.ts": "export const cart = [];\n",
  "src/checkout.ts": "export const total = 1999;\n",
  "src/tax/rates.json": '{ "standard": 0.2 }\n',
  "tests/checkout.test.ts": "// The total is rounded once.\n",
};

const LOGO = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);

const sessions = new Map(); // id -> Session
const clients = new Set(); // every open connection
const uploads = new Map(); // uploadKey -> upload
const images = new Map(); // "<sha256>.<extension>" -> { bytes, mimeType }

const sha256 = (data) => createHash("sha256").update(data).digest("hex");
const shortId = () => randomBytes(6).toString("hex");
const uploadKey = (sessionId, id) => JSON.stringify([sessionId, id]);
const textBlock = (text) => ({ kind: "text", text });

function tellEveryone(event) {
  for (const client of clients) client.send(event);
}

/** Wait, but no longer than until the signal is aborted. Says whether to go on. */
async function pause(ms, signal) {
  await sleep(ms, undefined, { signal }).catch(() => {});
  return !signal.aborted;
}

/** Split events into lists that each fit comfortably in a frame. There is always at least one. */
function paginate(events) {
  const pages = [[]];
  let bytes = 0;
  for (const event of events) {
    const size = Buffer.byteLength(JSON.stringify(event));
    const count = pages.at(-1).length;
    if (count >= PAGE_EVENTS || (count > 0 && bytes + size > PAGE_BYTES)) {
      pages.push([]);
      bytes = 0;
    }
    pages.at(-1).push(event);
    bytes += size;
  }
  return pages;
}

// ---- Files. Clients see FOLDER, which is also their home directory, and nothing above it. ----

const [port, folder] = process.argv.slice(2);
if (!port || !folder) {
  console.error("usage: node server.mjs PORT FOLDER");
  process.exit(2);
}
fs.mkdirSync(folder, { recursive: true });
const HOME = fs.realpathSync(folder);
const PROJECT = path.join(HOME, "shop");
const STORE = path.join(HOME, ".uploads");

fs.mkdirSync(STORE, { recursive: true });
for (const [name, text] of Object.entries(SAMPLE_PROJECT)) {
  const file = path.join(PROJECT, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  if (!fs.existsSync(file)) fs.writeFileSync(file, text);
}

/** The tidy form of a path that exists and that clients may see. */
function existingPath(given) {
  const expanded = given.replace(/^~(?=\/|$)/, () => HOME);
  if (!path.isAbsolute(expanded)) throw new Error("the path must be absolute");
  const tidy = path.resolve(expanded);
  const inside = tidy === HOME || tidy.startsWith(HOME + path.sep);
  if (!inside || !fs.existsSync(tidy)) throw new Error("no such directory");
  return tidy;
}

function directory(given) {
  const found = existingPath(given);
  if (!fs.statSync(found).isDirectory()) throw new Error("not a directory");
  return found;
}

function filesUnder(root, prefix = "") {
  return fs.readdirSync(path.join(root, prefix), { withFileTypes: true }).flatMap((entry) => {
    const name = path.join(prefix, entry.name);
    if (path.join(root, name) === STORE) return [];
    return entry.isDirectory() ? filesUnder(root, name) : [name];
  });
}

/** The items that contain the query, the earliest match first. */
function bestMatches(items, query, limit) {
  const place = (item) => item.value.toLowerCase().indexOf(query.toLowerCase());
  return items
    .filter((item) => place(item) >= 0)
    .sort((a, b) => place(a) - place(b) || (a.value < b.value ? -1 : 1))
    .slice(0, limit);
}

// ---- The agent. ----

/** What the model does, given the latest entry of the history. */
function script(latest) {
  if (latest.type === "tool_result") return { text: "The tool has finished, and that is all.", pace: 4 };
  const asks = (name) => latest.text.startsWith(PARAMETERS[name]);
  if (asks("long_prompt")) {
    const numbers = Array.from({ length: 60 }, (_, index) => `${index + 1}\n`).join("");
    const thinking = "One number to a line, in order.";
    return { thinking, text: numbers + PARAMETERS.long_answer_end, pace: 12 };
  }
  if (asks("tool_prompt")) return { thinking: "A tool knows.", text: "I will look.", tool: "ls", pace: 8 };
  if (asks("image_prompt")) return { text: "Here it comes.", tool: "show_image", pace: 8 };
  if (asks("subagent_prompt")) return { text: "I will delegate that.", tool: "subagent", pace: 8 };
  if (asks("failing_prompt")) return { error: "the provider answered 503", pace: 8 };
  return { text: "ok", pace: 8 };
}

/** Each tool's `run` gives the body of its final view. */
const TOOLS = {
  ls: {
    label: "List",
    icon: "search",
    title: "The current directory",
    async run({ session, progress, signal }) {
      const names = fs.readdirSync(session.cwd).sort();
      for (const percent of [25, 50, 75, 100]) {
        if (!(await pause(30, signal))) break;
        progress(`${percent}% read`);
      }
      return [{ kind: "list", items: names.map((name) => ({ kind: "file", path: name })) }];
    },
  },
  show_image: {
    label: "Picture",
    icon: "file",
    title: "logo.png",
    async run({ signal }) {
      await pause(30, signal);
      const picture = { sha256: sha256(LOGO), mimeType: "image/png" };
      images.set(`${picture.sha256}.png`, { bytes: LOGO, mimeType: picture.mimeType });
      return [{ kind: "image", ...picture, width: 1, height: 1, bytes: LOGO.length, alt: "The logo" }];
    },
  },
  subagent: {
    label: "Delegate",
    icon: "robot",
    title: "Survey the project",
    async run({ session, callId, progress, signal }) {
      const transcript = [];
      session.subagents.set(callId, transcript);
      const say = (role, text) => {
        const event = { ...newMessage(role, text), seq: transcript.length + 1 };
        transcript.push(event);
        for (const client of session.clients) {
          if (client.watch?.callId !== callId || event.seq <= client.watch.fromSeq) continue;
          client.send({ type: "subagent_events", callId, events: [event] });
        }
      };
      say("user", "Survey the project, and report what you find.");
      for (const finding of ["There is a cart.", "There is a checkout.", "It has a test.", "All is well."]) {
        if (!(await pause(90, signal))) break;
        say("assistant", finding);
        progress(finding);
      }
      return [{ kind: "markdown", text: transcript.at(-1).text }];
    },
  },
};

function newMessage(role, text, rest = {}) {
  return { type: "message", messageId: shortId(), role, text, timestamp: Date.now(), ...rest };
}

function newCall(name) {
  const { label, icon, title } = TOOLS[name];
  return { callId: `call_${shortId()}`, name, view: { label, icon, title: [textBlock(title)] } };
}

// ---- Sessions. ----

class Session {
  id = randomUUID();
  createdAt = Date.now();
  settledAt = this.createdAt;
  history = [];
  queue = []; // { text, files } for each message that waits
  clients = new Set();
  subagents = new Map(); // callId -> transcript
  status = "idle";
  cost = 0;
  unread = false;
  answered = false;
  run = null; // { startedAt, abort, done } while busy
  live = null; // the message being written
  call = null; // the `tool_call` of the running tool, with its latest view

  constructor({ cwd, model = MODELS[0], thinking = "medium" }) {
    Object.assign(this, { cwd, model, thinking });
  }

  get head() {
    return this.history.at(-1)?.seq ?? 0;
  }

  state() {
    return {
      type: "session_state",
      cwd: this.cwd,
      model: this.model.id,
      modelLabel: this.model.label,
      thinking: this.thinking,
      cost: this.cost,
      status: this.status,
      writable: true,
      turnElapsedMs: this.run ? Math.round(performance.now() - this.run.startedAt) : undefined,
    };
  }

  title() {
    const first = this.history.find((event) => event.role === "user");
    const words = first.text || (first.attachments ?? []).map((file) => file.name).join(", ");
    return [...words.slice(0, 200)].slice(0, 80).join("") || undefined;
  }

  summary() {
    return {
      sessionId: this.id,
      cwd: this.cwd,
      createdAt: this.createdAt,
      settledAt: this.settledAt,
      title: this.title(),
      unread: this.unread || undefined,
      status: this.run ? this.status : undefined,
    };
  }

  /** The events that bring a newcomer up to date with the run in flight. */
  inFlight() {
    if (this.call) return [this.call];
    if (!this.live) return [];
    const { messageId, thinking, text } = this.live;
    const events = [{ type: "message_start", role: "assistant", messageId }];
    if (thinking) events.push({ type: "thinking_delta", messageId, delta: thinking });
    if (text) events.push({ type: "text_delta", messageId, delta: text });
    return events;
  }

  emit(event) {
    for (const client of this.clients) client.send(event);
  }

  /** Add an entry to the history, and send it in one frame with the events that belong after it. */
  record(entry, ...after) {
    const event = { ...entry, seq: this.head + 1 };
    this.history.push(event);
    for (const client of this.clients) {
      const events = event.seq > client.fromSeq ? [event, ...after] : after;
      if (events.length > 0) client.send({ type: "replay", events });
    }
  }

  setStatus(status) {
    if (status === this.status) return;
    this.status = status;
    this.emit(this.state());
    tellEveryone({ type: "session_activity", sessionId: this.id, status });
  }

  submit(message) {
    this.queue.push(message);
    if (!this.run) this.start();
  }

  /** Empty the queue, and give its text. */
  takeBack() {
    return this.queue.splice(0).map((message) => message.text);
  }

  start() {
    const run = { startedAt: performance.now(), abort: new AbortController() };
    this.run = run;
    run.done = this.work(run.abort.signal);
  }

  async work(signal) {
    try {
      let usedTool;
      do {
        this.setStatus("thinking");
        this.admitQueue();
        usedTool = await this.step(signal);
      } while (!signal.aborted && (usedTool || this.queue.length > 0));
    } catch (error) {
      this.emit({ type: "error", message: error.message });
    }
    this.run = this.live = this.call = null;
    this.settledAt = Date.now();
    this.unread = this.clients.size === 0;
    this.setStatus("idle");
    tellEveryone({ type: "sessions_changed" });
    if (this.queue.length > 0) this.start();
  }

  /** Turn all that is waiting into one user message. */
  admitQueue() {
    const waiting = this.queue.splice(0);
    if (waiting.length === 0) return;
    const text = waiting.map((message) => message.text).filter(Boolean).join("\n\n");
    const files = waiting.flatMap((message) => message.files);
    this.record(newMessage("user", text, files.length > 0 ? { attachments: files } : {}));
  }

  /** One model call and its tool. Says whether there was a tool, whose result the model must see. */
  async step(signal) {
    const plan = script(this.history.at(-1));
    if (!(await pause(10, signal))) return false;

    const live = await this.stream(plan, signal);
    const call = plan.tool && !signal.aborted ? newCall(plan.tool) : undefined;
    const answer = newMessage("assistant", live.text, {
      thinking: live.thinking || undefined,
      toolCalls: call && [call],
      error: signal.aborted ? undefined : plan.error,
    });
    this.live = null;
    this.record(answer, { type: "message_retire", messageId: live.messageId });
    if (!this.answered) {
      this.answered = true;
      tellEveryone({ type: "sessions_changed" });
    }
    if (call) await this.useTool(call, live.messageId, signal);

    const inputTokens = 200 + 20 * this.history.length;
    const outputTokens = Math.ceil((live.text.length + live.thinking.length) / 4);
    const costUsd = (inputTokens + 4 * outputTokens) * this.model.price;
    const durationMs = Math.round(performance.now() - this.run.startedAt);
    this.cost += costUsd;
    this.emit({ type: "turn_end", stats: { inputTokens, outputTokens, costUsd, durationMs } });
    return Boolean(call);
  }

  /** Write a live message word by word, until it is whole or the run is cancelled. */
  async stream(plan, signal) {
    const live = { messageId: `live_${shortId()}`, thinking: "", text: "" };
    this.live = live;
    this.emit({ type: "message_start", role: "assistant", messageId: live.messageId });
    for (const part of this.thinking === "off" ? ["text"] : ["thinking", "text"]) {
      for (const delta of plan[part]?.match(/\S+\s*/g) ?? []) {
        if (!(await pause(plan.pace, signal))) return live;
        if (part === "text") this.setStatus("streaming");
        live[part] += delta;
        this.emit({ type: `${part}_delta`, messageId: live.messageId, delta });
      }
    }
    await pause(plan.pace, signal);
    return live;
  }

  async useTool({ callId, name, view }, messageId, signal) {
    this.setStatus("tool");
    this.call = { type: "tool_call", callId, name, messageId, view };
    this.emit(this.call);
    const progress = (text) => {
      this.call.view = { ...view, summary: [textBlock(text)] };
      this.emit({ type: "tool_update", callId, view: this.call.view });
    };
    let outcome;
    try {
      const body = await TOOLS[name].run({ session: this, callId, progress, signal });
      if (signal.aborted) throw new Error("cancelled");
      outcome = { view: { ...view, body }, isError: false };
    } catch (error) {
      const body = [{ kind: "notice", severity: "error", text: error.message }];
      outcome = { view: { ...view, body }, isError: true };
    }
    this.call = null;
    this.emit({ type: "tool_end", callId, ...outcome });
    this.record({ type: "tool_result", callId, name, ...outcome });
  }
}

/** Use up the uploads that a message names, passing over those that are unknown or used. */
function claimUploads(session, refs) {
  return refs.flatMap((ref) => {
    const upload = uploads.get(uploadKey(session.id, ref?.id));
    if (!upload || upload.used) return [];
    upload.used = true;
    return [{ name: upload.name, url: upload.url, isImage: upload.isImage }];
  });
}

// ---- Commands. ----

const KINDS = {
  string: (value) => typeof value === "string",
  boolean: (value) => typeof value === "boolean",
  count: (value) => Number.isInteger(value) && value >= 0,
  list: Array.isArray,
};

function checkFields(command, fields = {}) {
  for (const [field, kind] of Object.entries(fields)) {
    const name = field.replace("?", "");
    if (field.endsWith("?") && command[name] === undefined) continue;
    if (!KINDS[kind](command[name])) throw new Error(`${name} must be a ${kind}`);
  }
}

function openSession({ sessionId, cwd, like }) {
  if (sessionId !== undefined) {
    if (!sessions.has(sessionId)) throw new Error("no such session");
    return sessions.get(sessionId);
  }
  const template = sessions.get(like);
  const session = new Session({
    cwd: directory(cwd ?? template?.cwd ?? PROJECT),
    model: template?.model,
    thinking: template?.thinking,
  });
  sessions.set(session.id, session);
  return session;
}

function findModel(value) {
  const exact = MODELS.find((model) => model.id === value);
  const matches = exact ? [exact] : MODELS.filter((model) => model.id.includes(value.toLowerCase()));
  if (matches.length !== 1) throw new Error(matches.length ? "several models match" : "no model matches");
  return matches[0];
}

/** Each command's `run` either calls `ok` once, with the response's payload, or throws. */
const COMMANDS = {
  attach: {
    fields: { "sessionId?": "string", "cwd?": "string", "like?": "string", fromSeq: "count" },
    run({ client, command, ok }) {
      const session = openSession(command);
      client.join(session, command.fromSeq);
      client.send({
        type: "attached",
        protocolVersion: 1,
        sessionId: session.id,
        cwd: session.cwd,
        head: session.head,
        pimVersion: VERSION,
        piVersion: VERSION,
      });
      const missed = session.history.filter((event) => event.seq > command.fromSeq);
      if (missed.length > 0) {
        for (const events of paginate(missed)) client.send({ type: "replay", events });
      }
      client.send({ type: "replay", events: [...session.inFlight(), session.state()] });
      ok();
      if (session.unread) {
        session.unread = false;
        tellEveryone({ type: "session_read", sessionId: session.id });
      }
    },
  },

  user_message: {
    attached: true,
    fields: { text: "string", "attachments?": "list" },
    run({ session, command, ok }) {
      const text = command.text.trim().toWellFormed();
      const files = claimUploads(session, command.attachments ?? []);
      ok();
      session.submit({ text, files });
    },
  },

  cancel: {
    attached: true,
    async run({ session, ok }) {
      const { run } = session;
      if (!run) throw new Error("nothing to cancel");
      const restored = session.takeBack();
      run.abort.abort();
      await run.done;
      ok({ restored });
    },
  },

  dequeue: {
    attached: true,
    run({ session, ok }) {
      ok({ restored: session.takeBack() });
    },
  },

  pick_files: {
    attached: true,
    fields: { query: "string", limit: "count" },
    run({ session, command, ok }) {
      const items = filesUnder(session.cwd).map((name) => ({ value: name, label: name }));
      ok({ items: bestMatches(items, command.query, command.limit) });
    },
  },

  pick_commands: {
    attached: true,
    fields: { query: "string", "limit?": "count" },
    run({ command, ok }) {
      const items = SLASH_COMMANDS.map(([value, description]) => ({ value, label: value, description }));
      ok({ items: bestMatches(items, command.query, command.limit ?? DEFAULT_LIMIT) });
    },
  },

  set_cwd: {
    attached: true,
    fields: { value: "string" },
    run({ session, command, ok }) {
      session.cwd = directory(command.value);
      session.emit(session.state());
      session.emit({ type: "picker_invalidate", scope: "all", cwd: session.cwd });
      ok();
      tellEveryone({ type: "sessions_changed" });
    },
  },

  set_model: {
    attached: true,
    fields: { value: "string" },
    run({ session, command, ok }) {
      session.model = findModel(command.value);
      if (!session.model.levels.includes(session.thinking)) session.thinking = "medium";
      session.emit(session.state());
      ok();
    },
  },

  set_thinking: {
    attached: true,
    fields: { value: "string" },
    run({ session, command, ok }) {
      if (!session.model.levels.includes(command.value)) throw new Error("the model has no such level");
      session.thinking = command.value;
      session.emit(session.state());
      ok();
    },
  },

  list_sessions: {
    fields: { "cwd?": "string", "limit?": "count" },
    run({ command, ok }) {
      const { cwd, limit = DEFAULT_LIMIT } = command;
      const listed = [...sessions.values()]
        .filter((session) => session.answered)
        .sort((a, b) => b.settledAt - a.settledAt)
        .filter((session) => !cwd || session.cwd === cwd)
        .slice(0, limit);
      ok({ sessions: listed.map((session) => session.summary()) });
    },
  },

  list_models: {
    run({ session, ok }) {
      const models = MODELS.map(({ id, label }) => ({ id, label, provider: id.split("/")[0] }));
      ok({ models, thinkingLevels: session?.model.levels ?? [] });
    },
  },

  list_dirs: {
    fields: { path: "string" },
    run({ command, ok }) {
      const listed = directory(command.path);
      const entries = fs
        .readdirSync(listed, { withFileTypes: true })
        .filter((entry) => entry.isDirectory())
        .map((entry) => entry.name)
        .sort()
        .map((name) => ({ name, path: path.join(listed, name) }));
      const parent = listed === HOME ? undefined : path.dirname(listed);
      ok({ directory: { path: listed, parent, entries } });
    },
  },

  watch_subagent: {
    attached: true,
    fields: { sessionId: "string", callId: "string", fromSeq: "count" },
    run({ client, session, command, ok }) {
      const { sessionId, callId, fromSeq } = command;
      if (sessionId !== session.id) throw new Error("that is not the attached session");
      const transcript = session.subagents.get(callId);
      if (!transcript) throw new Error("that call started no subagent");
      client.watch = { callId, fromSeq };
      for (const events of paginate(transcript.filter((event) => event.seq > fromSeq))) {
        client.send({ type: "subagent_events", callId, events });
      }
      ok();
    },
  },

  unwatch_subagent: {
    run({ client, command, ok }) {
      if (client.watch?.callId === command.callId) client.watch = null;
      ok();
    },
  },

  reload: {
    fields: { "force?": "boolean" },
    run({ command, ok }) {
      const busy = [...sessions.values()].some((session) => session.run);
      if (busy && !command.force) throw new Error("a run is in flight");
      ok();
      tellEveryone({ type: "update_state", phase: "step", label: "Looking for an update" });
      tellEveryone({ type: "update_state", phase: "failed", error: "this server has no source of updates" });
    },
  },
};

class Client {
  session = null;
  fromSeq = 0;
  watch = null; // { callId, fromSeq }

  constructor(socket) {
    this.socket = socket;
    clients.add(this);
    // A connection's frames are handled one at a time, in order, and its close comes last.
    let turn = Promise.resolve();
    const inTurn = (task) => (turn = turn.then(task).catch(console.error));
    socket.on("message", (data) => inTurn(() => this.receive(data)));
    socket.on("close", () => inTurn(() => this.closed()));
    socket.on("error", () => {}); // ws closes the socket itself, with the right code
  }

  send(event) {
    if (this.socket.readyState === this.socket.OPEN) this.socket.send(JSON.stringify(event));
  }

  join(session, fromSeq) {
    this.leave();
    this.session = session;
    this.fromSeq = fromSeq;
    session.clients.add(this);
  }

  leave() {
    this.session?.clients.delete(this);
    this.session = null;
    this.watch = null;
  }

  closed() {
    clients.delete(this);
    this.leave();
  }

  async receive(data) {
    let command;
    try {
      command = JSON.parse(data.toString());
    } catch {
      return this.send({ type: "error", message: "the frame is not JSON" });
    }
    if (typeof command?.id !== "string" || typeof command.type !== "string") {
      return this.send({ type: "error", message: "a command needs a string id and a string type" });
    }
    const respond = (fields) => this.send({ type: "response", id: command.id, ...fields });
    if (command.type === "attach" && command.protocolVersion !== 1) {
      respond({ success: false, error: "this server speaks protocol version 1" });
      return this.socket.close(4001, "protocol mismatch");
    }
    try {
      if (!Object.hasOwn(COMMANDS, command.type)) throw new Error("unknown command");
      const { attached, fields, run } = COMMANDS[command.type];
      if (attached && !this.session) throw new Error("attach to a session first");
      checkFields(command, fields);
      const ok = (payload) => respond({ success: true, ...payload });
      await run({ client: this, session: this.session, command, ok });
    } catch (error) {
      respond({ success: false, error: error.message });
    }
  }
}

// ---- HTTP. ----

function sendBytes(response, status, type, bytes, headers = {}) {
  response.writeHead(status, { "content-type": type, "content-length": Buffer.byteLength(bytes), ...headers });
  response.end(bytes);
}

const sendJson = (response, status, value, headers) =>
  sendBytes(response, status, "application/json", JSON.stringify(value), headers);
const notFound = (response) => sendBytes(response, 404, "text/plain", "not found");
const notAllowed = (response, allow) => sendJson(response, 405, { error: "method not allowed" }, { allow });

function sendFile(response, mimeType, bytes) {
  sendBytes(response, 200, /^[ -~]+$/.test(mimeType) ? mimeType : "application/octet-stream", bytes, {
    "cache-control": "private, max-age=31536000, immutable",
    "content-security-policy": "sandbox",
    "x-content-type-options": "nosniff",
  });
}

/** The whole body, or null if it is too long. Either way it is read to its end. */
async function readBody(request) {
  const chunks = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_BODY) chunks.push(chunk);
  }
  return size <= MAX_BODY ? Buffer.concat(chunks) : null;
}

/** The part called `file` of a multipart form, or null if there is none. */
function filePart(contentType, body) {
  const boundary = /^multipart\/form-data\s*;.*?boundary=(?:"([^"]+)"|([^;\s]+))/i.exec(contentType ?? "");
  if (!boundary) return null;
  const delimiter = `\r\n--${boundary[1] ?? boundary[2]}`;
  let start = body.indexOf(delimiter.slice(2));
  while (start >= 0) {
    const gap = body.indexOf("\r\n\r\n", start);
    const end = gap < 0 ? -1 : body.indexOf(delimiter, gap + 2);
    if (end < 0) break;
    const headers = body.toString("utf8", start, gap);
    if (/;\s*name=(?:"file"|file(?=;|\s|$))/i.test(headers)) {
      return {
        filename: /;\s*filename="((?:\\"|[^"])*)"/i.exec(headers)?.[1] ?? "",
        type: /^content-type:(.*)$/im.exec(headers)?.[1].trim(),
        bytes: body.subarray(gap + 4, end),
      };
    }
    start = end + 2;
  }
  return null;
}

async function receiveUpload(request, response, sessionId) {
  if (request.method === "OPTIONS") return response.writeHead(204, { allow: "OPTIONS, POST" }).end();
  if (request.method !== "POST") return notAllowed(response, "OPTIONS, POST");
  const body = await readBody(request);
  if (!body) return sendJson(response, 413, { error: "the request is too long" });
  if (!sessionId) return sendJson(response, 400, { error: "name a session" });
  const part = filePart(request.headers["content-type"], body);
  if (!part) return sendJson(response, 400, { error: "send a multipart form with a file" });
  if (part.bytes.length > MAX_FILE) return sendJson(response, 413, { error: "the file is over 25 MiB" });

  const name = part.filename.split(/[\\/]/).at(-1) || "file";
  const id = `${shortId()}-${name.replace(/[^\w.-]+/g, "_").slice(-100)}`;
  const file = path.join(STORE, sha256(sessionId).slice(0, 32), id);
  const url = `/attachment/${encodeURIComponent(sessionId)}/${id}`;
  const mimeType = part.type || "application/octet-stream";
  const isImage = /^image\//i.test(mimeType) && part.bytes.length <= MAX_IMAGE;
  await fs.promises.mkdir(path.dirname(file), { recursive: true });
  await fs.promises.writeFile(file, part.bytes);
  uploads.set(uploadKey(sessionId, id), { name, file, url, mimeType, isImage, used: false });
  sendJson(response, 200, { id, path: file, url, mimeType, isImage });
}

function pathSegments(pathname) {
  try {
    return pathname.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return [];
  }
}

async function route(request, response) {
  const { pathname, searchParams } = new URL(request.url, "http://localhost");
  const [area, ...rest] = pathSegments(pathname);
  const reading = request.method === "GET" || request.method === "HEAD";

  if (pathname === "/upload") return receiveUpload(request, response, searchParams.get("session"));
  if (area === "image") {
    if (!reading) return notAllowed(response, "GET, HEAD");
    const image = images.get(rest.join("/"));
    return image ? sendFile(response, image.mimeType, image.bytes) : notFound(response);
  }
  if (!reading) return notFound(response);
  if (area === "attachment" && rest.length === 2) {
    const upload = uploads.get(uploadKey(...rest));
    if (upload) return sendFile(response, upload.mimeType, await fs.promises.readFile(upload.file));
  }
  if (pathname === "/health") return sendJson(response, 200, { ok: true, protocolVersion: 1 });
  if (pathname === "/.well-known/sessionwire") {
    return sendJson(response, 200, {
      format: 1,
      capabilities: ["core"],
      endpoints: { core: "/" },
      freeTurns: true,
      parameters: PARAMETERS,
    });
  }
  notFound(response);
}

const server = http.createServer((request, response) => {
  route(request, response).catch((error) => {
    if (response.headersSent) response.destroy();
    else sendJson(response, 503, { error: error.message });
  });
});
new WebSocketServer({ server, path: "/", maxPayload: MAX_FRAME }).on("connection", (socket) => new Client(socket));
server.listen(Number(port), "127.0.0.1");

for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, () => {
    server.close();
    for (const client of clients) client.socket.close(1001, "shutting down");
    setTimeout(() => process.exit(0), 50);
  });
}
