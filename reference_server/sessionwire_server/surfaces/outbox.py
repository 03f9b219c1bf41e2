"""What is waiting to be sent on one connection."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import NamedTuple

CAPACITY = 8 * 1024 * 1024
"""How far a reader may fall behind, in characters."""
_MAX_CHARGE = CAPACITY // 16  # so that one huge frame does not make a quick reader look slow
_OVERHEAD = 64

Deferred = Callable[[], Awaitable[str]]


class Close(NamedTuple):
    code: int
    reason: str


class Outbox:
    """A bounded queue. Putting never waits, so a slow reader slows nobody else: it gets closed instead."""

    def __init__(self, on_overflow: Callable[[], None]) -> None:
        self.closed = False
        self._on_overflow = on_overflow
        self._items: deque[tuple[str | Deferred | Close, int]] = deque()
        self._backlog = 0
        self._has_items = asyncio.Event()
        self._has_room = asyncio.Event()
        self._has_room.set()

    def put(self, frame: str) -> None:
        self._put(frame, min(len(frame) + _OVERHEAD, _MAX_CHARGE))

    def put_deferred(self, make: Deferred) -> None:
        """Keep a place for a frame that is made when its turn comes. What is put later waits behind it."""
        self._put(make, _MAX_CHARGE)

    def close(self, close: Close | None = None, *, discard: bool = False) -> None:
        """Take nothing more. `close` is sent after what is waiting, or at once if that is discarded."""
        if discard:
            self._items.clear()
        if close and not self.closed:
            self._items.append((close, 0))
        self.closed = True
        self._has_items.set()
        self._has_room.set()

    async def room(self) -> None:
        """Wait while much is queued. A client that sends commands in a burst is paced by this."""
        await self._has_room.wait()

    async def __aiter__(self) -> AsyncIterator[str | Close]:
        while self._items or not self.closed:
            if not self._items:
                self._has_items.clear()
                await self._has_items.wait()
                continue
            item, charge = self._items.popleft()
            self._backlog -= charge
            if self._backlog < _MAX_CHARGE:
                self._has_room.set()
            yield await item() if callable(item) else item

    def _put(self, item: str | Deferred, charge: int) -> None:
        if self.closed:
            return
        if self._backlog + charge > CAPACITY:
            self._on_overflow()
            return
        self._items.append((item, charge))
        self._backlog += charge
        self._has_items.set()
        if self._backlog >= _MAX_CHARGE:
            self._has_room.clear()
