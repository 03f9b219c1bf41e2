"""A whole spec, checked and immutable."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from sessionwire.spec.behaviour import Behaviour
from sessionwire.spec.problems import Location
from sessionwire.spec.shapes import Field, Ref, Shape
from sessionwire.spec.terms import Effect, Side

JSONRPC_RESPONSE = "response"
"""The name of the built-in message, on both sides, that answers a JSON-RPC request."""

Kind = Literal["websocket", "stdio", "unix", "tcp"]


@dataclass(frozen=True, kw_only=True)
class Transport:
    kind: Kind = "websocket"
    also: tuple[Kind, ...] = ()
    """Sockets that carry the same frames as the WebSocket does."""
    path: str = "/"
    subprotocol: str | None = None
    discriminator: str = "type"
    """`method` under the JSON-RPC envelope."""
    encoding: Literal["json", "cbor"] = "json"
    framing: Literal["newline", "length_prefix"] = "newline"
    """How a byte stream is cut into frames. The prefix is four bytes, big-endian."""
    envelope: Literal["jsonrpc"] | None = None
    max_frame_bytes: int | None = None

    @property
    def kinds(self) -> tuple[Kind, ...]:
        return (self.kind, *self.also)

    def over(self, kind: Kind) -> "Transport":
        """The transport as it is on one of its `kinds`."""
        return replace(self, kind=kind, also=(), subprotocol=self.subprotocol if kind == self.kind else None)


@dataclass(frozen=True, kw_only=True)
class Item:
    """Anything that a spec declares under a name."""

    name: str
    description: str = ""
    capability: str | None = None
    at: Location = field(default=Location(), compare=False)


@dataclass(frozen=True, kw_only=True)
class Capability(Item):
    required: bool = False
    transport: Transport | None = None
    """With one, the capability is an endpoint, and what it declares is in `Spec.parts`."""


@dataclass(frozen=True, kw_only=True)
class NamedType(Item):
    shape: Shape
    standalone: bool = False
    """Whether it is meant for use outside any message or contract, as in a file."""


@dataclass(frozen=True, kw_only=True)
class Message(Item):
    """A command (sent by the client) or an event (sent by the server)."""

    sender: Side
    shape: Shape
    """The whole frame, tag and envelope included: a `Record`, or a `Union` of them."""
    effect: Effect | None = None
    unpack: str | None = None
    """A field that holds a list of further frames, each to be taken as if it had arrived alone."""
    result: Shape | None = None
    """The `result` that answers a JSON-RPC request. None for a notification, or without JSON-RPC."""

    @property
    def reference(self) -> str:
        """The name by which a type expression, and so a `Ref`, refers to this message."""
        return f"{'commands' if self.sender == 'client' else 'events'}.{self.name}"


@dataclass(frozen=True, kw_only=True)
class CloseCode(Item):
    code: int
    retry: bool = False
    """Whether a client should reconnect."""
    anytime: bool = False
    """Whether the server may use it unprovoked."""


@dataclass(frozen=True, kw_only=True)
class Security(Item):
    """A kind of token, sent as `Authorization: Bearer`."""

    scopes: Mapping[str, str] = field(default_factory=dict)
    """Each with its description."""
    unauthenticated: int = 401
    """The status for no token, or an unknown one."""
    forbidden: int = 403
    """The status for a token without the contract's scope."""
    optional: bool = False
    """Whether a server may admit a request that has no `Authorization` at all."""


@dataclass(frozen=True, kw_only=True)
class Stream:
    """Server-sent events, each with one JSON value as its data."""

    shape: Shape
    id: str | None = None
    """The field whose value is repeated in the `id` line."""
    event: str | None = None
    """The field whose value is repeated in the `event` line."""


@dataclass(frozen=True, kw_only=True)
class Body:
    """An HTTP request or response body."""

    shape: Shape | None
    """None for no body. A multipart body is a `Record` whose `bytes` fields are files."""
    media: Literal["json", "text", "bytes", "multipart"] = "json"
    description: str = ""
    headers: tuple[Field, ...] = ()
    """Headers that come with it, by lower-case name."""
    stream: Stream | None = None
    """What a request that accepts `text/event-stream` gets instead. With no `shape`, every request does."""

    @property
    def shapes(self) -> tuple[Shape, ...]:
        own = (self.shape, self.stream.shape if self.stream else None)
        return (*filter(None, own), *(header.shape for header in self.headers))


