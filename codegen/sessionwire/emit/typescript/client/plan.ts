// What a client needs to know of its spec, as data.

/** A frame as plain JSON. */
export type Data = { [field: string]: unknown };

/** One clause of a `where`. A comparison with a field that is absent does not hold. */
export interface Test {
  path: string[];
  operator: "==" | "!=" | "present" | "absent";
  value?: unknown;
}

export interface Pattern {
  names: string[];
  where?: Test[];
}

export interface Command {
  /** Required fields that have one possible value. */
  constants?: Data;
  idField?: string;
  /** `string`, `integer` or `uuid`. TypeScript would widen a literal under a key such as `toString`. */
  idKind?: string;
  /** How many seconds the spec gives the reply, if it singles this command out. */
  within?: number;
  /** Whether it singles the command out with a time that only the server's owner knows. */
  openEnded?: boolean;
}

/** Each frame that matches `to` gets one that matches `by`: in order, or with the same `match`. */
export interface Exchange {
  to: Pattern;
  by: Pattern;
  match?: string;
  /** Whether the client answers unbidden, as there is nothing to decide. */
  heartbeat?: boolean;
}

export interface Log {
  name: string;
  entries: Pattern;
  position: string;
  resume: string;
  after: string;
  start?: number;
  stream?: string;
  multiplexed?: boolean;
  opened?: Pattern;
  /** What the reply to `resume` matches unless it is a refusal. */
  accepted?: Pattern;
  /** Whether it has a condition that a client cannot evaluate. */
  manual?: boolean;
}

export interface Plan {
  tag: string;
  events: string[];
  jsonrpc?: boolean;
  maxFrameBytes?: number;
  /** The close codes after which to reconnect. */
  retried: number[];
  commands?: { [name: string]: Command };
  /** The field to unpack, by event. */
  batches?: { [name: string]: string };
  replies: Exchange[];
  /** Those that the server begins. */
  requests: Exchange[];
  logs: Log[];
}

/** A field that the object has itself, even if it is called `constructor`. */
export function get<Value>(
  object: { [name: string]: Value } | undefined,
  name: string | undefined,
): Value | undefined {
  return object && name !== undefined && Object.hasOwn(object, name) ? object[name] : undefined;
}

export function isData(value: unknown): value is Data {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function matches(pattern: Pattern, name: string, frame: Data): boolean {
  return pattern.names.includes(name) && (pattern.where ?? []).every((test) => holds(test, frame));
}

function holds({ path, operator, value = null }: Test, frame: Data): boolean {
  const found = path.reduce<unknown>((part, name) => (isData(part) ? get(part, name) : undefined), frame);
  if (found === undefined || operator === "absent") return found === undefined && operator === "absent";
  return operator === "present" || (found === value) === (operator === "==");
}
