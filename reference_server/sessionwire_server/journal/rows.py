"""Events and sessions as rows. These functions run inside `Database.write` or `Database.read`."""

import json
import math
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import fields
from operator import attrgetter
from typing import Any, NamedTuple

from sessionwire_server.errors import Refusal
from sessionwire_server.journal.base import Entry, Event, SessionRow
from sessionwire_server.journal.database import Sql, fetches_all, memo
from sessionwire_server.text import shorten


def marks(values: Iterable[object]) -> str:
    return ", ".join("?" for _ in values)


_ENVELOPE = tuple(field.name for field in fields(Event) if field.name != "payload")
_ROW = tuple(field.name for field in fields(SessionRow))
_COLUMNS = f"sequence, payload_json, {', '.join(_ENVELOPE)}"
_EVENT_MARKS = f"(?, ?, {marks(_ENVELOPE)})"
_EVENTS_AT_ONCE = 32
_BYTES_AT_ONCE = 1024 * 1024
_INSERT_ROW = f"INSERT INTO sessions ({', '.join(_ROW)}) VALUES ({marks(_ROW)})"
_UPDATE_ROW = f"UPDATE sessions SET {', '.join(f'{name} = ?' for name in _ROW[1:])} WHERE id = ?"
_HEAD = "SELECT coalesce(max(sequence), 0) FROM events"
# The rows that fit, and one more.
_WITHIN = f"""SELECT {_COLUMNS} FROM (
    SELECT *, sum(octet_length(payload_json)) OVER earlier AS size, count(*) OVER earlier AS place
    FROM ({{}}) AS found WINDOW earlier AS (ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
) AS measured WHERE place <= 1 OR size <= ?"""
_encode = json.JSONEncoder(separators=(",", ":")).encode
_envelope_values = attrgetter(*_ENVELOPE)
_row_values = attrgetter(*_ROW)

SELECT_EVENTS = f"SELECT {_COLUMNS} FROM events"
SELECT_SESSIONS = f"SELECT {', '.join(_ROW)} FROM sessions"


class Page(NamedTuple):
    entries: list[Entry]
    more: bool
    """Whether something was left out."""
    size: int = 0
    """The bytes of the entries' payloads."""


def payload_json(payload: object) -> str:
    """In ASCII, so that its length is its size."""
    return _encode(payload)


def head_sequence(sql: Sql) -> int:
    known = memo(sql)
    if _HEAD not in known:
        known[_HEAD] = sql.execute(_HEAD).fetchall()[0][0]
    return int(known[_HEAD])


def insert_entries(sql: Sql, entries: Sequence[Entry]) -> None:
    """Store events under the sequences that they come with, which must lie past the head."""
    values: list[object] = []
    count = size = 0
    for entry in entries:  # several to a statement, since each makes this thread wait its turn for the GIL
        payload = payload_json(entry.event.payload)
        values += entry.sequence, payload, *_envelope_values(entry.event)
        count, size = count + 1, size + len(payload)
        if count == _EVENTS_AT_ONCE or size > _BYTES_AT_ONCE or entry is entries[-1]:
            sql.execute(f"INSERT INTO events ({_COLUMNS}) VALUES {', '.join([_EVENT_MARKS] * count)}", values)
            values, count, size = [], 0, 0
    if entries:
        memo(sql)[_HEAD] = entries[-1].sequence


def insert_events(sql: Sql, events: Iterable[Event]) -> list[Entry]:
    entries = [Entry(*each) for each in enumerate(events, head_sequence(sql) + 1)]
    insert_entries(sql, entries)
    return entries


def save_session(sql: Sql, row: SessionRow, exists: bool = False) -> None:
    """A new session comes before its events, since it may not take over a thread that a client wrote."""
    key, *rest = (int(value) if isinstance(value, bool) else value for value in _row_values(row))
    updated = sql.execute(_UPDATE_ROW, (*rest, key))
    if exists or updated.rowcount:  # to learn the count may take a round trip
        return
    if sql.execute("SELECT 1 FROM events WHERE thread_id = ? LIMIT 1", (key,)).fetchall():
        raise Refusal(
            f"the journal already has a thread {shorten(row.id)}; choose another id for the session"
        )
    sql.execute(_INSERT_ROW, (key, *rest))


def select_page(
    sql: Sql, query: str, values: Sequence[object], limit: int, max_bytes: float = math.inf
) -> Page:
    """The first events of a query that starts with `SELECT_EVENTS`. One that is too large comes alone."""
    entries: list[Entry] = []
    size = 0
    if max_bytes < math.inf and fetches_all(sql):
        query, values = _WITHIN.format(query), (*values, int(max_bytes))
    with closing(sql.execute(query, values)) as rows:
        for found in rows:
            if len(entries) == limit or (entries and size + len(found[1]) > max_bytes):
                return Page(entries, True, size)
            size += len(found[1])
            entries.append(entry_of(*found))
    return Page(entries, False, size)


def entry_of(sequence: int, payload: str, *envelope: Any) -> Entry:
    return Entry(sequence, Event(payload=json.loads(payload), **dict(zip(_ENVELOPE, envelope, strict=True))))


def session_of(found: Sequence[Any]) -> SessionRow:
    values = dict(zip(_ROW, found, strict=True))
    values["unread"] = bool(values["unread"])
    return SessionRow(**values)
