"""What has been understood of a source document, before it is written out as a spec."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from sessionwire.spec.problems import Location, Problems
from sessionwire.spec.read.intersection import ANY
from sessionwire.spec.read.json_schema import SchemaImporter
from sessionwire.spec.shapes import Ref, Shape, Union
from sessionwire.spec.terms import Side


@dataclass(frozen=True, kw_only=True)
class DraftMessage:
    name: str
    sender: Side
    shape: Shape
    """The frame, or under JSON-RPC its `params`."""
    at: Location
    description: str = ""
    result: Shape | None = None
    examples: tuple[Any, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)
    """Further keys of the message, such as `effect`."""


class Draft:
    def __init__(self) -> None:
        self.notes = Problems()
        self.importer = SchemaImporter(self.notes, examples=True)
        self.header: dict[str, Any] = {}
        self.transport: dict[str, Any] = {}
        self.types: dict[str, Shape] = {}
        """Each comes after those that it is built on."""
        self.order: list[str] = []
        """Type names as the source lists them."""
        self.kept: set[str] = set()
        """Types that must keep a name of their own."""
        self.messages: list[DraftMessage] = []
        self.sections: dict[str, Any] = {}
        """Further top-level keys, such as `close_codes`."""

    def identify(self, title: str, version: str, description: str, file: str) -> None:
        words = _words(title.lower()) or _words(Path(file).stem.lower())
        name = title if re.fullmatch(r"[A-Za-z][A-Za-z0-9_.-]*", title) else "-".join(words)
        name = name if name[:1].isalpha() else f"api-{name}".rstrip("-")
        self.header = {"name": name[:100], "version": version or "0.1.0", "description": description.strip()}

    def collect_types(self) -> None:
        """Convert every schema that has been declared. One that is only ever itself becomes `any`."""
        self.importer.finish()
        self.kept |= self.importer.bases
        self.types = {name: named.shape for name, named in self.importer.types.items()}
        while True:
            try:
                TopologicalSorter({name: _bare_names(one) for name, one in self.types.items()}).prepare()
            except CycleError as error:
                name = error.args[1][0]
                self.notes.add(self.types[name].at, "type-cycle", f"`{name}` is defined as itself")
                self.types[name] = replace(ANY, at=self.types[name].at)
            else:
                return

    def lookup(self, name: str) -> Shape:
        return self.types[name]

    def resolve(self, shape: Shape) -> Shape:
        """Follow names, as far as they add no limits of their own."""
        while isinstance(shape, Ref) and not shape.keywords and not shape.checks:
            shape = self.types[shape.name]
        return shape


def _bare_names(shape: Shape) -> Iterator[str]:
    if isinstance(shape, Ref):
        yield shape.name
    for member in shape.members if isinstance(shape, Union) else ():
        yield from _bare_names(member)


def pascal(text: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in _words(text))


def _words(text: str) -> list[str]:
    """Runs of ASCII letters and digits, with accents taken off."""
    plain = (char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    return re.findall("[A-Za-z0-9]+", "".join(plain))
