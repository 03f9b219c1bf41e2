"""Reads a JSON Schema document: its definitions as types, and messages where it shows any."""

import re
from dataclasses import replace

from sessionwire.spec.importing.draft import Draft, DraftMessage, pascal
from sessionwire.spec.importing.tagging import add_messages, find_discriminator, values_of
from sessionwire.spec.importing.usage import drop_unused, names_in
from sessionwire.spec.nodes import Node
from sessionwire.spec.read.applicators import APPLICATORS
from sessionwire.spec.read.intersection import options
from sessionwire.spec.read.schema_documents import Target, keys_of
from sessionwire.spec.shapes import Record, Ref, Shape, Union
from sessionwire.spec.terms import SIDES, Side

_STRUCTURE = {"type", "$ref", "enum", "const", *APPLICATORS}
_TABLES = ("$defs", "definitions")
_RESULT = re.compile("(Response|Result)$", re.IGNORECASE)
_SIDE_WORDS: dict[Side, str] = {"client": "client|command", "server": "server|event"}


def read_schemas(root: Target, draft: Draft) -> None:
    keys = keys_of(root.node)
    _require_schema(root.node, keys)
    title, description = (
        keys[key].written if key in keys and keys[key].value else "" for key in ("title", "description")
    )
    draft.identify(title, "", description, root.file)
    tables = [root.child(table) for table in _TABLES if table in keys]
    definitions = [table.child(name) for table in tables for name in keys_of(table.node)]
    declared = [(draft.importer.declare(target), keys_of(target.node)) for target in definitions]
    whole = (
        draft.importer.declare(root, pascal(title or draft.header["name"]))
        if keys.keys() & _STRUCTURE
        else None
    )
    draft.collect_types()
    draft.order = [ref.name for ref in (whole, *(ref for ref, _ in declared)) if ref]
    if marked := [(ref, keys) for ref, keys in declared if "x-method" in keys]:
        _add_methods(draft, marked)
        _drop_envelope(draft, {ref.name for ref, _ in marked})
    else:
        _add_unions(draft, whole, title)


def _require_schema(node: Node, keys: dict[str, Node]) -> None:
    if keys.keys() & {"openapi", "swagger"}:
        raise node.error("unknown-format", "this is OpenAPI; only AsyncAPI and JSON Schema can be imported")
    if "sessionwire" in keys:
        raise node.error("unknown-format", "this is a spec already")
    if not keys.keys() & {*_STRUCTURE, *_TABLES}:
        raise node.error("unknown-format", "expected AsyncAPI, with its `asyncapi` key, or a JSON Schema")


def _add_methods(draft: Draft, marked: list[tuple[Ref, dict[str, Node]]]) -> None:
    """`x-method` names a JSON-RPC method and `x-side` the side that handles it."""
    draft.transport["envelope"] = "jsonrpc"
    calls: dict[tuple[Side, str], DraftMessage] = {}
    for ref, keys in sorted(marked, key=lambda one: bool(_RESULT.search(one[0].name))):
        method, is_result = keys["x-method"].written, bool(_RESULT.search(ref.name))
        for sender in _senders(keys):
            empty = Record(fields=(), at=ref.at)
            new = DraftMessage(name=method, sender=sender, shape=empty if is_result else ref, at=ref.at)
            call = calls.setdefault((sender, method), new)
            if is_result and call.result is None:
                calls[sender, method] = replace(call, result=ref)
            elif call is not new:
                note = f"`{method}` is already described, so `{ref.name}` is kept only as a type"
                draft.notes.add(ref.at, "not-a-message", note)
    draft.messages += calls.values()
    note = "a schema does not say how frames travel; set `transport.kind` if it is not a WebSocket"
    draft.notes.add(marked[0][1]["x-method"].at, "transport-assumed", note)


def _senders(keys: dict[str, Node]) -> tuple[Side, ...]:
    handler = keys["x-side"].written.lower() if "x-side" in keys else "server"
    if handler in ("both", "either", "protocol"):
        return SIDES
    return ("server",) if handler == "client" else ("client",)


def _drop_envelope(draft: Draft, marked: set[str]) -> None:
    """A type that gathers the methods' own types, or holds one that does, only spells out JSON-RPC."""
    uses = {name: set(names_in(shape)) for name, shape in draft.types.items()}
    needed = _closure(marked, uses)
    users = {name: {user for user, used in uses.items() if name in used} for name in uses}
    for name in _closure(marked, users) - needed:
        note = f"`{name}` is left out, since `envelope: jsonrpc` says what it says"
        draft.notes.add(draft.types.pop(name).at, "envelope", note)


def _closure(start: set[str], edges: dict[str, set[str]]) -> set[str]:
    found, pending = set(start), list(start)
    while pending:
        fresh = edges[pending.pop()] - found
        found |= fresh
        pending += fresh
    return found


def _add_unions(draft: Draft, whole: Ref | None, title: str) -> None:
    """A tagged union that no other type uses holds messages, if it is the root or is named for a side."""
    used = {
        name for user, shape in draft.types.items() for name in names_in(shape) if Ref(name=user) != whole
    }
    named = [(Ref(name=name, at=shape.at), _side_named(name)) for name, shape in draft.types.items()]
    unions = [(ref, side) for ref, side in named if side and ref != whole and ref.name not in used]
    unions = [(ref, side) for ref, side in unions if _is_tagged(draft, ref)]
    if not unions and whole and _is_tagged(draft, whole):
        side = _side_named(title) or _side_named(whole.name)
        if side is None:
            note = "a schema does not say who sends these; they are under `events`, so move any commands"
            draft.notes.add(whole.at, "side-assumed", note)
        unions = [(whole, side or "server")]
    if unions:
        add_messages(
            draft, [DraftMessage(name=ref.name, sender=side, shape=ref, at=ref.at) for ref, side in unions]
        )
        drop_unused(draft, {whole.name} if whole else set())
        drop_unused(draft, {ref.name for ref, _ in unions})


def _side_named(name: str) -> Side | None:
    """The first that the name mentions: `ServerToClient` is the server's."""
    found = [(match.start(), side) for side in SIDES if (match := re.search(_SIDE_WORDS[side], name.lower()))]
    return min(found)[1] if found else None


def _is_tagged(draft: Draft, shape: Shape) -> bool:
    if not isinstance(draft.resolve(shape), Union) or (key := find_discriminator(draft, [shape])) is None:
        return False
    return bool(values_of(draft, shape, key)) and len(options(shape, draft.lookup)) > 1
