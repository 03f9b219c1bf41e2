"""What clients and handlers need of a spec, whatever their language: who answers what, and with what."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from sessionwire.emit.python.runtime import _plan as plan
from sessionwire.spec.behaviour import Log, Reply
from sessionwire.spec.cel import syntax as cel_syntax
from sessionwire.spec.cel.syntax import Call, Constant, Name, Operation, Select
from sessionwire.spec.model import JSONRPC_RESPONSE, Message, Spec
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.shapes import Record, Scalar, Shape
from sessionwire.spec.terms import Side
from sessionwire.spec.traverse import alternatives

_USUALLY_RETRIED = (1001, 1005, 1006, 1011, 1012, 1013, 1014)
_LONGEST_ID = 16


@dataclass
class Input:
    """A field of a command, over all of its variants."""

    name: str
    shapes: list[Shape] = field(default_factory=list)
    required: bool = True


@dataclass(frozen=True)
class Method:
    message: Message
    inputs: list[Input] | None
    """What the caller gives. None for JSON-RPC `params` that are not a record."""
    filled: list[str]
    """Fields that the client fills in: constants, and the correlation id."""
    replies: list[Message]
    """What may answer it. A JSON-RPC request has `message.result` instead."""
    always_answered: bool


class Exchanges:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._jsonrpc = spec.transport.envelope is not None
        self._commands: dict[str, plan.Command] = {}
        replies, requests = list(self._exchanges("client")), list(self._exchanges("server"))
        self.commands = [self._method(message, replies) for message in self._messages("client")]
        asked = {name for one in requests for name in one.to.names}
        self.requests = [self._method(one, requests) for one in self._messages("server") if one.name in asked]
        self.events = [one for one in self._messages("server") if one.result is None and self._is_seen(one)]
        """What a client's user can be given."""
        declared = {code: close.retry for code, close in spec.close_codes.items()}
        retry = dict.fromkeys(_USUALLY_RETRIED, True) | declared
        self.plan = plan.Plan(
            tag=spec.transport.discriminator,
            events=list(spec.events),
            jsonrpc=self._jsonrpc,
            max_frame_bytes=spec.transport.max_frame_bytes,
            retried=sorted(code for code in retry if retry[code]),
            commands={name: one for name, one in self._commands.items() if one != plan.Command()},
            batches={name: event.unpack for name, event in spec.events.items() if event.unpack},
            replies=replies,
            requests=requests,
            logs=[self._log(log) for log in spec.behaviour.logs],
        )

    def params(self, message: Message) -> Shape:
        """The part of a frame that its sender has a say in."""
        shape = message.shape
        found = shape.field("params") if self._jsonrpc and isinstance(shape, Record) else None
        return found.shape if found else shape

    def _messages(self, side: Side) -> list[Message]:
        messages = self._spec.messages(side).values()
        return [one for one in messages if not (self._jsonrpc and one.name == JSONRPC_RESPONSE)]

    def _is_seen(self, event: Message) -> bool:
        """A batch is, if it can come without its list."""
        batch = (self._inputs(event.shape) or {}).get(event.unpack) if event.unpack else None
        return not (batch and batch.required and len(alternatives(self._spec, batch.shapes[0])) == 1)

    def _exchanges(self, side: Side) -> Iterator[plan.Exchange]:
        if self._jsonrpc:
            if names := [one.name for one in self._messages(side) if one.result is not None]:
                yield plan.Exchange(plan.Pattern(names), plan.Pattern([JSONRPC_RESPONSE]), "id")
            return
        for reply in self._spec.behaviour.replies:
            if reply.to.sender == side and (to := _pattern(reply.to)) and (by := _pattern(reply.by)):
                yield plan.Exchange(to, by, reply.match, side == "server" and self._is_heartbeat(reply))

    def _is_heartbeat(self, reply: Reply) -> bool:
        if reply.once_rule or len(reply.by.names) != 1 or reply.by.where:
            return False
        inputs = self._inputs(self._spec.commands[min(reply.by.names)].shape) or {}
        return all(
            not one.required or one.name == reply.match or self._constant(one) for one in inputs.values()
        )

    def _method(self, message: Message, exchanges: list[plan.Exchange]) -> Method:
        own: list[plan.Exchange] = []
        for exchange in exchanges:
            if message.name in exchange.to.names and all(one.to.where for one in own):
                own.append(exchange)
        others = self._spec.messages("server" if message.sender == "client" else "client")
        names = [] if self._jsonrpc else sorted({name for one in own for name in one.by.names})
        inputs = self._inputs(self.params(message))
        if inputs and not self._jsonrpc:
            del inputs[self._spec.transport.discriminator]
        fields = inputs or {}
        constants = {name: found[0] for name, one in fields.items() if (found := self._constant(one))}
        key, kind = self._id(own, fields)
        if message.sender == "client":
            self._commands[message.name] = plan.Command(constants, key, kind, *self._within(message))
        filled = [*constants, *([key] if key and not self._jsonrpc else [])]
        given = [
            Input(name, one.shapes, one.required and name not in filled)
            for name, one in fields.items()
            if name not in constants
        ]
        always = bool(own) and not own[-1].to.where
        return Method(message, None if inputs is None else given, filled, [others[n] for n in names], always)

    def _inputs(self, shape: Shape) -> dict[str, Input] | None:
        variants = alternatives(self._spec, shape)
        records = [one for one in variants if isinstance(one, Record)]
        if len(records) != len(variants) or not records:
            return None
        found: dict[str, Input] = {}
        for record in records:
            for one in record.fields:
                merged = found.setdefault(one.name, Input(one.name))
                merged.shapes.append(one.shape)
                merged.required &= one.required
        for merged in found.values():
            merged.required &= len(merged.shapes) == len(records)
        return found

    def _constant(self, one: Input) -> list[Any]:
        keywords = [self._spec.resolve(shape).keywords for shape in one.shapes]
        values = [[found["const"]] if "const" in found else list(found.get("enum", ())) for found in keywords]
        is_fixed = one.required and len(values[0]) == 1 and all(each == values[0] for each in values)
        return values[0] if is_fixed and isinstance(values[0][0], str | int | float) else []

    def _id(
        self, exchanges: list[plan.Exchange], inputs: Mapping[str, Input]
    ) -> tuple[str | None, Literal["string", "integer", "uuid"] | None]:
        """The field that pairs a command with its reply, if any value will do for it."""
        key = next((one.match for one in exchanges if one.match), None)
        if key and self._jsonrpc:
            return key, "integer"
        if key is None or key not in inputs or any(log.stream == key for log in self._spec.behaviour.logs):
            return None, None
        shape = inputs[key].shapes[0]
        for option in alternatives(self._spec, shape):
            limits = {**option.keywords, **shape.keywords}
            if not isinstance(option, Scalar) or option.checks or shape.checks:
                continue
            if option.kind == "string" and limits.get("format") == "uuid":
                return key, "uuid"
            if all(_allows_counting(*limit) for limit in limits.items()):
                if option.kind in ("string", "any"):
                    return key, "string"
                if option.kind in ("integer", "number"):
                    return key, "integer"
        return None, None

    def _within(self, message: Message) -> tuple[float, bool]:
        for reply in self._spec.behaviour.replies:
            for pattern, seconds in reply.within:
                if pattern.sender == "client" and message.name in pattern.names:
                    return (0, True) if seconds.holes else (seconds.source, False)
        return 0, False

    def _log(self, log: Log) -> plan.Log:
        entries, opened = _pattern(log.entries), _pattern(log.opened) if log.opened else None
        caught_up = log.caught_up
        tells_refusal = caught_up and caught_up.where and log.resume in caught_up.answers
        shapes = (self._spec.resolve(self._spec.events[name].shape) for name in log.entries.names)
        return plan.Log(
            name=log.name,
            entries=entries or plan.Pattern([]),
            position=log.position,
            resume=log.resume,
            after=log.after,
            start=log.start,
            stream=log.stream,
            multiplexed=all(isinstance(one, Record) and one.field(log.stream or "") for one in shapes),
            opened=opened,
            accepted=_pattern(caught_up) if caught_up and tells_refusal else None,
            manual=entries is None or (log.opened is not None and opened is None),
        )


