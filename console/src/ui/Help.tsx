import { forgetDrafts } from "../state/drafts";
import { attempt } from "../state/notices";
import { http } from "../wire/server";
import { Dialog } from "./Dialog";
import { MODIFIER, shortcuts } from "./shortcuts";

const allKeys = (): [does: string, keys: string[]][] => [
  ["Send, or steer a running agent", ["Enter"]],
  ["Start a new line", ["Shift", "Enter"]],
  ["Stop the agent, from the editor", ["Esc"]],
  ["Pick a command", ["/"]],
  ["Pick a file", ["@"]],
  ...shortcuts().map(({ does, key, shift }): [string, string[]] => [does, [MODIFIER, ...(shift ? ["Shift"] : []), key.toUpperCase()]]),
];

async function signOut(): Promise<void> {
  if (!(await attempt("You are still signed in", http.signOut()))) return;
  forgetDrafts();
  location.reload();
}

export function Help() {
  return (
    <Dialog title="Help">
      {() => (
        <>
          <dl class="keys">{allKeys().map(([does, keys]) => [<dt>{does}</dt>, <dd>{keys.map((key) => <kbd>{key}</kbd>)}</dd>])}</dl>
          <a href="console/licenses.txt" target="_blank">
            Licences of the libraries in this page
          </a>
          <button type="button" class="button" onClick={signOut}>
            Sign out of this browser
          </button>
        </>
      )}
    </Dialog>
  );
}
