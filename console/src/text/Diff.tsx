import { type ComponentChild, createContext } from "preact";
import { useContext } from "preact/hooks";
import type { DiffHunk, DiffLine } from "sessionwire-protocol";

const SIGNS = { context: " ", added: "+", removed: "-" };

/** Shows why a file changed, where that can be known. */
export const AskWhy = createContext<((path: string) => void) | undefined>(undefined);

export function Diff({ path, hunks }: { path: string; hunks: DiffHunk[] }) {
  const why = useContext(AskWhy);
  return (
    <div class="code diff">
      <div class="caption">
        <span class="clip">{path}</span>
        {why && (
          <button type="button" class="link" onClick={() => why(path)}>
            Why this change?
          </button>
        )}
      </div>
      <div class="lines" tabIndex={0}>
        <table>
          {hunks.map((hunk) => (
            <tbody>
              {hunk.lines.map((line) => (
                <tr class={line.kind}>
                  <td class="numbers">{line.oldLine}</td>
                  <td class="numbers">{line.newLine}</td>
                  <td class="sign">{SIGNS[line.kind]}</td>
                  <td class="line">{emphasised(line)}</td>
                </tr>
              ))}
            </tbody>
          ))}
        </table>
      </div>
    </div>
  );
}

/** Ranges may overlap or be out of order. Each character is still shown once. */
function emphasised({ text, emphasis = [] }: DiffLine): ComponentChild[] {
  const parts: ComponentChild[] = [];
  let at = 0;
  for (const range of emphasis.toSorted((a, b) => a.start - b.start)) {
    const start = Math.max(range.start, at);
    if (range.end <= start) continue;
    parts.push(text.slice(at, start), <mark>{text.slice(start, range.end)}</mark>);
    at = range.end;
  }
  return [...parts, text.slice(at)];
}
