"""Byte streams (stdio, unix and tcp), cut into frames by newlines or by length prefixes."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from sessionwire_conformance.transport.channel import MAX_FRAME_BYTES, Closed, Payload, TooLong

_PREFIX_BYTES = 4


class StreamChannel:
    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        framing: str,
        last_words: Callable[[], Awaitable[str]] | None = None,
        cleanup: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        """`last_words` says why the stream ended, and `cleanup` runs once it is closed."""
        self._reader = reader
        self._writer = writer
        self._by_line = framing == "newline"
        self._last_words = last_words
        self._cleanup = cleanup

    async def send(self, payload: Payload) -> None:
        data = payload.encode() if isinstance(payload, str) else payload
        with suppress(OSError, RuntimeError):
            self._writer.write(data + b"\n" if self._by_line else len(data).to_bytes(_PREFIX_BYTES) + data)
            await self._writer.drain()

    async def receive(self) -> Payload | Closed | TooLong:
        try:
            if not self._by_line:
                size = int.from_bytes(await self._reader.readexactly(_PREFIX_BYTES))
                return TooLong(size) if size > MAX_FRAME_BYTES else await self._reader.readexactly(size)
            while not (line := (await self._reader.readuntil()).strip()):  # noqa: ASYNC110
                await asyncio.sleep(0)  # A flood of blank lines must not starve the clock.
            return line
        except asyncio.LimitOverrunError:
            return TooLong(MAX_FRAME_BYTES)
        except (asyncio.IncompleteReadError, OSError):
            return Closed(reason=await self._last_words() if self._last_words else "")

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
