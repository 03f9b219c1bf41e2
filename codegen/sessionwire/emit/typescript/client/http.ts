// The part of an HTTP client that is the same for every spec.

import type { Check } from "../runtime.js";
import type { CallOptions } from "./base.js";
import { plain, validate } from "./codec.js";
import { ConnectionLost, DROPPED, StatusError, TimeoutError } from "./errors.js";
import { type Data, get } from "./plan.js";
import { after, platform } from "./platform.js";
import { EventReader } from "./sse.js";

/** One of a contract's responses. Compare `status` to narrow `body`. */
export interface HttpResponse<Status extends number, Body> {
  status: Status;
  body: Body;
  headers: { get(name: string): string | null };
}

export interface HttpOptions {
  /** Sent as `Authorization: Bearer`. */
  token?: string;
  headers?: { [name: string]: string };
  /** The default is 30,000. */
  timeoutMs?: number;
}

export interface StreamOptions {
  /** How long the stream may take to open. It then lasts until either side closes it. */
  timeoutMs?: number;
  /** An `AbortSignal` that ends the stream, even while it waits for an event. */
  signal?: {
    readonly aborted: boolean;
    addEventListener(type: "abort", listener: () => void): void;
    removeEventListener(type: "abort", listener: () => void): void;
  };
}

/** A `Blob` or a `File`. */
interface BlobLike {
  readonly size: number;
  arrayBuffer(): Promise<ArrayBuffer>;
}

/** A multipart body. A `File` carries its name and type with it. */
export type Form<Body> = {
  [Name in keyof Body]: Body[Name] | (NonNullable<Body[Name]> extends Uint8Array ? BlobLike : never);
};

interface Content {
  media: "json" | "text" | "bytes" | "multipart";
  check?: Check;
}

export interface Route {
  method: string;
  path: string;
  body?: Content;
  responses: { [status: number]: Content | null };
  streams?: { [status: number]: Check };
}

interface Fetched {
  status: number;
  headers: HttpResponse<number, unknown>["headers"];
  body: { getReader(): { read(): Promise<{ value?: Uint8Array }> } } | null;
  arrayBuffer(): Promise<ArrayBuffer>;
}

interface Control {
  signal: { aborted: boolean };
  abort(): void;
}

const web = globalThis as unknown as {
  fetch(url: string, options: object): Promise<Fetched>;
  AbortController: new () => Control;
  Blob: new (parts: unknown[]) => object;
  FormData: new () => { append(name: string, value: unknown, filename?: string): void };
};

const EVENTS = "text/event-stream";
const MEDIA_TYPES = {
  json: "application/json",
  text: "text/plain; charset=utf-8",
  bytes: "application/octet-stream",
};

export abstract class BaseHttpClient {
  readonly #base: string;
  readonly #options: HttpOptions;

  /** `url` is what the contracts' paths are added to. `ws` and `wss` stand for `http` and `https`. */
  constructor(url: string, options: HttpOptions = {}) {
    this.#base = url.replace(/^ws(?=s?:)/, "http").replace(/\/*([?#].*)?$/, "");
    this.#options = options;
  }

