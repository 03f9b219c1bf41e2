"""The statements on profiles and on the latest rename of each thing."""

import json
from typing import Any, Literal

from sessionwire_server.journal.database import Sql

Kind = Literal["profile", "rename"]


def load(sql: Sql, kind: Kind, subject_id: str) -> dict[str, Any] | None:
    """`subject_id` is an account's or a repository's."""
    query = "SELECT value_json FROM platform_settings WHERE subject_id = ? AND kind = ?"
    return next((json.loads(text) for (text,) in sql.execute(query, (subject_id, kind)).fetchall()), None)


def save(sql: Sql, kind: Kind, subject_id: str, value: dict[str, Any]) -> None:
    sql.execute(
        """INSERT INTO platform_settings (subject_id, kind, value_json) VALUES (?, ?, ?)
        ON CONFLICT (subject_id, kind) DO UPDATE SET value_json = excluded.value_json""",
        (subject_id, kind, json.dumps(value)),
    )
