// Connects, and hands each event to the state that it concerns.

import type { Event } from "sessionwire-protocol/client";
import { connect, connection } from "../wire/connection";
import { applyToCatalogue, listSessions } from "./catalogue";
import { panel } from "./layout";
import { join, readAddress, takeAttached, takeDrop, takeUserMessage } from "./navigation";
import { report } from "./notices";
import { applyToPermissions, watchPermissions } from "./permissions";
import { applyToReview, followReview, refreshReview } from "./review";
import { current } from "./session";
import { applyToSubagent } from "./subagent";

export function start(): void {
  readAddress();
  addEventListener("hashchange", readAddress);
  addEventListener("focus", refreshReview); // another tab may have begun the thread
  connection.subscribe((state) => {
    if (state !== "online") return takeDrop();
    watchPermissions();
    followReview();
    void join();
    void listSessions();
    void current.value?.listModels();
  });
  current.subscribe(() => {
    if (panel.value?.kind !== "frames") panel.value = undefined; // the others show a part of one session
    followReview();
  });
  void connect(take);
}

function take(event: Event): void {
  if (event.type === "attached") takeAttached(event);
  if (event.type === "subagent_events") applyToSubagent(event);
  if (event.type === "error") report("The server reports", event.message);
  if (event.type === "update_state" && event.phase === "failed") report("The server's update failed", event.error);
  applyToCatalogue(event);
  applyToPermissions(event);
  applyToReview(event);
  const session = current.value;
  session?.apply(event);
  if (session && event.type === "message" && event.role === "user") takeUserMessage(session);
}
