"""Threads in the store. A save names the version that it read, so of two that race, one starts again."""

import json
from typing import Any, NamedTuple

import sessionwire_protocol as wire
from sessionwire_protocol import MISSING, encode
from sessionwire_server.journal.database import Database, Sql
from sessionwire_server.review.limits import ReviewRefusal
from sessionwire_server.review.record import Record, Work
from sessionwire_server.text import shorten

_MOVES_KEPT = 1024
"""A watch reads moves as they are made and never waits for its client, so it is never far behind."""


class Stale(Exception):
    """The thread was changed after it was read."""


class Marks(NamedTuple):
    """How often each side of a thread has changed, and how many moves it has made."""

    thread: int
    work: int
    moves: int


def topic(thread_id: str) -> str:
    return f"review:{thread_id}"


def unknown(thread_id: str) -> ReviewRefusal:
    return ReviewRefusal("not_found", f"unknown thread: {shorten(thread_id)}")


class ThreadStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def create(self, record: Record, content: str) -> str:
        """Returns the id of the session's pending thread, which is this one unless it had one."""
        thread, meta = record.thread, record.thread.artifact.meta
        title = None if meta is MISSING or meta.title is MISSING else meta.title.replace("\0", "\ufffd")
        values = (thread.id, thread.session_id, title, thread.revisions[0].created_at, encode(thread))
        work = record.work.model_dump_json(by_alias=True)

        def insert(sql: Sql) -> str:
            pending = "SELECT id FROM review_threads WHERE session_id = ? AND status = 'pending'"
            if found := sql.execute(pending, (thread.session_id,)).fetchall():
                return str(found[0][0])
            sql.execute(
                "INSERT INTO review_threads (id, session_id, title, created_at, thread_json, work_json,"
                " place) VALUES (?, ?, ?, ?, ?, ?, (SELECT coalesce(max(place), 0) + 1 FROM review_threads))",
                (*values, work),
            )
            _add_revision(sql, record, content)
            return thread.id

        return await self._database.write(insert)

    async def load(self, thread_id: str) -> Record:
        thread, work, version = await self._row("thread_json, work_json, version", thread_id)
        return Record(wire.ReviewThread.model_validate_json(thread), Work.model_validate_json(work), version)

    async def content(self, thread_id: str, revision: int) -> str:
        query = "SELECT content_json FROM review_revisions WHERE thread_id = ? AND revision = ?"
        if found := await self._select(query, thread_id, revision):
            return str(json.loads(found[0][0]))
        raise ReviewRefusal("not_found", f"thread {thread_id} has no revision {revision}")

    async def save(self, record: Record, content: str | None = None) -> None:
        """`content` is that of a new revision. Raises `Stale`."""
        thread, work = encode(record.thread), record.work.model_dump_json(by_alias=True)
        moves = [encode(move) for move in record.moves]

        def update(sql: Sql) -> None:
            saved = sql.execute(
                "UPDATE review_threads SET version = version + 1, moves = moves + ?,"
                " thread_changes = thread_changes + CASE WHEN thread_json = ? THEN 0 ELSE 1 END,"
                " work_changes = work_changes + CASE WHEN work_json = ? THEN 0 ELSE 1 END,"
                " thread_json = ?, work_json = ?, status = ?, revision = ?, busy = ?"
                " WHERE id = ? AND version = ? RETURNING moves",
                (
                    *(len(moves), thread, work, thread, work),
                    *(record.thread.status, record.revision, int(record.is_busy), record.id, record.version),
                ),
            ).fetchall()
            if not saved:
                raise Stale
            last = saved[0][0]
            for number, move in enumerate(moves, last - len(moves) + 1):
                sql.execute("INSERT INTO review_moves VALUES (?, ?, ?)", (record.id, number, move))
            sql.execute(
                "DELETE FROM review_moves WHERE thread_id = ? AND number <= ?",
                (record.id, last - _MOVES_KEPT),
            )
            if content is not None:
                _add_revision(sql, record, content)

        await self._database.write(update, topic(record.id))
        record.version += 1
        record.moves.clear()

    async def delete(self, record: Record) -> None:
        """Raises `Stale`."""
        thread_id = record.id

        def remove(sql: Sql) -> None:
            statement = "DELETE FROM review_threads WHERE id = ? AND version = ? RETURNING id"
            if not sql.execute(statement, (thread_id, record.version)).fetchall():
                raise Stale
            sql.execute("DELETE FROM review_revisions WHERE thread_id = ?", (thread_id,))
            sql.execute("DELETE FROM review_moves WHERE thread_id = ?", (thread_id,))

        await self._database.write(remove, topic(thread_id))

    async def page(self, wanted: wire.ThreadListCommandParams, limit: int) -> list[wire.ReviewThreadSummary]:
        place = MISSING if wanted.before is MISSING else (await self._row("place", wanted.before))[0]
        filters = {"status = ?": wanted.status, "session_id = ?": wanted.session_id, "place < ?": place}
        given = {test: value for test, value in filters.items() if value is not MISSING}
        rows = await self._select(
            "SELECT id, status, session_id, title, revision, created_at FROM review_threads"
            f" WHERE {' AND '.join(given) or '1 = 1'} ORDER BY place DESC LIMIT ?",
            *given.values(),
            limit,
        )
        return [
            wire.ReviewThreadSummary(
                id=thread_id,
                status=status,
                session_id=session_id,
                title=MISSING if title is None else title,
                revision=revision,
                created_at=created_at,
            )
            for thread_id, status, session_id, title, revision, created_at in rows
        ]

    async def session_id(self, thread_id: str) -> str:
        return str((await self._row("session_id", thread_id))[0])

    async def marks(self, thread_id: str) -> Marks:
        return Marks(*await self._row("thread_changes, work_changes, moves", thread_id))

    async def moves(self, thread_id: str, after: int, through: int) -> list[str]:
        """As frames."""
        rows = await self._select(
            "SELECT frame FROM review_moves WHERE thread_id = ? AND number > ? AND number <= ?"
            " ORDER BY number",
            *(thread_id, after, through),
        )
        return [frame for (frame,) in rows]

    async def _row(self, columns: str, thread_id: str) -> Any:
        found = await self._select(f"SELECT {columns} FROM review_threads WHERE id = ?", thread_id)
        if not found:
            raise unknown(thread_id)
        return found[0]

    async def _select(self, query: str, *parameters: object) -> list[Any]:
        return await self._database.read(lambda sql: sql.execute(query, parameters).fetchall())


def busy(sql: Sql) -> list[str]:
    return [each for (each,) in sql.execute("SELECT id FROM review_threads WHERE busy = 1").fetchall()]


def _add_revision(sql: Sql, record: Record, content: str) -> None:
    """As JSON, since not every database can hold every character as text."""
    sql.execute(
        "INSERT INTO review_revisions VALUES (?, ?, ?)", (record.id, record.revision, json.dumps(content))
    )
