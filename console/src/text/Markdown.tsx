// Markdown's tokens become elements one by one. No string is ever parsed as HTML.

import markdownIt, { type Token } from "markdown-it";
import { type ComponentChild, h } from "preact";
import { useMemo } from "preact/hooks";
import { Code } from "./Code";
import { Link } from "./Link";

const parser = markdownIt({ html: false, linkify: true, breaks: true });
parser.linkify.set({ fuzzyLink: false }); // or `setup.py` would be a link

export function Markdown({ text }: { text: string }) {
  return useMemo(() => <div class="markdown">{draw(parser.parse(text, {}))}</div>, [text]);
}

function draw(tokens: Token[]): ComponentChild[] {
  let siblings: ComponentChild[] = [];
  const open: [Token, ComponentChild[]][] = [];
  for (const token of tokens) {
    if (token.nesting === 1) {
      open.push([token, siblings]);
      siblings = [];
    } else if (token.nesting === -1) {
      const [opener, outer] = open.pop() ?? [token, []];
      outer.push(container(opener, siblings));
      siblings = outer;
    } else {
      siblings.push(leaf(token));
    }
  }
  return siblings;
}

function container(token: Token, children: ComponentChild[]): ComponentChild {
  if (token.hidden) return children;
  switch (token.tag) {
    case "a":
      return <Link href={attribute(token, "href")}>{children}</Link>;
    case "ol":
      return <ol start={Number(attribute(token, "start") || 1)}>{children}</ol>;
    case "table":
      return (
        <div class="table" tabIndex={0}>
          <table>{children}</table>
        </div>
      );
    case "td":
    case "th":
      return h(token.tag, { class: attribute(token, "style").replace("text-align:", "align-") }, children);
    default:
      return h(token.tag, null, children);
  }
}

function leaf(token: Token): ComponentChild {
  switch (token.type) {
    case "inline":
      return draw(token.children ?? []);
    case "fence":
    case "code_block":
      // This is how an agent replies to a comment.
      if (/^reply(\s|$)/.test(token.info.trim())) {
        return (
          <div class="reply">
            <small data-added>Reply to your comment</small>
            <p class="plain">{token.content.trimEnd()}</p>
          </div>
        );
      }
      return <Code text={token.content} lang={token.info.trim().split(/\s/)[0] ?? ""} />;
    case "code_inline":
      return <code>{token.content}</code>;
    case "softbreak":
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    case "image":
      // Loading it would tell its host whatever the agent put in the address.
      return (
        <Link href={attribute(token, "src")}>
          <span data-added>Image: {!token.content && attribute(token, "src")}</span>
          {token.content}
        </Link>
      );
    default:
      return token.content;
  }
}

function attribute(token: Token, name: string): string {
  return String(token.attrGet(name) ?? "");
}
