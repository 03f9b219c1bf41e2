"""Reads the merged files of one endpoint into the model."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from types import MappingProxyType
from typing import Any, TypeVar

from sessionwire.spec.model import (
    JSONRPC_RESPONSE,
    Capability,
    CloseCode,
    Contract,
    Item,
    Message,
    NamedType,
    Security,
    Spec,
    Transport,
)
from sessionwire.spec.nodes import Entry, Node
from sessionwire.spec.problems import Location, Problems, suggest
from sessionwire.spec.read.behaviour import read_behaviour
from sessionwire.spec.read.bodies import read_webhook
from sessionwire.spec.read.contracts import ContractReader, distinct, read_security
from sessionwire.spec.read.json_schema import SchemaImporter
from sessionwire.spec.read.linking import Linker, break_cycles
from sessionwire.spec.read.merging import Merged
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
from sessionwire.spec.read.type_expressions import RESERVED
from sessionwire.spec.shapes import Shape
from sessionwire.spec.terms import SIDES, Side, other

_SECTION_OF: dict[Side, str] = {"client": "commands", "server": "events"}
_TYPE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")

T = TypeVar("T")


class SpecReader:
    def __init__(self, merged: Merged, problems: Problems, out_of_reach: dict[str, str]) -> None:
        self._merged = merged
        self._problems = problems
        self._shapes = ShapeReader(problems)
        self._shapes.out_of_reach = out_of_reach
        self._importer = SchemaImporter(problems, merged.tables["types"].keys())
        self._shapes.follow_ref = self._follow_ref
        self._transport = self._header("transport", partial(read_transport, problems=problems), Transport())
        self._messages: dict[str, MessageReader] = {}
        self._standalone: set[str] = set()

    def read(self, **inherited: Any) -> Spec:
        """`inherited` is what a part has from its parent, in place of a header."""
        linker = Linker(replace(self._unlinked(), **inherited))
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

    def _unlinked(self) -> Spec:
        names = self._declare()
        shapes = {name: self._shapes.named(name, Location()) for name in names}
        commands, events = self._read_messages("client", shapes), self._read_messages("server", shapes)
        security = self._each("security", partial(read_security, problems=self._problems))
        schemes = {one.name: one for one in security}
        contracts = self._contracts(schemes)
        webhooks = {
            one.name: one for one in self._each("webhooks", partial(read_webhook, shapes=self._shapes))
        }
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
                standalone=name in self._standalone,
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
            security=MappingProxyType(schemes),
            webhooks=webhooks,
            traits={
                name: Item(name=name, capability=capability, at=entry.key.at)
                for name, (entry, capability) in self._merged.tables["traits"].items()
            },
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
        self._shapes.declare(entry.name, partial(self._shapes.shape, entry.value, ("standalone",)))
        keys = {inner.name: inner.value for inner in entry.value.entries()} if entry.value.is_mapping else {}
        with self._problems.collect():
            if "standalone" in keys and keys.pop("standalone").boolean():
                self._standalone.add(entry.name)
        if "default" in keys:
            self._shapes.defaulted.add(entry.name)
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

    def _contracts(self, schemes: dict[str, Security]) -> dict[str, Contract]:
        tables = self._merged.tables
        traits = (entry for entry, _ in tables["traits"].values())
        reader = ContractReader(self._shapes, traits, dict.fromkeys(tables["security"]) | schemes)
        return distinct(
            (one for made in self._each("contracts", reader.read) for one in made), self._problems
        )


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
