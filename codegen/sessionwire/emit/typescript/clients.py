"""Works out the typed parts of `client.ts` and `handler.ts`. The rest of a client is copied from client/."""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sessionwire.emit.python.exchanges import Exchanges, Method
from sessionwire.emit.python.layout import Code, stated
from sessionwire.emit.python.names import Namespace, pascal
from sessionwire.emit.typescript.declarations import Declarations
from sessionwire.emit.typescript.source import WIDTH, block, comment, indent, key, literal
from sessionwire.emit.typescript.types import alias
from sessionwire.spec.model import JSONRPC_RESPONSE, Body, Contract, Message, Spec
from sessionwire.spec.traverse import alternatives

# `then` would make a client look like a promise.
_OF_EVERY_OBJECT = """
    constructor hasOwnProperty isPrototypeOf propertyIsEnumerable then toJSON toLocaleString toString valueOf
"""
_STRING_OR_COMMENT = r"""'[^']*'|"(?:\\.|[^"\\])*"|/\*\*.*?\*/"""
_ADDRESSES = {
    "websocket": "string",
    "stdio": "readonly string[]",
    "unix": "string",
    "tcp": "{ host: string; port: number }",
}


def runtime_modules(spec: Spec) -> list[str]:
    always = ["base", "channel", "codec", "errors", "inbox", "link", "logs", "plan", "platform", "session"]
    transports = ("websocket" if kind == "websocket" else "streams" for kind in spec.transport.kinds)
    is_cbor = spec.transport.encoding == "cbor"
    return [*always, *transports, *["cbor"] * is_cbor, *["http", "sse"] * bool(spec.contracts)]


def _camel(name: str) -> str:
    text = pascal(name)
    return text[:1].lower() + text[1:]


def _identifiers(names: Iterable[str], reserved: Iterable[str], prefix: str) -> dict[str, str]:
    """A name that is already as JavaScript would have it gets first choice."""
    namespace = Namespace({*_OF_EVERY_OBJECT.split(), *reserved})
    wanted = {name: re.sub(r"^(?=\d)", prefix, _camel(name)) or prefix for name in names}
    return {name: namespace.claim(wanted[name]) for name in sorted(wanted, key=lambda n: n != wanted[n])}


def _value(item: Any, width: int = WIDTH - 20) -> str:
    """An expression for JSON data and dataclasses. Fields at their defaults are left out."""
    if isinstance(item, Code):
        return item.text
    if dataclasses.is_dataclass(item):
        item = {_camel(name): part for name, part in stated(item).items()}
    if isinstance(item, Mapping):
        names = ('["__proto__"]' if name == "__proto__" else key(name) for name in item)
        parts = [
            f"{name}: {_value(part, width - 2)}" for name, part in zip(names, item.values(), strict=True)
        ]
        return _bracket("{ ", parts, " }", width) if parts else "{}"
    if isinstance(item, list):
        return _bracket("[", [_value(part, width - 2) for part in item], "]", width)
    return literal(item)


def _bracket(head: str, parts: list[str], tail: str, width: int = WIDTH - 4) -> str:
    line = head + ", ".join(parts) + tail
    if len(line) <= width and "\n" not in line:
        return line
    return "\n".join([head.rstrip(), *indent(f"{part}," for part in parts), tail.lstrip()])


