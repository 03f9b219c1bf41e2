"""Reads what an HTTP message carries: a body, headers and server-sent events. A webhook is one such."""

import re
from dataclasses import replace
from typing import Literal

from sessionwire.spec.model import Body, Stream, Webhook
from sessionwire.spec.nodes import Entry, Node
from sessionwire.spec.problems import suggest
from sessionwire.spec.read.records import BROKEN
from sessionwire.spec.read.shapes import ShapeReader, describe
from sessionwire.spec.shapes import Field, Record, Scalar, Shape

Media = Literal["json", "text", "bytes", "multipart"]

_MEDIA: tuple[Media, ...] = ("json", "text", "bytes", "multipart")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def read_webhook(entry: Entry, capability: str | None, shapes: ShapeReader) -> Webhook:
    keys = entry.value.keyed(shapes.problems, ("description", "headers", "form_field"), ("body",))
    body = read_body(keys["body"], shapes)
    if body.shape is None or body.media != "json" or body.headers:
        raise keys["body"].error("bad-value", "a webhook's body is JSON, and its `headers` go beside `body`")
    return Webhook(
        name=entry.name,
        description=describe(keys),
        capability=capability,
        at=entry.key.at,
        headers=read_headers(keys["headers"], shapes) if "headers" in keys else (),
        body=body,
        form_field=keys["form_field"].text() if "form_field" in keys else None,
    )


def read_status(entry: Entry) -> int:
    if not re.fullmatch("[1-5][0-9][0-9]", entry.name):
        raise entry.key.error("bad-status", f"`{entry.name}` is not an HTTP status from 100 to 599")
    return int(entry.name)


def read_body(node: Node, shapes: ShapeReader, *, is_response: bool = False) -> Body:
    keys = shapes.keys(node, ("media", "headers", "stream"))
    if "stream" in keys and not is_response:
        raise keys["stream"].error("misplaced-key", "only a response can be a `stream`")
    own = {name: keys[name] for name in keys if name not in ("media", "headers", "stream", "description")}
    media = keys["media"].choice(_MEDIA) if "media" in keys else None
    shape: Shape | None = None
    if media in ("text", "bytes") and not own.keys() & {"type", "$ref", "enum", "const"}:
        own["type"] = Node("string" if media == "text" else "bytes", node.at)
    if own and not ("type" in own and own["type"].value == "empty"):
        shape = shapes.from_keys(own, node.at)
    elif len(own) > 1 or media:
        raise node.error("conflicting-keys", "a body with `media` or limits needs a `type` or `fields`")
    is_bytes = isinstance(shape, Scalar) and shape.kind == "bytes"
    media = media or ("bytes" if is_bytes else "json")
    if shape is not None and shape is not BROKEN:
        if media == "multipart":
            shape = shapes.records.each_record(shape, node.at, lambda record: record)
        if is_bytes != (media == "bytes") or (media == "multipart" and not isinstance(shape, Record)):
            raise node.error("conflicting-keys", f"a body of this type cannot be sent as `{media}`")
    headers = read_headers(keys["headers"], shapes) if "headers" in keys else ()
    stream = _stream(keys["stream"], shapes) if "stream" in keys else None
    return Body(shape=shape, media=media, description=describe(keys), headers=headers, stream=stream)


def _stream(node: Node, shapes: ShapeReader) -> Stream:
    keys = shapes.keys(node, ("id", "event"))
    shape = shapes.from_keys({name: keys[name] for name in keys if name not in ("id", "event")}, node.at)

    def field(line: str) -> str | None:
        def require(record: Record) -> Shape:
            if (found := record.field(name := keys[line].text())) is None or not found.required:
                hint = suggest(name, [one.name for one in record.fields if one.required])
                raise keys[line].error("unknown-field", f"not every event has a field `{name}`{hint}")
            return record

        if line not in keys:
            return None
        shapes.records.each_record(shape, keys[line].at, require)
        return keys[line].text()

    return Stream(shape=shape, id=field("id"), event=field("event"))


def read_headers(node: Node, shapes: ShapeReader) -> tuple[Field, ...]:
    seen = set()
    for entry in node.entries():
        name = entry.name.removesuffix("?").lower()
        if not _HEADER_NAME.fullmatch(name):
            raise entry.key.error("bad-name", f"`{entry.name}` is not a header name")
        if name in seen:
            raise entry.key.error("duplicate-key", f"the header `{name}` is already declared")
        seen.add(name)
    return tuple(replace(header, name=header.name.lower()) for header in shapes.fields(node))
