"""Waiting for the feed, by long poll or as server-sent events. Each read checks the token anew."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from functools import partial
from typing import Any

from sessionwire_protocol.contracts import CONTRACTS
from starlette.responses import StreamingResponse

from sessionwire_server.errors import Refusal
from sessionwire_server.platform import TOPIC, Waiting
from sessionwire_server.platform.feed import reading
from sessionwire_server.platform.feed.reading import Batch

HEARTBEAT_SECONDS = 15.0
_TICK_SECONDS = 1.0
"""How soon a reader that waits notices that the server is stopping."""


async def follow(waiting: Waiting) -> dict[str, Any] | StreamingResponse:
    """A browser reconnects to the URL that it began with, so `Last-Event-ID` wins over `since`."""
    headers = waiting.request.headers
    after = int(headers.get("last-event-id") or waiting.params.get("since", 0))
    follower = _Follower(waiting, after, await waiting.read(reading.chosen))
    if "text/event-stream" not in headers.get("accept", "").lower():
        batch = await follower.next(waiting.params["wait"] / 1000)
        return {"events": batch.events, "cursor": str(batch.cursor)}
    first = await follower.next(0)  # a bad cursor is refused before the stream begins
    return StreamingResponse(
        _stream(follower, first),
        media_type="text/event-stream",
        headers={"cache-control": "no-store", "x-accel-buffering": "no"},
    )


class _Follower:
    def __init__(self, waiting: Waiting, after: int, repository_ids: Collection[str] | None) -> None:
        self._waiting, self._after, self._repository_ids = waiting, after, repository_ids

    @property
    def stopping(self) -> bool:
        return self._waiting.context.sessions.draining

    async def next(self, seconds: float) -> Batch:
        """The next events, or none once that time has passed. Raises `ApiError` if access has been lost."""
        clock = asyncio.get_running_loop().time
        deadline = clock() + seconds
        while True:
            changed = self._waiting.context.database.changes.next(TOPIC)
            read = partial(reading.read, after=self._after, repository_ids=self._repository_ids)
            batch: Batch = await self._waiting.read(read)
            self._after = batch.cursor
            if batch.events:
                return batch
            while not batch.more and not changed.is_set() and clock() < deadline:
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(min(deadline, clock() + _TICK_SECONDS)):
                        await changed.wait()
                if self.stopping:
                    return batch
            if not batch.more and clock() >= deadline:
                return batch


async def _stream(follower: _Follower, batch: Batch) -> AsyncIterator[bytes]:
    """It reads on only as the client does, so a slow client costs one page of memory."""
    encode = CONTRACTS["list_events"].streams[200].encode
    with suppress(Refusal):  # the client is told why when it reconnects
        while True:
            yield b"".join(map(encode, batch.events)) or b":\n\n"
            if follower.stopping:
                return
            batch = await follower.next(HEARTBEAT_SECONDS)
