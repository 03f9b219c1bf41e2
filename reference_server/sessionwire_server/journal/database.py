"""An open SQLite store. One thread writes and one reads, so the event loop never waits for the disk."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from sessionwire_server.errors import StoreError
from sessionwire_server.journal.changes import Changes
from sessionwire_server.journal.sqlite_file import open_store

T = TypeVar("T")
Sql = sqlite3.Connection
"""What a function given to `write` or `read` runs its statements on."""


class _Write(NamedTuple):
    work: Callable[[sqlite3.Connection], Any]
    topics: tuple[str, ...]
    result: asyncio.Future[Any]


class Database:
    """Writes that arrive while the disk is busy share the next commit, and so its one sync.

    A failure of SQLite is raised as `StoreError`. Anything else that a function raises reaches its caller.
    """

    def __init__(self, path: Path) -> None:
        self.changes = Changes()
        self._writer, self._reader, self._opened = open_store(path)
        self._write_thread = ThreadPoolExecutor(1, "store-write")
        self._read_thread = ThreadPoolExecutor(1, "store-read")
        self._waiting: list[_Write] = []
        self._committing: asyncio.Task[None] | None = None
        self._closed = False

    async def write(self, work: Callable[[Sql], T], *topics: str) -> T:
        """Run `work` in a transaction, and return its result once that would survive a crash.

        If it raises, it changes nothing. It is run again if a write that shared its transaction fails, so
        it must have no effect outside the store, and must not commit. `topics` are announced afterwards.
        """
        self._check_open()
        result: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Write(work, topics, result))
        if self._committing is None:
            self._committing = asyncio.create_task(self._commit_waiting())
        return await result

    async def read(self, work: Callable[[Sql], T]) -> T:
        """Run `work` on what has been committed. It must leave no cursor half read."""
        self._check_open()
        try:
            return await asyncio.wrap_future(self._read_thread.submit(work, self._reader))
        except sqlite3.Error as error:
            raise StoreError(f"the store cannot be read: {error}") from error

    async def close(self) -> None:
        """Finish the writes that were begun, and let go of the store."""
        self._closed = True
        if self._committing:
            await self._committing
        await asyncio.to_thread(self._release)

    def _release(self) -> None:
        self._write_thread.shutdown()
        self._read_thread.shutdown()
        self._opened.close()

    def _check_open(self) -> None:
        if self._closed:
            raise StoreError("the server is stopping")

    async def _commit_waiting(self) -> None:
        while self._waiting:
            group, self._waiting = self._waiting, []
            await self._commit(group)
        self._committing = None

    async def _commit(self, group: list[_Write]) -> None:
        try:
            results = await asyncio.wrap_future(self._write_thread.submit(self._transact, group))
        except Exception as error:
            if len(group) > 1:  # one bad write must not take its neighbours with it
                for write in group:
                    await self._commit([write])
            elif not group[0].result.cancelled():
                group[0].result.set_exception(error)
        else:
            for write, result in zip(group, results, strict=True):
                for topic in write.topics:
                    self.changes.announce(topic)
                if not write.result.cancelled():
                    write.result.set_result(result)

    def _transact(self, group: list[_Write]) -> list[Any]:
        try:
            with self._writer as connection:
                connection.execute("BEGIN IMMEDIATE")
                return [write.work(connection) for write in group]
        except (sqlite3.Error, OverflowError, UnicodeError) as error:  # the last two: a value it cannot hold
            raise StoreError(f"the store cannot be written: {error}") from error
