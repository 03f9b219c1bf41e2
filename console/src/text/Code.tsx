import { useMemo } from "preact/hooks";
import { CopyButton } from "../ui/Button";
import { highlight } from "./highlight";

export function Code({ text, lang, startLine }: { text: string; lang: string; startLine?: number }) {
  return useMemo(() => {
    const shown = text.replace(/\n$/, "");
    return (
      <div class="code">
        <div class="caption">
          <span class="clip">{lang || "text"}</span>
          <CopyButton label="Copy code" text={text} />
        </div>
        <pre tabIndex={0}>
          {startLine !== undefined && (
            <span class="numbers" aria-hidden="true">
              {shown.split("\n").map((_, index) => startLine + index).join("\n")}
            </span>
          )}
          <code>{highlight(shown, lang)}</code>
        </pre>
      </div>
    );
  }, [text, lang, startLine]);
}
