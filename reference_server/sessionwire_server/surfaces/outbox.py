"""What is waiting to be sent on one connection."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple

CAPACITY = 8 * 1024 * 1024
"""How far a reader may fall behind, in characters."""
_MAX_CHARGE = CAPACITY // 16  # so that one huge frame does not make a quick reader look slow
_MAX_HELD = 8 * CAPACITY  # and so that sixteen of them are not kept for a stalled one
_OVERHEAD = 64


class Close(NamedTuple):
    code: int
    reason: str


class _Item(NamedTuple):
    content: str | AsyncIterator[str] | Close
    size: int
    source: object = None

    @property
    def charge(self) -> int:
        return min(self.size, _MAX_CHARGE)


class Outbox:
    """A bounded queue. Putting never waits, so a slow reader slows nobody else: it gets closed instead."""

    def __init__(
        self, on_overflow: Callable[[], None], shortcut: Callable[[str], bool] | None = None
    ) -> None:
        """While all else has been sent, `shortcut` is offered each frame. One that it takes is not queued."""
        self.closed = False
        self._on_overflow = on_overflow
        self._shortcut = shortcut
        self._all_sent = False
        self._items: deque[_Item] = deque()
        self._backlog = 0
        self._held = 0
        self._has_items = asyncio.Event()
        self._has_room = asyncio.Event()
        self._has_room.set()

    def put(self, frame: str, source: object = None) -> None:
        if not (self._all_sent and self._shortcut and self._shortcut(frame)):
            self._put(_Item(frame, len(frame) + _OVERHEAD, source))

    def put_stream(self, frames: AsyncIterator[str]) -> None:
        """Keep a place for frames that are made as the reader takes them.

        What is put later waits behind the last of them, and there is no `room` until then.
        """
        self._put(_Item(frames, _MAX_CHARGE))

    def withdraw(self, source: object) -> None:
        """Take back the frames from `source` that are still waiting."""
        for item in self._items:
            if item.source is source:
                self._release(item)
        self._items = deque(item for item in self._items if item.source is not source)

    def close(self, close: Close | None = None, *, discard: bool = False) -> None:
        """Take nothing more. `close` is sent after what is waiting, or at once if that is discarded."""
        if discard:
            self._items.clear()
        if close and not self.closed:
            self._items.append(_Item(close, 0))
        self.closed, self._all_sent = True, False
        self._has_items.set()
        self._has_room.set()

    async def room(self) -> None:
        """Wait while much is queued. A client that sends commands in a burst is paced by this."""
        await self._has_room.wait()

    async def __aiter__(self) -> AsyncIterator[str | Close]:
        while self._items or not self.closed:
            if not self._items:
                self._all_sent = True
                self._has_items.clear()
                await self._has_items.wait()
                continue
            item = self._items[0]
            if isinstance(item.content, str | Close):
                self._release(self._items.popleft())
                yield item.content
            elif (frame := await anext(item.content, None)) is not None:
                yield frame
            elif self._items and self._items[0] is item:  # unless it was discarded meanwhile
                self._release(self._items.popleft())

    def _put(self, item: _Item) -> None:
        if self.closed:
            return
        if self._backlog + item.charge > CAPACITY or self._held > _MAX_HELD:
            self._on_overflow()
            return
        self._all_sent = False
        self._items.append(item)
        self._backlog += item.charge
        self._held += item.size
        self._has_items.set()
        if self._backlog >= _MAX_CHARGE:
            self._has_room.clear()

    def _release(self, item: _Item) -> None:
        self._backlog -= item.charge
        self._held -= item.size
        if self._backlog < _MAX_CHARGE:
            self._has_room.set()
