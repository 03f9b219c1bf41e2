// A small server for the `core` capability of sessionwire, with a scripted agent.
//
//     node server.mjs PORT FOLDER
//
// Sessions live in memory. The server listens on 127.0.0.1, asks for no credentials, and shows
// nothing of the file system outside FOLDER, which is also what `~` stands for.

import { createHash, randomBytes, randomUUID } from "node:crypto";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket, WebSocketServer } from "ws";

if (process.argv.length !== 4) {
  console.error("usage: node server.mjs PORT FOLDER");
  process.exit(2);
}
fs.mkdirSync(process.argv[3], { recursive: true });

const PORT = Number(process.argv[2]);
const ROOT = fs.realpathSync(process.argv[3]);
const PROJECT = path.join(ROOT, "shop");
const UPLOADS = path.join(ROOT, "uploads");

const VERSION = "1.0.0";
const MIB = 1024 * 1024;
const MAX_FRAME = 16 * MIB;
const MAX_UPLOAD = 25 * MIB;
const MAX_IMAGE = 4 * MIB;
const MAX_BACKLOG = 128 * MIB;
const DEFAULT_LIMIT = 50;
const CONTEXT_WINDOW = 200_000;

const sessions = new Map(); // by id
const connections = new Set();
const uploads = new Map(); // by url

const newId = () => randomBytes(6).toString("hex");
const sha256 = (data) => createHash("sha256").update(data).digest("hex");

/** A request that cannot be granted. Its message is meant for the client. */
class Refusal extends Error {}

// ---------------------------------------------------------------------------------------------
// Files

const SAMPLE_FILES = {
  "README.md": "# Shop\n\nA sample project.\n",
  ".config/shop.json": '{ "currency": "EUR" }\n',
  "api/checkout.py": "def total(prices):\n    return sum(prices)\n",
  "api/orders.py": "ORDERS = []\n",
  "docs/guide.md": "# Guide\n",
  "tests/test_checkout.py": "from api.checkout import total\n\nassert total([1, 2]) == 3\n",
};

