"""The statements on accounts, repositories, tokens and idempotency keys. Names match in any case."""

import hashlib
import json
import secrets
import uuid
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from sessionwire_server.journal.database import Sql
from sessionwire_server.platform.errors import Conflict
from sessionwire_server.platform.model import OWNER, Account, Caller, Kind, Repository, Role, Token

TOKEN_PREFIX = "swt_"

_ACCOUNT = "a.id, a.name, a.kind, a.human_id, a.created_at, a.suspended_at, a.suspended_by, a.revoked_at"
_ACCOUNTS = f"SELECT {_ACCOUNT} FROM platform_accounts a"
_REPOSITORIES = f"""SELECT r.id, r.name, r.private, r.created_at, {_ACCOUNT}
    FROM platform_repositories r JOIN platform_accounts a ON a.id = r.owner_id"""
_TOKENS = f"""SELECT t.id, t.scopes_json, t.repos_json, t.grants_json, t.note, t.parent_id, t.created_at,
    t.expires_at, t.revoked_at, {_ACCOUNT}
    FROM platform_tokens t JOIN platform_accounts a ON a.id = t.account_id"""
_ALL = (2**62, 0)


def new_id() -> str:
    return uuid.uuid4().hex


def account(sql: Sql, name: str) -> Account | None:
    return _account(sql, "a.name_key", name.lower())


def account_by_id(sql: Sql, account_id: str) -> Account | None:
    return _account(sql, "a.id", account_id)


def _account(sql: Sql, column: str, value: str) -> Account | None:
    rows = sql.execute(f"{_ACCOUNTS} WHERE {column} = ?", (value,)).fetchall()
    return Account(*rows[0]) if rows else None


def add_account(sql: Sql, name: str, kind: Kind, at: str, human_id: str | None = None) -> Account:
    """An agent needs `human_id`. People and organisations share one set of names."""
    if account(sql, name):
        raise Conflict(f"the name {name} is taken")
    made = Account(made_id := new_id(), name, kind, human_id or made_id, at)
    sql.execute(
        "INSERT INTO platform_accounts (id, name, name_key, kind, human_id, created_at) VALUES (?,?,?,?,?,?)",
        (made.id, name, name.lower(), kind, made.human_id, at),
    )
    return made


def rename_account(sql: Sql, account_id: str, name: str) -> None:
    if (holder := account(sql, name)) and holder.id != account_id:
        raise Conflict(f"the name {name} is taken")
    query = "UPDATE platform_accounts SET name = ?, name_key = ? WHERE id = ?"
    sql.execute(query, (name, name.lower(), account_id))


def set_suspension(sql: Sql, account_id: str, at: str | None, by: str | None) -> None:
    """While `at` is set, the account's tokens get 403."""
    query = "UPDATE platform_accounts SET suspended_at = ?, suspended_by = ? WHERE id = ?"
    sql.execute(query, (at, by, account_id))


def revoke_account(sql: Sql, account_id: str, at: str) -> None:
    """Its tokens get 401 from now on, and its name stays taken."""
    for table, column in (("platform_accounts", "id"), ("platform_tokens", "account_id")):
        query = f"UPDATE {table} SET revoked_at = ? WHERE {column} = ? AND revoked_at IS NULL"
        sql.execute(query, (at, account_id))


def set_role(sql: Sql, org_id: str, user_id: str, role: Role) -> None:
    sql.execute(
        """INSERT INTO platform_members (user_id, org_id, role) VALUES (?, ?, ?)
        ON CONFLICT (user_id, org_id) DO UPDATE SET role = excluded.role""",
        (user_id, org_id, role),
    )


def remove_role(sql: Sql, org_id: str, user_id: str) -> bool:
    query = "DELETE FROM platform_members WHERE org_id = ? AND user_id = ? RETURNING role"
    return bool(sql.execute(query, (org_id, user_id)).fetchall())


def members(sql: Sql, org_id: str) -> list[tuple[str, Role]]:
    query = """SELECT a.name, m.role FROM platform_members m JOIN platform_accounts a ON a.id = m.user_id
        WHERE m.org_id = ? ORDER BY a.name_key"""
    return sql.execute(query, (org_id,)).fetchall()


def caller(sql: Sql, token: Token) -> Caller:
    query = "SELECT org_id, role FROM platform_members WHERE user_id = ?"
    return Caller(token, dict(sql.execute(query, (token.account.human_id,)).fetchall()))


def repository(sql: Sql, full_name: str) -> Repository | None:
    owner, _, name = full_name.lower().partition("/")
    return next(iter(_repositories(sql, "a.name_key = ? AND r.name_key = ?", owner, name)), None)


def repository_by_id(sql: Sql, repository_id: str) -> Repository | None:
    return next(iter(_repositories(sql, "r.id = ?", repository_id)), None)


def repositories_of(sql: Sql, account_id: str, window: tuple[int, int] = _ALL) -> list[Repository]:
    return _repositories(sql, "r.owner_id = ? ORDER BY r.place LIMIT ? OFFSET ?", account_id, *window)


def _repositories(sql: Sql, where: str, *values: object) -> list[Repository]:
    rows = sql.execute(f"{_REPOSITORIES} WHERE {where}", values).fetchall()
    return [Repository(row[0], Account(*row[4:]), row[1], bool(row[2]), row[3]) for row in rows]


def add_repository(sql: Sql, owner: Account, name: str, private: bool, at: str) -> Repository:
    if repository(sql, f"{owner.name}/{name}"):
        raise Conflict(f"{owner.name} already has a repository named {name}")
    made = Repository(new_id(), owner, name, private, at)
    sql.execute(
        """INSERT INTO platform_repositories (id, place, owner_id, name, name_key, private, created_at)
        VALUES (?, (SELECT coalesce(max(place), 0) + 1 FROM platform_repositories), ?, ?, ?, ?, ?)""",
        (made.id, owner.id, name, name.lower(), int(private), at),
    )
    return made


