"""Counting and logging requests and connections. Paths, queries, headers and frames are never looked at."""

import logging
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sessionwire_protocol import CloseCode
from sessionwire_server.metrics import Metrics

_KNOWN_CODES = {*range(1000, 1016), *CloseCode}  # a client may close with any of thousands
_NO_CLOSE_FRAME = 1006
_REFUSALS = (401, 403, 421, 429)

logger = logging.getLogger("sessionwire")


class Traffic:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        exchange = _Exchange(self._metrics, scope, receive, send)
        try:
            await self._app(scope, exchange.receive, exchange.send)
        except Exception:
            exchange.answered(500)
            raise
        finally:
            exchange.end()


class _Exchange:
    def __init__(self, metrics: Metrics, scope: Scope, receive: Receive, send: Send) -> None:
        self._metrics = metrics
        self._receive = receive
        self._send = send
        self._peer = (scope.get("client") or [None])[0]
        self._began = time.monotonic()
        self._status: int | None = None
        self._code: int | None = None

    async def receive(self) -> Message:
        message = await self._receive()
        if message["type"] == "websocket.disconnect":
            self._code = self._code or message.get("code")
        return message

    async def send(self, message: Message) -> None:
        match message["type"]:
            case "websocket.send":  # by far the most common
                pass
            case "http.response.start" | "websocket.http.response.start":
                self.answered(message["status"])
            case "websocket.accept":
                self.answered(101)
            case "websocket.close":
                self.answered(403)  # which is what a close before the handshake means
                self._code = self._code or message.get("code", 1000)
        await self._send(message)

    def answered(self, status: int) -> None:
        if self._status is not None:
            return
        self._status = status
        self._metrics.requests.labels(status).inc()
        if status == 101:
            self._metrics.connections.inc()
            logger.debug("connection opened", extra={"peer": self._peer})
        elif status in _REFUSALS:
            logger.info("request refused", extra={"peer": self._peer, "status": status})
        else:
            logger.debug("request answered", extra={"peer": self._peer, "status": status})

    def end(self) -> None:
        if self._status == 101:
            code, seconds = int(self._code or _NO_CLOSE_FRAME), round(time.monotonic() - self._began, 3)
            self._metrics.connections.dec()
            self._metrics.closes.labels(code if code in _KNOWN_CODES else "other").inc()
            logger.debug("connection closed", extra={"peer": self._peer, "code": code, "seconds": seconds})
