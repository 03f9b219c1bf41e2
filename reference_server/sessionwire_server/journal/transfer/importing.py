"""Adding a file's events to a store, in one transaction."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from sessionwire_server.journal import Entry, SessionRow, rows
from sessionwire_server.journal.database import Sql
from sessionwire_server.journal.sqlite_file import open_store
from sessionwire_server.journal.transfer import conversations, sessions, sources
from sessionwire_server.journal.transfer.envelope import Record, TransferError, quoted

# What grows with the file is kept in these, and so on disk.
_SCRATCH = (
    "CREATE TEMP TABLE last_read (thread_id TEXT PRIMARY KEY, event_id TEXT, place TEXT)",
    "CREATE TEMP TABLE spoken (sequence BIGINT PRIMARY KEY, workspace_id TEXT, thread_id TEXT)",
)


@dataclass
class Imported:
    events: int = 0
    known: int = 0
    """Events that the store already had."""
    renumbered: int = 0
    sessions: int = 0


def import_events(
    source: Path, store: Path, *, cwd: str | None = None, as_sessions: bool = False
) -> Imported:
    """`cwd` is for the sessions that it makes. `as_sessions` makes one of each conversation of pizza's."""
    with closing(sources.records(source)) as records:
        first = list(
            islice(records, 1)
        )  # a file that is no journal at all is refused before the store is opened
        with _transaction(store) as sql:
            importer = _Importer(sql, cwd)
            for record in chain(first, records):
                importer.add(record, keep_talk=as_sessions)
            for record in conversations.copies(str(source), importer.talk(), cwd or str(Path.cwd())):
                importer.add_copy(record)
            importer.check_open_runs()
    return importer.result


@contextmanager
def _transaction(store: Path) -> Iterator[Sql]:
    is_new = not store.exists()
    writer, _, opened = open_store(store)
    with opened:
        try:
            with writer:
                writer.execute("BEGIN IMMEDIATE")
                yield writer
        except BaseException as error:
            if is_new:
                for suffix in ("", "-wal", "-shm", ".lock"):
                    Path(f"{store}{suffix}").unlink(missing_ok=True)
            if isinstance(error, sqlite3.Error):
                raise TransferError(f"cannot write to the store {store}: {error}") from None
            raise


