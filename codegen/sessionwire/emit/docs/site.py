"""Where each item is documented: its page, its anchor, and links to it."""

import html
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol
from urllib.parse import quote

from sessionwire.emit.docs import markdown
from sessionwire.emit.parts import stems
from sessionwire.spec.model import Spec
from sessionwire.spec.shapes import Array, Map, Record, Ref, Shape, Tuple, Union
from sessionwire.spec.terms import Side

INDEX = "index.md"
RULES = "rules.md"
KINDS: Mapping[Side, str] = {"client": "command", "server": "event"}

Key = tuple[str, str]
"""A kind of item and a name."""


class Owned(Protocol):
    @property
    def capability(self) -> str | None: ...


def anchor(kind: str, name: object) -> str:
    """`<kind>-<name>`. Outside rule ids, what a URL cannot hold is spelt `~` and its bytes in hex."""
    if kind == "rule":
        return f"rule-{name}"
    return f"{kind}-" + quote(str(name), "", errors="surrogatepass").replace("~", "%7E").replace("%", "~")


def mark(kind: str, name: object) -> str:
    return f'<a id="{html.escape(anchor(kind, name))}"></a>'


def parts(shape: Shape) -> Iterable[Shape]:
    """The shape and those inside it, without following names."""
    yield shape
    inner: Iterable[Shape] = ()
    match shape:
        case Record():
            inner = (field.shape for field in shape.fields)
        case Array():
            inner = [shape.items]
        case Map():
            inner = [shape.values]
        case Tuple():
            inner = shape.items
        case Union():
            inner = shape.members
    for each in inner:
        yield from parts(each)


class Site:
    """The pages of one endpoint. A part has a single page, among those of its parent."""

    def __init__(self, spec: Spec, parent: "Site | None" = None) -> None:
        self.spec = spec
        self.parent = parent
        self.index = parent.files[spec.endpoint] if parent else INDEX
        """The page with the endpoint's transport, connection and routines."""
        self.files: dict[str | None, str] = {None: self.index}
        for name, stem in stems(spec.capabilities, ("index", "rules")).items():
            self.files[name] = self.index if parent else f"{stem}.md"

        behaviour = spec.behaviour
        groups: dict[str, Mapping[str, Owned]] = {
            "command": spec.commands,
            "event": spec.events,
            "type": spec.types,
            "contract": spec.contracts,
            "security": spec.security,
            "webhook": spec.webhooks,
            "close": {str(code): close for code, close in spec.close_codes.items()},
            "parameter": behaviour.parameters,
            "rule": behaviour.rules,
        }
        self.homes: dict[Key, str] = {
            (kind, name): (parent.files if parent and kind == "parameter" else self.files)[item.capability]
            for kind, items in groups.items()
            for name, item in items.items()
        }
        self.users: dict[Key, dict[Key, None]] = {}
        self._field_names: set[str] = set()
        for user, shape in self._shapes():
            for part in parts(shape):
                if isinstance(part, Ref):
                    self.users.setdefault(self.key_of(part), {})[user] = None
                elif isinstance(part, Record):
                    self._field_names.update(field.name for field in part.fields)
        self._parts = {self.files[name]: Site(part, self) for name, part in spec.parts.items()}

    def site_of(self, file: str) -> "Site":
        """That of the endpoint which a page is about."""
        return self._parts.get(file, self)

    def _shapes(self) -> Iterable[tuple[Key, Shape]]:
        for side, kind in KINDS.items():
            for name, message in self.spec.messages(side).items():
                yield from (((kind, name), shape) for shape in (message.shape, message.result) if shape)
        for name, contract in self.spec.contracts.items():
            yield ("contract", name), Record(fields=contract.params)
            yield from ((("contract", name), shape) for shape in contract.shapes)
        for name, webhook in self.spec.webhooks.items():
            yield from ((("webhook", name), shape) for shape in webhook.shapes)
        yield from ((("type", name), item.shape) for name, item in self.spec.types.items())

    def key_of(self, ref: Ref) -> Key:
        if ref.name in self.spec.types:
            return "type", ref.name
        group, _, name = ref.name.partition(".")
        return group.removesuffix("s"), name

    def meaning_of(self, word: str) -> Key | None:
        """The one item that a word in a description can stand for."""
        found = [(kind, word) for kind in ("command", "event", "type", "rule") if (kind, word) in self.homes]
        return found[0] if len(found) == 1 and word not in self._field_names else None


@dataclass(frozen=True)
class Page:
    """Writes links as seen from one file."""

    site: Site
    file: str

    def link(self, kind: str, name: object) -> str:
        home = self.site.homes.get((kind, str(name)), self.site.index)
        target = f"{'' if home == self.file else home}#{quote(anchor(kind, name))}"
        return f"[{markdown.code(str(name))}]({target})"

    def links(self, kind: str, names: Iterable[object], conjunction: str = "or") -> str:
        return markdown.series((self.link(kind, name) for name in sorted(map(str, names))), conjunction)

    def prose(self, words: str) -> str:
        return markdown.prose(words, self._span)

    def paragraphs(self, words: str) -> str:
        return markdown.blocks(*map(self.prose, re.split(r"\n\s*\n", words)))

    def _span(self, word: str) -> str:
        key = self.site.meaning_of(word)
        return self.link(*key) if key else markdown.code(word)
