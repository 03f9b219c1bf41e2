"""An ASGI app that passes WebSockets and HTTP on to a server, and shows them to a tap."""

import asyncio
import re
import ssl
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import httpx
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import PlainTextResponse, StreamingResponse
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from sessionwire.spec import Spec
from sessionwire.spec.model import Contract
from sessionwire_conformance.drive.http import for_the_trace
from sessionwire_conformance.endpoints import part_at
from sessionwire_conformance.observe.tap import Tap
from sessionwire_conformance.transport.channel import (
    MAX_FRAME_BYTES,
    Closed,
    Payload,
    Unreachable,
    parse_json,
)
from sessionwire_conformance.transport.websocket import Refused, WebSocketChannel, dial, is_loopback

_PER_HOP = re.compile(
    r"host|connection|upgrade|keep-alive|te|transfer-encoding|expect|proxy-.*|sec-websocket-.*"
)
_UNSENDABLE_CODES = (None, 1005, 1006)


class _Downstream:
    """The client's WebSocket, as a channel."""

    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket

    async def send(self, payload: Payload) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):
            await self._socket.send(
                {"type": "websocket.send", "text" if isinstance(payload, str) else "bytes": payload}
            )

    async def receive(self) -> Payload | Closed:
        message = await self._socket.receive()
        if message["type"] == "websocket.disconnect":
            return Closed(message.get("code"), message.get("reason") or "")
        payload: Payload = message["bytes"] if message.get("text") is None else message["text"]
        return payload


class WebProxy:
    def __init__(
        self, spec: Spec, endpoint: str | None, url: str, tap: Tap, tls: ssl.SSLContext | None
    ) -> None:
        """`endpoint` is the one at `url`, where its path does not show that."""
        self._spec = spec
        self._endpoint = endpoint
        self._url = urlsplit(url)
        self._origin = f"{'https' if self._url.scheme == 'wss' else 'http'}://{self._url.netloc}"
        self._tap = tap
        self._tls = tls
        self.http = httpx.AsyncHTTPTransport(verify=tls or True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The Host and Origin are rewritten below, which must not let a foreign page pass as the server's own.
        if not is_loopback(f"//{HTTPConnection(scope).headers.get('host', '')}"):
            await PlainTextResponse("reach this proxy as localhost or 127.0.0.1", 403)(scope, receive, send)
        elif scope["type"] == "websocket":
            await self._websocket(WebSocket(scope, receive, send))
        else:
            await self._request(Request(scope, receive), send)

    def _headers(self, client: HTTPConnection) -> list[tuple[str, str]]:
        own_origin = ("origin", f"http://{client.headers['host']}")
        headers = [pair for pair in client.headers.items() if not _PER_HOP.fullmatch(pair[0])]
        return [("origin", self._origin) if pair == own_origin else pair for pair in headers]

    async def _websocket(self, client: WebSocket) -> None:
        path = client.scope["raw_path"].decode("latin-1")
        query = "&".join(filter(None, [self._url.query, client.scope["query_string"].decode("latin-1")]))
        url = self._url._replace(path=self._url.path if path == "/" else path, query=query).geturl()
        try:
            server = await dial(url, client.scope["subprotocols"], self._headers(client), self._tls)
        except Unreachable as error:
            status = error.status if isinstance(error, Refused) and error.status else 502
            await client.send_denial_response(PlainTextResponse(f"the server: {error}", status))
            return
        upstream, downstream = WebSocketChannel(server), _Downstream(client)
        part = part_at(self._spec, urlsplit(url).path)
        named = self._endpoint if urlsplit(url).path == self._url.path else None
        try:
            await client.accept(server.subprotocol)
            closed = await self._tap.join(named or (part.endpoint if part else None), downstream, upstream)
            if closed.code not in _UNSENDABLE_CODES:
                with suppress(WebSocketDisconnect, RuntimeError):
                    await client.close(closed.code or 1000, closed.reason)
                await server.close(closed.code or 1000, closed.reason)
        finally:
            await upstream.close(abruptly=True)

    async def _request(self, request: Request, send: Send) -> None:
        scope, conn = request.scope, self._tap.number()
        path, query = scope["raw_path"].decode("latin-1"), scope["query_string"].decode("latin-1")
        contract = self._contract(request.method, path)
        has_body = "content-length" in request.headers or "transfer-encoding" in request.headers
        headers = [pair for pair in self._headers(request) if not (contract and pair[0] == "accept-encoding")]
        try:
            url = httpx.URL(self._origin, raw_path=f"{path}?{query}".removesuffix("?").encode("latin-1"))
            onward = httpx.Request(
                request.method, url, headers=headers, content=request.stream() if has_body else None
            )
            answer = await self.http.handle_async_request(onward)
        except (httpx.HTTPError, httpx.InvalidURL, ClientDisconnect, ValueError) as error:
            await PlainTextResponse(f"the server: {error}", 502)(scope, request.receive, send)
            return

        async def passing() -> AsyncIterator[bytes]:
            kept = bytearray()
            with suppress(httpx.HTTPError):
                async for chunk in answer.aiter_raw():
                    kept += chunk if contract and len(kept) <= MAX_FRAME_BYTES else b""
                    yield chunk
                if contract and answer.status_code not in (206, 304):  # Those answer a range or a cache.
                    self._tap.note(
                        conn,
                        "send",
                        "http",
                        {"contract": contract.name, "method": request.method, "path": path},
                    )
                    self._tap.note(conn, "recv", "http", _answer(contract, answer, kept))

        response = StreamingResponse(passing(), answer.status_code)
        response.raw_headers = [
            (k, v) for k, v in answer.headers.raw if not _PER_HOP.fullmatch(k.decode().lower())
        ]
        try:
            await response.stream_response(send)
        finally:
            await asyncio.shield(answer.aclose())

    def _contract(self, method: str, path: str) -> Contract | None:
        """`/keys/current` comes before `/keys/{id}`."""
        for contract in sorted(self._spec.contracts.values(), key=lambda each: each.path.count("{")):
            pattern = "[^/]+".join(map(re.escape, re.split(r"\{[^}]*\}", contract.path)))
            if contract.method == method and re.fullmatch(pattern, path):
                return contract
        return None


def _answer(contract: Contract, answer: httpx.Response, content: bytearray) -> dict[str, Any]:
    seen: dict[str, Any] = {
        "status": answer.status_code,
        "headers": dict(answer.headers),
        "size": len(content),
    }
    body = contract.responses.get(answer.status_code)
    if body and body.media == "json":
        with suppress(ValueError, RecursionError):
            seen["body"] = parse_json(content.decode())
    return for_the_trace(contract, seen)
