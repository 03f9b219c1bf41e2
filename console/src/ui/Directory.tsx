import { useEffect, useState } from "preact/hooks";
import type { DirectoryListing } from "sessionwire-protocol";
import { describe } from "../state/notices";
import type { Session } from "../state/session";
import { Notice } from "../text/Blocks";
import { Dialog } from "./Dialog";
import { Icon } from "./Icon";

/** Moves the session to another directory. */
export function Directory({ session }: { session: Session }) {
  const [listing, setListing] = useState<DirectoryListing>();
  const [error, setError] = useState("");
  const fail = (reason: unknown) => setError(describe(reason));

  function list(path: string): void {
    setError("");
    session.command((client) => client.listDirs({ path })).then(({ directory }) => setListing(directory), fail);
  }

  useEffect(() => list(session.state.value?.cwd ?? "~"), [session]);
  const entries = [...(listing?.parent ? [{ name: "..", path: listing.parent }] : []), ...(listing?.entries ?? [])];
  return (
    <Dialog title="Working directory">
      {(close) => (
        <>
          <p class="mono plain" role="status">{listing?.path}</p>
          <div class="directories">
            {entries.map(({ name, path }) => (
              <button type="button" onClick={() => list(path)}>
                <Icon name="folder" />
                <span class="clip">{name}</span>
              </button>
            ))}
          </div>
          <div role="alert">{error && <Notice severity="error" text={error} />}</div>
          {listing && (
            <button
              type="button"
              class="button primary"
              onClick={() => session.command((client, sessionId) => client.setCwd({ sessionId, value: listing.path })).then(close, fail)}
            >
              Work here
            </button>
          )}
        </>
      )}
    </Dialog>
  );
}
