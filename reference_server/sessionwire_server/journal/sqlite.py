"""The journal in SQLite."""

import json
import math
import sqlite3
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import fields
from operator import attrgetter
from pathlib import Path
from typing import Any

from sessionwire_server.journal.base import Entry, Event, SessionRow
from sessionwire_server.journal.changes import EVENTS
from sessionwire_server.journal.database import Database

_ENVELOPE = ("type", "actor_id", "thread_id", "caused_by", "correlation_id", "event_id", "timestamp")
_ROW = tuple(field.name for field in fields(SessionRow))
_INSERT_EVENT = (
    f"INSERT INTO events (payload_json, {', '.join(_ENVELOPE)}) VALUES (?{', ?' * len(_ENVELOPE)})"
)
_SELECT_EVENTS = f"SELECT sequence, payload_json, {', '.join(_ENVELOPE)} FROM events"
_SAVE_ROW = f"REPLACE INTO sessions ({', '.join(_ROW)}) VALUES ({', '.join('?' * len(_ROW))})"
_SELECT_ROWS = f"SELECT {', '.join(_ROW)} FROM sessions"
_envelope_values = attrgetter(*_ENVELOPE)
_row_values = attrgetter(*_ROW)


class SqliteJournal:
    def __init__(self, path: Path) -> None:
        self.database = Database(path)
        self.changes = self.database.changes

    async def append(self, events: Sequence[Event], row: SessionRow | None = None) -> list[Entry]:
        values = [
            (json.dumps(event.payload, separators=(",", ":")), *_envelope_values(event)) for event in events
        ]

        def insert(connection: sqlite3.Connection) -> list[int]:
            if row:
                connection.execute(_SAVE_ROW, _row_values(row))
            return [connection.execute(_INSERT_EVENT, each).lastrowid or 0 for each in values]

        return list(map(Entry, await self.database.write(insert, EVENTS), events))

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
        of_types = "" if types is None else f"AND type IN ({', '.join('?' * len(types))})"
        where = f"thread_id = ? AND sequence > ? {of_types}"
        order = "DESC" if reverse else "ASC"
        query = (
            f"{_SELECT_EVENTS} INDEXED BY events_by_thread WHERE {where} ORDER BY sequence {order} LIMIT ?"
        )

        def select(connection: sqlite3.Connection) -> list[Any]:
            page: list[Any] = []
            size = 0
            with closing(connection.execute(query, (thread_id, after, *(types or ()), limit))) as rows:
                for found in rows:
                    size += len(found[1])
                    if page and size > max_bytes:
                        break
                    page.append(found)
            return page

        return [_entry(*found) for found in await self.database.read(select)]

    async def get(self, event_id: str) -> Entry | None:
        found = await self._select(f"{_SELECT_EVENTS} WHERE event_id = ?", event_id)
        return _entry(*found[0]) if found else None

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
        return [_row(found) for found in await self._select(f"{_SELECT_ROWS} WHERE {where}", *parameters)]

    async def _select(self, query: str, *parameters: object) -> list[Any]:
        return await self.database.read(lambda connection: connection.execute(query, parameters).fetchall())


def _entry(sequence: int, payload: str, *envelope: Any) -> Entry:
    return Entry(sequence, Event(payload=json.loads(payload), **dict(zip(_ENVELOPE, envelope, strict=True))))


def _row(found: Sequence[Any]) -> SessionRow:
    values = dict(zip(_ROW, found, strict=True))
    values["unread"] = bool(values["unread"])
    return SessionRow(**values)
