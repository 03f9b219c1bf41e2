"""The journal in SQLite. One thread writes and one reads, so the event loop never waits for the disk."""

import asyncio
import json
import sqlite3
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from operator import attrgetter
from pathlib import Path
from typing import Any

from sessionwire_server.errors import StoreError
from sessionwire_server.journal.base import Entry, Event, SessionRow
from sessionwire_server.journal.sqlite_file import open_store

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


@dataclass(frozen=True)
class _Append:
    events: list[tuple[Any, ...]]
    row: SessionRow | None
    sequences: asyncio.Future[list[int]]


class SqliteJournal:
    """Appends that arrive while the disk is busy share the next commit, and so its one sync."""

    def __init__(self, path: Path) -> None:
        self._writer, self._reader, self._opened = open_store(path)
        self._write_thread = ThreadPoolExecutor(1, "journal-write")
        self._read_thread = ThreadPoolExecutor(1, "journal-read")
        self._waiting: list[_Append] = []
        self._committing: asyncio.Task[None] | None = None
        self._closed = False

    async def append(self, events: Sequence[Event], row: SessionRow | None = None) -> list[Entry]:
        self._check_open()
        values = [
            (json.dumps(event.payload, separators=(",", ":")), *_envelope_values(event)) for event in events
        ]
        append = _Append(values, row, asyncio.get_running_loop().create_future())
        self._waiting.append(append)
        if self._committing is None:
            self._committing = asyncio.create_task(self._commit_waiting())
        return list(map(Entry, await append.sequences, events))

    async def read(
        self,
        thread_id: str,
        *,
        after: int = 0,
        types: Collection[str] | None = None,
        reverse: bool = False,
        limit: int,
    ) -> list[Entry]:
        of_types = "" if types is None else f"AND type IN ({', '.join('?' * len(types))})"
        where = f"thread_id = ? AND sequence > ? {of_types}"
        order = "DESC" if reverse else "ASC"
        query = f"{_SELECT_EVENTS} WHERE {where} ORDER BY sequence {order} LIMIT ?"
        return [
            _entry(*found) for found in await self._select(query, thread_id, after, *(types or ()), limit)
        ]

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

    async def _commit(self, group: list[_Append]) -> None:
        try:
            results = await asyncio.wrap_future(self._write_thread.submit(self._write, group))
        except Exception as error:
            if len(group) > 1:  # one bad append must not take its neighbours with it
                for append in group:
                    await self._commit([append])
            elif not group[0].sequences.cancelled():
                group[0].sequences.set_exception(StoreError(f"the store cannot be written: {error}"))
        else:
            for append, sequences in zip(group, results, strict=True):
                if not append.sequences.cancelled():
                    append.sequences.set_result(sequences)

    def _write(self, group: list[_Append]) -> list[list[int]]:
        with self._writer as database:
            database.execute("BEGIN IMMEDIATE")
            database.executemany(_SAVE_ROW, [_row_values(append.row) for append in group if append.row])
            return [
                [database.execute(_INSERT_EVENT, values).lastrowid or 0 for values in append.events]
                for append in group
            ]

    async def _rows(self, where: str, *parameters: object) -> list[SessionRow]:
        return [_row(found) for found in await self._select(f"{_SELECT_ROWS} WHERE {where}", *parameters)]

    async def _select(self, query: str, *parameters: object) -> list[Any]:
        self._check_open()
        try:
            reading = self._read_thread.submit(lambda: self._reader.execute(query, parameters).fetchall())
            return await asyncio.wrap_future(reading)
        except sqlite3.Error as error:
            raise StoreError(f"the store cannot be read: {error}") from error


def _entry(sequence: int, payload: str, *envelope: Any) -> Entry:
    return Entry(sequence, Event(payload=json.loads(payload), **dict(zip(_ENVELOPE, envelope, strict=True))))


def _row(found: Sequence[Any]) -> SessionRow:
    values = dict(zip(_ROW, found, strict=True))
    values["unread"] = bool(values["unread"])
    return SessionRow(**values)
