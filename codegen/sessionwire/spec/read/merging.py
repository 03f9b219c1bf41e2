"""Sorts the top-level keys of a spec's files: those of the spec itself, and those of each endpoint."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sessionwire.spec.nodes import Entry, Node
from sessionwire.spec.problems import Problems
from sessionwire.spec.read.behaviour import SECTIONS

LANGUAGE_VERSION = 1

_HEADER = ("name", "version", "description", "transport", "discovery", "docs")
_OF_HTTP = ("contracts", "traits", "security", "webhooks")
_TABLES = ("capabilities", "types", "commands", "events", "close_codes", *_OF_HTTP)
_OF_AN_ENDPOINT = ("types", "commands", "events", "close_codes", *SECTIONS)


@dataclass
class Merged:
    """The top-level keys of every file, with each entry's capability."""

    problems: Problems
    header: dict[str, Node] = field(default_factory=dict)
    tables: dict[str, dict[str, tuple[Entry, str | None]]] = field(
        default_factory=lambda: {table: {} for table in _TABLES}
    )
    behaviour: list[tuple[str, Node, str | None]] = field(default_factory=list)
    claims: list[Node] = field(default_factory=list)
    parts: dict[str, "Merged"] = field(default_factory=dict)

    def add(self, key: str, node: Node, capability: str | None) -> None:
        if key in SECTIONS:
            self.behaviour.append((key, node, capability))
        elif key in _TABLES:
            self._add_entries(key, node, capability)
        elif key == "sessionwire":
            self.header[key] = node
            _check_language(node)
        elif key in _HEADER and self.header.setdefault(key, node) is not node:
            raise node.error("duplicate-name", f"`{key}` is already given at {self.header[key].at}")

    def _add_entries(self, table: str, node: Node, capability: str | None) -> None:
        for entry in node.entries():
            first, _ = self.tables[table].setdefault(entry.name, (entry, capability))
            if first is not entry:
                message = f"`{entry.name}` is already in `{table}` at {first.key.at}"
                self.problems.add(entry.key.at, "duplicate-name", message)


def merge(documents: list[Node], problems: Problems) -> Merged:
    whole = Merged(problems)
    for document in documents:
        for name, transport in _endpoints(document):
            whole.parts.setdefault(name, Merged(problems, {"transport": transport}))
    for document in documents:
        _add(whole, document)
    return whole


def _add(whole: Merged, document: Node) -> None:
    problems = whole.problems
    keys = document.keyed(problems, ("sessionwire", "capability", *_HEADER, *_TABLES, *SECTIONS))
    capability = None
    with problems.collect():
        if "capability" in keys:
            capability = keys["capability"].text()
            whole.claims.append(keys["capability"])
    part = whole.parts.get(capability or "")
    for key, node in keys.items():
        with problems.collect():
            if part and key in _OF_HTTP:
                message = f"`{capability}` has a transport of its own, so it cannot have {key}"
                raise node.error("misplaced-key", f"{message}; move them to a file of another capability")
            if part and key == "transport":
                message = f"the transport of `{capability}` is already at {part.header['transport'].at}"
                raise node.error("misplaced-key", f"{message}; the spec's own goes in another file")
            (part if part and key in _OF_AN_ENDPOINT else whole).add(key, node, capability)


def _endpoints(document: Node) -> Iterator[tuple[str, Node]]:
    """The capabilities that state a transport. What is malformed here is reported when it is read."""
    for name, capability in _mapping(_mapping(document).get("capabilities")).items():
        if transport := _mapping(capability).get("transport"):
            yield name, transport


def _mapping(node: Node | None) -> dict[str, Node]:
    return {entry.name: entry.value for entry in node.entries()} if node and node.is_mapping else {}


def _check_language(node: Node) -> None:
    if node.written not in (f"{LANGUAGE_VERSION}", f"{LANGUAGE_VERSION}.0"):
        message = f"this release reads version {LANGUAGE_VERSION} of the spec language"
        raise node.error("unknown-language", f"{message}; the protocol's own version goes in `version`")
