// The little that the client uses of a browser or of Node, so that it compiles without the types of either.

export interface Platform {
  setTimeout(callback: () => void, ms: number): unknown;
  clearTimeout(timer: unknown): void;
  TextEncoder: new () => { encode(text: string): Uint8Array };
  TextDecoder: new (
    label?: string,
    options?: { fatal?: boolean; ignoreBOM?: boolean },
  ) => { decode(bytes: Uint8Array): string };
  crypto: { getRandomValues(bytes: Uint8Array): Uint8Array };
  console: { error(...parts: unknown[]): void };
}

export const platform = globalThis as unknown as Platform;

const LONGEST_TIMER = 2 ** 31 - 1;

/** Returns a function that calls it off. */
export function after(ms: number, callback: () => void): () => void {
  if (ms > LONGEST_TIMER) return () => {};
  const timer = platform.setTimeout(callback, ms);
  return () => platform.clearTimeout(timer);
}

/** Imports a module that only Node has, where a bundler will not look for it. */
export function load<Module>(name: string): Promise<Module> {
  return import(/* webpackIgnore: true */ /* @vite-ignore */ name);
}

export function toBytes(data: string | Uint8Array): Uint8Array {
  return typeof data === "string" ? new platform.TextEncoder().encode(data) : data;
}

export function toText(data: string | Uint8Array): string {
  if (typeof data === "string") return data;
  return new platform.TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(data);
}

export function concat(parts: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** `crypto.randomUUID` is missing from pages that are not served over TLS. */
export function uuid(): string {
  const random = platform.crypto.getRandomValues(new Uint8Array(36));
  return "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, (kind, at: number) =>
    (kind === "x" ? random[at]! & 15 : (random[at]! & 3) | 8).toString(16),
  );
}

/** Wakes whoever waits for some state to change. */
export class Signal {
  #waiting = new Set<() => void>();

  notify(): void {
    for (const wake of this.#waiting) wake();
  }

  /** Resolves to false if the time runs out first. */
  until(condition: () => unknown, ms = Infinity): Promise<boolean> {
    if (condition()) return Promise.resolve(true);
    return new Promise((resolve) => {
      const finish = (held: boolean) => {
        this.#waiting.delete(wake);
        cancel();
        resolve(held);
      };
      const wake = () => void (condition() && finish(true));
      const cancel = after(ms, () => finish(false));
      this.#waiting.add(wake);
    });
  }
}
