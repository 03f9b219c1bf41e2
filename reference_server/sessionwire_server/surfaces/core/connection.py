"""One WebSocket: frames in, one at a time, and frames out, through a bounded outbox."""

import asyncio
import logging
from contextlib import suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

from sessionwire_protocol import CloseCode, ErrorEvent, ResponseEvent, encode
from sessionwire_protocol.handler import dispatch
from sessionwire_server.access import RateLimit
from sessionwire_server.channel import Channels
from sessionwire_server.errors import Refusal
from sessionwire_server.review import Reviews
from sessionwire_server.sessions import Frame, Sessions
from sessionwire_server.surfaces.core.commands import Commands
from sessionwire_server.surfaces.core.decoding import NotACommand, TooBig, VersionMismatch, open_envelope
from sessionwire_server.surfaces.core.reload import Reloader
from sessionwire_server.surfaces.direct import shortcut
from sessionwire_server.surfaces.outbox import Close, Outbox
from sessionwire_server.text import describe

SERVER_ERROR = Close(CloseCode.SERVER_ERROR, "server error")
PROTOCOL_MISMATCH = Close(CloseCode.PROTOCOL_MISMATCH, "protocol version mismatch")
SLOW_READER = Close(CloseCode.SLOW_READER, "slow reader")
TOO_FAST = Close(CloseCode.TOO_FAST, "too many commands; see the server's --max-rate")

logger = logging.getLogger("sessionwire")


class Connection:
    def __init__(
        self,
        websocket: WebSocket,
        sessions: Sessions,
        reviews: Reviews,
        channels: Channels,
        reloader: Reloader,
    ) -> None:
        self._websocket = websocket
        self._broadcasts = sessions.broadcasts
        self._metrics = sessions.metrics
        self._rate = RateLimit(sessions.settings.max_rate)
        self._outbox = Outbox(self._overflow, shortcut(websocket.scope))
        self._commands = Commands(sessions, reviews, channels, reloader, self._outbox)
        self._closing = False

    async def serve(self) -> None:
        self._broadcasts.subscribe(self._forward)
        try:
            await self._websocket.accept()
            writing = asyncio.create_task(self._write())
            try:
                # In a task of its own, or each command would wake every layer of middleware on its way here.
                await asyncio.create_task(self._read())
            finally:
                writing.cancel()
        finally:
            self._leave()

    async def _read(self) -> None:
        """A command that has arrived is carried through, even if its sender has gone by then."""
        while (message := await self._websocket.receive())["type"] == "websocket.receive":
            if self._closing:
                continue
            if self._rate.admits():
                await self._handle(message.get("text") or message.get("bytes") or "")
                await self._outbox.room()
            else:
                # Not a failed response: the commands behind a refused `attach` would go to the wrong session.
                self._close(TOO_FAST)

    async def _handle(self, data: str | bytes) -> None:
        try:
            envelope = open_envelope(data)
        except TooBig as error:
            self._close(Close(CloseCode.TOO_BIG, str(error)))
            return
        except NotACommand as error:
            self._outbox.put(encode(ErrorEvent(message=str(error))))
            return
        try:
            response = await dispatch(self._commands, envelope.command(attached=self._commands.attached))
        except Refusal as refusal:
            self._refuse(envelope.id, describe(refusal))
            if isinstance(refusal, VersionMismatch):
                self._close(PROTOCOL_MISMATCH)
        except Exception:
            logger.exception("%s failed", envelope.type)
            self._refuse(envelope.id, "internal error; the server's log has the cause")
        else:
            self._outbox.put(encode(response))

    def _refuse(self, id: str, reason: str) -> None:
        self._outbox.put(encode(ResponseEvent(id=id, success=False, error=reason)))

    async def _write(self) -> None:
        try:
            async for item in self._outbox:
                await self._send(item)
        except (WebSocketDisconnect, ConnectionError):
            pass
        except Exception:
            # Going on past a replay that could not be made would pass off part of a history as the whole.
            logger.exception("a connection could not be written to")
            with suppress(WebSocketDisconnect, ConnectionError):
                await self._send(SERVER_ERROR)
        finally:
            self._outbox.close(discard=True)

    async def _send(self, item: str | Close) -> None:
        try:
            await (
                self._websocket.close(*item) if isinstance(item, Close) else self._websocket.send_text(item)
            )
        except RuntimeError as error:  # how an ASGI server says that it has closed the socket itself
            raise ConnectionError from error

    def _forward(self, frame: Frame) -> None:
        self._outbox.put(frame.text)

    def _overflow(self) -> None:
        self._metrics.slow_readers.inc()
        self._close(SLOW_READER, discard=True)

    def _close(self, close: Close, *, discard: bool = False) -> None:
        self._closing = True
        self._outbox.close(close, discard=discard)
        self._leave()

    def _leave(self) -> None:
        self._broadcasts.unsubscribe(self._forward)
        self._commands.leave()
