// Makes the frames that a client sends, and reads those that it gets.

import { type Check, run, ValidationError } from "../runtime.js";
import { ClientError } from "./errors.js";
import { type Command, type Data, get, isData, type Plan } from "./plan.js";
import { toBytes, toText } from "./platform.js";

/** The name of a JSON-RPC response, which has no tag. */
export const RESPONSE = "response";

export interface Codec {
  plan: Plan;
  checkCommand: Check;
  checkServerEvent: Check;
  /** The check of each JSON-RPC result, by `commands.NAME` or `events.NAME`. */
  results?: { [key: string]: Check };
  encoding?: { encode(value: unknown): Uint8Array; decode(frame: string | Uint8Array): unknown };
}

export interface Incoming {
  name: string;
  frame: Data;
  /** Why it is not valid. */
  error: Error | undefined;
  size: number;
}

export function faultOf(check: Check | undefined, value: unknown): ValidationError | undefined {
  const found = check && run(check, value);
  return found && new ValidationError(found.path, found.reason);
}

export function validate<Value>(check: Check | undefined, value: Value): Value {
  const error = faultOf(check, value);
  if (error) throw error;
  return value;
}

/** A copy without `undefined` fields. JSON would turn a number that it does not have into null. */
export function plain(value: unknown): unknown {
  const text = JSON.stringify(value ?? null, (name, item: unknown) => {
    if (typeof item !== "number" || Number.isFinite(item)) return item;
    throw new ValidationError([name], "must be a finite number");
  });
  return JSON.parse(text);
}

export function commandOf({ plan }: Codec, name: string): Command {
  return get(plan.commands, name) ?? {};
}

/** All but the correlation id. */
export function frameOf(codec: Codec, name: string, given: unknown): Data {
  const { constants } = commandOf(codec, name);
  const fields = constants ? { ...constants, ...(plain(given) as Data) } : plain(given);
  if (codec.plan.jsonrpc) return { jsonrpc: "2.0", method: name, params: fields };
  return { ...(fields as Data), [codec.plan.tag]: name };
}

/** Throws if the spec does not allow the frame. */
export function write({ plan, encoding, checkCommand }: Codec, frame: Data): string | Uint8Array {
  validate(checkCommand, frame);
  const data = encoding ? encoding.encode(frame) : JSON.stringify(frame);
  const limit = plan.maxFrameBytes ?? Infinity;
  if (data.length * 3 > limit && toBytes(data).length > limit) {
    throw new RangeError(`the frame has ${toBytes(data).length} bytes, and the protocol allows ${limit}`);
  }
  return data;
}

/** The events in a frame, with batches unpacked. */
export function read(codec: Codec, data: string | Uint8Array): Incoming[] {
  const { encoding } = codec;
  try {
    return unpack(codec, encoding ? encoding.decode(data) : JSON.parse(toText(data)), data.length);
  } catch (cause) {
    const error = new ClientError(`the server sent an unreadable frame: ${(cause as Error).message}`);
    return [{ name: "", frame: {}, error, size: data.length }];
  }
}

function unpack(codec: Codec, value: unknown, size: number): Incoming[] {
  const { plan, checkServerEvent } = codec;
  const frame = isData(value) ? value : {};
  const tag = get(frame, plan.tag) ?? (plan.jsonrpc ? RESPONSE : "");
  const name = typeof tag === "string" ? tag : "";
  const items = get(frame, get(plan.batches, name));
  if (Array.isArray(items)) return items.flatMap((item) => unpack(codec, item, Math.ceil(size / items.length)));
  return [{ name, frame, error: faultOf(checkServerEvent, value), size }];
}