@dataclass(frozen=True, kw_only=True)
class Contract(Item):
    method: str
    path: str
    params: tuple[Field, ...] = ()
    """Those named in `path` go there; the others go in the query."""
    body: Body | None = None
    responses: Mapping[int, Body]
    effect: Effect | None = None
    headers: tuple[Field, ...] = ()
    """The request's, by lower-case name."""
    security: Security | None = None
    scope: str | None = None
    """With `security` and no scope, any valid token will do."""
    family: str = field(default="", compare=False)
    """The name that it was written under, which the contracts made by one `under` share."""
    traits: tuple[str, ...] = field(default=(), compare=False)
    """Those that it was built from. What they say is already in the other fields."""

    @property
    def only_streams(self) -> bool:
        """Whether it cannot succeed except as server-sent events."""
        good = [body for status, body in self.responses.items() if 200 <= status < 300]
        return bool(good) and all(body.stream and not body.shape for body in good)

    @property
    def request_headers(self) -> tuple[Field, ...]:
        """Its own, and those that come with its body."""
        both = (*(self.body.headers if self.body else ()), *self.headers)
        return tuple({header.name: header for header in both}.values())

    @property
    def shapes(self) -> tuple[Shape, ...]:
        bodies = filter(None, (self.body, *self.responses.values()))
        fields = (one.shape for one in (*self.params, *self.headers))
        return (*fields, *(shape for body in bodies for shape in body.shapes))


@dataclass(frozen=True, kw_only=True)
class Webhook(Item):
    """A `POST` that the server sends, to an address that it has been given."""

    headers: tuple[Field, ...] = ()
    body: Body
    form_field: str | None = None
    """With one, the body may instead be a URL-encoded form that has the JSON in this field."""

    @property
    def shapes(self) -> tuple[Shape, ...]:
        return (*(header.shape for header in self.headers), *self.body.shapes)


@dataclass(frozen=True, kw_only=True)
class Spec:
    name: str
    version: str
    description: str = ""
    transport: Transport
    discovery: str | None = None
    """The HTTP path of a document in which a server describes itself to the suite."""
    docs: str | None = None
    """Where the site that `sessionwire docs` builds is published, for reports to link to."""
    capabilities: Mapping[str, Capability]
    types: Mapping[str, NamedType]
    commands: Mapping[str, Message]
    events: Mapping[str, Message]
    extended: frozenset[str] = field(default=frozenset(), compare=False)
    """Names that shapes were built on. Their fields were copied, so no `Ref` shows that they are used."""
    close_codes: Mapping[int, CloseCode]
    contracts: Mapping[str, Contract]
    security: Mapping[str, Security] = field(default_factory=dict)
    webhooks: Mapping[str, Webhook] = field(default_factory=dict)
    traits: Mapping[str, Item] = field(default_factory=dict, compare=False)
    behaviour: Behaviour = field(default_factory=Behaviour)
    parts: Mapping[str, "Spec"] = field(default_factory=dict)
    """For each capability with a transport of its own, a spec with its own names and rules."""
    parent: "Spec | None" = field(default=None, compare=False, repr=False)
    """For a part: the spec that it is in, without that spec's parts."""

    @property
    def endpoint(self) -> str | None:
        """For a part: the capability that it is."""
        return next(iter(self.capabilities)) if self.parent else None

    @property
    def endpoints(self) -> tuple["Spec", ...]:
        """The spec itself, then its parts."""
        return (self, *self.parts.values())

    def messages(self, sender: Side) -> Mapping[str, Message]:
        return self.commands if sender == "client" else self.events

    def resolve(self, shape: Shape) -> Shape:
        """Follow type names to the shape that they stand for."""
        while isinstance(shape, Ref):
            shape = self.named(shape.name).shape
        return shape

    def named(self, name: str) -> NamedType | Message:
        """What a `Ref` names: a type, or a message as `commands.NAME` or `events.NAME`."""
        section, dot, rest = name.partition(".")
        if not dot:
            return self.types[name]
        return self.commands[rest] if section == "commands" else self.events[rest]

    def tag(self, frame: Any) -> str | None:
        """The message name that a frame claims, declared or not. None if it claims none."""
        if not isinstance(frame, dict):
            return None
        key = self.transport.discriminator
        if self.transport.envelope and key not in frame and ("result" in frame or "error" in frame):
            return JSONRPC_RESPONSE
        tag = frame.get(key)
        return tag if isinstance(tag, str) else None
