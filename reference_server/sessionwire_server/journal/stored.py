"""The journal in a store of either kind."""

import math
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from sessionwire_server.journal import rows
from sessionwire_server.journal.base import Entry, Event, SessionRow
from sessionwire_server.journal.changes import EVENTS
from sessionwire_server.journal.database import Database, Sql
from sessionwire_server.journal.queries import Queries
from sessionwire_server.journal.sqlite import SqliteDatabase

_MAX_SAVED = 10_000


class StoredJournal:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.changes = self.database.changes
        self.queries = Queries(self.database)
        self._saved: set[str] = set()  # some sessions that have a row, which is never deleted

    async def append(
        self,
        events: Sequence[Event],
        row: SessionRow | None = None,
        guard: Callable[[Sql], object] | None = None,
    ) -> list[Entry]:
        def insert(sql: Sql) -> list[Entry]:
            if guard:
                guard(sql)
            if row:
                rows.save_session(sql, row, row.id in self._saved)
            return rows.insert_events(sql, events)

        entries = await self.database.write(insert, EVENTS)
        if row:
            if len(self._saved) >= _MAX_SAVED:
                self._saved.clear()
            self._saved.add(row.id)
        return entries

    async def read(
        self,
        thread_id: str,
        *,
        after: int = 0,
        types: Collection[str] | None = None,
        reverse: bool = False,
        limit: int,
        max_bytes: float = math.inf,
    ) -> list[Entry]:
        if types is not None and not types:
            return []
        of_types = "" if types is None else f"AND type || '' IN ({rows.marks(types)})"  # not by their index
        where = f"thread_id = ? AND sequence > ? {of_types}"
        query = f"{rows.SELECT_EVENTS} WHERE {where} ORDER BY sequence {'DESC' if reverse else 'ASC'} LIMIT ?"
        values = (thread_id, after, *(types or ()), limit)
        page = await self.database.read(lambda sql: rows.select_page(sql, query, values, limit, max_bytes))
        return page.entries

    async def get(self, event_id: str) -> Entry | None:
        found = await self._select(f"{rows.SELECT_EVENTS} WHERE event_id = ?", event_id)
        return rows.entry_of(*found[0]) if found else None

    async def session(self, session_id: str) -> SessionRow | None:
        return next(iter(await self._rows("id = ?", session_id)), None)

    async def catalogue(self, cwd: str | None, limit: int) -> list[SessionRow]:
        listed = "title IS NOT NULL AND parent_id IS NULL AND cwd = coalesce(?, cwd)"
        return await self._rows(f"{listed} ORDER BY settled_at DESC, id DESC LIMIT ?", cwd, limit)

    async def unfinished(self) -> list[SessionRow]:
        return await self._rows("open_run IS NOT NULL")

    async def close(self) -> None:
        await self.database.close()

    async def _rows(self, where: str, *parameters: object) -> list[SessionRow]:
        return list(
            map(rows.session_of, await self._select(f"{rows.SELECT_SESSIONS} WHERE {where}", *parameters))
        )

    async def _select(self, query: str, *parameters: object) -> list[Any]:
        return await self.database.read(lambda connection: connection.execute(query, parameters).fetchall())


class SqliteJournal(StoredJournal):
    def __init__(self, path: Path) -> None:
        super().__init__(SqliteDatabase(path))


def open_journal(store: Path | SecretStr) -> StoredJournal:
    """From a SQLite file or a PostgreSQL URL. Raises `StartupError`."""
    if isinstance(store, Path):
        return SqliteJournal(store)
    from sessionwire_server.journal.postgres.database import PostgresDatabase

    return StoredJournal(PostgresDatabase(store))
