"""An open store, of either kind. Threads do the work, so the event loop never waits for it."""

import asyncio
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, groupby
from operator import attrgetter
from typing import Any, NamedTuple, Protocol, TypeVar

from sessionwire_server.errors import StoreError
from sessionwire_server.journal.bus import Bus
from sessionwire_server.journal.changes import Changes

T = TypeVar("T")
Item = TypeVar("Item")


class Rows(Protocol):
    @property
    def rowcount(self) -> int: ...
    def fetchone(self) -> Any: ...
    def fetchall(self) -> list[Any]: ...
    def close(self) -> None: ...
    def __iter__(self) -> Iterator[Any]: ...


class Sql(Protocol):
    """What a function given to `write` or `read` runs its statements on, with `?` for each value."""

    def execute(self, query: str, values: Sequence[Any] = ..., /) -> Rows: ...
    def executemany(self, query: str, rows: Iterable[Sequence[Any]], /) -> object: ...


def clock_ms(sql: Sql) -> int:
    """The time by the database, on which all servers agree. In a write, it may be when the write began."""
    clock = getattr(sql, "clock_ms", None)
    return int(clock()) if clock else time.time_ns() // 1_000_000


def fetches_all(sql: Sql) -> bool:
    """Whether a query is run to its end however few rows are read, as it is in PostgreSQL."""
    return getattr(sql, "fetches_all", False)


def memo(sql: Sql) -> dict[Any, Any]:
    """For what is worth reading only once in a write's transaction. Elsewhere it is always empty."""
    kept: dict[Any, Any] | None = getattr(sql, "memo", None)
    return {} if kept is None else kept


class Write(NamedTuple):
    work: Callable[[Sql], Any]
    topics: tuple[str, ...]


class _Waiting(NamedTuple):
    work: Callable[[Sql, list[Any]], Sequence[Any]]
    item: Any
    topics: tuple[str, ...]
    result: asyncio.Future[Any]


def _call_each(sql: Sql, works: list[Callable[[Sql], Any]]) -> list[Any]:
    return [work(sql) for work in works]


def _writes(group: list[_Waiting]) -> list[Write]:
    """Neighbours that share a function become one call of it."""

    def call(work: Callable[[Sql, list[Any]], Sequence[Any]], items: list[Any], sql: Sql) -> Sequence[Any]:
        return work(sql, items)

    return [
        Write(partial(call, work, [each.item for each in run]), topics)
        for (work, topics), run in groupby(group, attrgetter("work", "topics"))
    ]


class Unreachable(StoreError):
    """The store cannot be had at all, so no one write is at fault."""


class Database(ABC):
    """Writes that arrive while the store is busy share the next commit, and so its one sync.

    A failure of the store is raised as `StoreError`. Anything else that a function raises reaches its caller.
    """

    shared = False
    """Whether other servers may be using it too."""

    def __init__(self, readers: int) -> None:
        self.node = secrets.token_hex(8)
        self.changes = Changes()
        self.bus = Bus()
        self._write_thread = ThreadPoolExecutor(1, "store-write")
        self._read_threads = ThreadPoolExecutor(readers, "store-read")
        self._waiting: list[_Waiting] = []
        self._committing: asyncio.Task[None] | None = None
        self._closed = False

    async def start(self) -> None:
        """Begin to hear from other servers."""
        self._check_open()

    async def write(self, work: Callable[[Sql], T], *topics: str) -> T:
        """Run `work` in a transaction, and return its result once that would survive a crash.

        If it raises, it changes nothing. It is run again if its transaction fails through no fault of its
        own, so it must have no effect outside the store, and must not commit. `topics` are announced
        afterwards. No two writes overlap, on whichever servers they are made.
        """
        result: T = await self.write_together(_call_each, work, *topics)
        return result

    async def write_together(
        self, work: Callable[[Sql, list[Item]], Sequence[T]], item: Item, *topics: str
    ) -> T:
        """Like `write`, but one call of `work` may get several callers' items. It answers each."""
        self._check_open()
        result: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(work, item, topics, result))
        if self._committing is None:
            self._committing = asyncio.create_task(self._commit_waiting())
        return await result

    async def read(self, work: Callable[[Sql], T]) -> T:
        """Run `work`, each statement on what has been committed by then. It must leave no rows half read."""
        self._check_open()
        return await asyncio.wrap_future(self._read_threads.submit(self._read, work))

    async def close(self) -> None:
        """Finish the writes that were begun, and let go of the store."""
        self._closed = True
        if self._committing:
            await self._committing
        await asyncio.to_thread(self._shut_down)

    @abstractmethod
    def _transact(self, group: list[Write]) -> list[Any]: ...

    @abstractmethod
    def _read(self, work: Callable[[Sql], T]) -> T: ...

    @abstractmethod
    def _release(self) -> None: ...

    def _shut_down(self) -> None:
        self._write_thread.shutdown()
        self._read_threads.shutdown()
        self._release()

    def _check_open(self) -> None:
        if self._closed:
            raise StoreError("the server is stopping")

    async def _commit_waiting(self) -> None:
        while self._waiting:
            group, self._waiting = self._waiting, []
            await self._commit(group)
        self._committing = None

    async def _commit(self, group: list[_Waiting]) -> None:
        writes = _writes(group)
        try:
            results = await asyncio.wrap_future(self._write_thread.submit(self._transact, writes))
        except Exception as error:
            if len(group) > 1 and not isinstance(error, Unreachable):
                half = len(group) // 2  # one bad write must not take its neighbours with it
                await self._commit(group[:half])
                await self._commit(group[half:])
                return
            for write in group:
                if not write.result.cancelled():
                    write.result.set_exception(error)
        else:
            for topic in dict.fromkeys(topic for each in writes for topic in each.topics):
                self.changes.announce(topic)
            for write, result in zip(group, chain.from_iterable(results), strict=True):
                if not write.result.cancelled():
                    write.result.set_result(result)
