"""The statements on orchestrators' grants and on their children."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from sessionwire_server.journal.database import Sql
from sessionwire_server.journal.rows import marks
from sessionwire_server.platform.model import Repository, Token


class Grant(NamedTuple):
    agent_id: str
    over_id: str
    """The id of a repository or of an organisation."""
    child_limit: int
    granted_by: str
    granted_at: str
    agent: str
    children: int
    """Live ones, under this grant or any other."""


class Child(NamedTuple):
    id: str
    sponsor_id: str
    name: str
    sponsor: str
    grants: list[str]
    suspended_at: str | None
    suspended_by: str | None
    created_at: str
    revoked_at: str | None
    """That of its token, which revoking the account revokes too."""


_WITH_TOKENS = "platform_children c JOIN platform_tokens t ON t.id = c.token_id"
_GRANTS = f"""SELECT g.agent_id, g.over_id, g.child_limit, g.granted_by, g.granted_at, a.name,
    (SELECT count(*) FROM {_WITH_TOKENS} WHERE c.sponsor_id = g.agent_id AND t.revoked_at IS NULL)
    FROM platform_orchestrators g JOIN platform_accounts a ON a.id = g.agent_id WHERE a.revoked_at IS NULL"""
_CHILDREN = f"""SELECT c.id, c.sponsor_id, a.name, s.name, t.grants_json, a.suspended_at, a.suspended_by,
    a.created_at, t.revoked_at FROM {_WITH_TOKENS}
    JOIN platform_accounts a ON a.id = c.id JOIN platform_accounts s ON s.id = c.sponsor_id"""
_DESCENDANTS = """
WITH RECURSIVE family (id, place) AS (
    SELECT id, place FROM platform_children WHERE sponsor_id = ? AND over_id = ?
    UNION SELECT c.id, c.place FROM platform_children c JOIN family ON c.sponsor_id = family.id
) SELECT a.id, a.name FROM family JOIN platform_accounts a ON a.id = family.id
WHERE a.revoked_at IS NULL ORDER BY family.place
"""


def grant(sql: Sql, agent_id: str, over_id: str) -> Grant | None:
    rows = sql.execute(f"{_GRANTS} AND g.agent_id = ? AND g.over_id = ?", (agent_id, over_id)).fetchall()
    return Grant(*rows[0]) if rows else None


def grant_in(sql: Sql, agent_id: str, repository: Repository) -> Grant | None:
    """What makes an agent an orchestrator here: the repository's grant, or else its organisation's."""
    return grant(sql, agent_id, repository.id) or grant(sql, agent_id, repository.owner.id)


def grants(sql: Sql, over_ids: Sequence[str], window: tuple[int, int]) -> list[Grant]:
    query = f"{_GRANTS} AND g.over_id IN ({marks(over_ids)}) ORDER BY g.place LIMIT ? OFFSET ?"
    return [Grant(*row) for row in sql.execute(query, (*over_ids, *window)).fetchall()]


def set_grant(sql: Sql, agent_id: str, over_id: str, child_limit: int, by: str, at: str) -> None:
    sql.execute(
        """INSERT INTO platform_orchestrators (agent_id, over_id, child_limit, granted_by, granted_at, place)
        VALUES (?, ?, ?, ?, ?, (SELECT coalesce(max(place), 0) + 1 FROM platform_orchestrators))
        ON CONFLICT (agent_id, over_id) DO UPDATE SET child_limit = excluded.child_limit,
        granted_by = excluded.granted_by, granted_at = excluded.granted_at""",
        (agent_id, over_id, child_limit, by, at),
    )


def remove_grant(sql: Sql, agent_id: str, over_id: str) -> None:
    sql.execute("DELETE FROM platform_orchestrators WHERE agent_id = ? AND over_id = ?", (agent_id, over_id))


def remove_grants_of(sql: Sql, agent_id: str) -> None:
    sql.execute("DELETE FROM platform_orchestrators WHERE agent_id = ?", (agent_id,))


def add_child(sql: Sql, token: Token, under: Grant, repository_id: str, public_key: str) -> None:
    sql.execute(
        """INSERT INTO platform_children (id, token_id, sponsor_id, over_id, repository_id, public_key, place)
        VALUES (?, ?, ?, ?, ?, ?, (SELECT coalesce(max(place), 0) + 1 FROM platform_children))""",
        (token.account.id, token.id, under.agent_id, under.over_id, repository_id, public_key),
    )


def child(sql: Sql, repository_id: str, agent_id: str) -> Child | None:
    return next(iter(_children(sql, "c.repository_id = ? AND c.id = ?", repository_id, agent_id)), None)


def children(sql: Sql, repository_id: str, sponsor_id: str | None, window: tuple[int, int]) -> list[Child]:
    """One sponsor's, or everyone's."""
    where = "c.repository_id = ? AND c.sponsor_id = coalesce(?, c.sponsor_id)"
    return _children(sql, f"{where} ORDER BY c.place LIMIT ? OFFSET ?", repository_id, sponsor_id, *window)


def _children(sql: Sql, where: str, *values: object) -> list[Child]:
    rows = sql.execute(f"{_CHILDREN} WHERE {where}", values).fetchall()
    return [Child._make((*row[:4], json.loads(row[4]), *row[5:])) for row in rows]


def descendants(sql: Sql, of: Grant) -> dict[str, str]:
    """The ids and names of the agents spawned under a grant, and of all that they spawned anywhere."""
    return dict(sql.execute(_DESCENDANTS, (of.agent_id, of.over_id)).fetchall())