function makeSampleProject() {
  for (const [name, content] of Object.entries(SAMPLE_FILES)) {
    const file = path.join(PROJECT, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    if (!fs.existsSync(file)) fs.writeFileSync(file, content);
  }
}

/** The absolute path of a directory inside ROOT. A relative one is taken from `base`. */
function resolveDirectory(value, base) {
  const directory = path.resolve(base, value.replace(/^~(?=\/|$)/, () => ROOT));
  try {
    const real = fs.realpathSync(directory);
    const inside = real === ROOT || real.startsWith(ROOT + path.sep);
    if (inside && fs.statSync(real).isDirectory()) return real;
  } catch {
    // Refused below, like any other path that is of no use.
  }
  throw new Refusal("there is no such directory");
}

function entriesOf(directory) {
  try {
    return fs.readdirSync(directory, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch {
    return [];
  }
}

function filesUnder(directory, prefix = "") {
  return entriesOf(directory).flatMap((entry) =>
    entry.isDirectory()
      ? filesUnder(path.join(directory, entry.name), `${prefix}${entry.name}/`)
      : [prefix + entry.name],
  );
}

/** The items that contain the query. The earlier it comes in one, the better the match. */
function bestMatches(items, query, limit) {
  const place = (item) => item.value.toLowerCase().indexOf(query.toLowerCase());
  return items
    .filter((item) => place(item) >= 0)
    .sort((a, b) => place(a) - place(b))
    .slice(0, limit);
}

// ---------------------------------------------------------------------------------------------
// The scripted agent

const MODELS = [
  { id: "scripted/quick", label: "Scripted Quick", levels: ["off", "low", "medium"], price: 1e-6 },
  { id: "scripted/careful", label: "Scripted Careful", levels: ["off", "low", "medium", "high"], price: 5e-6 },
  { id: "local/small", label: "Local Small", levels: ["off", "low"], price: 2e-7 },
];

const SLASH_COMMANDS = [
  { value: "/explain", label: "/explain", description: "Explain a piece of code" },
  { value: "/review", label: "/review", description: "Review the changes" },
  { value: "/test", label: "/test", description: "Run the tests" },
];

const PICTURE = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);
const images = new Map([[`${sha256(PICTURE)}.png`, PICTURE]]);

const textBlock = (text) => ({ kind: "text", text });

/** Each tool reports its progress in words, and returns the body of its last view. */
const TOOLS = {
  ls: {
    icon: "terminal",
    title: "List the directory",
    async run({ session, signal, progress }) {
      await sleep(60, null, { signal });
      const names = entriesOf(session.cwd).map((entry) => entry.name);
      progress(`${names.length} entries`);
      await sleep(60, null, { signal });
      return [{ kind: "code", lang: "text", text: names.join("\n") }];
    },
  },
  screenshot: {
    icon: "file",
    title: "Take a picture",
    async run({ signal }) {
      await sleep(50, null, { signal });
      const size = { width: 1, height: 1, bytes: PICTURE.length };
      return [{ kind: "image", sha256: sha256(PICTURE), mimeType: "image/png", ...size, alt: "One pixel" }];
    },
  },
  subagent: {
    icon: "robot",
    title: "Find where totals are rounded",
    async run({ session, callId, signal, progress }) {
      session.recordForSubagent(callId, message("user", "Find where totals are rounded."));
      for (const text of ["Reading the API.", "Reading the tests.", "Nothing rounds the totals."]) {
        await sleep(180, null, { signal });
        session.recordForSubagent(callId, message("assistant", text));
        progress(text);
      }
      return [textBlock("Nothing rounds the totals.")];
    },
  },
};

/** The model calls with which the agent answers a message. */
function scriptFor(text) {
  const withTool = (tool) => [
    { thinking: "This needs a tool.", text: "Let me look.", tool },
    { text: "That is done." },
  ];
  if (/count from 1 to 60/i.test(text)) {
    const numbers = Array.from({ length: 60 }, (_, index) => index + 1);
    return [{ thinking: "One number a line.", text: numbers.join("\n") }];
  }
  if (/fail this model call/i.test(text)) return [{ text: "Let me", error: "the model is overloaded" }];
  if (/start a subagent/i.test(text)) return withTool("subagent");
  if (/show a picture/i.test(text)) return withTool("screenshot");
  if (/use a tool/i.test(text)) return withTool("ls");
  return [{ thinking: "Keep it short.", text: "ok" }];
}

const PARAMETERS = {
  long_answer_end: "60",
  image_prompt: "Show a picture. Ignore the test label that follows:",
  subagent_prompt: "Start a subagent. Ignore the test label that follows:",
  subagent_tool: "subagent",
  failing_prompt: "Fail this model call. Ignore the test label that follows:",
  reply_timeout: 5,
  turn_timeout: 15,
};

const words = (text = "") => text.match(/\S+\s*/g) ?? [];

function message(role, text, more = {}) {
  return { type: "message", messageId: newId(), role, text, timestamp: Date.now(), ...more };
}

// ---------------------------------------------------------------------------------------------
// Runs

/** The agent at work, from a first message until it has nothing left to answer. */
class Run {
  began = Date.now();
  controller = new AbortController();
  signal = this.controller.signal;
  live = null; // the message being written
  call = null; // the `tool_call` of the tool that is running, with its latest view

  constructor(session) {
    this.session = session;
  }

  async work() {
    const { session } = this;
    let script = [];
    do {
      if (session.queue.length > 0) script = scriptFor(session.admitQueue());
      await this.step(script.shift());
    } while (!this.signal.aborted && (script.length > 0 || session.queue.length > 0));
  }

  /** One model call, and the tool that it asks for. */
  async step(plan) {
    const { session } = this;
    const { model } = session.settings;
    const live = await this.write(plan);
    const cancelled = this.signal.aborted;
    const call = plan.tool && !cancelled ? this.prepareCall(plan.tool) : undefined;
    const answer = message("assistant", live.text, {
      thinking: live.thinking || undefined,
      toolCalls: call && [call],
      error: cancelled ? undefined : plan.error,
    });
    this.live = null;
    session.record(answer, { type: "message_retire", messageId: live.messageId });
    if (call) await this.useTool(call, live.messageId);

    const inputTokens = 200 + 40 * session.history.length;
    const outputTokens = words(live.thinking).length + words(live.text).length;
    const costUsd = (inputTokens + 4 * outputTokens) * model.price;
    const durationMs = Date.now() - this.began;
    session.cost += costUsd;
    session.contextPercent = Math.min(100, (100 * inputTokens) / CONTEXT_WINDOW);
    session.emit({ type: "turn_end", stats: { inputTokens, outputTokens, costUsd, durationMs } });
  }

  /** Stream a message, as far as it gets before a cancel. */
  async write(plan) {
    const { session, signal } = this;
    const messageId = `live-${newId()}`;
    const live = { messageId, thinking: "", text: "" };
    this.live = live;
    session.setStatus("thinking");
    session.emit({ type: "message_start", role: "assistant", messageId });
    try {
      await sleep(20, null, { signal });
      for (const delta of session.settings.thinking === "off" ? [] : words(plan.thinking)) {
        live.thinking += delta;
        session.emit({ type: "thinking_delta", messageId, delta });
        await sleep(10, null, { signal });
      }
      session.setStatus("streaming");
      for (const delta of words(plan.text)) {
        live.text += delta;
        session.emit({ type: "text_delta", messageId, delta });
        await sleep(12, null, { signal });
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    return live;
  }

  prepareCall(name) {
    const { icon, title } = TOOLS[name];
    const callId = `call_${newId()}`;
    if (name === "subagent") this.session.transcripts.set(callId, []);
    return { callId, name, view: { title: [textBlock(title)], icon } };
  }

  async useTool({ callId, name, view }, messageId) {
    const { session, signal } = this;
    this.call = { type: "tool_call", callId, name, messageId, view };
    session.setStatus("tool");
    session.emit(this.call);
    const progress = (text) => {
      this.call.view = { ...view, summary: [textBlock(text)] };
      session.emit({ type: "tool_update", callId, view: this.call.view });
    };
    let outcome;
    try {
      const body = await TOOLS[name].run({ session, callId, signal, progress });
      outcome = { view: { ...view, body }, isError: false };
    } catch (error) {
      const text = signal.aborted ? "cancelled" : error.message;
      outcome = { view: { ...view, body: [{ kind: "notice", severity: "error", text }] }, isError: true };
    }
    this.call = null;
    session.emit({ type: "tool_end", callId, ...outcome });
    session.record({ type: "tool_result", callId, name, ...outcome });
  }

  /** The events that bring a newcomer up to date. */
  snapshot() {
    if (!this.live) return this.call ? [this.call] : [];
    const { messageId, thinking, text } = this.live;
    const events = [{ type: "message_start", role: "assistant", messageId }];
    if (thinking) events.push({ type: "thinking_delta", messageId, delta: thinking });
    if (text) events.push({ type: "text_delta", messageId, delta: text });
    return events;
  }
}

// ---------------------------------------------------------------------------------------------
// Sessions

function tellEveryone(event) {
  for (const connection of connections) connection.send(event);
}

class Session {
  id = randomUUID();
  createdAt = Date.now();
  settledAt = this.createdAt;
  clients = new Set();
  history = [];
  transcripts = new Map(); // of subagents, by the id of the call
  queue = [];
  run = null;
  status = "idle";
  cost = 0;
  contextPercent;
  title;
  unread = false;

  constructor(cwd, settings) {
    this.cwd = cwd;
    this.settings = settings;
  }

  emit(event) {
    for (const client of this.clients) client.live = event;
    for (const client of this.clients) client.send(event);
  }

  /** Add an event to the history, and send it with any that must come straight after it. */
  record(event, ...following) {
    const entry = { ...event, seq: this.history.length + 1 };
    this.history.push(entry);
    this.emit({ type: "replay", events: [entry, ...following] });
  }

  recordForSubagent(callId, event) {
    const transcript = this.transcripts.get(callId);
    const entry = { ...event, seq: transcript.length + 1 };
    transcript.push(entry);
    for (const client of this.clients) {
      if (client.watching === callId) client.send({ type: "subagent_events", callId, events: [entry] });
    }
  }

  state() {
    return {
      type: "session_state",
      cwd: this.cwd,
      model: this.settings.model.id,
      modelLabel: this.settings.model.label,
      thinking: this.settings.thinking,
      cost: this.cost,
      status: this.status,
      writable: true,
      turnElapsedMs: this.run ? Date.now() - this.run.began : undefined,
      contextPercent: this.contextPercent,
      contextWindow: CONTEXT_WINDOW,
    };
  }

  summary() {
    return {
      sessionId: this.id,
      cwd: this.cwd,
      createdAt: this.createdAt,
      settledAt: this.settledAt,
      title: this.title,
      unread: this.unread || undefined,
      status: this.run ? this.status : undefined,
    };
  }

  setStatus(status) {
    if (status === this.status) return;
    this.status = status;
    this.emit(this.state());
    tellEveryone({ type: "session_activity", sessionId: this.id, status });
    tellEveryone({ type: "sessions_changed" });
  }

  markRead() {
    if (!this.unread) return;
    this.unread = false;
    tellEveryone({ type: "session_read", sessionId: this.id });
    tellEveryone({ type: "sessions_changed" });
  }

  /** Turn all that is waiting into one user message, and return its text. */
  admitQueue() {
    const parts = this.queue.splice(0);
    const text = parts.map((part) => part.text).filter(Boolean).join("\n\n");
    const files = parts.flatMap((part) => part.files);
    const heading = text || files.map((file) => file.name).join(", ");
    this.title ??= [...heading.slice(0, 400)].slice(0, 120).join("").trim();
    this.record(message("user", text, { attachments: files.length > 0 ? files : undefined }));
    return text;
  }

  takeBackQueue() {
    return this.queue.splice(0).map((part) => part.text);
  }

  startRun() {
    this.run = new Run(this);
    this.run.ended = this.run
      .work()
      .catch((error) => this.emit({ type: "error", message: `the run could not go on: ${error.message}` }))
      .then(() => this.settle());
  }

  settle() {
    this.run = null;
    this.settledAt = Date.now();
    this.unread = this.clients.size === 0;
    this.setStatus("idle");
  }
}

function startSession({ cwd, like }) {
  const source = sessions.get(like);
  const directory = resolveDirectory(cwd ?? source?.cwd ?? PROJECT, PROJECT);
  const settings = source ? { ...source.settings } : { model: MODELS[0], thinking: "medium" };
  const session = new Session(directory, settings);
  sessions.set(session.id, session);
  return session;
}

// ---------------------------------------------------------------------------------------------
// Commands

const isString = (value) => typeof value === "string";
const isCount = (value) => Number.isInteger(value) && value >= 0;
const isBoolean = (value) => typeof value === "boolean";
const isRefs = (value) => Array.isArray(value) && value.every((ref) => isString(ref?.id));
const optional = (check) => (value) => value === undefined || check(value);

const attachmentUrl = (session, id) => `/attachment/${encodeURIComponent(session)}/${encodeURIComponent(id)}`;

/** Use up the uploads that a message names, passing over any that it cannot have. */
function claimUploads(session, refs) {
  const files = [];
  for (const { id } of refs) {
    const upload = id.isWellFormed() && uploads.get(attachmentUrl(session.id, id));
    if (!upload || upload.used) continue;
    upload.used = true;
    files.push({ name: upload.name, url: upload.url, isImage: upload.isImage });
  }
  return files;
}

/**
 * Each command has checks for its `fields`, may need the connection to be `attached`, and has a
 * `run` that returns the payload of the response or throws a Refusal.
 */
const COMMANDS = {
  attach: {
    fields: { sessionId: optional(isString), cwd: optional(isString), like: optional(isString), fromSeq: isCount },
    run(command, connection) {
      const session = command.sessionId === undefined ? startSession(command) : sessions.get(command.sessionId);
      if (!session) throw new Refusal("there is no such session");
      connection.leave();
      connection.session = session;
      session.clients.add(connection);
      connection.send({
        type: "attached",
        protocolVersion: 1,
        sessionId: session.id,
        cwd: session.cwd,
        head: session.history.length,
        pimVersion: VERSION,
        piVersion: VERSION,
      });
      connection.fromSeq = command.fromSeq;
      const missed = session.history.filter((entry) => entry.seq > command.fromSeq);
      connection.replay([...missed, ...(session.run?.snapshot() ?? []), session.state()]);
      session.markRead();
    },
  },

  user_message: {
    attached: true,
    fields: { text: isString, attachments: optional(isRefs) },
    run({ text, attachments = [] }, { session }) {
      session.queue.push({ text: text.trim(), files: claimUploads(session, attachments) });
      if (!session.run) session.startRun();
    },
  },

  cancel: {
    attached: true,
    async run(_command, { session }) {
      if (!session.run) throw new Refusal("nothing to cancel");
      session.run.controller.abort();
      await session.run.ended;
      return { restored: session.takeBackQueue() };
    },
  },

  dequeue: {
    attached: true,
    run: (_command, { session }) => ({ restored: session.takeBackQueue() }),
  },

  pick_files: {
    attached: true,
    fields: { query: isString, limit: isCount },
    run({ query, limit }, { session }) {
      const files = filesUnder(session.cwd).map((file) => ({ value: file, label: file }));
      return { items: bestMatches(files, query, limit) };
    },
  },

  pick_commands: {
    attached: true,
    fields: { query: isString, limit: optional(isCount) },
    run: ({ query, limit }) => ({ items: bestMatches(SLASH_COMMANDS, query, limit ?? DEFAULT_LIMIT) }),
  },

  set_cwd: {
    attached: true,
    fields: { value: isString },
    run({ value }, { session }) {
      session.cwd = resolveDirectory(value, session.cwd);
      session.emit(session.state());
      session.emit({ type: "picker_invalidate", scope: "all", cwd: session.cwd });
      tellEveryone({ type: "sessions_changed" });
    },
  },

  set_model: {
    attached: true,
    fields: { value: isString },
    run({ value }, { session }) {
      const exact = MODELS.filter((model) => model.id === value);
      const matches = exact.length > 0 ? exact : MODELS.filter((model) => model.id.includes(value));
      if (matches.length === 0) throw new Refusal("no model matches that");
      if (matches.length > 1) throw new Refusal("several models match that");
      const [model] = matches;
      session.settings.model = model;
      if (!model.levels.includes(session.settings.thinking)) session.settings.thinking = model.levels.at(-1);
      session.emit(session.state());
    },
  },

  set_thinking: {
    attached: true,
    fields: { value: isString },
    run({ value }, { session }) {
      if (!session.settings.model.levels.includes(value)) throw new Refusal("the model has no such level");
      session.settings.thinking = value;
      session.emit(session.state());
    },
  },

  list_sessions: {
    fields: { cwd: optional(isString), limit: optional(isCount) },
    run({ cwd, limit = DEFAULT_LIMIT }) {
      const listed = [...sessions.values()]
        .filter((session) => session.history.length > 0)
        .sort((a, b) => b.settledAt - a.settledAt)
        .filter((session) => cwd === undefined || session.cwd === cwd)
        .slice(0, limit);
      return { sessions: listed.map((session) => session.summary()) };
    },
  },

  list_models: {
    run: (_command, { session }) => ({
      models: MODELS.map(({ id, label }) => ({ id, label, provider: id.split("/")[0] })),
      thinkingLevels: session?.settings.model.levels ?? [],
    }),
  },

  list_dirs: {
    fields: { path: isString },
    run(command) {
      if (!/^(\/|~$|~\/)/.test(command.path)) throw new Refusal("the path must be absolute");
      const directory = resolveDirectory(command.path, ROOT);
      const entries = entriesOf(directory)
        .filter((entry) => entry.isDirectory())
        .map(({ name }) => ({ name, path: path.join(directory, name) }));
      const parent = directory === ROOT ? undefined : path.dirname(directory);
      return { directory: { path: directory, parent, entries } };
    },
  },

  watch_subagent: {
    attached: true,
    fields: { sessionId: isString, callId: isString, fromSeq: isCount },
    run({ sessionId, callId, fromSeq }, connection) {
      if (sessionId !== connection.session.id) throw new Refusal("that is not the attached session");
      const transcript = connection.session.transcripts.get(callId);
      if (!transcript) throw new Refusal("that call started no subagent");
      connection.watching = callId;
      connection.send({ type: "subagent_events", callId, events: transcript.filter(({ seq }) => seq > fromSeq) });
    },
  },

  unwatch_subagent: {
    fields: { callId: isString },
    run({ callId }, connection) {
      if (connection.watching === callId) connection.watching = null;
    },
  },

  reload: {
    fields: { force: optional(isBoolean) },
    run({ force }) {
      if (!force && [...sessions.values()].some((session) => session.run)) throw new Refusal("a run is in flight");
      // Nothing supervises this server, so it never stops itself.
      setImmediate(() => {
        tellEveryone({ type: "update_state", phase: "step", label: "Checking the installed version" });
        tellEveryone({ type: "update_state", phase: "stranded", from: VERSION, to: VERSION, skipped: [] });
      });
    },
  },
};

// ---------------------------------------------------------------------------------------------
// Connections

class Connection {
  session = null;
  watching = null; // the id of the call whose subagent is being followed

  constructor(socket) {
    this.socket = socket;
    connections.add(this);
    let turn = Promise.resolve(); // frames are dealt with one at a time, in order
    socket.on("message", (data, isBinary) => {
      turn = turn.then(() => this.receive(data, isBinary)).catch(() => socket.close(1011));
    });
    socket.on("error", () => {}); // `ws` has already begun to close, with the right code
    socket.on("close", () => {
      connections.delete(this);
      this.leave();
    });
  }

  send(event) {
    // A client that asked for events past the head is not sent those up to there.
    if (event === this.live && event.type === "replay") {
      event = { ...event, events: event.events.filter(({ seq }) => !(seq <= this.fromSeq)) };
    }
    if (this.socket.readyState !== WebSocket.OPEN) return;
    if (this.socket.bufferedAmount > MAX_BACKLOG) this.socket.close(4002, "slow reader");
    else this.socket.send(JSON.stringify(event));
  }

  /** Send events in as many `replay` frames as keeps each of a modest size. */
  replay(events) {
    let batch = [];
    let size = 0;
    for (const event of events) {
      const { length } = JSON.stringify(event);
      if (batch.length > 0 && size + length > MIB / 4) {
        this.send({ type: "replay", events: batch });
        batch = [];
        size = 0;
      }
      batch.push(event);
      size += length;
    }
    this.send({ type: "replay", events: batch });
  }

  leave() {
    this.session?.clients.delete(this);
    this.session = null;
    this.watching = null;
  }

  async receive(data, isBinary) {
    let command;
    try {
      command = isBinary ? null : JSON.parse(data);
    } catch {
      return this.send({ type: "error", message: "malformed frame" });
    }
    if (!isString(command?.id) || !isString(command.type)) {
      return this.send({ type: "error", message: "a command is a JSON text frame with an id and a type" });
    }
    const respond = (outcome) => this.send({ type: "response", id: command.id, ...outcome });
    if (command.type === "attach" && command.protocolVersion !== 1) {
      respond({ success: false, error: "this server speaks protocol version 1" });
      return this.socket.close(4001, "protocol mismatch");
    }
    try {
      respond({ success: true, ...(await this.carryOut(command)) });
    } catch (error) {
      if (!(error instanceof Refusal)) console.error(error);
      respond({ success: false, error: error instanceof Refusal ? error.message : "internal error" });
    }
  }

  carryOut(command) {
    if (!Object.hasOwn(COMMANDS, command.type)) throw new Refusal("unknown command");
    const { attached, fields = {}, run } = COMMANDS[command.type];
    if (attached && !this.session) throw new Refusal("attach to a session first");
    for (const [name, check] of Object.entries(fields)) {
      if (!check(command[name])) throw new Refusal(`${name} is missing or not valid`);
    }
    return run(command, this);
  }
}

// ---------------------------------------------------------------------------------------------
// HTTP

function reply(status, type, body, headers = {}) {
  return { status, body, headers: { "content-type": type, "content-length": Buffer.byteLength(body), ...headers } };
}
const json = (status, value, headers) => reply(status, "application/json", JSON.stringify(value), headers);
const notFound = () => reply(404, "text/plain", "not found");
const notAllowed = (allow) => json(405, { error: "method not allowed" }, { allow });
const immutable = (type, body) =>
  reply(200, type, body, {
    "cache-control": "private, max-age=31536000, immutable",
    "content-security-policy": "sandbox",
    "x-content-type-options": "nosniff",
  });

/** The body of a request, or null if it is longer than `limit`. It is read to its end either way. */
async function readBody(request, limit) {
  const chunks = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= limit) chunks.push(chunk);
  }
  return size <= limit ? Buffer.concat(chunks) : null;
}

/** The file that a multipart form has in its field `file`, or null. */
function fileInForm(contentType, body) {
  const boundary = /^multipart\/form-data\s*;.*?boundary=(?:"([^"]+)"|([^;\s]+))/i.exec(contentType);
  if (!boundary) return null;
  const delimiter = `--${boundary[1] ?? boundary[2]}`;
  for (let start = body.indexOf(delimiter); start >= 0; ) {
    const gap = body.indexOf("\r\n\r\n", start);
    const end = gap < 0 ? -1 : body.indexOf(`\r\n${delimiter}`, gap + 2);
    if (end < 0) break;
    const head = body.toString("utf8", start, gap);
    const name = /;\s*filename=(?:"([^"]*)"|([^;\s]+))/i.exec(head);
    if (name && /;\s*name=("file"|file(?=[;\s]|$))/i.test(head)) {
      const type = /^content-type:[ \t]*([!-~][ -~]*)/im.exec(head)?.[1].trim();
      return { name: name[1] ?? name[2], type, data: body.subarray(gap + 4, end) };
    }
    start = end + 2;
  }
  return null;
}

