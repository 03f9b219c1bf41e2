"""Works out the typed parts of `client.py` and `handler.py`. The rest of a client is copied from runtime/."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from sessionwire.emit.python import layout
from sessionwire.emit.python.annotations import literal_choices, source
from sessionwire.emit.python.declarations import Alias, Class
from sessionwire.emit.python.exchanges import Exchanges, Input, Method
from sessionwire.emit.python.layout import Code
from sessionwire.emit.python.names import Namespace, snake
from sessionwire.spec.model import JSONRPC_RESPONSE, Contract, Message, Spec
from sessionwire.spec.shapes import Array, Field, Map, Record, Ref, Scalar, Shape, Tuple, Union
from sessionwire.spec.traverse import alternatives

_SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
_BUILTINS = frozenset({"bool", "bytes", "dict", "float", "int", "list", "str", "tuple"})
_USED_IN_CLASSES = ("abstractmethod", "builtins", "os", "wire")
_ADDRESSES = {
    "websocket": "str",
    "stdio": "Sequence[str]",
    "unix": "str | os.PathLike[str]",
    "tcp": "tuple[str, int]",
}


def runtime_modules(spec: Spec) -> list[str]:
    always = ["_channel", "_client", "_codec", "_errors", "_inbox", "_link", "_logs", "_plan"]
    transports = ("_websocket" if kind == "websocket" else "_streams" for kind in spec.transport.kinds)
    http = ["_contracts"] * bool(spec.contracts or spec.webhooks) + ["_http", "_sse"] * bool(spec.contracts)
    return [*always, *transports, *["_cbor"] * _is_cbor(spec), *http]


def requirements(spec: Spec) -> list[str]:
    needed = {"cbor2>=6": _is_cbor(spec), "httpx>=0.28": spec.contracts}
    needed["websockets>=17"] = spec.transport.kind == "websocket"
    return [name for name, is_needed in needed.items() if is_needed]


def _is_cbor(spec: Spec) -> bool:
    return spec.transport.encoding == "cbor"


def _identifiers(names: Iterable[str], reserved: Iterable[str], prefix: str) -> dict[str, str]:
    """A name that is already as Python would have it gets first choice."""
    namespace = Namespace(set(reserved), "_")
    wanted = {name: re.sub(r"^(?=\d)", f"{prefix}_", snake(name)) or prefix for name in names}
    return {name: namespace.claim(wanted[name]) for name in sorted(wanted, key=lambda n: n != wanted[n])}


class Clients:
    def __init__(self, spec: Spec, names: dict[str, str], declared: list[Class | Alias]) -> None:
        self._spec = spec
        self._names = names
        self._classes = {id(item.shape): item.name for item in declared if isinstance(item, Class)}
        self._exchanges = Exchanges(spec)
        self._methods = _identifiers(
            spec.commands, [*_USED_IN_CLASSES, "close", "connect", "forget_stream"], "command"
        )
        self._routes = _identifiers(spec.contracts, [*_USED_IN_CLASSES, "close"], "request")
        self._streams = _identifiers((f"stream_{name}" for name in spec.contracts), self._routes.values(), "")
        self._shadowed = _BUILTINS & {*self._methods.values(), *self._routes.values()}

    def client(self) -> dict[str, Any]:
        """What client.jinja needs."""
        spec, exchanges = self._spec, self._exchanges
        results = {
            message.reference: Code(self._result(message))
            for message in (*spec.commands.values(), *spec.events.values())
            if message.result is not None
        }
        codec = [layout.value(exchanges.plan, indent=4), "parse_command", "parse_event"]
        codec += [layout.value(results, "results=", 4)] * bool(results) + ["encoding=Cbor()"] * _is_cbor(spec)
        answers = [self._answer(request) for request in exchanges.requests]
        return {
            "codec": layout.bracket("_CODEC = Codec(", codec, ")"),
            "event": layout.union("Event: TypeAlias = ", map(self._message, exchanges.events)),
            "answers": layout.bracket("{", answers, "}", 4) if answers else None,
            "address": self._builtin(
                _joined([one for kind in spec.transport.kinds for one in _ADDRESSES[kind].split(" | ")])
            ),
            "builtin": self._builtin,
            "methods": [self._command(method) for method in exchanges.commands],
            "requests": [text for contract in spec.contracts.values() for text in self._requests(contract)],
        }

    def handler(self) -> dict[str, Any]:
        """What handler.jinja needs."""
        spec, methods = self._spec, self._exchanges.commands
        if spec.transport.envelope and self._exchanges.requests:
            methods = [*methods, Method(spec.commands[JSONRPC_RESPONSE], None, [], [], False)]
        table = [
            f"wire.{self._classes[id(record)]}: {source(self._methods[method.message.name])}"
            for method in methods
            for record in alternatives(spec, method.message.shape)
        ]
        replies = [text for method in methods for text in self._replies(method)]
        if spec.transport.envelope:
            replies = [self._message(spec.events[JSONRPC_RESPONSE]), "None"]
        return {
            "methods": [self._handling(method) for method in methods],
            "table": layout.bracket("_METHODS: dict[type, str] = {", table, "}"),
            "reply": layout.union(
                "Reply: TypeAlias = ", replies if set(replies) - {"None"} else ["Literal[None]"]
            ),
        }

    def _command(self, method: Method) -> str:
        message = method.message
        if method.inputs is None:
            parameters, fields = (
                [f"params: {self._type(self._exchanges.params(message))}", "/", "*"],
                "params",
            )
            setup = []
        else:
            parameters, entries = self._keywords(method.inputs, ())
            parameters, fields = ["*", *parameters], "fields" if entries else "{}"
            setup = [layout.bracket("fields = {", entries, "}", 7)] * bool(entries)
        call = layout.bracket("return await self._call(", [source(message.name), fields, "timeout"], ")", 7)
        return layout.function(
            f"async def {self._methods[message.name]}",
            ["self", *parameters, self._builtin("timeout: float | None = None")],
            self._reply(method),
            [*layout.docstring(message.description, 8), *setup, call],
        )

    def _answer(self, request: Method) -> str:
        parts = [f"[{self._message(request.message)}]", f"Awaitable[{self._reply(request)}]"]
        return layout.bracket(f"{source(request.message.name)}: Callable[", parts, "]", 8)

    def _handling(self, method: Method) -> str:
        message = method.message
        return "@abstractmethod\n" + layout.function(
            f"async def {self._methods[message.name]}",
            ["self", f"command: {self._message(message)}", "/"],
            self._reply(method),
            layout.docstring(message.description, 8) or ['"""Carry the command out."""'],
        )

    def _keywords(
        self, inputs: list[Input], reserved: Iterable[str], taken: Iterable[str] = ()
    ) -> tuple[list[str], list[str]]:
        """Keyword parameters, and the entries of a dictionary that gives them their names on the wire."""
        taken = {"self", "timeout", "fields", *reserved, *taken}
        names = _identifiers((one.name for one in inputs), taken, "field")
        parameters = []
        for one in inputs:
            members = [text for shape in one.shapes for text in self._members(shape)]
            annotation = _joined([*members, *["MISSING"] * (not one.required)])
            parameters.append(f"{names[one.name]}: {annotation}{'' if one.required else ' = MISSING'}")
        return parameters, [f"{source(one.name)}: {names[one.name]}" for one in inputs]

    def _requests(self, contract: Contract) -> Iterator[str]:
        parameters, entries = self._keywords(_inputs(contract.params), ["body"])
        more, headers = self._keywords(_inputs(contract.request_headers), ["body"], _names_of(parameters))
        parameters += more
        setup = [layout.bracket("fields = {", entries, "}", 7)] * bool(entries)
        body = contract.body.shape if contract.body else None
        if body and contract.body and contract.body.media == "multipart":
            form = self._spec.resolve(body)
            assert isinstance(form, Record)
            more, values = self._keywords(_inputs(form.fields), ["body"], _names_of(parameters))
            parameters += [re.sub(r"(?<=: )(builtins\.)?bytes\b", r"File | \g<0>", text) for text in more]
            setup.append(layout.bracket("body = {", values, "}", 7))
        elif body:
            parameters.append(f"body: {self._type(body)}")
        arguments = [
            f"CONTRACTS[{source(contract.name)}]",
            "fields" if entries else "{}",
            layout.bracket("{", headers, "}", 12),
            "body" if body else "None",
            "timeout",
        ]
        parameters = ["self", "*", *parameters, self._builtin("timeout: float | None = None")]
        route = f"`{contract.method} {contract.path}`"
        about = contract.description + (f" Needs the scope `{contract.scope}`." if contract.scope else "")
        if not contract.only_streams:
            responses = [
                f"Response[Literal[{status}], {self._type(one.shape) if one.shape else None}]"
                for status, one in contract.responses.items()
            ]
            call = layout.bracket("return await self._request(", arguments, ")", 7)
            yield layout.function(
                f"async def {self._routes[contract.name]}",
                parameters,
                layout.union("", responses, 10),
                [*layout.docstring(f"{route}. {about}", 8), *setup, call],
            )
        if events := [self._type(one.stream.shape) for one in contract.responses.values() if one.stream]:
            call = layout.bracket("return self._stream(", arguments, ")", 7)
            yield layout.function(
                f"def {self._streams[f'stream_{contract.name}']}",
                parameters,
                f"AsyncGenerator[{_joined(events)}, None]",
                [*layout.docstring(f"{route}, as server-sent events. {about}", 8), *setup, call],
            )

    def _message(self, message: Message) -> str:
        return f"wire.{self._names[message.reference]}"

    def _result(self, message: Message) -> str:
        return f"wire.{self._names[f'result of {message.reference}']}"

    def _replies(self, method: Method) -> list[str]:
        if method.message.result is not None:
            return [self._result(method.message)]
        unanswered = method.message.sender == "client" and not method.always_answered
        return [*map(self._message, method.replies), *["None"] * unanswered]

    def _reply(self, method: Method) -> str:
        return _joined(self._replies(method))

    def _builtin(self, text: str) -> str:
        """In a class with a method called `list`, the type has to be called something else."""
        if not self._shadowed:
            return text
        return re.sub(rf"\b({'|'.join(self._shadowed)})\b", r"builtins.\1", text)

    def _type(self, shape: Shape) -> str:
        return _joined(self._members(shape))

    def _members(self, shape: Shape) -> list[str]:
        match shape:
            case Scalar() if choices := literal_choices(shape):
                return [f"Literal[{', '.join(map(source, choices))}]"]
            case Scalar():
                return [self._builtin(_SCALARS.get(shape.kind, "bytes" if shape.kind == "bytes" else "Any"))]
            case Ref():
                return [f"wire.{self._names[shape.name]}"]
            case Record():
                return [f"wire.{self._classes[id(shape)]}"]
            case Array():
                return [f"{self._builtin('list')}[{self._type(shape.items)}]"]
            case Map():
                return [f"{self._builtin('dict[str')}, {self._type(shape.values)}]"]
            case Tuple():
                return [f"{self._builtin('tuple')}[{', '.join(map(self._type, shape.items)) or '()'}]"]
            case Union():
                return [text for member in shape.members for text in self._members(member)] or ["Any"]
        raise TypeError(shape)


def _inputs(fields: Iterable[Field]) -> list[Input]:
    return [Input(one.name, [one.shape], one.required) for one in fields]


def _names_of(parameters: list[str]) -> list[str]:
    return [text.partition(":")[0] for text in parameters]


def _joined(members: list[str]) -> str:
    return " | ".join(sorted(dict.fromkeys(members), key=lambda text: text == "None"))
