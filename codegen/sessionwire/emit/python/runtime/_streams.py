"""Frames over a byte stream: a child's stdio, a unix socket or TCP."""

import asyncio
import os
from asyncio.subprocess import PIPE, Process
from collections.abc import Sequence
from contextlib import suppress

from ._channel import MAX_INCOMING_BYTES, Channel
from ._errors import DROPPED, ConnectionLost

_GRACE_SECONDS = 2
_TOO_BIG = 1009


async def open_stdio(command: Sequence[str], prefixed: bool) -> Channel:
    if isinstance(command, str):
        raise TypeError("give the program and its arguments as a list")
    process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE)
    assert process.stdout
    assert process.stdin
    return _Stream(process.stdout, process.stdin, prefixed, process)


async def open_unix(path: str | os.PathLike[str], prefixed: bool) -> Channel:
    return _Stream(*await asyncio.open_unix_connection(os.fspath(path)), prefixed)


async def open_tcp(address: tuple[str, int], prefixed: bool) -> Channel:
    return _Stream(*await asyncio.open_connection(*address), prefixed)


class _Stream:
    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        prefixed: bool,
        process: Process | None = None,
    ) -> None:
        self._reader = reader
        self._writer = writer
        self._prefixed = prefixed
        self._process = process

    async def send(self, frame: str | bytes, /) -> None:
        data = frame.encode() if isinstance(frame, str) else frame
        self._writer.write(len(data).to_bytes(4) + data if self._prefixed else data + b"\n")
        await self._writer.drain()

    async def receive(self) -> bytes:
        try:
            if self._prefixed:
                size = int.from_bytes(await self._reader.readexactly(4))
                return await self._reader.readexactly(_allowed(size))
            while (line := await self._line()).isspace():
                pass
        except asyncio.IncompleteReadError:
            raise ConnectionLost(DROPPED, await self._why_ended()) from None
        return line

    async def _line(self) -> bytes:
        line = bytearray()
        while True:
            try:
                return bytes(line + await self._reader.readuntil())
            except asyncio.LimitOverrunError as overrun:
                line += await self._reader.readexactly(overrun.consumed)
                _allowed(len(line))

    async def _why_ended(self) -> str:
        if self._process and await _exits(self._process):
            return f"the server exited with status {self._process.returncode}"
        return "the connection dropped"

    async def close(self) -> None:
        self._writer.close()
        try:
            with suppress(OSError):
                await asyncio.wait_for(self._writer.wait_closed(), _GRACE_SECONDS)
            if self._writer.transport.get_write_buffer_size():
                self._writer.transport.abort()
        finally:
            if self._process and not await _exits(self._process):
                with suppress(ProcessLookupError):
                    self._process.kill()
                await _exits(self._process)


def _allowed(size: int) -> int:
    if size > MAX_INCOMING_BYTES:
        raise ConnectionLost(_TOO_BIG, f"the server sent a frame of over {MAX_INCOMING_BYTES} bytes")
    return size


async def _exits(process: Process) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(process.wait(), _GRACE_SECONDS)
    return process.returncode is not None
