"""Waiting for the feed, by long poll or as server-sent events. Each read checks the token anew."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from sessionwire_protocol.contracts import CONTRACTS
from sessionwire_server.errors import Refusal
from sessionwire_server.platform import TOPIC, ApiError, Waiting
from sessionwire_server.platform.feed import reading
from sessionwire_server.platform.feed.reading import Batch

MAX_FOLLOWERS = 100
"""How many polls and streams one holder may have open on one server."""
HEARTBEAT_SECONDS = 15.0
_TICK_SECONDS = 1.0
"""How soon a reader that waits notices that the server is stopping, or that its client has gone."""

_open: WeakKeyDictionary[object, Counter[str]] = WeakKeyDictionary()


async def follow(waiting: Waiting) -> dict[str, Any] | StreamingResponse:
    """A browser reconnects to the URL that it began with, so `Last-Event-ID` wins over `since`."""
    headers = waiting.request.headers
    after = int(headers.get("last-event-id") or waiting.params.get("since", 0))
    holder, repository_ids = await waiting.read(lambda call: (call.caller.account.id, reading.chosen(call)))
    follower = _Follower(waiting, after, repository_ids)
    with ExitStack() as held:
        held.enter_context(_counted(_open.setdefault(waiting.context.database, Counter()), holder))
        if "text/event-stream" in headers.get("accept", "").lower():
            first = await follower.next(0)  # a bad cursor is refused before the stream begins
            return _Stream(follower, first, held.pop_all())
        batch = await follower.next(waiting.params["wait"] / 1000)
        return {"events": batch.events, "cursor": str(batch.cursor)}


@contextmanager
def _counted(counts: Counter[str], holder: str) -> Iterator[None]:
    if counts[holder] >= MAX_FOLLOWERS:
        reason = f"a token's holder may have {MAX_FOLLOWERS} polls and streams open at once"
        raise ApiError(429, reason, headers={"retry-after": "1"})
    counts[holder] += 1
    try:
        yield
    finally:
        counts[holder] -= 1


class _Follower:
    def __init__(self, waiting: Waiting, after: int, repository_ids: Collection[str] | None) -> None:
        self._waiting, self._after, self._repository_ids = waiting, after, repository_ids
        self.ended = False

    async def next(self, seconds: float) -> Batch:
        """The next events, or none once that time has passed. Raises `ApiError` if access has been lost."""
        clock, context = asyncio.get_running_loop().time, self._waiting.context
        deadline = clock() + seconds
        while True:
            changed = context.database.changes.next(TOPIC)
            read = partial(reading.read, after=self._after, repository_ids=self._repository_ids)
            batch: Batch = await self._waiting.read(read)
            self._after, self.ended = batch.cursor, context.sessions.draining
            if batch.events:
                return batch
            while not batch.more and not changed.is_set() and clock() < deadline:
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(min(deadline, clock() + _TICK_SECONDS)):
                        await changed.wait()
                self.ended = context.sessions.draining or await self._waiting.request.is_disconnected()
                if self.ended:
                    return batch
            if not batch.more and clock() >= deadline:
                return batch


class _Stream(StreamingResponse):
    """It reads on only as the client does, so a slow client costs one page of memory."""

    def __init__(self, follower: _Follower, first: Batch, held: AbstractContextManager[Any]) -> None:
        headers = {"cache-control": "no-store", "x-accel-buffering": "no"}
        super().__init__(_chunks(follower, first), headers=headers, media_type="text/event-stream")
        self._held = held

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._held:
            await super().__call__(scope, receive, send)


async def _chunks(follower: _Follower, batch: Batch) -> AsyncIterator[bytes]:
    encode = CONTRACTS["list_events"].streams[200].encode
    with suppress(Refusal):  # the client is told why when it reconnects
        while True:
            yield b"".join(map(encode, batch.events)) or b":\n\n"
            if follower.ended:
                return
            batch = await follower.next(HEARTBEAT_SECONDS)
