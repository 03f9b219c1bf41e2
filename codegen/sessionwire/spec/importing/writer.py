"""Lays a draft out as the data of a spec file."""

from dataclasses import replace
from typing import Any

from sessionwire.spec.importing.draft import Draft, DraftMessage, pascal
from sessionwire.spec.importing.shapes import ShapeWriter, Written
from sessionwire.spec.importing.usage import inline_single_uses
from sessionwire.spec.shapes import Record


def write(draft: Draft) -> dict[str, Any]:
    inline_single_uses(draft)
    shapes = ShapeWriter(draft)
    types = {name: shapes.named(name) for name in draft.types}
    commands, events = (
        {one.name: _message(draft, shapes, one) for one in draft.messages if one.sender == side}
        for side in ("client", "server")
    )
    transport = {key: value for key, value in draft.transport.items() if (key, value) != ("path", "/")}
    ordered = {name: types[name] for name in (*draft.order, *types) if name in types}
    sections = {
        "sessionwire": 1,
        **draft.header,
        "transport": transport,
        "commands": commands,
        "events": events,
        "types": ordered | shapes.hoisted,
        **draft.sections,
    }
    return {key: value for key, value in sections.items() if value}


def _message(draft: Draft, shapes: ShapeWriter, message: DraftMessage) -> Any:
    shape, name = message.shape, pascal(message.name)
    is_jsonrpc = "envelope" in draft.transport
    examples = [*shape.examples, *(one for one in message.examples if one not in shape.examples)]
    shape = replace(shape, description=_prose(message), examples=tuple(examples))
    implied = frozenset() if is_jsonrpc else frozenset([draft.transport["discriminator"]])
    written = Written(shapes.mapping(shape, name, implied), at=message.at)
    if isinstance(shape, Record) and not shape.fields:
        written.pop("fields", None)
    if is_jsonrpc and message.result:
        written["result"] = shapes.value(message.result, f"{name}Result")
    written |= message.settings
    return written


def _prose(message: DraftMessage) -> str:
    """The message's own description and its payload's, unless one holds the other."""
    outer, inner = message.description, message.shape.description
    return outer if inner in outer else inner if outer in inner else f"{outer}\n\n{inner}"
