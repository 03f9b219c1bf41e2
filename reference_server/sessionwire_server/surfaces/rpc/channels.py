"""The two ways that frames travel."""

import asyncio
from contextlib import suppress
from typing import Protocol

from starlette.websockets import WebSocket, WebSocketDisconnect

from sessionwire_protocol.rpc import CloseCode
from sessionwire_server.errors import Refusal
from sessionwire_server.surfaces.rpc.codec import check_size

_PREFIX_BYTES = 4


class Channel(Protocol):
    async def receive(self) -> bytes | None:
        """None once the client will send no more. Raises `Refusal` for what cannot be a frame."""

    async def send(self, payload: bytes) -> None:
        """Waits while the client is not reading, and does nothing once it has gone."""

    async def refuse(self, payload: bytes) -> None:
        """Send a last frame, and close."""


class WebSocketChannel:
    def __init__(self, websocket: WebSocket) -> None:
        self._websocket = websocket

    async def receive(self) -> bytes | None:
        message = await self._websocket.receive()
        if message["type"] != "websocket.receive":
            return None
        payload: bytes | None = message.get("bytes")
        if payload is None:
            raise Refusal("send each frame as a binary message that holds CBOR")
        return payload

    async def send(self, payload: bytes) -> None:
        # RuntimeError is how an ASGI server says that it has closed the socket itself.
        with suppress(WebSocketDisconnect, ConnectionError, RuntimeError):
            await self._websocket.send_bytes(payload)

    async def refuse(self, payload: bytes) -> None:
        await self.send(payload)
        with suppress(WebSocketDisconnect, ConnectionError, RuntimeError):
            await self._websocket.close(CloseCode.REFUSED)


class StreamChannel:
    """Each frame follows its length, in four bytes with the highest first."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    async def receive(self) -> bytes | None:
        prefix = b""
        try:
            prefix = await self._reader.readexactly(_PREFIX_BYTES)
            check_size(size := int.from_bytes(prefix))
            return await self._reader.readexactly(size)
        except asyncio.IncompleteReadError as end:
            if prefix or end.partial:
                raise Refusal("the stream ended inside a frame") from None
            return None
        except OSError:
            return None

    async def send(self, payload: bytes) -> None:
        if not self._writer.is_closing():
            with suppress(OSError):
                self._writer.write(len(payload).to_bytes(_PREFIX_BYTES) + payload)
                await self._writer.drain()

    async def refuse(self, payload: bytes) -> None:
        """Closing with bytes unread would reset the socket, and could cost the client this frame."""
        await self.send(payload)
        if not self._writer.is_closing():
            with suppress(OSError):
                self._writer.write_eof()
                while await self._reader.read(2**16):
                    pass
