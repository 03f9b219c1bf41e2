"""The statements on requests for permission. Only servers that share a store post theirs in it."""

import json
from typing import Any, NamedTuple

from sessionwire_protocol import PermissionRequestEvent, encode
from sessionwire_server.journal.database import Sql, clock_ms

TOPIC = "permissions"
_KEPT_MS = 60_000
"""One that ends at once stays this long, so that every node's watchers hear of it."""
_IS_OPEN = """(
    EXISTS (SELECT 1 FROM sessions s WHERE s.id = permission_requests.session_id AND s.open_run = run_id)
    AND NOT EXISTS (SELECT 1 FROM events e WHERE e.caused_by = permission_requests.id)
)"""


class News(NamedTuple):
    through: int
    posted: list[PermissionRequestEvent]
    endings: dict[str, dict[str, Any]]


def post(node: str, shown: PermissionRequestEvent, session_id: str, run_id: str, sql: Sql) -> None:
    """The newest row is never deleted, so no number is used twice."""
    now = clock_ms(sql)
    sql.execute(
        """INSERT INTO permission_requests (id, node, session_id, run_id, shown_json, posted_at, number)
        VALUES (?, ?, ?, ?, ?, ?, (SELECT coalesce(max(number), 0) + 1 FROM permission_requests))""",
        (shown.permission.id, node, session_id, run_id, encode(shown), now),
    )
    sql.execute(f"DELETE FROM permission_requests WHERE posted_at < ? AND NOT {_IS_OPEN}", (now - _KEPT_MS,))


def news(node: str, after: int, known: set[str], sql: Sql) -> News:
    """What other nodes have posted past a number, and which of those and of the known ones have ended."""
    query = "SELECT number, shown_json FROM permission_requests WHERE number > ? AND node <> ? ORDER BY 1"
    rows = sql.execute(query, (after, node)).fetchall()
    posted = [PermissionRequestEvent.model_validate_json(text) for _, text in rows]
    if ended := known | {each.permission.id for each in posted}:
        still_open = sql.execute(f"SELECT id FROM permission_requests WHERE {_IS_OPEN}").fetchall()
        ended -= {request_id for (request_id,) in still_open}
    return News(rows[-1][0] if rows else after, posted, {each: ending(sql, each) for each in sorted(ended)})


def ending(sql: Sql, request_id: str) -> dict[str, Any]:
    """The payload of the approval or rejection, which is all that a request causes. Empty if it has none."""
    found = sql.execute("SELECT payload_json FROM events WHERE caused_by = ?", (request_id,)).fetchall()
    return dict(json.loads(found[0][0])) if found else {}


def asker(sql: Sql, request_id: str) -> str | None:
    """The session whose event this is, if its run is open and nothing has come of the event."""
    query = """SELECT s.id FROM events i JOIN sessions s ON s.id = i.thread_id
        WHERE i.event_id = ? AND s.open_run IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM events e WHERE e.caused_by = i.event_id)"""
    return next((session_id for (session_id,) in sql.execute(query, (request_id,)).fetchall()), None)
