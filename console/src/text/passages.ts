// Where the words on the screen are in the Markdown that they were drawn from.
// The reader selects the former, and a comment is anchored in the latter.

/** Offsets into the source. `end` is not included. */
export interface Passage {
  start: number;
  end: number;
}

interface Word extends Passage {
  node: Text;
  offset: number;
}

const WORD = /[\p{L}\p{N}\p{M}]+|\S/gu;
/** Source that is never drawn, but has words: a link's target, a fence's language, an item's number, an entity. */
const UNDRAWN = /(?<=\])\([^\s)]*(?: "[^"]*")?\)|(?<=^[ \t>]*(?:```|~~~)).+|(?<=^[ \t>]*)\d+[.)](?= )|&#?\w+;/gm;
/** Inside code, all of it is drawn. */
const CODE = "code";
const ADDED = ".caption, [data-added]";

export class Passages {
  readonly #words: Word[] = [];

  /** Markdown only leaves characters out, so each word is at its first place after the word before. */
  constructor(drawn: Element, source: string) {
    const prose = source.replace(UNDRAWN, (part) => " ".repeat(part.length));
    const walker = document.createTreeWalker(drawn, NodeFilter.SHOW_TEXT);
    let at = 0;
    while (walker.nextNode()) {
      const node = walker.currentNode as Text;
      if (node.parentElement?.closest(ADDED)) continue;
      const inCode = node.parentElement?.closest(CODE);
      const fence = inCode && inCode.parentElement?.matches("pre") && !this.#words.at(-1)?.node.parentElement?.closest(CODE)?.isSameNode(inCode);
      if (fence) at += /^[^\p{L}\p{N}]*?(?:```|~~~).*/u.exec(prose.slice(at))?.[0].length ?? 0;
      for (const { 0: word, index: offset } of node.data.matchAll(WORD)) {
        const start = (inCode ? source : prose).indexOf(word, at);
        if (start >= 0) this.#words.push({ node, offset, start, end: (at = start + word.length) });
      }
    }
  }

  /** The part of the source that a selection covers. What it covers outside this text is ignored. */
  passageOf(range: Range): Passage | undefined {
    const words = this.#words.filter(({ node, offset, start, end }) => {
      if (node === range.startContainer && offset + end - start <= range.startOffset) return false;
      return !(node === range.endContainer && offset >= range.endOffset) && range.intersectsNode(node);
    });
    const [first, last] = [words[0], words.at(-1)];
    if (!first || !last || range.collapsed) return undefined;
    return {
      start: first.start + (first.node === range.startContainer ? Math.max(0, range.startOffset - first.offset) : 0),
      end: last.node === range.endContainer ? Math.min(last.end, last.start + range.endOffset - last.offset) : last.end,
    };
  }

  rangeOf({ start, end }: Passage): Range | undefined {
    const first = this.#words.find((word) => word.end > start);
    const last = this.#words.findLast((word) => word.start < end);
    if (!first || !last || first.start > last.start) return undefined;
    const range = new Range();
    range.setStart(first.node, first.offset + Math.max(0, start - first.start));
    range.setEnd(last.node, last.offset + Math.min(end, last.end) - last.start);
    return range;
  }

  /** As it reads on the screen, on one line. */
  textOf({ start, end }: Passage, source: string): string {
    const words = this.#words.filter((word) => word.end > start && word.start < end);
    const spaced = (word: Word, before?: Word) => (before && /\s/.test(source.slice(before.end, word.start)) ? " " : "");
    return words.map((word, at) => spaced(word, words[at - 1]) + source.slice(Math.max(start, word.start), Math.min(end, word.end))).join("");
  }
}
