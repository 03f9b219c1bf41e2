// A graphql-transport-ws server. Usage: node server.mjs PORT FOLDER
// It keeps nothing on disk, so FOLDER is not used.
import { setTimeout as sleep } from 'node:timers/promises';
import { GraphQLError, buildSchema, execute, getOperationAST, parse, subscribe, validate } from 'graphql';
import { WebSocket, WebSocketServer } from 'ws';

const SUBPROTOCOL = 'graphql-transport-ws';
const INIT_TIMEOUT_MS = 1000;
const MAX_REASON_BYTES = 123; // what fits in a close frame

// The application

const schema = buildSchema(`
  type Query {
    greeting(name: String = "world"): String!
    forecast: String!
  }
  type Subscription {
    countdown: Int!
    clock: Int!
  }
`);

const rootValue = {
  greeting: ({ name }) => `Hello, ${name}`,
  forecast: () => sleep(1000, 'sunny'),
  async *countdown() {
    for (let left = 3; left > 0; left--) {
      await sleep(20);
      yield { countdown: left };
    }
  },
  async *clock() {
    for (let tick = 0; ; tick++) {
      await sleep(50);
      yield { clock: tick };
    }
  },
};

// Turns a subscribe payload into either { errors } or { args, streaming }.
function prepare({ query, operationName, variables }) {
  let document;
  try {
    document = parse(query);
  } catch (error) {
    return { errors: [new GraphQLError(error.message, { source: error.source, positions: error.positions })] };
  }
  const errors = validate(schema, document);
  if (errors.length > 0) return { errors };
  const definition = getOperationAST(document, operationName);
  if (!definition) return { errors: [new GraphQLError('Unable to identify the operation')] };
  return {
    args: { schema, rootValue, document, operationName, variableValues: variables },
    streaming: definition.operation === 'subscription',
  };
}

// The format of messages

const isString = (value) => typeof value === 'string';
const isId = (value) => isString(value) && value !== '';
const isRecord = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
const optional = (check, value) => value === undefined || value === null || check(value);

const FORMATS = new Map([
  ['connection_init', ({ payload }) => optional(isRecord, payload)],
  ['ping', ({ payload }) => optional(isRecord, payload)],
  ['pong', ({ payload }) => optional(isRecord, payload)],
  ['complete', ({ id }) => isId(id)],
  [
    'subscribe',
    ({ id, payload }) =>
      isId(id) &&
      isRecord(payload) &&
      isString(payload.query) &&
      optional(isString, payload.operationName) &&
      optional(isRecord, payload.variables) &&
      optional(isRecord, payload.extensions),
  ],
]);

// Turns a frame's data into either { problem } or { message }.
function decode(data) {
  let message;
  try {
    message = JSON.parse(data.toString('utf8'));
  } catch {
    return { problem: 'Message is not JSON' };
  }
  if (!isRecord(message)) return { problem: 'Message is not an object' };
  const wellFormed = FORMATS.get(message.type);
  if (!wellFormed) return { problem: 'Unexpected message type' };
  if (!wellFormed(message)) return { problem: `Malformed ${message.type} message` };
  return { message };
}

function fitReason(reason) {
  const { read } = new TextEncoder().encodeInto(reason, new Uint8Array(MAX_REASON_BYTES));
  return reason.slice(0, read);
}

// One socket and its operations

class Session {
  acknowledged = false;
  operations = new Map(); // the active ones, by id

  constructor(socket) {
    this.socket = socket;
    this.initTimer = setTimeout(() => this.close(4408, 'Connection initialisation timeout'), INIT_TIMEOUT_MS);
    socket.on('message', (data) => {
      try {
        this.receive(data);
      } catch (error) {
        this.abort(error);
      }
    });
    socket.on('close', () => this.dispose());
    socket.on('error', () => this.dispose()); // ws closes the socket itself
  }

  get open() {
    return this.socket.readyState === WebSocket.OPEN;
  }

  send(message) {
    if (this.open) this.socket.send(JSON.stringify(message));
  }

  close(code, reason) {
    this.dispose();
    this.socket.close(code, fitReason(reason));
  }

  abort(error) {
    console.error(error);
    this.close(1011, 'Internal server error');
  }

  dispose() {
    clearTimeout(this.initTimer);
    for (const operation of this.operations.values()) this.retire(operation);
  }

  receive(data) {
    if (!this.open) return;
    const { message, problem } = decode(data);
    if (problem) return this.close(4400, problem);
    switch (message.type) {
      case 'connection_init':
        return this.onInit();
      case 'ping':
        return this.send({ type: 'pong', payload: message.payload });
      case 'pong':
        return;
      case 'subscribe':
        return this.onSubscribe(message);
      case 'complete':
        return this.onComplete(message);
    }
  }

  onInit() {
    if (this.acknowledged) return this.close(4429, 'Too many initialisation requests');
    clearTimeout(this.initTimer);
    this.acknowledged = true;
    this.send({ type: 'connection_ack' });
  }

  onSubscribe({ id, payload }) {
    if (!this.acknowledged) return this.close(4401, 'Unauthorized');
    if (this.operations.has(id)) return this.close(4409, `Subscriber for ${id} already exists`);
    const operation = { id, active: true };
    this.operations.set(id, operation);
    this.run(operation, payload).catch((error) => this.fail(operation, [new GraphQLError(error.message)]));
  }

  onComplete({ id }) {
    const operation = this.operations.get(id);
    if (operation) this.retire(operation);
  }

  async run(operation, payload) {
    const { errors, args, streaming } = prepare(payload);
    if (errors) return this.fail(operation, errors);
    if (streaming) await this.stream(operation, args);
    else await this.answer(operation, args);
  }

  async answer(operation, args) {
    const result = await execute(args);
    if (!('data' in result)) return this.fail(operation, result.errors);
    this.emit(operation, 'next', result);
    this.finish(operation);
  }

  async stream(operation, args) {
    const source = await subscribe(args);
    if (!(Symbol.asyncIterator in source)) return this.fail(operation, source.errors);
    for await (const result of source) {
      if (!operation.active) break;
      this.emit(operation, 'next', result);
    }
    this.finish(operation);
  }

  emit(operation, type, payload) {
    if (operation.active) this.send({ id: operation.id, type, payload });
  }

  finish(operation) {
    this.emit(operation, 'complete');
    this.retire(operation);
  }

  fail(operation, errors) {
    this.emit(operation, 'error', errors);
    this.retire(operation);
  }

  // Silences an operation and frees its id.
  retire(operation) {
    if (!operation.active) return;
    operation.active = false;
    this.operations.delete(operation.id);
  }
}

const server = new WebSocketServer({
  host: '127.0.0.1',
  port: Number(process.argv[2]),
  handleProtocols: (offered) => (offered.has(SUBPROTOCOL) ? SUBPROTOCOL : false),
});

server.on('connection', (socket) => {
  const session = new Session(socket);
  if (!socket.protocol) session.close(4406, 'Subprotocol not acceptable');
});
