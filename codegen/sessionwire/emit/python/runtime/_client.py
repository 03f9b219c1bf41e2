"""The part of a client that is the same for every spec: its lifetime, timeouts and reconnection."""

import asyncio
import copy
import itertools
import math
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Generic, Self, TypeAlias, TypeVar

from ._channel import Opener
from ._codec import RESPONSE, Codec, Incoming
from ._errors import DROPPED, ClientError, ConnectionLost
from ._inbox import Inbox
from ._link import Link, Shared, rpc_error
from ._logs import Follower
from ._plan import Data

Event = TypeVar("Event")
Reply = TypeVar("Reply")
Reconnect: TypeAlias = Callable[[int], float | None]

_STABLE_SECONDS = 5


def backoff(attempt: int) -> float | None:
    """Seconds to wait before attempt 0, 1, ...: doubling from 0.1 to 10, less up to half at random."""
    return min(10.0, 0.1 * 2.0 ** min(attempt, 7)) * random.uniform(0.5, 1)


class _Session:
    """A series of connections."""

    def __init__(
        self,
        shared: Shared,
        opener: Opener,
        greet: Callable[[Link], Awaitable[None]],
        reconnect: Reconnect | None,
        timeout: float,
    ) -> None:
        self.shared = shared
        self._open = opener
        self._greet = greet
        self._reconnect = reconnect
        self._timeout = timeout
        self._link: Link | None = None
        self._down: Exception | None = ClientError("the client is not connected; use `async with`")
        """Why a call should fail at once, where otherwise it would wait for a connection."""
        self._changed = asyncio.Event()
        self.task: asyncio.Task[None] | None = None

    async def start(self) -> None:
        if self.task:
            raise ClientError("a client connects once; make a new one")
        self._down = None
        self.task = asyncio.create_task(self._run())
        try:
            while self._link is None:
                if self._down:
                    raise self._down
                await self._change()
        except BaseException:
            await self.stop()
            raise

    async def stop(self) -> None:
        if self.task and not self.task.done():
            if not self.task.cancelling():
                closed = ConnectionLost(1000, "the client is closed")
                if self._link:
                    self._link.drop(closed)
                self._finish(closed)
                self.task.cancel()
            await asyncio.wait([self.task])

    async def call(self, name: str, frame: Data, timeout: float | None, link: Link | None) -> Incoming | None:
        command = self.shared.codec.command(name)
        if timeout is None:
            timeout = math.inf if command.open_ended else max(self._timeout, command.within)
        started = time.monotonic()
        try:
            async with asyncio.timeout(_finite(self._timeout if math.isinf(timeout) else timeout)):
                link = link or await self._ready()
        except TimeoutError:
            raise TimeoutError(f"`{name}` was not sent: the client is still reconnecting") from None
        try:
            async with asyncio.timeout(_finite(timeout - (time.monotonic() - started))):
                return await link.call(name, frame)
        except TimeoutError:
            raise TimeoutError(f"`{name}` got no reply in {timeout:.3g} seconds") from None

    async def _ready(self) -> Link:
        while not self._link or self._link.lost:
            if self._down:
                raise self._down.with_traceback(None)
            await self._change()
        return self._link

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    def _set_down(self, error: Exception | None) -> None:
        self._down = error
        self._changed.set()

    def _finish(self, error: Exception) -> None:
        self._set_down(error)
        is_clean = isinstance(error, ConnectionLost) and error.code == 1000
        self.shared.inbox.end(StopAsyncIteration() if is_clean else error)

    async def _run(self) -> None:
        attempt = 0
        try:
            while True:
                lost, lifetime = await self._live()
                attempt = 0 if lifetime >= _STABLE_SECONDS else attempt
                may_retry = self._link is not None and lost.code in self.shared.codec.plan.retried
                delay = self._reconnect(attempt) if may_retry and self._reconnect else None
                if delay is None:
                    raise lost
                attempt += 1
                await asyncio.sleep(delay)
        except Exception as error:
            self._finish(error)

    async def _live(self) -> tuple[ConnectionLost, float]:
        """Make a connection and see it out. Returns why it ended, and how long it was of use."""
        try:
            async with asyncio.timeout(_finite(self._timeout)):
                link = Link(await self._open(), self.shared)
        except OSError as error:
            return ConnectionLost(DROPPED, f"could not connect: {str(error) or 'timed out'}"), 0
        except ConnectionLost as error:
            return error, 0
        since = math.inf
        try:
            await self._prepare(link)
            self._link, since = link, time.monotonic()
            self._changed.set()
            await link.ended.wait()
        except (ConnectionLost, TimeoutError) as error:
            link.drop(ConnectionLost(DROPPED, str(error) or "the server did not resume a log in time"))
        finally:
            await self._close(link)
        assert link.lost
        if link.overflowed and self._reconnect and self._link:
            self._set_down(link.lost)
            await self.shared.inbox.room()
            self._set_down(None)
            return link.lost, math.inf
        return link.lost, time.monotonic() - since

    async def _close(self, link: Link) -> None:
        """It is seen through even if the client is closed meanwhile, so that no process is left behind."""
        closing = asyncio.create_task(link.close())
        try:
            await asyncio.shield(closing)
        finally:
            await closing

    async def _prepare(self, link: Link) -> None:
        await self._greet(link)
        for follower in self.shared.followers:
            log = follower.log
            command = self.shared.codec.command(log.resume)
            for request in follower.due():
                if log.manual:
                    follower.forget(request.get(log.stream or ""))
                    self.shared.inbox.put(ClientError(f"send `{log.resume}` to resume `{log.name}`"), 0)
                    continue
                if command.id_field and command.id_field != log.stream:
                    request.pop(command.id_field, None)
                async with asyncio.timeout(_finite(max(self._timeout, command.within))):
                    await link.call(log.resume, request, resumed=True)


