// The part of an HTTP client that is the same for every spec.

import type { Check } from "../runtime.js";
import type { CallOptions } from "./base.js";
import { plain, validate } from "./codec.js";
import { ConnectionLost, DROPPED, StatusError, TimeoutError } from "./errors.js";
import { type Data, get } from "./plan.js";
import { after, platform } from "./platform.js";

/** One of a contract's responses. Compare `status` to narrow `body`. */
export interface HttpResponse<Status extends number, Body> {
  status: Status;
  body: Body;
  headers: { get(name: string): string | null };
}

export interface HttpOptions {
  headers?: { [name: string]: string };
  /** The default is 30,000. */
  timeoutMs?: number;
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
}

interface Fetched {
  status: number;
  headers: HttpResponse<number, unknown>["headers"];
  arrayBuffer(): Promise<ArrayBuffer>;
}

const web = globalThis as unknown as {
  fetch(url: string, options: object): Promise<Fetched>;
  AbortController: new () => { signal: { aborted: boolean }; abort(): void };
  Blob: new (parts: unknown[]) => object;
  FormData: new () => { append(name: string, value: unknown, filename?: string): void };
};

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
    options?: CallOptions,
  ): Promise<Result> {
    const url = this.#base + target(route.path, plain(params ?? {}) as Data);
    const media = route.body?.media;
    const type = media && media !== "multipart" ? { "content-type": MEDIA_TYPES[media] } : {};
    const control = new web.AbortController();
    const request = {
      method: route.method,
      headers: { ...type, ...this.#options.headers },
      body: route.body && encode(route.body, body),
      signal: control.signal,
      redirect: "manual",
    };
    const ms = options?.timeoutMs ?? this.#options.timeoutMs ?? 30_000;
    const cancel = after(ms, () => control.abort());
    let response: Fetched, bytes: Uint8Array;
    try {
      response = await web.fetch(url, request);
      bytes = new Uint8Array(await response.arrayBuffer());
    } catch (error) {
      const what = `\`${route.method} ${route.path}\``;
      if (control.signal.aborted) throw new TimeoutError(`${what} took over ${ms} ms`);
      throw new ConnectionLost(DROPPED, `${what} failed: ${String((error as Error).cause ?? error)}`, true);
    } finally {
      cancel();
    }
    const { status, headers } = response;
    return { status, body: decode(route.responses[status], bytes, status), headers } as Result;
  }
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
  if (content.media !== "json") return text;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new StatusError(status, text);
  }
  return validate(content.check, value);
}
