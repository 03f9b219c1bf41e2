"""Markdown to HTML. Of raw HTML, only the few tags that the docs target writes are kept; the rest is text."""

import html
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from sessionwire.emit.site.document import Document, Section

_MARK = re.compile(r'<a id="([^"<>]*)">')
_KEPT_TAGS = frozenset({"<code>", "</code>", "<br>", "<kbd>", "</kbd>"})
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_FORMATTER = HtmlFormatter(nowrap=True)


@cache
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None


def coloured(source: str, language: str, _attributes: str = "") -> str:
    lexer = _lexer(language)
    return highlight(source, lexer, _FORMATTER) if lexer else html.escape(source)


_MARKDOWN = MarkdownIt("commonmark", {"highlight": coloured}).enable(["table", "strikethrough"])


def links_in_tables(source: str) -> Iterator[tuple[str, str]]:
    """The target of each link in a table's cell, after the nearest heading above it."""
    heading = ""
    for holder, line in pairwise(_MARKDOWN.parse(source)):
        if holder.type == "heading_open":
            heading = _words(line)
        elif holder.type in ("th_open", "td_open"):
            links = (token for token in line.children or [] if token.type == "link_open")
            yield from ((heading, str(link.attrs["href"])) for link in links)


@dataclass
class Renderer:
    """Renders one page."""

    link: Callable[[str], str | None]
    """Where a link of the source leads in the site. None leaves only its words."""
    image: Callable[[str], str | None] = lambda _: None
    """An image as a `data:` URL. None leaves only its description."""
    _taken: set[str] = field(default_factory=lambda: {"-content", "-menu", "-results"})

    def inline(self, source: str) -> str:
        (line,) = _MARKDOWN.parseInline(source)
        self._clean(line)
        return _html([line])

    def document(self, path: str, source: str, figures: Mapping[str, str] | None = None) -> Document:
        """`figures` holds HTML by anchor, each to follow the first paragraph under its heading."""
        tokens = _MARKDOWN.parse(source)
        for index, token in enumerate(tokens):
            if token.type == "inline":
                self._clean(token, tokens[index - 1])
            elif token.type == "html_block":
                words = _COMMENT.sub("", token.content).strip()
                token.content = words and f"<p>{html.escape(words)}</p>\n"
        sections = self._sections(tokens)
        _label_cells(tokens)
        title = next((section.title for section in sections if section.level == 1), path)
        body = _html(list(_decorated(tokens, figures or {})))
        return Document(path=path, title=title, label=title, html=body, sections=sections)

    def _clean(self, line: Token, holder: Token | None = None) -> None:
        """Point links into the site, disarm raw HTML, and move an anchor to the element that holds it."""
        children = line.children or []
        if holder and len(children) > 1 and children[0].type == children[1].type == "html_inline":
            mark = _MARK.fullmatch(children[0].content)
            if mark and children[1].content == "</a>":
                holder.attrSet("id", html.unescape(mark[1]))
                self._taken.add(html.unescape(mark[1]))
                del children[:2]
        unlinked = False
        for token in children:
            if token.type == "link_open":
                target = self.link(str(token.attrs["href"]))
                token.attrSet("href", target or "")
                token.hidden = unlinked = target is None
            elif token.type == "link_close":
                token.hidden = unlinked
            elif token.type == "image" and (data := self.image(str(token.attrs["src"]))):
                token.attrSet("src", data)
            elif token.type == "image" or (token.type == "html_inline" and token.content not in _KEPT_TAGS):
                token.type, token.content = "text", _COMMENT.sub("", token.content)

    def _sections(self, tokens: Sequence[Token]) -> list[Section]:
        sections = [Section("", "", 0)]
        for index, token in enumerate(tokens):
            anchor = str(token.attrs.get("id", ""))
            if anchor or token.type == "heading_open":
                title = _words(tokens[index + 1])
                level = int(token.tag[1]) if token.type == "heading_open" else 0
                token.attrSet("id", anchor or self._slug(title))
                sections.append(Section(str(token.attrs["id"]), title, level, anchor.partition("-")[0]))
            elif token.type == "inline" and tokens[index - 1].tag != "th":
                if "id" not in tokens[index - 1].attrs:
                    sections[-1].text += f"{_words(token)} "
            elif token.type == "fence" and not sections[-1].kind:
                sections[-1].text += f"{token.content} "
        for section in sections:
            section.text = " ".join(section.text.split())
        return [section for section in sections if section.title or section.text]

    def _slug(self, title: str) -> str:
        """The anchor that GitHub gives a heading, so that one link serves both."""
        stem = slug = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") or "section"
        count = 0
        while slug in self._taken:
            count += 1
            slug = f"{stem}-{count}"
        self._taken.add(slug)
        return slug


def _words(line: Token) -> str:
    return "".join(
        " " if token.type == "softbreak" else token.content
        for token in line.children or ()
        if token.type in ("text", "code_inline", "softbreak")
    ).strip()


def _label_cells(tokens: Sequence[Token]) -> None:
    """Give each cell its column's title, for when a narrow screen stacks the cells of a row."""
    header: list[str] = []
    column = 0
    for index, token in enumerate(tokens):
        if token.type == "table_open":
            header, table = [], token
        elif token.type == "tr_open":
            column = 0
        elif token.type == "th_open":
            header.append(_words(tokens[index + 1]))
            table.attrSet("class", "wide" if len(header) > 2 else "narrow")
        elif token.type == "td_open":
            token.attrSet("data-label", header[column])
            column += 1


def _decorated(tokens: Sequence[Token], figures: Mapping[str, str]) -> Iterator[Token]:
    anchor, waiting = "", None
    for token in tokens:
        if token.type == "heading_open":
            if waiting:
                yield _raw(waiting)
            anchor = str(token.attrs["id"])
            waiting = figures.get(anchor)
        elif token.type == "heading_close":
            target = quote(anchor, errors="backslashreplace")
            yield _raw(f'<a class="permalink" href="#{target}" aria-label="Link to this section"></a>')
        elif token.type == "table_open":
            yield _raw('<div class="table">')
        elif waiting and token.type == "ordered_list_open":
            yield _raw(waiting)
            waiting = None
        yield token
        if token.type == "table_close":
            yield _raw("</div>")
        elif waiting and token.type == "paragraph_close" and token.level == 0:
            yield _raw(waiting)
            waiting = None


def _raw(markup: str) -> Token:
    return Token("html_block", "", 0, content=markup)


def _html(tokens: Sequence[Token]) -> str:
    rendered: str = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    return rendered
