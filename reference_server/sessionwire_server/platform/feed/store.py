"""Feed events in the store. Each is an event of the journal, whose sequence is its cursor.

The table says which of the journal's events are the feed's, so a client of the journal cannot add one.
"""

import json
from typing import Any, NamedTuple

from sessionwire_server.journal.base import Event
from sessionwire_server.journal.changes import EVENTS
from sessionwire_server.journal.database import Sql
from sessionwire_server.journal.rows import insert_events

FEED = "platform:feed"
TOPICS = (FEED, EVENTS)
"""What a write names if it may add an event or a delivery."""

_SELECT = (
    "SELECT f.sequence, f.id, f.event, f.repository, f.owner, f.audience, e.timestamp, e.payload_json"
    " FROM platform_feed f JOIN events e ON e.sequence = f.sequence"
)


class Happening(NamedTuple):
    sequence: int
    id: str
    event: str
    repository: str | None
    owner: str | None
    audience: str | None
    created_at: int
    payload_json: str

    @property
    def payload(self) -> dict[str, Any]:
        return dict(json.loads(self.payload_json))


def has(sql: Sql, id: str) -> bool:
    return bool(sql.execute("SELECT 1 FROM platform_feed WHERE id = ?", (id,)).fetchall())


def append(
    sql: Sql,
    id: str | None,
    event: str,
    payload: dict[str, Any],
    repository: str | None,
    owner: str | None,
    audience: str | None,
) -> int:
    kind = "PLATFORM_" + event.upper().replace(".", "_")
    [(sequence, stored)] = insert_events(sql, [Event(type=kind, payload=payload, actor_id="platform")])
    sql.execute(
        "INSERT INTO platform_feed (sequence, id, event, repository, owner, audience)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        (sequence, id or stored.event_id, event, repository, owner, audience),
    )
    return sequence


def get(sql: Sql, sequence: int) -> Happening:
    return Happening(*sql.execute(f"{_SELECT} WHERE f.sequence = ?", (sequence,)).fetchall()[0])


def rename_repository(sql: Sql, old: str, new: str) -> None:
    sql.execute(
        "UPDATE platform_feed SET repository = ?, owner = ? WHERE lower(repository) = ?",
        (new, new.partition("/")[0].lower(), old.lower()),
    )


def rename_owner(sql: Sql, old: str, new: str) -> None:
    sql.execute(
        "UPDATE platform_feed SET owner = ?, repository = ? || substr(repository, ?) WHERE owner = ?",
        (new.lower(), new, len(old) + 1, old.lower()),
    )
