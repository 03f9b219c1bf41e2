"""Hooks and their deliveries in the store.

A delivery is written with its event, and is open while it has a `due_at`. That is when it may next be tried,
or, while it has a `lease`, when the courier that holds it is taken to have died.
"""

import uuid
from typing import NamedTuple

from sessionwire_server.journal.database import Sql, clock_ms
from sessionwire_server.journal.rows import marks

DELIVERIES_KEPT = 1000


class Hook(NamedTuple):
    id: int
    place: str
    """The id of a repository or of an organisation."""
    url: str = ""
    content_type: str = "json"
    secret: str = ""
    events: str = ""
    """Their names, with spaces between."""
    active: int = 1
    failures: int = 0
    disabled_reason: str | None = None
    created_at: int = 0
    updated_at: int = 0


class Delivery(NamedTuple):
    id: int
    hook_id: int
    guid: str
    sequence: int
    content_type: str
    redelivery: int
    status: str
    attempts: int
    due_at: int | None
    lease: str | None
    attempt_json: str | None
    """What was sent and answered the last time."""


_HOOKS = f"SELECT {', '.join(Hook._fields)} FROM platform_hooks"
_DELIVERIES = f"SELECT {', '.join(Delivery._fields)} FROM platform_deliveries"


def next_id(sql: Sql, counter: str) -> int:
    """An id is never used again, even after its row is deleted."""
    query = "UPDATE platform_hook_ids SET last_id = last_id + 1 WHERE name = ? RETURNING last_id"
    return int(sql.execute(query, (counter,)).fetchall()[0][0])


def _upsert(sql: Sql, table: str, row: Hook | Delivery) -> None:
    changes = ", ".join(f"{name} = excluded.{name}" for name in row._fields[1:])
    sql.execute(
        f"INSERT INTO {table} ({', '.join(row._fields)}) VALUES ({marks(row)})"
        f" ON CONFLICT (id) DO UPDATE SET {changes}",
        row,
    )


def hook(sql: Sql, id: int) -> Hook | None:
    found = sql.execute(f"{_HOOKS} WHERE id = ?", (id,)).fetchall()
    return Hook(*found[0]) if found else None


def hooks_of(sql: Sql, place: str) -> list[Hook]:
    return [Hook(*row) for row in sql.execute(f"{_HOOKS} WHERE place = ? ORDER BY id", (place,)).fetchall()]


def save_hook(sql: Sql, hook: Hook) -> None:
    """A hook that is off has nothing waiting. An attempt that is under way is left to end."""
    _upsert(sql, "platform_hooks", hook)
    if not hook.active:
        sql.execute(
            "UPDATE platform_deliveries SET status = 'disabled', due_at = NULL"
            " WHERE hook_id = ? AND due_at IS NOT NULL AND lease IS NULL",
            (hook.id,),
        )


def delete_hook(sql: Sql, id: int) -> None:
    sql.execute("DELETE FROM platform_deliveries WHERE hook_id = ?", (id,))
    sql.execute("DELETE FROM platform_hooks WHERE id = ?", (id,))


def delivery(sql: Sql, id: int) -> Delivery | None:
    found = sql.execute(f"{_DELIVERIES} WHERE id = ?", (id,)).fetchall()
    return Delivery(*found[0]) if found else None


def deliveries_of(sql: Sql, hook_id: int, limit: int, offset: int) -> list[Delivery]:
    query = f"{_DELIVERIES} WHERE hook_id = ? ORDER BY id DESC LIMIT ? OFFSET ?"
    return [Delivery(*row) for row in sql.execute(query, (hook_id, limit, offset)).fetchall()]


def save_delivery(sql: Sql, delivery: Delivery) -> None:
    _upsert(sql, "platform_deliveries", delivery)
    if delivery.due_at is None:
        ended = "FROM platform_deliveries WHERE hook_id = ? AND due_at IS NULL"
        sql.execute(
            f"DELETE {ended} AND id <= (SELECT id {ended} ORDER BY id DESC LIMIT 1 OFFSET ?)",
            (delivery.hook_id, delivery.hook_id, DELIVERIES_KEPT),
        )


def enqueue(sql: Sql, hook: Hook, sequence: int, *, redelivery: bool = False) -> Delivery:
    added = Delivery(
        id=next_id(sql, "delivery"),
        hook_id=hook.id,
        guid=str(uuid.uuid4()),
        sequence=sequence,
        content_type=hook.content_type,
        redelivery=int(redelivery),
        status="pending" if hook.active else "disabled",
        attempts=0,
        due_at=clock_ms(sql) if hook.active else None,
        lease=None,
        attempt_json=None,
    )
    save_delivery(sql, added)
    return added


def next_deliveries(sql: Sql, limit: int) -> list[tuple[int, int]]:
    """The id and `due_at` of each hook's next delivery, soonest first. One that is leased blocks the rest."""
    of_hook = "SELECT id FROM platform_deliveries WHERE hook_id = h.id AND"
    return sql.execute(
        "SELECT d.id, d.due_at FROM platform_hooks h JOIN platform_deliveries d ON d.id = coalesce("
        f"({of_hook} lease IS NOT NULL LIMIT 1), ({of_hook} due_at IS NOT NULL ORDER BY due_at, id LIMIT 1)"
        ") ORDER BY d.due_at, d.id LIMIT ?",
        (limit,),
    ).fetchall()
