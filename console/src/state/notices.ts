// What the user is told outside the transcript.

import { signal } from "@preact/signals";

const MOST_SHOWN = 3;

export const problems = signal<string[]>([]);
/** For screen readers only. */
export const announcement = signal("");

export function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function report(what: string, error: unknown): void {
  const text = `${what}: ${describe(error)}`;
  problems.value = [...problems.value.filter((other) => other !== text), text].slice(-MOST_SHOWN);
}

export function dismiss(text: string): void {
  problems.value = problems.value.filter((other) => other !== text);
}

/** Waits for some work, and reports its failure under the heading `what`. */
export async function attempt<Result>(what: string, work: Promise<Result>): Promise<Result | undefined> {
  try {
    return await work;
  } catch (error) {
    report(what, error);
    return undefined;
  }
}
