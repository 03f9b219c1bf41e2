"""Byte streams (stdio, unix and tcp), cut into frames by newlines or by length prefixes."""

import asyncio
import os
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress

from sessionwire_conformance.transport.channel import MAX_FRAME_BYTES, Closed, Payload, TooLong

_PREFIX_BYTES = 4
_SOCKET_BUFFER = 8 * 2**20
_DIAL_ATTEMPTS = 1000
_DIAL_PAUSE = 0.01


class _ReadsToTheEnd(asyncio.StreamReaderProtocol):
    """When a write fails, asyncio drops whatever is still unread, which is often why the server closed."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._descriptor = transport.get_extra_info("socket").fileno()
        super().connection_made(transport)

    def eof_received(self) -> bool | None:
        self._descriptor = -1
        return super().eof_received()

    def connection_lost(self, exc: Exception | None) -> None:
        with suppress(OSError):
            if exc and (data := os.read(self._descriptor, _SOCKET_BUFFER)):
                self.data_received(data)
        super().connection_lost(None)


async def _dial_unix(path: str) -> socket.socket:
    """Waits while the listener's backlog is full, which asyncio would take for a connection."""
    with socket.socket(socket.AF_UNIX) as attempt:
        attempt.setblocking(False)
        for _ in range(_DIAL_ATTEMPTS):
            with suppress(BlockingIOError):
                attempt.connect(path)
                return attempt.dup()
            await asyncio.sleep(_DIAL_PAUSE)
    raise TimeoutError("it is listening, but does not accept connections")


async def open_socket(address: str | tuple[str, int]) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """Connect to a unix socket's path, or to a host and port."""
    loop = asyncio.get_running_loop()
    reader = asyncio.StreamReader()
    protocol = _ReadsToTheEnd(reader)
    if isinstance(address, str):
        transport, _ = await loop.create_unix_connection(lambda: protocol, sock=await _dial_unix(address))
    else:
        transport, _ = await loop.create_connection(lambda: protocol, *address)
    return reader, asyncio.StreamWriter(transport, protocol, reader, loop)


class StreamChannel:
    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        framing: str,
        ending: Callable[[], Awaitable[Closed]] | None = None,
        cleanup: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        """`ending` says why the stream ended, and `cleanup` runs once it is closed."""
        self._reader = reader
        self._writer = writer
        self._by_line = framing == "newline"
        self._ending = ending
        self._cleanup = cleanup

    async def send(self, *payloads: Payload) -> None:
        if self._writer.is_closing():
            return
        with suppress(OSError, RuntimeError):
            self._writer.write(b"".join(map(self._framed, payloads)))
            await self._writer.drain()

    def _framed(self, payload: Payload) -> bytes:
        data = payload.encode() if isinstance(payload, str) else payload
        return data + b"\n" if self._by_line else len(data).to_bytes(_PREFIX_BYTES) + data

    async def receive(self) -> Payload | Closed | TooLong:
        try:
            if not self._by_line:
                size = int.from_bytes(await self._reader.readexactly(_PREFIX_BYTES))
                return TooLong(size) if size > MAX_FRAME_BYTES else await self._reader.readexactly(size)
            while not (line := await self._line()):  # noqa: ASYNC110
                await asyncio.sleep(0)  # A flood of blank lines must not starve the clock.
            return line
        except (asyncio.IncompleteReadError, OSError):
            return await self._ending() if self._ending else Closed()

    async def _line(self) -> bytes | TooLong:
        """Read in parts, so that the reader's own buffer can stay small while a server floods it."""
        line = bytearray()
        while len(line) <= MAX_FRAME_BYTES:
            try:
                line += await self._reader.readuntil()
                return bytes(line.strip())
            except asyncio.LimitOverrunError as overrun:
                line += await self._reader.readexactly(overrun.consumed)
        return TooLong(MAX_FRAME_BYTES)

    def stop_reading(self) -> None:
        if isinstance(transport := self._writer.transport, asyncio.Transport) and not self._cleanup:
            transport.pause_reading()

    async def close(self, abruptly: bool) -> None:
        if abruptly or self._writer.transport.get_write_buffer_size():
            if not self._writer.transport.is_closing():
                self._writer.transport.abort()
        else:
            self._writer.close()
        if self._cleanup:
            await self._cleanup()