class _Importer:
    def __init__(self, sql: Sql, cwd: str | None) -> None:
        self.result = Imported()
        self._sql = sql
        self._cwd = cwd
        self._head = rows.head_sequence(sql)
        self._previous: Record | None = None
        for statement in _SCRATCH:
            sql.execute(statement)

    def add(self, record: Record, *, keep_talk: bool) -> None:
        event = record.event
        if stored := self._stored(event.event_id):
            if stored.event != event:
                raise TransferError(f"{record.place}: another event has the id {quoted(event.event_id)}")
            self.result.known += 1
        else:
            self._check_order(record)
            self._check_key(record)
        in_session = self._follow_session(record, is_new=stored is None)
        sequence = stored.sequence if stored else self._insert(record)
        if keep_talk and not in_session and event.type in conversations.TYPES:
            self._sql.execute(
                "INSERT INTO spoken VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                (sequence, event.workspace_id, event.thread_id),
            )

    def add_copy(self, record: Record) -> None:
        is_new = self._stored(record.event.event_id) is None
        self._follow_session(record, is_new=is_new)
        if is_new:
            self._insert(record)

    def talk(self) -> Iterator[Entry]:
        """The file's messages and results that belong to no session, a conversation at a time."""
        for place in self._sql.execute(
            "SELECT sequence FROM spoken ORDER BY workspace_id, thread_id, sequence"
        ):
            yield rows.entry_of(
                *self._sql.execute(f"{rows.SELECT_EVENTS} WHERE sequence = ?", place).fetchone()
            )

    def check_open_runs(self) -> None:
        unfinished = "SELECT id, open_run, place FROM sessions JOIN last_read ON id = thread_id"
        for session_id, open_run, place in self._sql.execute(f"{unfinished} WHERE open_run IS NOT NULL"):
            first = self._stored(open_run)
            run = self._sql.execute(
                f"{rows.SELECT_EVENTS} WHERE thread_id = ? AND sequence >= ? ORDER BY sequence",
                (session_id, first.sequence if first else 0),
            )
            sessions.check_recoverable(place, (rows.entry_of(*found) for found in run))

    def _insert(self, record: Record) -> int:
        """Never into a gap, where a subscriber would miss it, and never lower than it was."""
        self._head = sequence = max(self._head + 1, record.sequence or 0)
        rows.insert_entries(self._sql, [Entry(sequence, record.event)])
        if record.extra:
            extra = json.dumps(record.extra, separators=(",", ":"))
            self._sql.execute("INSERT INTO event_extras VALUES (?, ?)", (sequence, extra))
        self.result.events += 1
        self.result.renumbered += record.sequence not in (None, sequence)
        return sequence

    def _check_order(self, record: Record) -> None:
        previous, self._previous = self._previous, record
        if (
            previous
            and previous.event.workspace_id == record.event.workspace_id
            and 0 < (record.sequence or 0) < (previous.sequence or 0)
        ):
            raise TransferError(
                f"{record.place}: sequence {record.sequence} follows {previous.sequence}; "
                "sort the file by sequence, and import each journal by itself"
            )

    def _check_key(self, record: Record) -> None:
        key = record.event.idempotency_key
        if key is not None and self._one("SELECT 1 FROM events WHERE idempotency_key = ?", key):
            raise TransferError(f"{record.place}: another event has the idempotency key {quoted(key)}")

    def _follow_session(self, record: Record, *, is_new: bool) -> bool:
        """Keep the row of the event's session in step with it. False if it is in no session."""
        thread = record.event.thread_id
        if thread is None:
            return False
        found = self._sql.execute(f"{rows.SELECT_SESSIONS} WHERE id = ?", (thread,)).fetchone()
        row = rows.session_of(found) if found else None
        changed = (sessions.after(row, record) if row else sessions.begun(record)) if is_new else row
        if changed is None:
            return False
        if is_new:
            self._check_continues(record, thread)
            self._save(row, changed)
        self._sql.execute(
            "INSERT INTO last_read VALUES (?, ?, ?) ON CONFLICT (thread_id) "
            "DO UPDATE SET event_id = excluded.event_id, place = excluded.place",
            (thread, record.event.event_id, quoted(record.place)[1:-1]),
        )
        return True

    def _check_continues(self, record: Record, thread: str) -> None:
        last = self._one(
            "SELECT event_id FROM events WHERE thread_id = ? ORDER BY sequence DESC LIMIT 1", thread
        )
        if last != self._one("SELECT event_id FROM last_read WHERE thread_id = ?", thread):
            raise TransferError(
                f"{record.place}: in the store, the session {quoted(thread)} has events that the file lacks, "
                "and two histories cannot be merged; import into another store"
            )
        for needed in sessions.needs(record.event):
            if self._stored(needed) is None:
                raise TransferError(
                    f"{record.place}: it builds on the event {quoted(needed)}, "
                    "which is neither in the store nor earlier in the file"
                )

    def _save(self, old: SessionRow | None, new: SessionRow) -> None:
        if new != old:
            rows.save_session(self._sql, replace(new, cwd=self._cwd or new.cwd))
        self.result.sessions += old is None and new.parent_id is None

    def _stored(self, event_id: str) -> Entry | None:
        found = self._sql.execute(f"{rows.SELECT_EVENTS} WHERE event_id = ?", (event_id,)).fetchone()
        return rows.entry_of(*found) if found else None

    def _one(self, query: str, value: str) -> object:
        return self._sql.execute(query, (value,)).fetchone()
