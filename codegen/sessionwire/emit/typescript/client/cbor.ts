// The part of CBOR (RFC 8949) that holds JSON's values.

import { concat, toBytes, toText } from "./platform.js";

const [UNSIGNED, NEGATIVE, TEXT, ARRAY, MAP, SIMPLE] = [0, 1, 3, 4, 5, 7] as const;
const [FALSE, TRUE, NULL, DOUBLE, BREAK] = [0xf4, 0xf5, 0xf6, 0xfb, 0xff] as const;
const INDEFINITE = 31;

export const cbor = {
  encode(value: unknown): Uint8Array {
    const parts: Uint8Array[] = [];
    write(value, parts);
    return concat(parts);
  },

  decode(frame: string | Uint8Array): unknown {
    const reader = new Reader(toBytes(frame));
    const value = reader.item();
    if (!reader.done) throw new Error("it holds more than one CBOR item");
    return value;
  },
};

function write(value: unknown, parts: Uint8Array[]): void {
  if (typeof value === "string") {
    const bytes = toBytes(value);
    parts.push(head(TEXT, bytes.length), bytes);
  } else if (typeof value === "number" && Number.isSafeInteger(value)) {
    parts.push(value < 0 ? head(NEGATIVE, -1 - value) : head(UNSIGNED, value));
  } else if (typeof value === "number") {
    const bytes = new Uint8Array(8);
    new DataView(bytes.buffer).setFloat64(0, value);
    parts.push(Uint8Array.of(DOUBLE), bytes);
  } else if (Array.isArray(value)) {
    parts.push(head(ARRAY, value.length));
    for (const item of value) write(item, parts);
  } else if (value && typeof value === "object") {
    parts.push(head(MAP, Object.keys(value).length));
    for (const item of Object.entries(value).flat()) write(item, parts);
  } else {
    parts.push(Uint8Array.of(value === null ? NULL : value ? TRUE : FALSE));
  }
}

function head(major: number, count: number): Uint8Array {
  if (count < 24) return Uint8Array.of((major << 5) | count);
  const power = count < 2 ** 8 ? 0 : count < 2 ** 16 ? 1 : count < 2 ** 32 ? 2 : 3;
  const bytes = new Uint8Array(8);
  new DataView(bytes.buffer).setBigUint64(0, BigInt(count));
  return Uint8Array.of((major << 5) | (24 + power), ...bytes.subarray(8 - 2 ** power));
}

class Reader {
  readonly #bytes: Uint8Array;
  #at = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  get done(): boolean {
    return this.#at === this.#bytes.length;
  }

  item(): unknown {
    const first = this.#take(1)[0]!;
    const [major, info] = [first >> 5, first & 31];
    if (major === UNSIGNED) return this.#count(info);
    if (major === NEGATIVE) return -1 - this.#count(info);
    if (major === TEXT && info !== INDEFINITE) return toText(this.#take(this.#count(info)));
    if (major === TEXT) return this.#several(info, () => this.#text()).join("");
    if (major === ARRAY) return this.#several(info, () => this.item());
    if (major === MAP) return Object.fromEntries(this.#several(info, () => [this.#text(), this.item()]));
    if (first === FALSE || first === TRUE) return first === TRUE;
    if (first === NULL) return null;
    if (major === SIMPLE && info >= 25 && info <= 27) return this.#float(info);
    throw new Error("it holds a CBOR value that JSON does not have");
  }

  #text(): string {
    const value = this.item();
    if (typeof value !== "string") throw new Error("it holds another CBOR value where text is due");
    return value;
  }

  #several<Item>(info: number, read: () => Item): Item[] {
    const count = info === INDEFINITE ? undefined : this.#count(info);
    const items: Item[] = [];
    while (count === undefined ? this.#bytes[this.#at] !== BREAK : items.length < count) items.push(read());
    if (count === undefined) this.#at++;
    return items;
  }

  #float(info: number): number {
    const view = new DataView(Uint8Array.from(this.#take(2 ** (info - 24))).buffer);
    if (info > 25) return info === 26 ? view.getFloat32(0) : view.getFloat64(0);
    const half = view.getUint16(0);
    const [exponent, fraction] = [(half >> 10) & 31, half & 1023];
    const size = exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** -24;
    return exponent === 31 ? NaN : half >> 15 ? -size : size;
  }

  #count(info: number): number {
    if (info > 27) throw new Error("it is not CBOR");
    return info < 24 ? info : this.#take(2 ** (info - 24)).reduce((sum, byte) => sum * 256 + byte, 0);
  }

  #take(size: number): Uint8Array {
    if (this.#at + size > this.#bytes.length) throw new Error("its CBOR is cut short");
    return this.#bytes.subarray(this.#at, (this.#at += size));
  }
}
