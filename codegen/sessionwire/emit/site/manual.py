"""The pages that people wrote: a project's README.md and docs/*.md, and the files that they link to."""

import base64
import html
import os
import posixpath
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from pygments.lexers import find_lexer_class_for_filename

from sessionwire.emit.site.document import Chapter, Document, SiteError, relative
from sessionwire.emit.site.render import Renderer, coloured, links_in_tables
from sessionwire.spec.text import open_text

MAX_FILE_BYTES = 4 * 2**20
_README = "README.md"
_IMAGES = {".gif": "gif", ".jpeg": "jpeg", ".jpg": "jpeg", ".png": "png", ".svg": "svg+xml", ".webp": "webp"}


class Manual:
    """Files are known by their paths from the project's folder, and nothing outside it is read."""

    def __init__(self, folder: Path) -> None:
        self.warnings: list[str] = []
        """Links and images that the site could not keep."""
        self._folder = folder
        self._pages = {_README: "index.html"}
        for path in sorted(folder.glob("docs/[!.]*.md")):
            self._pages[f"docs/{path.name}"] = f"manual/{path.stem}.html"
        self._generated: dict[str, str] = {}
        self._listings: dict[str, Document] = {}
        self._groups = {_README: ""}
        """The pages that the README's tables name, in order, each with the heading above its table."""

    def chapter(self, protocol: Chapter) -> Chapter:
        """Pages come in the order of the README's tables, grouped by its headings, and then by name."""
        self._generated = {f"{Path(page.path).stem}.md": page.path for page in protocol.documents}
        for heading, link in links_in_tables(self._text(_README)):
            if (name := _target(_README, link)) in self._pages:
                self._groups.setdefault(name, heading)
        names = list(self._groups | dict.fromkeys(self._pages))
        documents = [self._document(name) for name in names]
        if len(set(self._groups.values()) - {""}) > 1:
            for name, document in zip(names, documents, strict=True):
                document.group = self._groups.get(name, "More")
        documents[0].label = "Introduction"
        return Chapter("Manual", [*documents, *self._listings.values()])

    def _document(self, name: str) -> Document:
        renderer = Renderer(link=partial(self._link, name), image=partial(self._image, name))
        return renderer.document(self._pages[name], self._text(name))

    def _link(self, origin: str, link: str) -> str | None:
        if link.startswith("#") or _is_outside(link):
            return link
        name, (_, mark, fragment) = _target(origin, link), link.partition("#")
        if page := self._pages.get(name) or self._generated_page(name):
            return relative(self._pages[origin], page) + mark + fragment
        try:
            return relative(self._pages[origin], self._listing(name).path)
        except SiteError as error:
            self.warnings.append(f"{self._folder / origin}: a link is left as text: {error}")
            return None

    def _generated_page(self, name: str) -> str | None:
        """A link to what `sessionwire generate` wrote leads to the same page of the site."""
        folder, _, file = name.rpartition("/")
        return self._generated.get(file) if folder.endswith("/docs") else None

    def _listing(self, name: str) -> Document:
        if name not in self._listings:
            lexer = find_lexer_class_for_filename(name)
            source = coloured(self._text(name), lexer.aliases[0] if lexer and lexer.aliases else "text")
            self._listings[name] = Document(
                path=f"files/{'/'.join(_unhidden(part) for part in name.split('/'))}.html",
                title=name,
                label=name,
                html=f"<h1>{html.escape(name)}</h1>\n<pre><code>{source}</code></pre>",
                sections=[],
                listed=False,
                searched=False,
            )
        return self._listings[name]

    def _image(self, origin: str, link: str) -> str | None:
        name = _target(origin, link)
        try:
            if _is_outside(link) or not (kind := _IMAGES.get(posixpath.splitext(name)[1].lower())):
                raise SiteError(f"{link} is not an image file of the project")
            return f"data:image/{kind};base64,{base64.b64encode(self._file(name).read_bytes()).decode()}"
        except SiteError as error:
            self.warnings.append(f"{self._folder / origin}: an image is left out: {error}")
            return None

    def _text(self, name: str) -> str:
        try:
            with open_text(self._file(name)) as stream:
                return stream.read()
        except UnicodeError:
            raise SiteError(f"{self._folder / name} is not text in UTF-8, UTF-16 or UTF-32") from None

    def _file(self, name: str) -> Path:
        path = self._folder / name
        if not os.path.isfile(path) or not os.access(path, os.R_OK):
            raise SiteError(f"{path} is not a file that can be read")
        if name.startswith("../") or not path.resolve().is_relative_to(self._folder.resolve()):
            raise SiteError(f"{path} is outside {self._folder}")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SiteError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MiB")
        return path


def _is_outside(link: str) -> bool:
    return link.startswith("//") or ":" in link.partition("#")[0].partition("/")[0]


def _target(origin: str, link: str) -> str:
    """As on GitHub, a link that starts with `/` starts from the project's folder."""
    path = unquote(link.partition("#")[0].partition("?")[0])
    return posixpath.normpath(posixpath.join(posixpath.dirname(origin), path)).lstrip("/")


def _unhidden(part: str) -> str:
    """Hosts leave out names that start with a dot."""
    return f"dot{part}" if part.startswith(".") else part
