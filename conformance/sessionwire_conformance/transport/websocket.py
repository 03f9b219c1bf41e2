"""WebSocket."""

import asyncio
import ipaddress
import logging
import ssl
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from websockets import exceptions
from websockets.asyncio.client import ClientConnection, connect
from websockets.frames import CloseCode, Frame, Opcode
from websockets.protocol import Event
from websockets.typing import Subprotocol

from sessionwire_conformance.transport.channel import MAX_FRAME_BYTES, Closed, Payload, TooLong, Unreachable

QUIET = logging.Logger("sessionwire.websocket", logging.CRITICAL + 1)
"""The library logs broken connections, which here are the subject of the work."""


class Refused(Unreachable):
    """The server is up, and turned the handshake down."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _LostTransport(asyncio.Transport):
    def abort(self) -> None:
        pass

    def pause_reading(self) -> None:
        pass

    def resume_reading(self) -> None:
        pass


class _Connection(ClientConnection):
    _discarding = False

    def process_event(self, event: Event) -> None:
        if not self._discarding:
            super().process_event(event)
        if isinstance(event, Frame) and event.opcode is Opcode.CLOSE:
            # The library reports a close only once TCP ends, which a server may put off for seconds.
            self.transport.close()

    async def close(self, code: int = CloseCode.NORMAL_CLOSURE, reason: str = "") -> None:
        """The server's close frame may be behind messages that nobody is going to read."""
        self._discarding = True
        self.transport.resume_reading()
        await super().close(code, reason)

    def connection_lost(self, exc: Exception | None) -> None:
        """asyncio's `abort` raises on a transport that was closed before it had written all its data."""
        super().connection_lost(exc)
        self.transport = _LostTransport()


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


async def dial(
    url: str, subprotocols: Sequence[str], headers: Sequence[tuple[str, str]], tls: ssl.SSLContext | None
) -> ClientConnection:
    try:
        return await connect(
            url,
            subprotocols=[Subprotocol(name) for name in subprotocols] or None,
            additional_headers=list(headers),
            ssl=tls if url.startswith("wss:") else None,
            proxy=None if is_loopback(url) else True,
            compression=None,
            ping_interval=None,
            close_timeout=1,
            max_size=MAX_FRAME_BYTES,
            max_queue=16,
            logger=QUIET,
            create_connection=_Connection,
        )
    except exceptions.InvalidStatus as error:
        status = error.response.status_code
        hint = (
            "; check the URL's path, and give credentials with --header" if status in (401, 403, 404) else ""
        )
        raise Refused(f"it answered the WebSocket handshake with HTTP {status}{hint}", status) from None
    except ssl.SSLCertVerificationError as error:
        raise Refused(f"its certificate is not trusted ({error.verify_message}); see --ca") from None
    except ConnectionRefusedError:
        raise Unreachable("nothing is listening there") from None
    except TimeoutError:
        raise Unreachable("it did not finish the WebSocket handshake in time") from None
    except (OSError, ValueError, exceptions.WebSocketException) as error:
        raise Unreachable(str(error) or type(error).__name__) from None


class WebSocketChannel:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket

    async def send(self, *payloads: Payload) -> None:
        protocol = self._socket.protocol
        with suppress(exceptions.ConnectionClosed):
            async with self._socket.send_context():  # The library's `send` writes each message by itself.
                for payload in payloads:
                    if isinstance(payload, str):
                        protocol.send_text(payload.encode())
                    else:
                        protocol.send_binary(payload)
                self._socket.transport.write(b"".join(protocol.data_to_send()))

    async def receive(self) -> Payload | Closed | TooLong:
        try:
            return await self._socket.recv()
        except exceptions.ConnectionClosed as closed:
            if closed.sent and closed.sent.code == 1009 and not closed.rcvd_then_sent:
                return TooLong(MAX_FRAME_BYTES)
            return Closed(closed.rcvd.code, closed.rcvd.reason) if closed.rcvd else Closed(1006)

    def stop_reading(self) -> None:
        self._socket.transport.pause_reading()

    async def close(self, abruptly: bool) -> None:
        try:
            if not abruptly:
                await self._socket.close()
        finally:
            self._socket.transport.abort()