def _finite(seconds: float) -> float | None:
    return None if math.isinf(seconds) else seconds


class BaseClient(Generic[Event]):
    def __init__(
        self,
        codec: Codec,
        opener: Opener,
        handshake: Callable[[Any], Awaitable[object]] | None,
        answers: Mapping[str, Any] | None,
        reconnect: Reconnect | None,
        timeout: float,
        max_buffer: int,
    ) -> None:
        async def greet(link: Link) -> None:
            early = copy.copy(self)  # Its commands go ahead of those that wait for the connection.
            early._link = link
            if handshake:
                await handshake(early)

        if unknown := set(answers or ()) - {name for one in codec.plan.requests for name in one.to.names}:
            raise ValueError(f"`{min(unknown)}` in `answers` is not a request that the server makes")
        followers = [Follower(log) for log in codec.plan.logs]
        shared = Shared(codec, Inbox(max_buffer), followers, dict(answers or {}), itertools.count(1))
        self._session = _Session(shared, opener, greet, reconnect, timeout)
        self._link: Link | None = None

    async def connect(self) -> None:
        """Make the first connection, which is tried once, and run the handshake."""
        await self._session.start()

    async def close(self) -> None:
        """Close for good. Events that have arrived can still be read."""
        await self._session.stop()

    def forget_stream(self, log: str, stream: object = None) -> None:
        """Do not resume this stream of a log, or any of its streams, after the next drop."""
        followers = {follower.log.name: follower for follower in self._session.shared.followers}
        if log not in followers:
            raise ValueError(f"the spec has no log `{log}`")
        followers[log].forget(stream)

    async def __aenter__(self) -> Self:
        await self.connect()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        if self._session.task is None:
            raise ClientError("the client is not connected; use `async with`")
        event: Event = await self._session.shared.inbox.get()
        return event

    async def _call(self, name: str, fields: Any, timeout: float | None) -> Reply:
        codec = self._session.shared.codec
        reply = await self._session.call(name, codec.frame(name, fields), timeout, self._link)
        value: Any = reply and reply.value
        if isinstance(value, Exception):
            raise value
        if reply and codec.plan.jsonrpc and reply.name == RESPONSE:
            if "error" in reply.frame:
                raise rpc_error(reply.frame)
            value = codec.result(f"commands.{name}", reply.frame["result"])
        result: Reply = value
        return result
