"""Feed events in the store. Each is an event of the journal, whose sequence is its cursor.

The table says which of the journal's events are the feed's, so a client of the journal cannot add one.
"""

import json
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from sessionwire_server.journal.base import Event
from sessionwire_server.journal.changes import EVENTS
from sessionwire_server.journal.database import Sql
from sessionwire_server.journal.rows import insert_events, marks
from sessionwire_server.platform.calls import TOPIC, timestamp

TOPICS = (TOPIC, EVENTS)
"""What a write names if it may add an event or a delivery."""


class Address(NamedTuple):
    """Whom an event is for, as ids."""

    owner_id: str | None
    repository_id: str | None
    audience_id: str | None


class Happening(NamedTuple):
    sequence: int
    id: str
    event: str
    repository: str | None
    """Its name now."""
    created_at: int
    payload_json: str

    @property
    def payload(self) -> dict[str, Any]:
        return dict(json.loads(self.payload_json))


def time_of(milliseconds: int) -> str:
    return timestamp(datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=milliseconds))


def find(sql: Sql, id: str) -> int | None:
    found = sql.execute("SELECT sequence FROM platform_feed WHERE id = ?", (id,)).fetchall()
    return int(found[0][0]) if found else None


def head(sql: Sql) -> int:
    return int(sql.execute("SELECT coalesce(max(sequence), 0) FROM platform_feed").fetchall()[0][0])


def append(sql: Sql, id: str | None, event: str, payload: dict[str, Any], address: Address) -> int:
    kind = "PLATFORM_" + event.upper().replace(".", "_")
    [(sequence, stored)] = insert_events(sql, [Event(type=kind, payload=payload, actor_id="platform")])
    sql.execute(
        "INSERT INTO platform_feed (sequence, id, event, owner_id, repository_id, audience_id)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        (sequence, id or stored.event_id, event, *address),
    )
    return sequence


def get(sql: Sql, sequence: int) -> Happening:
    query = """SELECT f.sequence, f.id, f.event, a.name || '/' || r.name, e.timestamp, e.payload_json
        FROM platform_feed f JOIN events e ON e.sequence = f.sequence
        LEFT JOIN platform_repositories r ON r.id = f.repository_id
        LEFT JOIN platform_accounts a ON a.id = r.owner_id WHERE f.sequence = ?"""
    return Happening(*sql.execute(query, (sequence,)).fetchall()[0])


def between(
    sql: Sql, after: int, last: int, repository_ids: Collection[str] | None, limit: int
) -> list[tuple[int, Address]]:
    only = "" if repository_ids is None else f"AND repository_id IN ({marks(repository_ids) or 'NULL'})"
    query = f"""SELECT sequence, owner_id, repository_id, audience_id FROM platform_feed
        WHERE sequence > ? AND sequence <= ? {only} ORDER BY sequence LIMIT ?"""
    rows = sql.execute(query, (after, last, *(repository_ids or ()), limit)).fetchall()
    return [(row[0], Address(*row[1:])) for row in rows]