async function receiveUpload(request, session) {
  const body = await readBody(request, MAX_UPLOAD + MIB);
  const file = body && fileInForm(request.headers["content-type"] ?? "", body);
  if (!body || file?.data.length > MAX_UPLOAD) return json(413, { error: "the file is over 25 MiB" });
  if (!session || /^\.\.?$/.test(session)) return json(400, { error: "name the session that the file is for" });
  if (!file) return json(400, { error: "send a multipart form with a file in the field `file`" });

  const name = file.name.split(/[\\/]/).at(-1).replace(/^\.*$/, "file");
  const safe = path.parse(name.replace(/[^\w.-]/g, "_").slice(-100));
  const id = `${safe.name}-${newId()}${safe.ext}`;
  const stored = path.join(UPLOADS, sha256(session).slice(0, 32), id);
  await fs.promises.mkdir(path.dirname(stored), { recursive: true });
  await fs.promises.writeFile(stored, file.data);

  const url = attachmentUrl(session, id);
  const mimeType = file.type ?? "application/octet-stream";
  const isImage = /^image\//i.test(mimeType) && file.data.length <= MAX_IMAGE;
  const upload = { id, path: stored, url, mimeType, isImage };
  uploads.set(url, { ...upload, name, used: false });
  return json(200, upload);
}