class Clients:
    def __init__(self, spec: Spec, declared: Declarations) -> None:
        self._spec = spec
        self._declared = declared.by_key | declared.of_http
        self._exchanges = Exchanges(spec)
        self._methods = _identifiers(spec.commands, ["close", "connect", "forgetStream"], "command")
        self._routes = _identifiers(spec.contracts, [], "request")
        self._streams = _identifiers((f"stream {name}" for name in spec.contracts), self._routes.values(), "")

        owners = dict.fromkeys(one.capability for one in spec.contracts.values())
        self._groups = _identifiers(filter(None, owners), [], "capability") if len(owners) > 1 else {}
        """If the contracts are of several capabilities, each has its own routes, for a bundler to drop."""

    def client(self) -> dict[str, Any]:
        """What client.ts.jinja needs."""
        spec, exchanges = self._spec, self._exchanges
        codec: dict[str, Any] = {"plan": exchanges.plan}
        codec |= {name: Code(f"checks.{name}") for name in ("checkCommand", "checkServerEvent")}
        messages = (*spec.commands.values(), *spec.events.values())
        if answered := [one.reference for one in messages if one.result is not None]:
            codec["results"] = {name: self._check(f"results.{name}") for name in answered}
        if spec.transport.encoding == "cbor":
            codec["encoding"] = Code("cbor")
        routes: dict[str, dict[str, Any]] = {}
        for name, contract in spec.contracts.items():
            routes.setdefault(self._table(contract), {})[self._routes[name]] = self._route(contract)
        parts: dict[str, Any] = {
            "codec": _value(codec),
            "event": alias("Event", [self._message(one) for one in exchanges.events]),
            "answers": [self._answer(request) for request in exchanges.requests],
            "address": " | ".join(dict.fromkeys(_ADDRESSES[kind] for kind in spec.transport.kinds)),
            "methods": [self._command(method) for method in exchanges.commands],
            "routes": {name: _value(table) for name, table in routes.items()},
            "smaller": [self._smaller(capability) for capability in self._groups],
            "requests": [text for contract in spec.contracts.values() for text in self._requests(contract)],
        }
        signatures = [parts["event"], *parts["answers"], *parts["methods"], *parts["requests"]]
        code = re.sub(_STRING_OR_COMMENT, "", "\n".join(signatures), flags=re.DOTALL)
        used = {
            name
            for name in ("Fields<", "Form<", "CallOptions", "HttpResponse<", "StreamOptions", "types.")
            if name in code
        }
        return parts | {"used": used}

    def handler(self) -> dict[str, Any]:
        """What handler.ts.jinja needs."""
        spec, methods = self._spec, self._exchanges.commands
        if spec.transport.envelope and self._exchanges.requests:
            methods = [*methods, Method(spec.commands[JSONRPC_RESPONSE], None, [], [], False)]
        replies = [text for method in methods for text in self._replies(method)]
        if spec.transport.envelope:
            replies = [self._message(spec.events[JSONRPC_RESPONSE]), "undefined"]
        return {
            "methods": [self._handling(method) for method in methods],
            "table": _value([[one.message.name, self._methods[one.message.name]] for one in methods]),
            "reply": alias("Reply", list(dict.fromkeys(replies))),
        }

    def _command(self, method: Method) -> str:
        message, is_rpc = method.message, self._spec.transport.envelope
        shape = self._message(message)
        if is_rpc:
            shape = f'Exclude<{shape}["params"], undefined>'
        if method.filled or not is_rpc:
            tag = "never" if is_rpc else literal(self._spec.transport.discriminator)
            filled = [" | ".join(map(literal, method.filled))] * bool(method.filled)
            shape = f"Fields<{', '.join([shape, tag, *filled])}>"
        is_record = (
            method.inputs is not None and len(alternatives(self._spec, self._exchanges.params(message))) == 1
        )
        optional = "?" * (is_record and not any(one.required for one in method.inputs or ()))
        signature = _bracket(
            f"{self._methods[message.name]}(",
            [f"fields{optional}: {shape}", "options?: CallOptions"],
            f"): Promise<{self._reply(method)}>",
        )
        body = [f"return this._call({literal(message.name)}, fields, options);"]
        return "\n".join([*self._about(message), *block(signature, body)])

    def _answer(self, request: Method) -> str:
        signature = f"(request: {self._message(request.message)}) => Awaitable<{self._reply(request)}>"
        return "\n".join([*self._about(request.message), f"{key(request.message.name)}?: {signature};"])

    def _handling(self, method: Method) -> str:
        name = self._methods[method.message.name]
        head = '"new"' if name == "new" else name  # Unquoted, it would declare a constructor.
        signature = f"{head}(command: {self._message(method.message)}): Awaitable<{self._reply(method)}>;"
        return "\n".join([*self._about(method.message), signature])

    def _table(self, contract: Contract) -> str:
        group = self._groups.get(contract.capability or "")
        return f"{group}Routes" if group else "routes"

    def _smaller(self, capability: str) -> str:
        """A client with the methods of one capability. It takes their types from `HttpClient`."""
        members = []
        for contract in self._spec.contracts.values():
            calls = {self._routes[contract.name]: "_request"} if not contract.only_streams else {}
            if any(one.stream for one in contract.responses.values()):
                calls[self._streams[f"stream {contract.name}"]] = "_stream"
            given = self._arguments(contract)
            names = ", ".join(name for name in given[1:] if name != "undefined")
            for name, call in calls.items() if contract.capability == capability else ():
                members += [
                    f"readonly {name}: HttpClient[{literal(name)}] = ({names}) =>",
                    f"  this.{call}({', '.join(given)});",
                ]
        stem = self._groups[capability]
        about = comment(f"The contracts of `{capability}` alone, so that a bundle holds no others.")
        head = f"export class {stem[0].upper()}{stem[1:]}HttpClient extends BaseHttpClient"
        return "\n".join([*about, *block(head, members)])

    def _arguments(self, contract: Contract) -> list[str]:
        return [
            f"{self._table(contract)}.{self._routes[contract.name]}",
            "params" if contract.params else "undefined",
            "body" if contract.body and contract.body.shape else "undefined",
            "options",
        ]

    def _requests(self, contract: Contract) -> Iterator[str]:
        def named(part: str) -> str:
            found = self._declared.get(f"contracts.{contract.name}.{part}")
            return f"types.{found.name}" if found else "undefined"

        body = contract.body if contract.body and contract.body.shape else None
        needs_headers = any(one.required for one in contract.request_headers)
        parameters = []
        if contract.params:
            optional = "?" * (
                not (body or needs_headers) and not any(one.required for one in contract.params)
            )
            parameters.append(f"params{optional}: {named('Params')}")
        if body:
            parameters.append(
                f"body: Form<{named('Body')}>" if body.media == "multipart" else f"body: {named('Body')}"
            )
        mark = "?" * (not needs_headers)
        headers = f" & {{ headers{mark}: {named('Headers')} }}" * bool(contract.request_headers)
        name, route = self._routes[contract.name], f"`{contract.method} {contract.path}`"
        given = ", ".join(self._arguments(contract))
        about = contract.description + (f" Needs the scope `{contract.scope}`." if contract.scope else "")
        if not contract.only_streams:
            each = [f"HttpResponse<{status}, {named(f'Response{status}')}>" for status in contract.responses]
            returns = each[0] if len(each) == 1 else "".join(f"\n  | {one}" for one in each) + "\n"
            head = _bracket(f"{name}(", [*parameters, f"options{mark}: CallOptions{headers}"], ")")
            code = block(f"{head}: Promise<{returns}>", [f"return this._request({given});"])
            yield "\n".join([*comment(f"{route}. {about}"), *code])
        if events := [named(f"Stream{status}") for status, one in contract.responses.items() if one.stream]:
            name = self._streams[f"stream {contract.name}"]
            head = _bracket(f"{name}(", [*parameters, f"options{mark}: StreamOptions{headers}"], ")")
            returns = f"AsyncGenerator<{' | '.join(events)}, void>"
            code = block(f"{head}: {returns}", [f"return this._stream({given});"])
            yield "\n".join([*comment(f"{route}, as server-sent events. {about}"), *code])

    def _route(self, contract: Contract) -> dict[str, Any]:
        def check(part: str) -> Code:
            return self._check(f"contracts.{contract.name}.{part}")

        def content(part: str, body: Body | None) -> dict[str, Any] | None:
            if body is None or body.shape is None:
                return None
            return {"media": body.media, **({"check": check(part)} if body.media == "json" else {})}

        responses = contract.responses.items()
        route = {
            "method": contract.method,
            "path": contract.path,
            "body": content("Body", contract.body),
            "responses": {str(code): content(f"Response{code}", one) for code, one in responses},
            "streams": {str(code): check(f"Stream{code}") for code, one in responses if one.stream},
        }
        return {name: part for name, part in route.items() if part}

    def _about(self, message: Message) -> list[str]:
        reason = message.shape.deprecated
        return comment(message.description, [] if reason is None else [("deprecated", reason)])

    def _check(self, name: str) -> Code:
        return Code(f"checks.check{self._declared[name].stem}")

    def _message(self, message: Message) -> str:
        return f"types.{self._declared[message.reference].name}"

    def _replies(self, method: Method) -> list[str]:
        if method.message.result is not None:
            return [f"types.{self._declared[f'results.{method.message.reference}'].name}"]
        unanswered = method.message.sender == "client" and not method.always_answered
        return [*map(self._message, method.replies), *["undefined"] * unanswered]

    def _reply(self, method: Method) -> str:
        replies = self._replies(method)
        return "void" if replies == ["undefined"] else " | ".join(replies)
