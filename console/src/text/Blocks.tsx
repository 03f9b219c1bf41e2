// The view blocks of a tool call. A new kind in the spec fails the type check until it is drawn here.

import type { JSX } from "preact";
import type { AttachmentView, ImageType, NoticeSeverity, Span, ViewBlock } from "sessionwire-protocol";
import { Icon } from "../ui/Icon";
import { fileAddress } from "../wire/server";
import { Code } from "./Code";
import { Diff } from "./Diff";
import { Link } from "./Link";
import { Markdown } from "./Markdown";

const EXTENSIONS: Record<ImageType, string> = {
  "image/png": "png",
  "image/jpeg": "jpg",
  "image/gif": "gif",
  "image/webp": "webp",
};

export function Blocks({ blocks }: { blocks: ViewBlock[] }) {
  return (
    <div class="blocks">
      {blocks.map((block) => (
        <div data-block={block.kind}>{draw(block)}</div>
      ))}
    </div>
  );
}

function draw(block: ViewBlock): JSX.Element {
  switch (block.kind) {
    case "text":
      return drawSpan(block);
    case "markdown":
      return <Markdown text={block.text} />;
    case "spans":
      return <>{block.spans.map(drawSpan)}</>;
    case "section":
      return (
        <div class="section">
          <div class="section-label">
            {block.icon && <Icon name={block.icon} />}
            {block.label}
          </div>
          <Blocks blocks={block.content} />
        </div>
      );
    case "code":
      return <Code text={block.text} lang={block.lang} startLine={block.startLine} />;
    case "diff":
      return <Diff path={block.path} hunks={block.hunks} />;
    case "file":
      return (
        <span class="mono">
          {block.path}
          {block.range && <span class="tone-muted">{`:${block.range[0]}–${block.range[1] ?? "end"}`}</span>}
          {block.truncated && <span class="tone-muted"> (in part)</span>}
        </span>
      );
    case "list": {
      const items = block.items.map((item) => <li data-block={item.kind}>{draw(item)}</li>);
      return block.ordered ? <ol>{items}</ol> : <ul>{items}</ul>;
    }
    case "kv":
      return <dl>{block.pairs.map(([name, value]) => [<dt>{name}</dt>, <dd>{value}</dd>])}</dl>;
    case "link":
      return <Link href={block.href}>{block.label || block.href}</Link>;
    case "attachment":
      return <Attachment file={block} />;
    case "image": {
      const src = fileAddress(`/image/${encodeURIComponent(block.sha256)}.${EXTENSIONS[block.mimeType]}`);
      return (
        <a href={src} target="_blank" class="picture">
          <img src={src} alt={block.alt} width={block.width} height={block.height} loading="lazy" />
        </a>
      );
    }
    case "notice":
      return <Notice severity={block.severity} text={block.text} />;
  }
}

function drawSpan({ text, tone = "default", strike, strong, code }: Span) {
  // A text block may carry fields that the spec does not know, so only `true` counts.
  const styles = Object.entries({ strike, strong, mono: code }).flatMap(([name, on]) => (on === true ? name : []));
  return <span class={["plain", `tone-${tone}`, ...styles].join(" ")}>{text}</span>;
}

export function Notice({ severity, text }: { severity: NoticeSeverity; text: string }) {
  return (
    <div class={`notice ${severity}`}>
      <Icon name={severity === "info" ? "info" : "warning"} />
      <span class="plain">{text}</span>
    </div>
  );
}

export function Attachment({ file }: { file: AttachmentView }) {
  const href = fileAddress(file.url);
  if (href && file.isImage) {
    return (
      <a href={href} target="_blank" class="picture">
        <img src={href} alt={file.name} loading="lazy" />
      </a>
    );
  }
  return (
    <a class="chip" href={href} download={file.name}>
      <Icon name="file" />
      <span class="clip">{file.name}</span>
    </a>
  );
}
