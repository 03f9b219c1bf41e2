import { useMemo, useState } from "preact/hooks";
import { Code } from "../text/Code";
import { clearFrames, type Frame, frameChanges, frames, KEPT_FRAMES } from "../wire/frames";
import { Disclosure } from "./Disclosure";
import { useFollowing } from "./following";
import { Icon } from "./Icon";

export function Frames() {
  frameChanges.watch();
  const [filter, setFilter] = useState("");
  const { box } = useFollowing();
  const shown = frames.filter(({ text }) => text.includes(filter));
  return (
    <>
      <div class="frame-tools">
        <input
          type="search"
          aria-label="Filter frames"
          placeholder={`Filter the last ${KEPT_FRAMES} frames`}
          value={filter}
          onInput={({ currentTarget }) => setFilter(currentTarget.value)}
        />
        <button type="button" class="button" onClick={clearFrames}>
          Clear
        </button>
      </div>
      <div class="scroller" ref={box}>
        <div>
          {shown.map((frame) => (
            <Row key={frame.key} frame={frame} />
          ))}
          {!shown.length && <p class="nothing">{filter ? "No frame matches." : "Frames show here as they cross the socket."}</p>}
        </div>
      </div>
    </>
  );
}

function Row({ frame }: { frame: Frame }) {
  return useMemo(() => {
    const { direction, at, text, length } = frame;
    const summary = (
      <>
        <span role="img" aria-label={direction}>
          <Icon name={direction === "sent" ? "up" : "down"} />
        </span>
        <span class="strong">{/"type":\s*"(\w{1,40})"/.exec(text)?.[1] ?? "?"}</span>
        <span class="clip tone-muted spacer">{text.slice(0, 160)}</span>
        <time class="tone-muted">{new Date(at).toTimeString().slice(0, 8)}</time>
      </>
    );
    const cut = `${text}\n… and ${(length - text.length).toLocaleString()} more characters`;
    return (
      <Disclosure class={`frame ${direction}`} summary={summary}>
        {() => <Code lang="json" text={length > text.length ? cut : indented(text)} />}
      </Disclosure>
    );
  }, [frame]);
}

function indented(text: string): string {
  try {
    return JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    return text;
  }
}
