"""Frames over a WebSocket."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidHandshake, InvalidStatus, InvalidURI
from websockets.typing import Subprotocol

from ._channel import MAX_INCOMING_BYTES, Channel
from ._errors import DROPPED, ClientError, ConnectionLost, StatusError

_TOO_BIG = 1009


async def open_websocket(
    url: str, headers: Mapping[str, str] | None, path: str, subprotocol: str | None
) -> Channel:
    parts = urlsplit(url)
    try:
        socket = await connect(
            parts._replace(path=parts.path or path).geturl(),
            additional_headers=headers,
            subprotocols=[Subprotocol(subprotocol)] if subprotocol else None,
            max_size=MAX_INCOMING_BYTES,
            open_timeout=None,
            close_timeout=2,
        )
    except InvalidURI as error:
        raise ClientError(f"the address is not a WebSocket URL: {error.msg}") from None
    except InvalidStatus as error:
        status = error.response.status_code
        if status >= 500 or status in (408, 429):
            raise ConnectionLost(DROPPED, f"the server answered with HTTP status {status}") from None
        raise StatusError(status, error.response.body.decode(errors="replace")) from None
    except InvalidHandshake as error:
        raise ConnectionLost(DROPPED, f"could not connect: {error}") from error
    return _WebSocket(socket)


class _WebSocket:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket

    async def send(self, frame: str | bytes, /) -> None:
        try:
            await self._socket.send(frame)
        except ConnectionClosed as closed:
            raise _lost(closed) from None

    async def receive(self) -> str | bytes:
        try:
            return await self._socket.recv()
        except ConnectionClosed as closed:
            raise _lost(closed) from None

    async def close(self) -> None:
        await self._socket.close()


def _lost(closed: ConnectionClosed) -> ConnectionLost:
    if closed.rcvd and (closed.sent is None or closed.rcvd_then_sent):
        return ConnectionLost(int(closed.rcvd.code), closed.rcvd.reason)
    if closed.sent and closed.sent.code == _TOO_BIG:
        return ConnectionLost(_TOO_BIG, f"the server sent a frame of over {MAX_INCOMING_BYTES} bytes")
    return ConnectionLost(DROPPED, "the connection dropped")
