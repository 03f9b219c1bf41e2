"""One connection: pairs commands with replies, answers the server's requests, and passes events on."""

import asyncio
import json
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from ._base import plain
from ._channel import Channel
from ._codec import RESPONSE, Codec, Incoming
from ._errors import DROPPED, ClientError, ConnectionLost, RpcError, error_fields
from ._inbox import Inbox
from ._logs import Follower, Reader
from ._plan import Data, Exchange

MAX_OPEN_REQUESTS = 1024

logger = logging.getLogger(__package__)


@dataclass(frozen=True)
class Shared:
    """What outlives a connection."""

    codec: Codec
    inbox: Inbox
    followers: Sequence[Follower]
    answers: Mapping[str, Callable[[Any], Awaitable[Any]]]
    ids: Iterator[int]


@dataclass(eq=False)
class _Call:
    reply: asyncio.Future[Incoming | None]
    """None if the connection ended first."""
    readers: list[tuple[Follower, Reader]]
    resumed: bool


class Link:
    def __init__(self, channel: Channel, shared: Shared) -> None:
        self.lost: ConnectionLost | None = None
        self.overflowed = False
        self.ended = asyncio.Event()
        self._channel = channel
        self._shared = shared
        self._codec = shared.codec
        self._plan = shared.codec.plan
        self._calls: dict[str, deque[_Call]] = {}
        self._sending = asyncio.Lock()
        self._answering: set[asyncio.Task[None]] = set()
        self._last_answer: asyncio.Task[None] | None = None
        self._reading = asyncio.create_task(self._read())

    async def call(self, name: str, frame: Data, *, resumed: bool = False) -> Incoming | None:
        """Send a command, and wait for its reply if it has one."""
        exchange = next((one for one in self._plan.replies if one.to.matches(name, frame)), None)
        async with self._sending:
            self._identify(name, frame, exchange)
            data = self._codec.write(frame)
            self._check(sent=False)
            readers = [
                (follower, follower.ask(frame, resumed=resumed, gets_reply=exchange is not None))
                for follower in self._shared.followers
                if follower.log.resume == name
            ]
            call = _Call(asyncio.get_running_loop().create_future(), readers, resumed)
            if exchange:
                self._calls.setdefault(self._key(exchange, frame), deque()).append(call)
            await self._send(data)
        if exchange is None:
            return None
        try:
            reply = await call.reply
        except asyncio.CancelledError:
            # Otherwise the call keeps its place: a late reply must not be taken for the next one's.
            if exchange.match and not readers:
                self._release(self._key(exchange, frame), call)
            raise
        if reply is None:
            self._check(sent=True)
        return reply

    def drop(self, error: ConnectionLost) -> None:
        if self.lost:
            return
        self.lost = error
        for follower in self._shared.followers:
            follower.drop()
        for calls in self._calls.values():
            for call in calls:
                if not call.reply.done():
                    call.reply.set_result(None)
        self._calls.clear()
        for task in (self._reading, *self._answering):
            task.cancel()
        self.ended.set()

    async def close(self) -> None:
        self.drop(ConnectionLost(1000, "the client is closed"))
        with suppress(OSError, ConnectionLost):
            await self._channel.close()

    def _check(self, *, sent: bool) -> None:
        if self.lost:
            raise ConnectionLost(self.lost.code, self.lost.reason, sent)

    async def _send(self, data: str | bytes) -> None:
        try:
            await self._channel.send(data)
        except (OSError, ConnectionLost) as error:
            # What the server said before it went is still to be read, and so is its close code.
            with suppress(TimeoutError):
                await asyncio.wait_for(self.ended.wait(), 3)
            self.drop(_as_lost(error))
            self._check(sent=True)

    def _identify(self, name: str, frame: Data, exchange: Exchange | None) -> None:
        command = self._codec.command(name)
        if command.id_field is None or command.id_field in frame:
            return
        for number in self._shared.ids:
            made = number if command.id_kind == "integer" else str(number)
            frame[command.id_field] = str(uuid4()) if command.id_kind == "uuid" else made
            taken = exchange and exchange.match == command.id_field
            if not (exchange and taken and self._key(exchange, frame) in self._calls):
                return

    def _key(self, exchange: Exchange, frame: Data) -> str:
        value = frame.get(exchange.match) if exchange.match else None
        whole = int(value) if isinstance(value, float) and value.is_integer() else value
        return json.dumps([id(exchange), whole], sort_keys=True)

    def _release(self, key: str, call: _Call) -> None:
        if call in self._calls.get(key, ()):
            self._calls[key].remove(call)
            if not self._calls[key]:
                del self._calls[key]

    async def _read(self) -> None:
        inbox = self._shared.inbox
        try:
            while not self.lost:
                data = await self._channel.receive()
                if inbox.full or self._answering:
                    await asyncio.sleep(0)  # A burst of frames is no sign that nobody is reading.
                full = inbox.full  # Asked once for each frame, so that a batch of any size gets through.
                for event in self._codec.read(data):
                    self._take(event, full)
        except Exception as error:
            self.drop(_as_lost(error))

    def _take(self, event: Incoming, full: bool) -> None:
        name, frame, value, size = event
        plan, inbox = self._plan, self._shared.inbox
        if name and name not in plan.events:  # The server may have a later version of the spec.
            if plan.jsonrpc and "id" in frame:
                self._start_answer(None, event)
            return
        key, call = self._waiting_for(event)
        is_entry = any(log.entries.matches(name, frame) for log in plan.logs)
        is_awaited = call is not None and not call.resumed and not is_entry
        if full and not is_awaited:
            self._overflow(f"over {inbox.limit} bytes of events are unread; read them, or raise `max_buffer`")
        verdicts = [follower.admit(name, frame) for follower in self._shared.followers]
        if call:
            self._release(key, call)
            self._settle(call, event)
        if is_awaited or not all(verdicts):
            return
        if plan.jsonrpc and name == RESPONSE and not isinstance(value, Exception):
            if frame["id"] is None and "error" in frame:
                inbox.put(rpc_error(frame), size)
            return
        request = next((one for one in plan.requests if one.to.matches(name, frame)), None)
        is_answered = request and (request.heartbeat or name in self._shared.answers)
        if request and (plan.jsonrpc or (is_answered and not isinstance(value, Exception))):
            self._start_answer(request, event)
        else:
            inbox.put(value, size)

    def _overflow(self, reason: str) -> None:
        self.overflowed = True
        raise ConnectionLost(DROPPED, reason)

    def _waiting_for(self, event: Incoming) -> tuple[str, _Call | None]:
        for exchange in self._plan.replies:
            if exchange.by.matches(event.name, event.frame):
                key = self._key(exchange, event.frame)
                if key in self._calls:
                    return key, self._calls[key][0]
        return "", None

    def _settle(self, call: _Call, reply: Incoming) -> None:
        for follower, reader in call.readers:
            if not follower.answer(reader, reply.name, reply.frame) and call.resumed:
                answer = json.dumps(reply.frame)[:500]
                error = ClientError(f"the server refused to resume `{follower.log.name}`: {answer}")
                self._shared.inbox.put(error, reply.size)
        if not call.reply.done():
            call.reply.set_result(reply)

    def _start_answer(self, exchange: Exchange | None, request: Incoming) -> None:
        if len(self._answering) >= MAX_OPEN_REQUESTS:
            self._overflow(f"{MAX_OPEN_REQUESTS} of the server's requests are unanswered")
        in_order = exchange is not None and exchange.match is None
        task = asyncio.create_task(self._answer(exchange, request, self._last_answer if in_order else None))
        self._last_answer = task if in_order else self._last_answer
        self._answering.add(task)
        task.add_done_callback(self._answering.discard)

    async def _answer(
        self, exchange: Exchange | None, request: Incoming, earlier: asyncio.Task[None] | None
    ) -> None:
        try:
            if exchange is None or self._plan.jsonrpc:
                data = await self._response(request)
            else:
                data = await self._reply(exchange, request)
            if earlier:
                await asyncio.wait([earlier])
            async with self._sending:
                await self._send(data)
        except Exception as error:
            if not self.lost:
                self._shared.inbox.put(error, request.size)

    async def _reply(self, exchange: Exchange, request: Incoming) -> str | bytes:
        answer = self._shared.answers.get(request.name)
        frame = plain(await answer(request.value)) if answer else self._codec.frame(exchange.by.names[0], {})
        if exchange.match in request.frame:
            frame[exchange.match] = request.frame[exchange.match]
        return self._codec.write(frame)

    async def _response(self, request: Incoming) -> str | bytes:
        head = {"jsonrpc": "2.0", "id": request.frame.get("id")}
        try:
            if (answer := self._shared.answers.get(request.name)) is None:
                raise RpcError(-32601, "Method not found")
            if isinstance(request.value, Exception):
                raise RpcError(-32602, "Invalid params", str(request.value))
            result = plain(await answer(request.value))
            self._codec.result(f"events.{request.name}", result)
            return self._codec.write({**head, "result": result})
        except RpcError as error:
            return self._codec.write({**head, "error": plain(error_fields(error))})
        except Exception:
            logger.exception("the answer to %s failed", request.name)
            return self._codec.write({**head, "error": {"code": -32603, "message": "Internal error"}})


def rpc_error(response: Data) -> RpcError:
    error = response["error"]
    return RpcError(error["code"], error["message"], error.get("data"))


def _as_lost(error: Exception) -> ConnectionLost:
    if isinstance(error, ConnectionLost):
        return error
    return ConnectionLost(DROPPED, f"the connection dropped: {error!r}")
