"""Events that have arrived and have not been read."""

import asyncio
from collections import deque
from typing import Any


class Inbox:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._items: deque[tuple[Any, int]] = deque()
        self._size = 0
        self._end: Exception | None = None
        self._changed = asyncio.Event()

    @property
    def full(self) -> bool:
        return 0 < self.limit <= self._size

    def put(self, item: Any, size: int) -> None:
        """An exception is raised in its turn."""
        if self.limit:
            self._items.append((item, size))
            self._size += size
            self._changed.set()

    def end(self, error: Exception) -> None:
        self._end = error
        self._changed.set()

    async def get(self) -> Any:
        while not self._items:
            if self._end:
                raise self._end
            await self._change()
        item, size = self._items.popleft()
        self._size -= size
        self._changed.set()
        if isinstance(item, Exception):
            raise item
        return item

    async def room(self) -> None:
        """Wait until half of the limit is free."""
        while self._size > self.limit // 2:
            await self._change()

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()
