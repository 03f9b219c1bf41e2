"""Things that one holder has at a time, whichever server it is on. A lease runs on the database's clock."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from sessionwire_server.errors import StoreError
from sessionwire_server.journal.database import Database, Sql, clock_ms

_ONE = "WHERE kind = ? AND name = ? AND holder = ?"
_TAKE = """INSERT INTO leases (kind, name, holder, node, expires_at) VALUES (?, ?, ?, ?, ?)
    ON CONFLICT (kind, name) DO UPDATE
    SET holder = excluded.holder, node = excluded.node, expires_at = excluded.expires_at
    WHERE leases.holder = excluded.holder OR leases.expires_at <= ? {} RETURNING holder"""


class Leases:
    """This server's leases of one kind. Each lasts `seconds`, and is renewed until it is released."""

    def __init__(self, database: Database, kind: str, seconds: float) -> None:
        self.seconds = seconds
        self._database = database
        self._kind = kind
        self._held: set[tuple[str, str]] = set()
        self._renewing: asyncio.Task[None] | None = None

    async def take(self, name: str, holder: str) -> bool:
        """Whether the holder has it now, be that anew or still."""
        # On a store that only one server can open, another server's lease is that of one that died.
        statement = _TAKE.format("" if self._database.shared else "OR leases.node <> excluded.node")

        def take(sql: Sql) -> bool:
            now = clock_ms(sql)
            values = (self._kind, name, holder, self._database.node, self._end(now), now)
            return bool(sql.execute(statement, values).fetchall())

        if not await self._database.write(take):
            self._held.discard((name, holder))
            return False
        self._held.add((name, holder))
        if self._renewing is None:
            self._renewing = asyncio.create_task(self._renew())
        return True

    def is_held(self, sql: Sql, name: str, holder: str) -> bool:
        """For a write to check first. A lease that has run out still counts until another takes it."""
        return bool(sql.execute(f"SELECT 1 FROM leases {_ONE}", (self._kind, name, holder)).fetchall())

    def running(self, sql: Sql) -> set[str]:
        """The names whose leases have not run out."""
        query = "SELECT name FROM leases WHERE kind = ? AND expires_at > ?"
        return {name for (name,) in sql.execute(query, (self._kind, clock_ms(sql))).fetchall()}

    async def release(self, name: str, holder: str) -> None:
        await self._release([(name, holder)])

    async def close(self) -> None:
        await self._release(list(self._held))

    async def _release(self, leases: Collection[tuple[str, str]]) -> None:
        self._held.difference_update(leases)
        if self._renewing and not self._held:
            self._renewing.cancel()
            self._renewing = None
        rows = [(self._kind, *lease) for lease in leases]

        def release(sql: Sql) -> None:
            sql.executemany(f"DELETE FROM leases {_ONE}", rows)

        if rows:
            with suppress(StoreError):  # they run out instead
                await self._database.write(release)

    async def _renew(self) -> None:
        while self._held:
            await asyncio.sleep(self.seconds / 3)
            with suppress(StoreError):  # a holder checks its lease before it acts, so losing one is safe
                await self._extend(list(self._held))
        self._renewing = None

    async def _extend(self, leases: Collection[tuple[str, str]]) -> None:
        def extend(sql: Sql) -> None:
            end = self._end(clock_ms(sql))
            rows = [(end, self._kind, *lease) for lease in leases]
            sql.executemany(f"UPDATE leases SET expires_at = ? {_ONE}", rows)

        await self._database.write(extend)

    def _end(self, now: int) -> int:
        return now + round(self.seconds * 1000)
