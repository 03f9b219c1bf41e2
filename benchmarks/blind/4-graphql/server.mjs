// A GraphQL server that speaks the graphql-transport-ws protocol.
//
// Usage: node server.mjs PORT FOLDER    (it stores nothing, so FOLDER is unused)

import { setTimeout as sleep } from "node:timers/promises";
import { GraphQLError, buildSchema, execute, getOperationAST, parse, subscribe, validate } from "graphql";
import { WebSocket, WebSocketServer } from "ws";

const SUBPROTOCOL = "graphql-transport-ws";
const INIT_TIMEOUT_MS = 2000;
const MAX_REASON_BYTES = 123; // What a WebSocket close frame has room for.

// ---- The application ----

const schema = buildSchema(`
  type Query {
    greeting(name: String! = "world"): String!
    forecast: String!
  }
  type Mutation {
    echo(text: String!): String!
  }
  type Subscription {
    countdown: Int!
    tick: Int!
  }
`);

const rootValue = {
  greeting: ({ name }) => `Hello, ${name}!`,
  forecast: () => sleep(1000, "sunny"),
  echo: ({ text }) => text,
  async *countdown() {
    for (let left = 4; left > 0; left--) {
      await sleep(20);
      yield { countdown: left };
    }
  },
  async *tick() {
    for (let count = 1; ; count++) {
      await sleep(50);
      yield { tick: count };
    }
  },
};

/** Turns a Subscribe payload into `{ kind, args }` to execute, or `{ errors }`. */
function prepare({ query, operationName, variables }) {
  let document;
  try {
    document = parse(query);
  } catch (error) {
    return { errors: [asGraphQLError(error)] };
  }
  const errors = validate(schema, document);
  if (errors.length > 0) return { errors };
  const definition = getOperationAST(document, operationName);
  if (!definition) return { errors: [new GraphQLError("Unable to identify the operation to run.")] };
  return {
    kind: definition.operation,
    args: { schema, rootValue, document, operationName, variableValues: variables },
  };
}

function asGraphQLError(error) {
  return error instanceof GraphQLError ? error : new GraphQLError("Unable to process the operation.");
}

// ---- Message formats ----

class InvalidMessage extends Error {}

const isString = (value) => typeof value === "string";
const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const isOptional = (value, test) => value === undefined || value === null || test(value);

function demand(condition, complaint) {
  if (!condition) throw new InvalidMessage(complaint);
}

/** Returns the client's message, or throws InvalidMessage. */
function decode(data, isBinary) {
  demand(!isBinary, "Messages must be text");
  let message;
  try {
    message = JSON.parse(data.toString("utf8"));
  } catch {
    throw new InvalidMessage("Messages must be JSON");
  }
  demand(isRecord(message), "Messages must be objects");
  const { type, id, payload } = message;
  switch (type) {
    case "connection_init":
    case "ping":
    case "pong":
      demand(isOptional(payload, isRecord), "The payload must be an object");
      break;
    case "subscribe":
      demand(isString(id), "Subscribe needs a string id");
      demand(isRecord(payload), "Subscribe needs a payload");
      demand(isString(payload.query), "The query must be a string");
      demand(isOptional(payload.operationName, isString), "The operationName must be a string");
      demand(isOptional(payload.variables, isRecord), "The variables must be an object");
      demand(isOptional(payload.extensions, isRecord), "The extensions must be an object");
      break;
    case "complete":
      demand(isString(id), "Complete needs a string id");
      break;
    default:
      throw new InvalidMessage("Not a type of message that a client sends");
  }
  return message;
}

/** Shortens a close reason to fit its frame, without splitting a character. */
function fitReason(reason) {
  const { read } = new TextEncoder().encodeInto(reason, new Uint8Array(MAX_REASON_BYTES));
  return reason.slice(0, read);
}

// ---- The protocol ----

/** One Subscribe, from its arrival until either side ends it. */
class Operation {
  constructor(connection, id) {
    this.connection = connection;
    this.id = id;
    this.active = true;
  }

  async run(request) {
    try {
      const { errors, kind, args } = prepare(request);
      if (errors) this.finish("error", errors);
      else if (kind === "subscription") await this.runStream(args);
      else await this.runSingle(args);
    } catch (error) {
      this.finish("error", [asGraphQLError(error)]);
    }
  }

  async runSingle(args) {
    const result = await execute(args);
    if (!("data" in result)) return this.finish("error", result.errors);
    this.emit("next", result);
    this.finish("complete");
  }

  async runStream(args) {
    const stream = await subscribe(args);
    if (!(Symbol.asyncIterator in stream)) return this.finish("error", stream.errors);
    for await (const event of stream) {
      if (!this.active) return; // Leaving the loop closes the source.
      this.emit("next", event);
    }
    this.finish("complete");
  }

  emit(type, payload) {
    if (this.active) this.connection.send({ id: this.id, type, payload });
  }

  /** Sends the operation's last message. */
  finish(type, payload) {
    this.emit(type, payload);
    this.stop();
  }

  /** Silences the operation and frees its id. */
  stop() {
    if (!this.active) return;
    this.active = false;
    this.connection.operations.delete(this.id);
  }
}

/** One client's socket and the operations that are active on it. */
class Connection {
  constructor(socket) {
    this.socket = socket;
    this.acknowledged = false;
    this.operations = new Map();
    this.initTimer = setTimeout(() => this.close(4408, "Connection initialisation timeout"), INIT_TIMEOUT_MS);
    socket.on("message", (data, isBinary) => this.receive(data, isBinary));
    socket.on("close", () => this.dispose());
  }

  receive(data, isBinary) {
    if (this.socket.readyState !== WebSocket.OPEN) return;
    try {
      this.dispatch(decode(data, isBinary));
    } catch (error) {
      if (error instanceof InvalidMessage) this.close(4400, error.message);
      else this.close(4500, "Internal server error");
    }
  }

  dispatch({ type, id, payload }) {
    switch (type) {
      case "connection_init":
        return this.onInit();
      case "ping":
        return this.send({ type: "pong" });
      case "pong":
        return; // A heartbeat needs no answer.
      case "subscribe":
        return this.onSubscribe(id, payload);
      case "complete":
        return this.onComplete(id);
    }
  }

  onInit() {
    if (this.acknowledged) return this.close(4429, "Too many initialisation requests");
    clearTimeout(this.initTimer);
    this.acknowledged = true;
    this.send({ type: "connection_ack" });
  }

  onSubscribe(id, request) {
    if (!this.acknowledged) return this.close(4401, "Unauthorized");
    if (this.operations.has(id)) return this.close(4409, `Subscriber for ${id} already exists`);
    const operation = new Operation(this, id);
    this.operations.set(id, operation);
    operation.run(request);
  }

  onComplete(id) {
    this.operations.get(id)?.stop();
  }

  send(message) {
    if (this.socket.readyState !== WebSocket.OPEN) return;
    this.socket.send(JSON.stringify(message));
  }

  close(code, reason) {
    this.socket.close(code, fitReason(reason));
    this.dispose();
  }

  dispose() {
    clearTimeout(this.initTimer);
    for (const operation of this.operations.values()) operation.stop();
  }
}

const server = new WebSocketServer({
  host: "127.0.0.1",
  port: Number(process.argv[2]),
  handleProtocols: (offered) => offered.has(SUBPROTOCOL) && SUBPROTOCOL,
});

server.on("connection", (socket) => {
  socket.on("error", () => {}); // After a framing error, ws closes the socket by itself.
  if (socket.protocol !== SUBPROTOCOL) return socket.close(4406, "Subprotocol not acceptable");
  new Connection(socket);
});