def move_repository(sql: Sql, repository_id: str, owner: Account, name: str) -> None:
    if (holder := repository(sql, f"{owner.name}/{name}")) and holder.id != repository_id:
        raise Conflict(f"{owner.name} already has a repository named {name}")
    query = "UPDATE platform_repositories SET owner_id = ?, name = ?, name_key = ? WHERE id = ?"
    sql.execute(query, (owner.id, name, name.lower(), repository_id))


def has_pull(sql: Sql, repository_id: str, number: int) -> bool:
    query = "SELECT 1 FROM platform_pulls WHERE repository_id = ? AND number = ?"
    return bool(sql.execute(query, (repository_id, number)).fetchall())


def add_pull(sql: Sql, repository_id: str, number: int | None = None) -> int:
    """Record this number, which may be there already, or else the next one."""
    if number is None:
        query = "SELECT coalesce(max(number), 0) + 1 FROM platform_pulls WHERE repository_id = ?"
        number = int(sql.execute(query, (repository_id,)).fetchall()[0][0])
    query = "INSERT INTO platform_pulls (repository_id, number) VALUES (?, ?) ON CONFLICT DO NOTHING"
    sql.execute(query, (repository_id, number))
    return number


def mint_token(
    sql: Sql,
    holder: Account,
    *,
    scopes: Collection[str] | None,
    repos: Collection[str] | None,
    grants: Collection[str] = (),
    note: str = "",
    parent_id: str | None = None,
    expires_at: str | None = None,
    at: str,
) -> tuple[Token, str]:
    """The token and its secret, of which only a hash is kept. Nothing here asks who may have it."""
    powers = _once(scopes), _once(repos), _once(grants) or ()
    token = Token(new_id(), holder, *powers, note, parent_id, at, expires_at)
    secret = TOKEN_PREFIX + secrets.token_hex(32)
    lists = map(json.dumps, powers)
    sql.execute(
        """INSERT INTO platform_tokens (id, place, hash, account_id, scopes_json, repos_json, grants_json,
        note, parent_id, created_at, expires_at)
        VALUES (?, (SELECT coalesce(max(place), 0) + 1 FROM platform_tokens), ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (token.id, _hash(secret), holder.id, *lists, note, parent_id, at, expires_at),
    )
    return token, secret


def set_expiry(sql: Sql, token_id: str, expires_at: str | None) -> None:
    sql.execute("UPDATE platform_tokens SET expires_at = ? WHERE id = ?", (expires_at, token_id))


def _once(items: Iterable[str] | None) -> tuple[str, ...] | None:
    return None if items is None else tuple(dict.fromkeys(items))


def _hash(secret: str) -> str:
    """A secret is 256 random bits, so neither a salt nor a slow hash would add anything."""
    return hashlib.sha256(secret.encode()).hexdigest()


def token_by_secret(sql: Sql, secret: str) -> Token | None:
    return next(iter(_tokens(sql, "t.hash = ?", _hash(secret))), None)


def token_by_id(sql: Sql, token_id: str) -> Token | None:
    return next(iter(_tokens(sql, "t.id = ?", token_id)), None)


def tokens_of(sql: Sql, human_id: str, at: str, window: tuple[int, int] = _ALL) -> list[Token]:
    """The live tokens of a person and of their agents, oldest first. The owner is given everyone's."""
    where = """t.revoked_at IS NULL AND (t.expires_at IS NULL OR t.expires_at > ?) AND ? IN (a.human_id, ?)
        ORDER BY t.place LIMIT ? OFFSET ?"""
    return _tokens(sql, where, at, human_id, OWNER.id, *window)


def _tokens(sql: Sql, where: str, *values: object) -> list[Token]:
    return [_token(row) for row in sql.execute(f"{_TOKENS} WHERE {where}", values).fetchall()]


def _token(row: tuple[Any, ...]) -> Token:
    scopes, repos, grants = (_once(json.loads(text)) for text in row[1:4])
    return Token(row[0], Account(*row[9:]), scopes, repos, grants or (), *row[4:9])


def revoke_token(sql: Sql, token_id: str, at: str) -> list[str]:
    """Revoke it and every token made with it, however indirectly. Returns the ids of those that were live."""
    query = """UPDATE platform_tokens SET revoked_at = ? WHERE revoked_at IS NULL AND id IN (
        WITH RECURSIVE made (id) AS (
            SELECT id FROM platform_tokens WHERE id = ?
            UNION SELECT t.id FROM platform_tokens t JOIN made ON t.parent_id = made.id
        ) SELECT id FROM made
    ) RETURNING place, id"""
    return [revoked for _, revoked in sorted(sql.execute(query, (at, token_id)).fetchall())]


class Remembered(NamedTuple):
    fingerprint: str
    reply: str | None
    """None if it held a secret."""


def remembered(sql: Sql, token_id: str, key: str, since: str) -> Remembered | None:
    """What was done under an idempotency key. Those from before `since` are forgotten first."""
    sql.execute("DELETE FROM platform_replies WHERE created_at < ?", (since,))
    query = "SELECT fingerprint, reply FROM platform_replies WHERE token_id = ? AND idempotency_key = ?"
    return next((Remembered(*row) for row in sql.execute(query, (token_id, key)).fetchall()), None)


def remember(sql: Sql, token_id: str, key: str, done: Remembered, at: str) -> None:
    query = """INSERT INTO platform_replies (token_id, idempotency_key, fingerprint, reply, created_at)
        VALUES (?, ?, ?, ?, ?)"""
    sql.execute(query, (token_id, key, *done, at))
