"""Text as Telegram takes it: plain, with entities beside it, so that nothing ever needs escaping."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

MAX_UNITS = 4096
"""Of UTF-16, in one message."""
MAX_ENTITIES = 100

_MARKDOWN = MarkdownIt("js-default")
_STYLES = {"strong": "bold", "heading": "bold", "em": "italic", "s": "strikethrough"}


class Style(NamedTuple):
    """A stretch of text. It counts characters in `Styled`, and UTF-16 units in a `Piece`."""

    type: str
    start: int
    end: int
    detail: str | None = None
    """A link's address, or the language of a block of code."""


class Piece(NamedTuple):
    """What fits in one message."""

    text: str
    styles: tuple[Style, ...] = ()

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()[:16]


def units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


@dataclass
class Styled:
    parts: list[str] = field(default_factory=list)
    styles: list[Style] = field(default_factory=list)
    length: int = 0
    _source: list[str] = field(default_factory=list)

    def add(self, text: str, style: str | None = None, detail: str | None = None) -> "Styled":
        start = self.length
        self.parts.append(text.replace("\0", "\ufffd"))
        self.length += len(text)
        if style:
            self._mark(style, start, detail)
        return self

    def paragraph(self) -> "Styled":
        return self.add("\n\n") if self.length else self

    @classmethod
    def markdown(cls, source: str) -> "Styled":
        text = cls(_source=re.split(r"\r\n?|\n", source))
        try:
            text._blocks(SyntaxTreeNode(_MARKDOWN.parse(source)), "\n\n", "")
        except RecursionError:
            return cls().add(source)
        return text

    def pieces(self) -> list[Piece]:
        """None is blank, or has blanks at an end, which Telegram would drop."""
        return list(self._split("".join(self.parts)))

    def _split(self, text: str) -> Iterator[Piece]:
        start = 0
        styles = sorted(self.styles, key=lambda style: (style.start, -style.end))
        while start < len(text):
            styles = [style for style in styles if style.end > start]
            end = _end_of_piece(text, start)
            if len(styles) > MAX_ENTITIES and styles[MAX_ENTITIES].start > start:
                end = min(end, styles[MAX_ENTITIES].start)
            if shown := text[start:end].strip():
                first = text.index(shown[0], start)
                yield Piece(shown, tuple(_within(shown, first, styles[:MAX_ENTITIES])))
            start = end

    def _mark(self, style: str, start: int, detail: str | None = None) -> None:
        if start < self.length:
            self.styles.append(Style(style, start, self.length, detail))

    def _blocks(self, parent: SyntaxTreeNode, gap: str, indent: str) -> None:
        for index, node in enumerate(parent.children):
            self.add(gap + indent if index else "")
            self._node(node, indent)

    def _node(self, node: SyntaxTreeNode, indent: str) -> None:
        start = self.length
        match node.type:
            case "text":
                self.add(node.content)
            case "softbreak" | "hardbreak":
                self.add("\n" + indent)
            case "code_inline":
                self.add(node.content, "code")
            case "fence" | "code_block":
                self.add(node.content.removesuffix("\n"), "pre", next(iter(node.info.split()), None))
            case "table" if node.map:  # Telegram has none, and in fixed width its columns may still line up
                self.add("\n".join(self._source[slice(*node.map)]), "pre")
            case "hr":
                self.add("———")
            case "bullet_list" | "ordered_list":
                self._blocks(node, "\n", indent)
            case "list_item":
                self.add(f"{node.info}. " if node.info else "• ")
                self._blocks(node, "\n", indent + "  ")
            case "blockquote":
                self._blocks(node, "\n\n", indent)
                # Telegram has no quote within a quote.
                self.styles = [s for s in self.styles if s.type != "blockquote" or s.start < start]
                self._mark("blockquote", start)
            case _:
                for child in node.children:
                    self._node(child, indent)
                if node.type in _STYLES:
                    self._mark(_STYLES[node.type], start)
                elif node.type in ("link", "image"):
                    self._link(str(node.attrs.get("href") or node.attrs.get("src") or ""), start)

    def _link(self, address: str, start: int) -> None:
        if address.startswith(("http://", "https://")) and start < self.length:
            self._mark("text_link", start, address)
        elif address:
            self.add(f" ({address})")


def _end_of_piece(text: str, start: int) -> int:
    """After a line or a word if one ends in the second half, and never inside a character."""
    window = (
        text[start : start + MAX_UNITS].encode("utf-16-le")[: 2 * MAX_UNITS].decode("utf-16-le", "ignore")
    )
    if start + len(window) < len(text):
        for gap in "\n ":
            if (at := window.rfind(gap)) > len(window) // 2:
                return start + at + 1
    return start + len(window)


def _within(shown: str, first: int, styles: list[Style]) -> Iterator[Style]:
    for style in styles:
        start, end = max(style.start - first, 0), min(style.end - first, len(shown))
        if start < end:
            yield style._replace(start=units(shown[:start]), end=units(shown[:end]))