function findUpload(session, id) {
  try {
    return uploads.get(attachmentUrl(decodeURIComponent(session), decodeURIComponent(id)));
  } catch {
    return undefined; // badly escaped
  }
}

async function route(request) {
  const { method } = request;
  const [pathname, ...query] = request.url.split("?");
  const [, area, ...rest] = pathname.split("/");
  const reading = method === "GET" || method === "HEAD";

  if (pathname === "/upload") {
    if (method === "OPTIONS") return { status: 204, headers: { allow: "POST, OPTIONS" } };
    if (method !== "POST") return notAllowed("POST, OPTIONS");
    return receiveUpload(request, new URLSearchParams(query.join("?")).get("session"));
  }
  if (area === "image") {
    if (!reading) return notAllowed("GET, HEAD");
    const picture = images.get(rest.join("/"));
    return picture ? immutable("image/png", picture) : notFound();
  }
  if (!reading) return notFound();
  if (area === "attachment" && rest.length === 2) {
    const upload = findUpload(...rest);
    return upload ? immutable(upload.mimeType, await fs.promises.readFile(upload.path)) : notFound();
  }
  if (pathname === "/health") return json(200, { ok: true, protocolVersion: 1 });
  if (pathname === "/.well-known/sessionwire") {
    const offer = { capabilities: ["core"], endpoints: { core: "/" }, freeTurns: true };
    return json(200, { format: 1, ...offer, parameters: PARAMETERS });
  }
  return notFound();
}

// ---------------------------------------------------------------------------------------------
// Start

makeSampleProject();

const server = http.createServer(async (request, response) => {
  const { status, headers, body } = await route(request).catch(() =>
    json(503, { error: "the server cannot reach its store" }),
  );
  response.writeHead(status, headers).end(body);
});
new WebSocketServer({ server, path: "/", maxPayload: MAX_FRAME }).on("connection", (socket) => new Connection(socket));
server.listen(PORT, "127.0.0.1");

for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, () => {
    server.close();
    for (const { socket } of connections) socket.close(1001, "shutting down");
    setTimeout(() => process.exit(0), 100);
  });
}
