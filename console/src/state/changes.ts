import { signal } from "@preact/signals";

const INTERVAL_MS = 30;

/** For plain data that changes faster than it is worth drawing. */
export class Changes {
  readonly #count = signal(0);
  #due = false;

  /** A component that calls this is drawn again after a change. */
  watch(): number {
    return this.#count.value;
  }

  note(): void {
    if (this.#due) return;
    this.#due = true;
    setTimeout(() => {
      this.#due = false;
      this.#count.value++;
    }, INTERVAL_MS);
  }
}
