"""One connection: the handshake, and then each request in a task of its own."""

import asyncio
from contextlib import suppress
from typing import Final

from sessionwire_protocol import rpc as wire
from sessionwire_protocol.rpc.handler import Handler
from sessionwire_server.access import RateLimit
from sessionwire_server.errors import Refusal
from sessionwire_server.surfaces.rpc.calls import Calls, Shared
from sessionwire_server.surfaces.rpc.channels import Channel
from sessionwire_server.surfaces.rpc.codec import read_command, write_event
from sessionwire_server.surfaces.rpc.errors import Coded, protocol_error

VERSION: Final = 1
MAX_IN_FLIGHT = 16
"""Further requests are left unread, so a client that does not read is owed at most this many answers."""
MAX_ID_LENGTH = 1024
LINGER_SECONDS = 5.0
"""How long a connection that is ending has to take its last frames."""


class Connection(Handler):
    def __init__(self, channel: Channel, shared: Shared) -> None:
        self._channel = channel
        self._shared = shared
        self._settings = shared.sessions.settings
        self._calls = Calls(shared)
        self._rate = RateLimit(self._settings.max_rate)
        self._server_id = ""
        self._in_flight: set[str] = set()
        self._answering: set[asyncio.Task[None]] = set()
        self._sending = asyncio.Lock()
        self._ended = False

    async def serve(self) -> None:
        """A request that has been read is carried through, even if its sender has gone by then."""
        fault: Exception | None = None
        try:
            await self._read()
        except Exception as error:
            fault, self._ended = error, True
        finally:
            # In a task, which takes its turn behind the requests and outlives this one.
            leaving = self._shared.sessions.spawn(self._calls.leave())
        if fault:
            await turn_away(self._channel, fault)
        else:  # a client that has shut only its own half of a socket still gets its answers
            await asyncio.wait([leaving])
            if self._answering:
                await asyncio.wait(self._answering, timeout=LINGER_SECONDS)

    async def hello(self, command: wire.HelloCommand) -> wire.HelloEvent:
        if command.version != VERSION:
            raise Coded("version", f"this server speaks version {VERSION}, not {command.version}")
        self._server_id = await self._shared.store.server_id()
        return wire.HelloEvent(server_id=self._server_id)

    async def request(self, command: wire.RequestCommand) -> wire.ResponseEvent:
        if command.server_id != self._server_id:
            raise Coded("wrong_server", f"this is the server {self._server_id}")
        return wire.ResponseOkEvent(id=command.id, result=await self._calls.answer(command.call))

    async def _read(self) -> None:
        try:
            async with asyncio.timeout(self._settings.rpc_handshake):
                command = await self._next()
        except TimeoutError:
            raise Refusal(f"no `hello` came in {self._settings.rpc_handshake:g} seconds") from None
        if command is None:
            return
        if not isinstance(command, wire.HelloCommand):
            raise Refusal("send `hello` first")
        await self._send(write_event(await self.hello(command)))
        while command := await self._next():
            if isinstance(command, wire.HelloCommand):
                raise Refusal("`hello` may be sent only once")
            await self._begin(command)

    async def _next(self) -> wire.Command | None:
        payload = await self._channel.receive()
        if payload is not None and not self._rate.admits():
            raise Refusal("too many requests; see the server's --max-rate")
        return None if payload is None else read_command(payload)

    async def _begin(self, command: wire.RequestCommand) -> None:
        if len(command.id) > MAX_ID_LENGTH:
            raise Refusal(f"a request's id has at most {MAX_ID_LENGTH} characters")
        if command.id in self._in_flight:
            await self._send(_failure(command, Refusal("a request with this id is still in flight")))
            return
        self._in_flight.add(command.id)
        task = self._shared.sessions.spawn(self._answer(command))
        self._answering.add(task)
        task.add_done_callback(self._answering.discard)
        if len(self._answering) >= MAX_IN_FLIGHT:
            await asyncio.wait(self._answering, return_when=asyncio.FIRST_COMPLETED)

    async def _answer(self, command: wire.RequestCommand) -> None:
        try:
            payload = write_event(await self.request(command))
        except Exception as error:
            payload = _failure(command, error)
        self._in_flight.remove(command.id)
        await self._send(payload)

    async def _send(self, payload: bytes) -> None:
        async with self._sending:
            if not self._ended:
                await self._channel.send(payload)


async def turn_away(channel: Channel, fault: Exception) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(LINGER_SECONDS):
            await channel.refuse(write_event(wire.HelloErrorEvent(error=protocol_error(fault))))


def _failure(command: wire.RequestCommand, error: Exception) -> bytes:
    return write_event(wire.ResponseNotOkEvent(id=command.id, error=protocol_error(error)))
