"""A shorter way to and from the socket, for when the server runs on its own uvicorn.

ASGI takes one message at a time, so each frame costs each listener a wake of its task, a framing and a
system call. Here a connection's frames gather and leave in one write, and listeners that are sent the same
frames share the bytes. The application finds this as an ASGI extension, and works without it.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from starlette.types import Scope
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import Frame
from websockets.protocol import OPEN

_EXTENSION = "sessionwire.direct"
_MAX_GATHERED = 32 * 1024
_REST = 2
"""After a round of writes, the loop has this many times as long for other work."""
_MAX_REST_SECONDS = 0.01
_TIMER_SECONDS = 0.001  # the loop can time nothing shorter


def shortcut(scope: Scope) -> Callable[[str], bool] | None:
    """The connection's `DirectProtocol.offer`, if it is served by one."""
    offer: Callable[[str], bool] | None = (scope.get("extensions") or {}).get(_EXTENSION, {}).get("offer")
    return offer


class DirectProtocol(WebSocketsSansIOProtocol):
    """For uvicorn's `ws` option."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.queue = self._inbox = _Inbox()  # type: ignore[assignment]
        self._rounds = _ROUNDS.setdefault(self.loop, _Rounds())
        self._gathered: list[str] = []
        self._room = _MAX_GATHERED
        self._paused = False

    async def run_asgi(self) -> None:
        self.scope["extensions"][_EXTENSION] = {"offer": self.offer}
        await super().run_asgi()

    def offer(self, text: str) -> bool:
        """Send a text frame in the next round, unless the peer is behind. Never call it during a `send`."""
        if self._paused:
            return False
        if not self._gathered:
            self._rounds.join(self)
        self._gathered.append(text)
        self._room -= len(text)
        if self._room < 0:
            self.flush()
        return True

    def flush(self) -> None:
        if self._gathered:
            texts, self._gathered, self._room = tuple(self._gathered), [], _MAX_GATHERED
            if self.conn.state is OPEN and not self.transport.is_closing():
                self.transport.write(_framed(texts))

    async def send(self, message: Any) -> None:
        self.flush()
        await super().send(message)
        if message["type"] == "websocket.accept":
            self.request = self.response = None  # type: ignore[assignment]  # uvicorn is done with them

    async def receive(self) -> Any:
        """Answers do not wait for a round, but only for the other commands that have already arrived."""
        if self._gathered and self._inbox.empty():
            self.loop.call_soon(self.flush)
        return await super().receive()

    def handle_text(self, event: Frame) -> None:
        """uvicorn stops reading at each message, which there is no need for if it is taken at once."""
        if event.fin and self._inbox.awaited and event.data.isascii():  # type: ignore[union-attr]
            self._inbox.put_nowait({"type": "websocket.receive", "text": str(event.data, "ascii")})
        else:
            super().handle_text(event)

    def pause_writing(self) -> None:
        self._paused = True
        super().pause_writing()

    def resume_writing(self) -> None:
        self._paused = False
        super().resume_writing()

    def shutdown(self) -> None:
        self.flush()
        super().shutdown()


@lru_cache(maxsize=1)
def _framed(texts: tuple[str, ...]) -> bytes:
    """One is enough to remember, since the listeners of a session join a round one after another."""
    return b"".join([_text_frame(text.encode()) for text in texts])


def _text_frame(payload: bytes) -> bytes:
    """Final, unmasked and uncompressed, as in section 5.2 of RFC 6455."""
    if (size := len(payload)) < 126:
        return b"\x81%c%b" % (size, payload)
    return (b"\x81\x7e" + size.to_bytes(2) if size < 65536 else b"\x81\x7f" + size.to_bytes(8)) + payload


class _Rounds:
    """Writes what the connections of one loop have gathered.

    On a quiet server a round follows at once. The longer one takes, the more gathers for the next, so the
    cost of a frame falls as the load rises.
    """

    def __init__(self) -> None:
        self._due: list[DirectProtocol] = []
        self._rested_at = 0.0

    def join(self, connection: DirectProtocol) -> None:
        if not self._due:
            if (rest := self._rested_at - time.monotonic()) > _TIMER_SECONDS / 2:
                connection.loop.call_later(max(rest, _TIMER_SECONDS), self._write)
            else:
                connection.loop.call_soon(self._write)
        self._due.append(connection)

    def _write(self) -> None:
        due, self._due, began = self._due, [], time.monotonic()
        for connection in due:
            connection.flush()
        ended = time.monotonic()
        self._rested_at = ended + min(_REST * (ended - began), _MAX_REST_SECONDS)


_ROUNDS: WeakKeyDictionary[asyncio.AbstractEventLoop, _Rounds] = WeakKeyDictionary()


class _Inbox:
    """As much of `asyncio.Queue` as uvicorn uses, for one reader, in a quarter of the memory."""

    def __init__(self) -> None:
        self._messages: deque[Any] = deque()
        self._arrival: asyncio.Future[None] | None = None

    @property
    def awaited(self) -> bool:
        return self._arrival is not None and not self._arrival.done()

    def empty(self) -> bool:
        return not self._messages

    def put_nowait(self, message: Any) -> None:
        self._messages.append(message)
        if self._arrival and not self._arrival.done():
            self._arrival.set_result(None)

    async def get(self) -> Any:
        if not self._messages:
            self._arrival = asyncio.get_running_loop().create_future()
            await self._arrival
        return self._messages.popleft()
