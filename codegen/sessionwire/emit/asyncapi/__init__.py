"""The asyncapi target: the socket protocol as an AsyncAPI 3.0 document that describes the server."""

from collections.abc import Iterable
from dataclasses import asdict
from urllib.parse import quote

from sessionwire.emit.components import Components, Json, document, info, present, rule_entry, tags
from sessionwire.emit.parts import stems, with_parts
from sessionwire.spec.behaviour import Reply
from sessionwire.spec.model import JSONRPC_RESPONSE, Message, Spec, Transport
from sessionwire.spec.shapes import Ref
from sessionwire.spec.terms import other

_CHANNEL = {"$ref": "#/channels/connection"}
_PROTOCOLS = {"websocket": "ws"}


def emit(spec: Spec) -> dict[str, str]:
    """A document for each endpoint, since each has names of its own."""
    return with_parts(spec, _files)


def _files(spec: Spec) -> dict[str, str]:
    return {"asyncapi.json": document({"asyncapi": "3.0.0"}, _Export(spec).body())}


class _Export:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._messages = {one.reference: one for one in (*spec.commands.values(), *spec.events.values())}
        results = [one.result for one in self._messages.values() if one.result]
        named = [Ref(name=name) for name in (*spec.types, *self._messages)]
        self._components = Components(spec, [*named, *results], draft_7=True)
        self._keys = {name: self._components.keys[name] for name in self._messages}
        self._replies = {name: self._reply_to(one) for name, one in self._messages.items()}
        self._correlations = self._correlation_fields()

    def body(self) -> Json:
        spec, transport = self._spec, self._spec.transport
        messages = {self._keys[name]: self._message(one) for name, one in self._messages.items()}
        return present(
            {
                "info": info(spec) | present({"tags": list(tags(spec))}),
                "defaultContentType": f"application/{transport.encoding}",
                "servers": {"server": _server(transport.kind)}
                | {kind: _server(kind) for kind in transport.also},
                "channels": {"connection": self._channel()},
                "operations": {
                    self._keys[name]: self._operation(one) for name, one in self._messages.items()
                },
                "components": present({"messages": messages, "schemas": self._components.schemas}),
                "x-sessionwire-transport": _settings(transport),
                "x-endpoints": {name: f"{stem}/asyncapi.json" for name, stem in stems(spec.parts).items()},
                "x-close-codes": _close_codes(spec),
                "x-rules": {rule.id: rule_entry(rule) for rule in spec.behaviour.rules.values()},
            }
        )

    def _channel(self) -> Json:
        transport = self._spec.transport
        messages = {key: {"$ref": f"#/components/messages/{key}"} for key in self._keys.values()}
        if transport.kind != "websocket":
            return {"address": None, "messages": messages}
        binding: Json = {"method": "GET", "bindingVersion": "0.1.0"}
        if transport.subprotocol:
            header = {"type": "string", "examples": [transport.subprotocol]}
            name = "Sec-WebSocket-Protocol"
            binding["headers"] = {"type": "object", "properties": {name: header}, "required": [name]}
        # An address may not hold a query, and braces in it would be parameters.
        address = quote(transport.path.partition("?")[0], safe="/%:@!$&'()*+,;=", errors="replace")
        return {"address": address, "messages": messages, "bindings": {"ws": binding}}

    def _message(self, message: Message) -> Json:
        field = self._correlations.get(message.reference)
        pointer = field and field.replace("~", "~0").replace("/", "~1")
        return present(
            {
                "name": message.name,
                "description": message.description,
                "tags": message.capability and [{"name": message.capability}],
                "correlationId": pointer and {"location": f"$message.payload#/{pointer}"},
                "payload": self._components.schema(Ref(name=message.reference)),
                "examples": [{"payload": one} for one in self._components.examples(message.shape)],
                "x-result": message.result and {"schema": self._components.schema(message.result)},
                "x-effect": message.effect,
                "x-unpack": message.unpack,
            }
        )

    def _operation(self, message: Message) -> Json:
        operation: Json = {
            "action": "receive" if message.sender == "client" else "send",
            "channel": _CHANNEL,
            "messages": self._references([message]),
        }
        if reply := self._replies[message.reference]:
            operation["reply"] = {"channel": _CHANNEL, "messages": self._references(reply[0])}
        return operation

    def _references(self, messages: Iterable[Message]) -> list[Json]:
        return [{"$ref": f"{_CHANNEL['$ref']}/messages/{self._keys[one.reference]}"} for one in messages]

    def _reply_to(self, message: Message) -> tuple[list[Message], str | None] | None:
        """The messages that may answer this one, and the field that ties the answer to it."""
        answers = self._spec.messages(other(message.sender))
        if self._spec.transport.envelope and message.result:
            return [answers[JSONRPC_RESPONSE]], "id"
        for reply in self._spec.behaviour.replies:
            if _always_answers(reply, message):
                return [answers[name] for name in sorted(reply.by.names)], reply.match
        return None

    def _correlation_fields(self) -> dict[str, str]:
        fields: dict[str, str] = {}
        for request, reply in self._replies.items():
            if reply and reply[1]:
                fields |= dict.fromkeys([request, *(answer.reference for answer in reply[0])], reply[1])
        return fields


def _always_answers(reply: Reply, message: Message) -> bool:
    """AsyncAPI cannot put a condition on a reply, so one that has a condition is only in `x-rules`."""
    to = reply.to
    is_plain = to.kind == reply.by.kind == "message" and to.where is None and not to.answers
    return is_plain and to.sender == message.sender and message.name in to.names


def _server(kind: str) -> Json:
    return {
        "host": "{host}",
        "protocol": _PROTOCOLS.get(kind, kind),
        "variables": {"host": {"description": "Where an implementation runs.", "default": "localhost"}},
    }


def _settings(transport: Transport) -> Json:
    """The spec's `transport`, most of which AsyncAPI has no word for."""
    usual = asdict(Transport())
    always = ("kind", "discriminator")
    return {key: value for key, value in asdict(transport).items() if key in always or value != usual[key]}


def _close_codes(spec: Spec) -> Json:
    return {
        str(code.code): present(
            {"name": code.name, "description": code.description}
            | {flag: True for flag, on in (("retry", code.retry), ("anytime", code.anytime)) if on}
        )
        for code in spec.close_codes.values()
    }
