"""Work that the store shows to be due, done by one server and taken up by another if that one dies."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress

from sessionwire_server.errors import StoreError
from sessionwire_server.journal.database import Sql
from sessionwire_server.leases import Leases
from sessionwire_server.sessions import Sessions

RETRY_SECONDS = 5.0

logger = logging.getLogger("sessionwire")


class Chores:
    """`due` names the chores that are owed, and `work` returns when one no longer is.

    A lease only saves effort. A server that was paused goes on without it, so `work` must be safe to do
    twice at once.
    """

    def __init__(
        self,
        sessions: Sessions,
        kind: str,
        due: Callable[[Sql], Collection[str]],
        work: Callable[[str], Awaitable[None]],
    ) -> None:
        self._sessions, self._database = sessions, sessions.journal.database
        self._kind, self._due, self._work = kind, due, work
        self._leases = Leases(self._database, kind, sessions.settings.lease)
        self._news: dict[str, bool] = {}
        """For each chore that has a task, whether it was started again since its work last began."""

    def __contains__(self, name: str) -> bool:
        return name in self._news

    async def recover(self) -> None:
        """Take up what a dead server left, and on a shared store go on looking out for that."""
        if self._database.shared:
            self._sessions.spawn(self._sweep())
        else:
            for name in await self._database.read(self._due):
                self.start(name)

    def start(self, name: str) -> None:
        if name not in self._news:
            self._sessions.spawn(self._run(name))
        self._news[name] = True

    async def _sweep(self) -> None:
        while not self._sessions.draining:
            with suppress(StoreError):
                for name in await self._database.read(self._abandoned):
                    self.start(name)
            await asyncio.sleep(self._leases.seconds / 4)

    def _abandoned(self, sql: Sql) -> set[str]:
        due = set(self._due(sql))
        return due and due - self._leases.running(sql)

    async def _run(self, name: str) -> None:
        try:
            while self._news[name]:
                self._news[name] = False
                try:
                    await (self._work_leased(name) if self._database.shared else self._work(name))
                except StoreError as error:
                    logger.error("%s %s is held up: %s", self._kind, name, error)
                    self._news[name] = True
                    await asyncio.sleep(RETRY_SECONDS)
        except Exception:
            logger.exception("%s %s has stopped", self._kind, name)
        finally:
            del self._news[name]

    async def _work_leased(self, name: str) -> None:
        if await self._leases.take(name, self._database.node):
            try:
                await self._work(name)
            finally:
                await self._leases.release(name, self._database.node)
            # A server that found the lease taken has left its news to this one.
            if name in await self._database.read(self._due):
                self._news[name] = True
