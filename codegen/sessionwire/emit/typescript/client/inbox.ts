import { Signal } from "./platform.js";

type Item = [value: unknown, size: number];

/** Events that have arrived and have not been read. */
export class Inbox {
  readonly limit: number;
  /** Two stacks make a queue whose every step is cheap. */
  #newer: Item[] = [];
  #older: Item[] = [];
  #size = 0;
  #end: { error: unknown } | undefined;
  readonly #changed = new Signal();

  constructor(limit: number) {
    this.limit = limit;
  }

  get full(): boolean {
    return this.limit > 0 && this.#size >= this.limit;
  }

  /** An error is thrown in its turn. */
  put(value: unknown, size: number): void {
    if (!this.limit) return;
    this.#newer.push([value, size]);
    this.#size += size;
    this.#changed.notify();
  }

  end(error: unknown): void {
    this.#end = { error };
    this.#changed.notify();
  }

  async next(): Promise<IteratorResult<unknown, undefined>> {
    for (;;) {
      if (!this.#older.length) [this.#older, this.#newer] = [this.#newer.reverse(), []];
      const item = this.#older.pop();
      if (item) {
        this.#size -= item[1];
        this.#changed.notify();
        if (item[0] instanceof Error) throw item[0];
        return { done: false, value: item[0] };
      }
      if (this.#end?.error) throw this.#end.error;
      if (this.#end) return { done: true, value: undefined };
      await this.#changed.until(() => this.#newer.length || this.#end);
    }
  }

  /** Waits until half of the limit is free. */
  async room(): Promise<void> {
    await this.#changed.until(() => this.#size <= this.limit / 2 || this.#end);
  }
}
