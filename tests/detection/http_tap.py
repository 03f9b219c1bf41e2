"""The HTTP side of the tap. A hook gets an `Exchange`, and changes it in place."""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

from tests.detection.change import spec


@dataclass
class Exchange:
    """A request, and then the answer that is about to be sent. A stream's hooks see each piece of it."""

    path: str
    query: str
    request_headers: dict
    request_body: bytes
    notes: dict
    """What hooks remember across requests."""
    status: int = 0
    headers: dict = field(default_factory=dict)
    body: bytes = b""

    def answer(self, status, body, media="application/json"):
        """From a `request` hook, this keeps the request from the real server."""
        self.status, self.headers["content-type"] = status, media
        self.body = (body if isinstance(body, str) else json.dumps(body)).encode()

    @property
    def is_stream(self):
        return self.headers.get("content-type", "").startswith("text/event-stream")

    @contextmanager
    def json(self, part="body"):
        """The answer's body, or the `request_body`, to be changed in place."""
        yield (data := json.loads(getattr(self, part)))
        setattr(self, part, json.dumps(data).encode())


@cache
def _routes():
    contracts = sorted(spec().contracts.values(), key=lambda each: each.path.count("{"))
    return [(each, re.compile(re.sub(r"\{\w+\}", "[^/]+", each.path))) for each in contracts]


def hooks_for(hooks, scope):
    """Those for the request, and those for its answer."""
    names = []
    for contract, path in _routes():
        if contract.method == scope["method"] and path.fullmatch(scope["path"]):
            names = list(dict.fromkeys([contract.name, contract.family, *contract.traits]))
            break
    before, after = (
        [hook for name in names for hook in hooks.get(("/", place, name), ())]
        for place in ("request", "response")
    )
    return before, [*after, *hooks.get(("/", "http", scope["path"].split("/")[1]), ())]


async def serve(tap, before, after, scope, receive, send):
    content, more = b"", True
    while more:
        message = await receive()
        content, more = content + message.get("body", b""), message.get("more_body")
    exchange = Exchange(
        scope["path"], scope["query_string"].decode(), _texts(scope["headers"]), content, tap.notes["http"]
    )
    for hook in before:
        hook(exchange)
    if exchange.request_body != content:
        exchange.request_headers["content-length"] = str(len(exchange.request_body))
    unread, started = [{"type": "http.request", "body": exchange.request_body}], False

    async def replay():
        return unread.pop() if unread else await receive()

    async def flush(hooks, more):
        nonlocal started
        for hook in hooks:
            hook(exchange)
        if not exchange.is_stream:
            exchange.headers["content-length"] = str(len(exchange.body))
        if not started:
            started = True
            await send(
                {
                    "type": "http.response.start",
                    "status": exchange.status,
                    "headers": _pairs(exchange.headers),
                }
            )
        body, exchange.body = exchange.body, b""
        await send({"type": "http.response.body", "body": body, "more_body": more})

    async def keep(message):
        exchange.status = message.get("status", exchange.status)
        exchange.headers |= _texts(message.get("headers", ()))
        exchange.body += message.get("body", b"")
        last = message["type"] == "http.response.body" and not message.get("more_body")
        if last or exchange.is_stream:
            await flush(after, more=not last)

    if exchange.status:
        await flush((), more=False)
    else:
        changed = {"headers": _pairs(exchange.request_headers), "query_string": exchange.query.encode()}
        await tap.app(scope | changed, replay, keep)


def _texts(pairs):
    return {name.decode(): value.decode("latin-1") for name, value in pairs}


def _pairs(headers):
    return [(name.encode(), value.encode("latin-1")) for name, value in headers.items()]
