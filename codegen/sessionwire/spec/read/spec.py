"""Merges the files of a spec and reads them into the model."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import TypeVar

from sessionwire.spec.model import (
    JSONRPC_RESPONSE,
    Capability,
    CloseCode,
    Contract,
    Message,
    NamedType,
    Spec,
    Transport,
)
from sessionwire.spec.nodes import Entry, Node
from sessionwire.spec.problems import Location, Problems, suggest
from sessionwire.spec.read.behaviour import SECTIONS, read_behaviour
from sessionwire.spec.read.contracts import read_contract
from sessionwire.spec.read.documents import read_document
from sessionwire.spec.read.json_schema import SchemaImporter
from sessionwire.spec.read.linking import Linker, break_cycles
from sessionwire.spec.read.messages import MessageReader, jsonrpc_response
from sessionwire.spec.read.settings import (
    read_capability,
    read_close_code,
    read_name,
    read_path,
    read_transport,
    read_url,
)
from sessionwire.spec.read.shapes import ShapeReader, describe
from sessionwire.spec.read.soundness import Soundness
from sessionwire.spec.read.sources import spec_files
from sessionwire.spec.read.type_expressions import RESERVED
from sessionwire.spec.shapes import Shape
from sessionwire.spec.terms import SIDES, Side, other

LANGUAGE_VERSION = 1

_HEADER = ("name", "version", "description", "transport", "discovery", "docs")
_TABLES = ("capabilities", "types", "commands", "events", "close_codes", "contracts")
_SECTION_OF: dict[Side, str] = {"client": "commands", "server": "events"}
_TYPE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")

T = TypeVar("T")


def load(source: str | Path) -> Spec:
    """Read a spec from a file, a folder or a bundled name. `SpecError` lists every mistake in it."""
    problems = Problems()
    merged = _Merged(problems)
    files = spec_files(source)
    unread = len(files)
    for path in files:
        with problems.collect():
            merged.add(read_document(path, problems))
            unread -= 1
    if unread:
        problems.raise_any()  # Names declared in an unreadable file would all look unknown.
    whole = Location(str(files[0] if len(files) == 1 else source))
    try:
        with problems.collect():
            spec = _SpecReader(merged, problems).read(whole)
    except RecursionError:
        problems.add(whole, "too-deep", "the types of this spec are built on one another too deeply")
    problems.raise_any()
    return spec


@dataclass
class _Merged:
    """The top-level keys of every file, with each entry's capability."""

    problems: Problems
    header: dict[str, Node] = field(default_factory=dict)
    tables: dict[str, dict[str, tuple[Entry, str | None]]] = field(
        default_factory=lambda: {table: {} for table in _TABLES}
    )
    behaviour: list[tuple[str, Node, str | None]] = field(default_factory=list)
    claims: list[Node] = field(default_factory=list)

    def add(self, document: Node) -> None:
        keys = document.keyed(self.problems, ("sessionwire", "capability", *_HEADER, *_TABLES, *SECTIONS))
        capability = None
        with self.problems.collect():
            if "capability" in keys:
                capability = keys["capability"].text()
                self.claims.append(keys["capability"])
        for key, node in keys.items():
            with self.problems.collect():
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


def _check_language(node: Node) -> None:
    if node.written not in (f"{LANGUAGE_VERSION}", f"{LANGUAGE_VERSION}.0"):
        message = f"this release reads version {LANGUAGE_VERSION} of the spec language"
        raise node.error("unknown-language", f"{message}; the protocol's own version goes in `version`")


