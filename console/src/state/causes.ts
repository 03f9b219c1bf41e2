// Why a tool was called, from the journal. A durable event's `seq` is its sequence there.

import type { JournalEvent } from "sessionwire-protocol";
import { ask } from "../wire/connection";

/** A chain has some ten events for each step of a run. */
const MOST_PAGES = 10;

export interface Causes {
  /** In the order that they happened. */
  events: JournalEvent[];
  /** Whether the chain goes further back. */
  more: boolean;
}

export async function causesOf(seq: number): Promise<Causes> {
  const [last] = (await ask((client) => client.journalQuery({ after_sequence: seq - 1, limit: 1 }))).events;
  if (last?.sequence !== seq) throw new Error("the journal does not have this call");
  const events: JournalEvent[] = [];
  let next: string | undefined = last.event_id;
  for (let pages = 0; next && pages < MOST_PAGES; pages++) {
    const event_id: string = next;
    const page = await ask((client) => client.journalCausalChain({ event_id }));
    events.unshift(...page.events);
    next = page.more ? page.events[0]?.caused_by : undefined;
  }
  if (last.type === "TOOL_EXECUTION_END") events.push(...(await answersTo(last)), ...(await changesBy(last)));
  return { events: events.sort((a, b) => a.sequence - b.sequence), more: next !== undefined };
}

/** Permission is a branch off the chain, from the start of the call. */
async function answersTo({ caused_by, sequence, thread_id }: JournalEvent): Promise<JournalEvent[]> {
  if (!caused_by) return [];
  const types = ["USER_APPROVAL", "USER_REJECTION"];
  return (await ask((client) => client.journalQuery({ caused_by, thread_id, types, before_sequence: sequence }))).events;
}

async function changesBy({ event_id }: JournalEvent): Promise<JournalEvent[]> {
  const { events } = await ask((client) => client.journalQuery({ caused_by: event_id, types: ["FILE_MUTATION_APPLIED"] }));
  return events.filter(({ caused_by }) => caused_by === event_id); // the rest are by later calls
}
