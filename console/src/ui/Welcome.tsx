import { useEffect, useState } from "preact/hooks";
import type { PickerItem } from "sessionwire-protocol";
import { focusOn } from "../state/layout";
import { draft } from "../state/navigation";
import type { Session } from "../state/session";
import { connection } from "../wire/connection";
import { asCommand } from "./Picker";

/** What an empty session shows. */
export function Welcome({ session }: { session: Session }) {
  const [commands, setCommands] = useState<PickerItem[]>([]);
  useEffect(() => {
    session
      .command((client, sessionId) => client.pickCommands({ sessionId, query: "", limit: 6 }))
      .then(({ items = [] }) => setCommands(items), () => {});
  }, [session, connection.value]);

  function begin({ value }: PickerItem): void {
    draft.value.write(`${asCommand(value)} ${draft.value.text.value}`);
    focusOn("editor");
  }

  return (
    <div class="welcome">
      <img src="console/icon.svg" alt="" width={44} height={44} />
      <h2>What shall we work on?</h2>
      <p>
        The agent keeps going when you close this tab, and the session opens on any device. Type <kbd>@</kbd> to
        name a file or <kbd>/</kbd> for a command, and write while it works to steer it.
      </p>
      <div class="starters">
        {commands.map((item) => (
          <button type="button" onClick={() => begin(item)}>
            <span class="mono clip">{item.label}</span>
            <span class="tone-muted clip">{item.description}</span>
          </button>
        ))}
      </div>
    </div>
  );
}
