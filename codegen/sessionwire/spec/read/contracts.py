"""Reads HTTP contracts."""

import re
from dataclasses import replace
from types import MappingProxyType
from typing import Literal

from sessionwire.spec.model import Body, Contract
from sessionwire.spec.nodes import Entry, Node
from sessionwire.spec.problems import suggest
from sessionwire.spec.read.shapes import BROKEN, ShapeReader, describe
from sessionwire.spec.shapes import Field, Record, Scalar, Shape
from sessionwire.spec.terms import EFFECTS, Effect

Media = Literal["json", "text", "bytes", "multipart"]

_MEDIA: tuple[Media, ...] = ("json", "text", "bytes", "multipart")
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def read_contract(entry: Entry, capability: str | None, shapes: ShapeReader) -> Contract:
    problems = shapes.problems
    keys = entry.value.keyed(problems, ("description", "effect", "params", "body"), ("http", "responses"))
    params = shapes.fields(keys["params"]) if "params" in keys else ()
    body = None
    with problems.collect():
        body = _body(keys["body"], shapes) if "body" in keys else None
    responses = {}
    for response in keys["responses"].entries():
        with problems.collect():
            responses[_status(response)] = _body(response.value, shapes)
    if not keys["responses"].value:
        problems.add(keys["responses"].at, "bad-value", "`responses` needs at least one status")
    method, path = _route(keys["http"], params)
    implied: Effect | None = "disrupts" if method == "DELETE" else None
    return Contract(
        name=entry.name,
        description=describe(keys),
        capability=capability,
        at=entry.key.at,
        method=method,
        path=path,
        params=params,
        body=body,
        responses=MappingProxyType(responses),
        effect=keys["effect"].choice(EFFECTS) if "effect" in keys else implied,
    )


def _route(node: Node, params: tuple[Field, ...]) -> tuple[str, str]:
    method, _, path = " ".join(node.text().split()).partition(" ")
    if not path.startswith("/") or re.search(r"[{}?#\s]", _PLACEHOLDER.sub("", path)):
        raise node.error("bad-route", "expected a method and a path without a query, such as `GET /a/{id}`")
    if method not in _METHODS:
        raise node.error("bad-route", f"`{method}` is not an HTTP method{suggest(method, _METHODS)}")
    declared = {param.name: param for param in params}
    for name in _PLACEHOLDER.findall(path):
        if name not in declared:
            raise node.error("unknown-param", f"`{name}` is not in `params`{suggest(name, declared)}")
        if not declared[name].required:
            raise node.error("bad-route", f"`{name}` is part of the path, so it cannot be optional")
    return method, path


def _status(entry: Entry) -> int:
    if not re.fullmatch("[1-5][0-9][0-9]", entry.name):
        raise entry.key.error("bad-status", f"`{entry.name}` is not an HTTP status from 100 to 599")
    return int(entry.name)


def _body(node: Node, shapes: ShapeReader) -> Body:
    keys = shapes.keys(node, ("media", "headers"))
    own = {name: value for name, value in keys.items() if name not in ("media", "headers", "description")}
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
            shape = shapes.each_record(shape, node.at, lambda record: record)
        if is_bytes != (media == "bytes") or (media == "multipart" and not isinstance(shape, Record)):
            raise node.error("conflicting-keys", f"a body of this type cannot be sent as `{media}`")
    headers = _headers(keys["headers"], shapes) if "headers" in keys else ()
    return Body(shape=shape, media=media, description=describe(keys), headers=headers)


def _headers(node: Node, shapes: ShapeReader) -> tuple[Field, ...]:
    seen = set()
    for entry in node.entries():
        name = entry.name.removesuffix("?").lower()
        if not _HEADER_NAME.fullmatch(name):
            raise entry.key.error("bad-name", f"`{entry.name}` is not a header name")
        if name in seen:
            raise entry.key.error("duplicate-key", f"the header `{name}` is already declared")
        seen.add(name)
    return tuple(replace(header, name=header.name.lower()) for header in shapes.fields(node))