def _allows_counting(keyword: str, value: Any) -> bool:
    """Whether a limit lets through 1, 2, 3 and so on, as numbers or as text."""
    if keyword in ("minLength", "minBytes", "minimum"):
        return bool(value <= 1)
    if keyword in ("maxLength", "maxBytes"):
        return bool(value >= _LONGEST_ID)
    if keyword in ("maximum", "exclusiveMaximum"):
        return bool(value >= 2**31 - 1)
    return bool(value < 1) if keyword == "exclusiveMinimum" else keyword == "default"


def _pattern(pattern: Pattern) -> plan.Pattern | None:
    """None if its condition is more than comparisons of the frame's fields with constants, joined by `&&`."""
    if pattern.kind != "message":
        return None
    try:
        tests = _tests(cel_syntax.parse(pattern.where.source)) if pattern.where else []
    except ValueError:
        return None
    return plan.Pattern(sorted(pattern.names), tests or ())


def _tests(node: cel_syntax.Expr) -> list[plan.Test]:
    match node:
        case Operation("&&", operands):
            return [test for operand in operands for test in _tests(operand)]
        case Operation("==", (field, Constant(value))):
            return [plan.Test(_path(field), "==", value)]
        case Operation("!=", (field, Constant(value))):
            return [plan.Test(_path(field), "!=", value)]
        case Call("has", (field,), None):
            return [plan.Test(_path(field), "present")]
        case Operation("!", (Call("has", (field,), None),)):
            return [plan.Test(_path(field), "absent")]
        case Operation("!", (field,)):
            return [plan.Test(_path(field), "==", False)]
    return [plan.Test(_path(node), "==", True)]


def _path(node: cel_syntax.Expr) -> list[str]:
    if isinstance(node, Select):
        return [*_path(node.target), node.field]
    if node == Name("frame"):
        return []
    raise ValueError("not a field of the frame")
