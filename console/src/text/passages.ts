// From a selection in drawn Markdown to a comment's anchor, and back.

import type { ReviewAnchor } from "sessionwire-protocol";

const CONTEXT = 24;
/** What the page adds to the text. */
const ADDED = ".caption, [data-added]";
const BLOCK = "p, li, pre, td, th, h1, h2, h3, h4, h5, h6";

interface Run {
  node: Text;
  /** Where it starts in the whole text. */
  start: number;
  block: number;
  blockStart: number;
}

export class Passages {
  readonly #runs: Run[] = [];
  /** As it reads, with a line break between blocks. */
  #text = "";

  constructor(drawn: Element) {
    const walker = document.createTreeWalker(drawn, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
    let [block, blockStart] = [-1, 0];
    let holder: Element | null | undefined;
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      if (node instanceof HTMLBRElement) this.#text += "\n";
      if (!(node instanceof Text) || !node.data || node.parentElement?.closest(ADDED)) continue;
      if (holder !== (holder = node.parentElement?.closest(BLOCK))) {
        if (this.#text) this.#text += "\n";
        [block, blockStart] = [block + 1, this.#text.length];
      }
      this.#runs.push({ node, start: this.#text.length, block, blockStart });
      this.#text += node.data;
    }
  }

  /** What the range covers outside this text is left out, and so is space at its ends. */
  anchorOf(range: Range): ReviewAnchor | undefined {
    const runs = this.#runs.filter(({ node }) => range.intersectsNode(node));
    const [head, tail] = [runs[0], runs.at(-1)];
    if (!head || !tail) return undefined;
    const from = head.start + (head.node === range.startContainer ? range.startOffset : 0);
    const covered = this.#text.slice(from, tail.start + (tail.node === range.endContainer ? range.endOffset : tail.node.length));
    const quote = covered.trim();
    if (!quote) return undefined;
    const start = from + covered.indexOf(quote);
    const end = start + quote.length;
    const [first, last] = [this.#runAt(start), this.#runAt(end - 1)];
    return {
      quote,
      // Half of a surrogate pair is not text.
      prefix: this.#text.slice(Math.max(0, start - CONTEXT), start).replace(/^\p{Surrogate}/u, ""),
      suffix: this.#text.slice(end, end + CONTEXT).replace(/\p{Surrogate}$/u, ""),
      blockIndex: first.block,
      start: start - first.blockStart,
      end: end - last.blockStart,
      ...(last.block !== first.block && { endBlockIndex: last.block }),
    };
  }

  /** Another client may have quoted the Markdown itself, so the second try is by letters and digits alone. */
  rangeOf(anchor: ReviewAnchor): Range | undefined {
    return this.#find(anchor, /\S/g) ?? this.#find(anchor, /[\p{L}\p{N}]/gu);
  }

  #find({ quote, prefix, suffix, blockIndex, start }: ReviewAnchor, counted: RegExp): Range | undefined {
    const reduce = (text: string) => text.match(counted)?.join("") ?? "";
    const places = [...this.#text.matchAll(counted)].flatMap(({ 0: found, index }) => (found.length > 1 ? [index, index + 1] : index));
    const [text, wanted, before, after] = [reduce(this.#text), reduce(quote), reduce(prefix), reduce(suffix)];
    let best: { at: number; score: number } | undefined;
    for (let at = wanted ? text.indexOf(wanted) : -1; at >= 0; at = text.indexOf(wanted, at + 1)) {
      const run = this.#runAt(places[at]!);
      const placed = run.block === blockIndex && places[at]! - run.blockStart === start;
      const score = Number(text.endsWith(before, at)) + Number(text.startsWith(after, at + wanted.length)) + Number(placed) / 2;
      if (!best || score > best.score) best = { at, score };
    }
    if (!best) return undefined;
    const [from, to] = [places[best.at]!, places[best.at + wanted.length - 1]!];
    const [first, last] = [this.#runAt(from), this.#runAt(to)];
    const range = new Range();
    range.setStart(first.node, from - first.start);
    range.setEnd(last.node, to + 1 - last.start);
    return range;
  }

  #runAt(place: number): Run {
    return this.#runs.findLast(({ start }) => start <= place) ?? this.#runs[0]!;
  }
}
