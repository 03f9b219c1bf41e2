"""Deliveries in the store. Each is written with its event, and stays until a courier has settled it."""

import uuid

from sessionwire_server.journal.base import now_ms
from sessionwire_server.journal.database import Sql


def next_id(sql: Sql, counter: str) -> int:
    """An id is never used again, even after its row is deleted."""
    query = "UPDATE platform_hook_ids SET last_id = last_id + 1 WHERE name = ? RETURNING last_id"
    return int(sql.execute(query, (counter,)).fetchall()[0][0])


def enqueue(sql: Sql, hook_id: int, sequence: int, *, redelivery: bool = False) -> tuple[int, str]:
    """Returns the delivery's id and guid."""
    id, guid = next_id(sql, "delivery"), str(uuid.uuid4())
    sql.execute(
        "INSERT INTO platform_deliveries (id, hook_id, guid, sequence, redelivery, due_at, content_type)"
        " VALUES (?, ?, ?, ?, ?, ?, (SELECT content_type FROM platform_hooks WHERE id = ?))",
        (id, hook_id, guid, sequence, int(redelivery), now_ms(), hook_id),
    )
    return id, guid


def fan_out(sql: Sql, sequence: int, event: str, repository: str | None, owner: str | None) -> None:
    """A delivery for each active hook of the repository, or of its organisation, that wants the event."""
    query = "SELECT id, events FROM platform_hooks WHERE active = 1 AND place IN (?, ?) ORDER BY id"
    for id, events in sql.execute(query, (repository and repository.lower(), owner)).fetchall():
        if event in events.split():
            enqueue(sql, id, sequence)


def rename_place(sql: Sql, old: str, new: str) -> None:
    """An owner takes the hooks of its repositories with it."""
    sql.execute(
        "UPDATE platform_hooks SET place = ? || substr(place, ?) WHERE place = ? OR substr(place, 1, ?) = ?",
        (new.lower(), len(old) + 1, old.lower(), len(old) + 1, f"{old.lower()}/"),
    )
