"""The statements on receipts, and on how far the server has reported its own sessions."""

import json
from dataclasses import asdict
from typing import Any, NamedTuple

from sessionwire_server.journal.database import Sql
from sessionwire_server.journal.rows import marks, payload_json
from sessionwire_server.platform.receipts.tally import TYPES, Tally


class Stored(NamedTuple):
    repository_id: str
    agent_id: str
    receipt: dict[str, Any]
    """All but the repository's name, which may change."""


def get(sql: Sql, receipt_id: str) -> Stored | None:
    query = "SELECT repository_id, agent_id, receipt_json FROM platform_receipts WHERE id = ?"
    rows = sql.execute(query, (receipt_id,)).fetchall()
    return Stored(rows[0][0], rows[0][1], json.loads(rows[0][2])) if rows else None


def put(sql: Sql, stored: Stored) -> None:
    repository_id, agent_id, receipt = stored
    sql.execute(
        """INSERT INTO platform_receipts (id, repository_id, agent_id, target, receipt_json, place)
        VALUES (?, ?, ?, ?, ?, (SELECT coalesce(max(place), 0) + 1 FROM platform_receipts))
        ON CONFLICT (id) DO UPDATE SET receipt_json = excluded.receipt_json""",
        (receipt["id"], repository_id, agent_id, receipt["target"], payload_json(receipt)),
    )


def of_target(sql: Sql, repository_id: str, target: str, window: tuple[int, int]) -> list[dict[str, Any]]:
    query = """SELECT receipt_json FROM platform_receipts WHERE repository_id = ? AND target = ?
        ORDER BY place LIMIT ? OFFSET ?"""
    return [json.loads(row[0]) for row in sql.execute(query, (repository_id, target, *window)).fetchall()]


class Mark(NamedTuple):
    sequence: int
    """The journal has been reported up to here."""
    reported_at: int


def mark(sql: Sql) -> Mark | None:
    rows = sql.execute("SELECT sequence, reported_at FROM platform_reporting").fetchall()
    return Mark(*rows[0]) if rows else None


def set_mark(sql: Sql, new: Mark) -> None:
    sql.execute("DELETE FROM platform_reporting")
    sql.execute("INSERT INTO platform_reporting (sequence, reported_at) VALUES (?, ?)", new)


def tally(sql: Sql, session_id: str) -> Tally:
    query = "SELECT tally_json FROM platform_tallies WHERE session_id = ?"
    rows = sql.execute(query, (session_id,)).fetchall()
    return Tally(**json.loads(rows[0][0])) if rows else Tally()


def set_tally(sql: Sql, session_id: str, new: Tally) -> None:
    sql.execute(
        """INSERT INTO platform_tallies (session_id, tally_json) VALUES (?, ?)
        ON CONFLICT (session_id) DO UPDATE SET tally_json = excluded.tally_json""",
        (session_id, payload_json(asdict(new))),
    )


def sessions_between(sql: Sql, after: int, through: int) -> list[str]:
    """The server's sessions whose tallies these events change. A thread that a client wrote is none."""
    query = f"""SELECT s.id FROM events e JOIN sessions s ON s.id = e.thread_id
        WHERE e.sequence > ? AND e.sequence <= ? AND e.type IN ({marks(TYPES)})
        GROUP BY s.id ORDER BY min(e.sequence)"""
    return [row[0] for row in sql.execute(query, (after, through, *TYPES)).fetchall()]
