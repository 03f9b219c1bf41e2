"""The statements on imports."""

import json
from typing import Any, Literal

from sessionwire_server.journal.database import Sql
from sessionwire_server.platform.imports.machine import Import

Shelf = Literal["record", "workflow"]


def load(sql: Sql, repository_id: str) -> Import | None:
    query = "SELECT import_json FROM platform_imports WHERE repository_id = ?"
    rows = sql.execute(query, (repository_id,)).fetchall()
    return Import.model_validate_json(rows[0][0]) if rows else None


def save(sql: Sql, repository_id: str, job: Import) -> None:
    sql.execute(
        """INSERT INTO platform_imports (repository_id, import_json) VALUES (?, ?)
        ON CONFLICT (repository_id) DO UPDATE SET import_json = excluded.import_json""",
        (repository_id, job.model_dump_json()),
    )


def put(sql: Sql, repository_id: str, shelf: Shelf, key: object, item: dict[str, Any]) -> None:
    """An item that replaces another keeps its place."""
    last = "SELECT coalesce(max(place), 0) FROM platform_import_items WHERE repository_id = ? AND shelf = ?"
    sql.execute(
        f"""INSERT INTO platform_import_items (repository_id, shelf, item_key, item_json, place)
        VALUES (?, ?, ?, ?, ({last}) + 1)
        ON CONFLICT (repository_id, shelf, item_key) DO UPDATE SET item_json = excluded.item_json""",
        (repository_id, shelf, json.dumps(key), json.dumps(item), repository_id, shelf),
    )


def items(sql: Sql, repository_id: str, shelf: Shelf, window: tuple[int, int]) -> list[dict[str, Any]]:
    query = """SELECT item_json FROM platform_import_items WHERE repository_id = ? AND shelf = ?
        ORDER BY place LIMIT ? OFFSET ?"""
    return [json.loads(text) for (text,) in sql.execute(query, (repository_id, shelf, *window)).fetchall()]