class _SpecReader:
    def __init__(self, merged: _Merged, problems: Problems) -> None:
        self._merged = merged
        self._problems = problems
        self._shapes = ShapeReader(problems)
        self._importer = SchemaImporter(problems, merged.tables["types"].keys())
        self._shapes.follow_ref = self._follow_ref
        self._transport = self._header("transport", partial(read_transport, problems=problems), Transport())
        self._messages: dict[str, MessageReader] = {}

    def read(self, whole: Location) -> Spec:
        self._require_header(whole)
        linker = Linker(self._unlinked())
        spec = linker.spec()
        soundness = Soundness(spec, self._problems)
        soundness.bytes_stay_out_of_json()
        for name, reader in self._messages.items():
            if "unpack" in reader.keys and isinstance(message := spec.named(name), Message):
                soundness.unpack(message, reader.keys["unpack"])

        def check_written() -> None:
            while self._shapes.written:
                _, (shape, keys) = self._shapes.written.popitem()
                soundness.shape(linker.shape(shape), keys)

        def read_shape(node: Node) -> Shape:
            shape = linker.shape(self._shapes.shape(node))
            check_written()
            return shape

        check_written()
        self._shapes.follow_ref = _refuse_ref
        # What behaviour says about the fields of a shape that is itself wrong would only repeat that.
        repeats = ("unknown-field", "bad-default") if self._problems.found else ()
        problems = Problems()
        with problems.collect():
            spec = replace(spec, behaviour=read_behaviour(spec, self._merged.behaviour, read_shape, problems))
        self._problems.found += [problem for problem in problems.found if problem.code not in repeats]
        return spec

    def _require_header(self, whole: Location) -> None:
        hints = " ".join(found.message for found in self._problems.found)
        missing = [
            f"`{key}`"
            for key in ("sessionwire", "name", "version")
            if key not in self._merged.header and f"did you mean `{key}`" not in hints
        ]
        if missing:
            example = f"`sessionwire: {LANGUAGE_VERSION}`, `name: ticker`, `version: 1.0.0`"
            self._problems.add(
                whole, "missing-key", f"{', '.join(missing)} not given; a spec starts like {example}"
            )

    def _unlinked(self) -> Spec:
        names = self._declare()
        shapes = {name: self._shapes.named(name, Location()) for name in names}
        commands, events = self._read_messages("client", shapes), self._read_messages("server", shapes)
        contracts = self._contracts()
        shapes = break_cycles(
            {name: one.shape for name, one in self._importer.types.items()} | shapes, self._problems
        )
        types = {
            name: NamedType(
                name=name,
                description=shapes[name].description,
                capability=capability,
                at=entry.key.at,
                shape=shapes[name],
            )
            for name, (entry, capability) in self._merged.tables["types"].items()
            if name in shapes
        }
        types |= {
            name: replace(one, shape=shapes[name])
            for name, one in self._importer.types.items()
            if name not in types
        }
        messages = {"client": commands, "server": events}
        for side in SIDES:
            if any(message.result for message in messages[other(side)].values()) and self._transport.envelope:
                messages[side][JSONRPC_RESPONSE] = jsonrpc_response(side, self._merged.header["transport"].at)
        return Spec(
            name=self._header("name", read_name, ""),
            version=self._header("version", Node.wording, ""),
            description=self._header("description", lambda node: describe({"description": node}), ""),
            transport=self._transport,
            discovery=self._header("discovery", read_path, None),
            docs=self._header("docs", read_url, None),
            extended=frozenset(
                _extended(
                    entry.value for table in self._merged.tables.values() for entry, _ in table.values()
                )
            ),
            capabilities=MappingProxyType({one.name: one for one in self._capabilities()}),
            types=types,
            commands=commands,
            events=events,
            close_codes=MappingProxyType(self._close_codes()),
            contracts=contracts,
        )

    def _header(self, key: str, read: Callable[[Node], T], default: T) -> T:
        if key in self._merged.header:
            with self._problems.collect():
                return read(self._merged.header[key])
        return default

    def _each(self, table: str, read: Callable[[Entry, str | None], T]) -> Iterator[T]:
        for entry, capability in self._merged.tables[table].values():
            with self._problems.collect():
                yield read(entry, capability)

    def _declare(self) -> list[str]:
        names = list(self._each("types", self._declare_type))
        for section in _SECTION_OF.values():
            for name, (entry, _) in self._merged.tables[section].items():
                reader = MessageReader(entry, self._transport, self._shapes)
                self._messages[f"{section}.{name}"] = reader
                self._shapes.declare(f"{section}.{name}", reader.frame)
        return [*names, *self._messages]

    def _declare_type(self, entry: Entry, capability: str | None) -> str:
        if entry.name in RESERVED:
            raise entry.key.error("reserved-name", f"`{entry.name}` is built in; give the type another name")
        if not _TYPE_NAME.fullmatch(entry.name):
            raise entry.key.error("bad-name", "a type's name is a letter, then letters, digits, `_` or `-`")
        self._shapes.declare(entry.name, partial(self._shapes.shape, entry.value))
        keys = {inner.name: inner.value for inner in entry.value.entries()} if entry.value.is_mapping else {}
        if keys.keys() - {"description"} == {"$ref"}:
            with self._problems.collect():
                if self._importer.reserve(keys["$ref"], entry.name):
                    self._shapes.declare(entry.name, partial(self._imported_as, entry.name, keys))
        return entry.name

    def _imported_as(self, name: str, keys: dict[str, Node]) -> Shape:
        """A type that is only a `$ref` is that schema, under the name that the spec gives it."""
        self._follow_ref(keys["$ref"])
        shape = self._importer.types[name].shape
        return replace(shape, description=describe(keys) or shape.description)

    def _follow_ref(self, node: Node) -> Shape:
        known = len(self._importer.types)
        shape = self._importer.follow(node)
        for name in list(self._importer.types)[known:]:
            if not self._shapes.is_declared(name):
                self._shapes.declare(name, partial(lambda one: one.shape, self._importer.types[name]))
        return shape

    def _read_messages(self, sender: Side, shapes: dict[str, Shape]) -> dict[str, Message]:
        section = _SECTION_OF[sender]
        return {
            name: self._messages[f"{section}.{name}"].message(shapes[f"{section}.{name}"], sender, capability)
            for name, (_, capability) in self._merged.tables[section].items()
        }

    def _capabilities(self) -> list[Capability]:
        declared = self._merged.tables["capabilities"]
        for claim in self._merged.claims:
            if (name := claim.text()) not in declared:
                message = f"`{name}` is not declared under `capabilities`{suggest(name, declared)}"
                self._problems.add(claim.at, "unknown-capability", message)
        return list(self._each("capabilities", lambda entry, _: read_capability(entry, self._problems)))

    def _close_codes(self) -> dict[int, CloseCode]:
        by_name: dict[str, CloseCode] = {}
        for code in self._each("close_codes", partial(read_close_code, problems=self._problems)):
            if (first := by_name.setdefault(code.name, code)) is not code:
                self._problems.add(
                    code.at, "duplicate-name", f"`{code.name}` already names the code at {first.at}"
                )
        return {code.code: code for code in by_name.values()}

    def _contracts(self) -> dict[str, Contract]:
        by_route: dict[str, Contract] = {}
        for contract in self._each("contracts", partial(read_contract, shapes=self._shapes)):
            route = f"{contract.method} {re.sub('{.*?}', '{}', contract.path)}"
            if (first := by_route.setdefault(route, contract)) is not contract:
                self._problems.add(
                    contract.at, "duplicate-route", f"`{first.name}` at {first.at} has this route"
                )
        return {contract.name: contract for contract in by_route.values()}


def _extended(nodes: Iterable[Node]) -> Iterator[str]:
    """The names after `extends`, or after a `type` that may be copied rather than referred to."""
    for node in nodes:
        for entry in node.entries() if node.is_mapping else ():
            if entry.name in ("extends", "type"):
                words = (item.value for item in entry.value.one_or_more() if isinstance(item.value, str))
                yield from _TYPE_NAME.findall(" ".join(words))
            yield from _extended([entry.value])


def _refuse_ref(node: Node) -> Shape:
    raise node.error("misplaced-key", "`$ref` cannot be used here; declare it under `types` and use the name")