  protected async _request<Result>(
    route: Route,
    params: object | undefined,
    body: unknown,
    options?: CallOptions & { headers?: object },
  ): Promise<Result> {
    const control = new web.AbortController();
    const send = this.#prepare(route, params, body, options?.headers, control);
    const [{ status, headers }, bytes] = await this.#limited(route, control, options?.timeoutMs, async () => {
      const response = await send();
      return [response, new Uint8Array(await response.arrayBuffer())] as const;
    });
    return { status, body: decode(route.responses[status], bytes, status), headers } as Result;
  }

  protected async *_stream<Item>(
    route: Route,
    params: object | undefined,
    body: unknown,
    options?: StreamOptions & { headers?: object },
  ): AsyncGenerator<Item, void> {
    const control = new web.AbortController();
    const send = this.#prepare(route, params, body, { ...options?.headers, accept: EVENTS }, control);
    const stop = () => control.abort();
    options?.signal?.addEventListener("abort", stop);
    try {
      if (options?.signal?.aborted) return;
      const [{ status, body: stream }, refusal] = await this.#limited(route, control, options?.timeoutMs, async () => {
        const response = await send();
        const isOpen = route.streams?.[response.status] && response.headers.get("content-type")?.startsWith(EVENTS);
        return [response, isOpen ? undefined : new Uint8Array(await response.arrayBuffer())] as const;
      });
      if (refusal || !stream) throw new StatusError(status, refusal ? new platform.TextDecoder().decode(refusal) : "");
      const chunks = stream.getReader();
      const events = new EventReader();
      for (;;) {
        const { value } = await this.#limited(route, control, Infinity, () => chunks.read());
        if (!value) return;
        for (const data of events.feed(value)) yield parse(route.streams?.[status], data, status) as Item;
      }
    } catch (error) {
      if (!options?.signal?.aborted) throw error;
    } finally {
      options?.signal?.removeEventListener("abort", stop);
      stop();
    }
  }

  /** Throws at once for input that cannot be sent. */
  #prepare(route: Route, params: object | undefined, body: unknown, own: object | undefined, control: Control) {
    const url = this.#base + target(route.path, plain(params ?? {}) as Data);
    const media = route.body?.media;
    const { token, headers: usual = {} } = this.#options;
    const headers = new Map<string, string>();
    if (media && media !== "multipart") headers.set("content-type", MEDIA_TYPES[media]);
    for (const [name, value] of Object.entries(usual)) headers.set(name.toLowerCase(), value);
    if (token !== undefined) headers.set("authorization", header("token", `Bearer ${token}`));
    for (const [name, value] of Object.entries(plain(own ?? {}) as Data)) headers.set(name, header(name, value));
    const request = {
      method: route.method,
      headers: Object.fromEntries(headers),
      body: route.body && encode(route.body, body),
      signal: control.signal,
      redirect: "manual",
    };
    return () => web.fetch(url, request);
  }

  async #limited<T>(route: Route, control: Control, timeoutMs: number | undefined, work: () => Promise<T>) {
    const ms = timeoutMs ?? this.#options.timeoutMs ?? 30_000;
    const cancel = after(ms, () => control.abort());
    try {
      return await work();
    } catch (error) {
      const what = `\`${route.method} ${route.path}\``;
      if (control.signal.aborted) throw new TimeoutError(`${what} took over ${ms} ms`);
      throw new ConnectionLost(DROPPED, `${what} failed: ${String((error as Error).cause ?? error)}`, true);
    } finally {
      cancel();
    }
  }
}

function header(name: string, value: unknown): string {
  const text = [value].flat().map(asText).join(",");
  if (/^[ -~]*$/.test(text) && text === text.trim()) return text;
  throw new RangeError(`\`${name}\` goes in a header, so it must be printable ASCII with no space around it`);
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function target(template: string, params: Data): string {
  const path = template.replace(/\{([^{}/]+)\}/g, (_, name: string) => {
    const text = asText(get(params, name) ?? "");
    if (/^\.{0,2}$/.test(text)) throw new RangeError(`\`${name}\` is part of a path, so it cannot be "${text}"`);
    return encodeURIComponent(text);
  });
  const query = Object.entries(params)
    .filter(([name]) => !template.includes(`{${name}}`))
    .flatMap(([name, value]) => [value].flat().map((item) => [name, asText(item)]))
    .map((pair) => pair.map(encodeURIComponent).join("="));
  return query.length ? `${path}?${query.join("&")}` : path;
}

function encode({ media, check }: Content, body: unknown): unknown {
  if (media === "json") return JSON.stringify(validate(check, plain(body)));
  if (media !== "multipart") return body;
  const form = new web.FormData();
  for (const [name, value] of Object.entries(body as Data)) {
    if (value instanceof Uint8Array) form.append(name, new web.Blob([value]), name);
    else if (value !== undefined) form.append(name, value instanceof web.Blob ? value : asText(value));
  }
  return form;
}

function decode(content: Content | null | undefined, bytes: Uint8Array, status: number): unknown {
  if (content === null) return undefined;
  if (content?.media === "bytes") return bytes;
  const text = new platform.TextDecoder().decode(bytes);
  if (!content) throw new StatusError(status, text);
  return content.media === "json" ? parse(content.check, text, status) : text;
}

function parse(check: Check | undefined, text: string, status: number): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new StatusError(status, text);
  }
  return validate(check, value);
}
