"""Reads commands and events, and spells out the whole frame of each."""

from collections.abc import Mapping
from dataclasses import replace

from sessionwire.spec.model import JSONRPC_RESPONSE, Message, Transport
from sessionwire.spec.nodes import Entry, Node
from sessionwire.spec.problems import Location
from sessionwire.spec.read.records import complete_examples
from sessionwire.spec.read.shapes import ShapeReader, describe
from sessionwire.spec.read.type_expressions import literal
from sessionwire.spec.shapes import Field, Record, Scalar, Shape, Union
from sessionwire.spec.terms import EFFECTS, Side

_MESSAGE_KEYS = ("effect", "unpack", "result")


class MessageReader:
    """One message. Its frame is read apart from the rest, because other shapes may be built on it."""

    def __init__(self, entry: Entry, transport: Transport, shapes: ShapeReader) -> None:
        self._entry = entry
        self._transport = transport
        self._shapes = shapes
        self.keys: Mapping[str, Node] = {}

    def frame(self) -> Shape:
        entry, shapes = self._entry, self._shapes
        self.keys = keys = {} if entry.value.value is None else shapes.keys(entry.value, _MESSAGE_KEYS)
        if self._transport.envelope:
            return self._jsonrpc_frame()
        if "result" in keys:
            shapes.problems.add(keys["result"].at, "misplaced-key", "`result` needs `envelope: jsonrpc`")
        key = self._transport.discriminator
        if "discriminator" in keys and keys["discriminator"].value == key:
            raise keys["discriminator"].error("tag-conflict", f"`{key}` already tells messages apart")
        body = shapes.structure(keys, entry.key.at, record=True)
        frame = shapes.records.tagged(body, key, Node(entry.name, entry.key.at, entry.name))
        frame = complete_examples(shapes.annotate(replace(frame, at=entry.key.at), keys), {key: entry.name})
        return shapes.remember(frame, keys)

    def message(self, frame: Shape, sender: Side, capability: str | None) -> Message:
        keys, at = self.keys, self._entry.key.at
        message = Message(
            name=self._entry.name,
            description=frame.description,
            capability=capability,
            at=at,
            sender=sender,
            shape=frame,
            result=self._shapes.shape(keys["result"]) if "result" in keys else None,
        )
        with self._shapes.problems.collect():
            if "effect" in keys:
                message = replace(message, effect=keys["effect"].choice(EFFECTS))
        with self._shapes.problems.collect():
            if "unpack" in keys:
                message = replace(message, unpack=keys["unpack"].text())
        return message

    def _jsonrpc_frame(self) -> Shape:
        keys, name, at = self.keys, self._entry.name, self._entry.key.at
        if name == JSONRPC_RESPONSE:
            raise self._entry.key.error("reserved-name", f"`{name}` is built into the JSON-RPC envelope")
        own = {key: node for key, node in keys.items() if key != "description"}
        params = self._shapes.from_keys(own, at, record=True)
        may_omit = isinstance(params, Record) and not any(field.required for field in params.fields)
        is_request = "result" in keys
        head = {"jsonrpc": "2.0", **({"id": 1} if is_request else {}), "method": name}
        return Record(
            fields=(
                Field("jsonrpc", literal("2.0", at), required=True),
                *([Field("id", _request_id(at), required=True)] if is_request else []),
                Field("method", literal(name, at), required=True),
                Field("params", replace(params, examples=(), deprecated=None), required=not may_omit),
            ),
            description=describe(keys),
            deprecated=params.deprecated,
            examples=tuple({**head, "params": example} for example in params.examples),
            at=at,
        )


def jsonrpc_response(sender: Side, at: Location) -> Message:
    """The answer to any request. Its variants are strict so that none has both `result` and `error`."""
    version = Field("jsonrpc", literal("2.0", at), required=True)
    error = Record(
        fields=(
            Field("code", Scalar(kind="integer"), required=True),
            Field("message", Scalar(kind="string"), required=True),
            Field("data", Scalar(kind="any"), required=False),
        )
    )
    success = (version, Field("id", _request_id(at), True), Field("result", Scalar(kind="any"), True))
    failure = (version, Field("id", _request_id(at), True), Field("error", error, True))
    description = "Answers the request that has the same `id`, with its result or an error."
    shape = Union(
        members=(
            Record(fields=success, strict=True, description="The request succeeded.", at=at),
            Record(fields=failure, strict=True, description="The request failed.", at=at),
        ),
        description=description,
        at=at,
    )
    return Message(name=JSONRPC_RESPONSE, description=description, sender=sender, shape=shape, at=at)


def _request_id(at: Location) -> Union:
    return Union(
        members=(Scalar(kind="string", at=at), Scalar(kind="integer", at=at), Scalar(kind="null", at=at)),
        at=at,
    )
