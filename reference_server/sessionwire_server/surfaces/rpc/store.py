"""The SQL of `rpc`: the server id, and finding sessions."""

import json
import re
import uuid
from typing import NamedTuple

from sessionwire_server.journal.database import Database, Sql

MAX_LISTED = 10_000
_MIN_ABBREVIATION = 8
_ANY_UUID = "________-____-____-____-____________"
_UUID = re.compile(_ANY_UUID.replace("_", "[0-9a-f]"))
_NEWEST = """
SELECT id, created_at, cwd, (
    SELECT CASE WHEN type = 'SESSION_CREATED' THEN payload_json END
    FROM events WHERE thread_id = sessions.id ORDER BY sequence LIMIT 1
) FROM sessions WHERE parent_id IS NULL ORDER BY created_at DESC, id DESC LIMIT ?
"""


class Listed(NamedTuple):
    id: str
    created_at: int
    cwd: str
    forked_from: str | None = None


class RpcStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._server_id: str | None = None

    async def server_id(self) -> str:
        """Made on first use, and then the same for every server on this store."""

        def read(sql: Sql) -> str | None:
            found = sql.execute("SELECT server_id FROM rpc_server").fetchall()
            return str(found[0][0]) if found else None

        def make(sql: Sql) -> str:
            if found := read(sql):
                return found
            sql.execute("INSERT INTO rpc_server (server_id) VALUES (?)", (made := str(uuid.uuid4()),))
            return made

        if self._server_id is None:
            self._server_id = await self._database.read(read) or await self._database.write(make)
        return self._server_id

    async def newest(self) -> list[Listed]:
        def read(sql: Sql) -> list[Listed]:
            found = sql.execute(_NEWEST, (MAX_LISTED,)).fetchall()
            return [
                Listed(session_id, created_at, cwd, json.loads(creation or "{}").get("parent_session_id"))
                for session_id, created_at, cwd, creation in found
            ]

        return await self._database.read(read)

    async def matching(self, name: str) -> list[str]:
        """The session with this id, or else up to two whose ids are UUIDs that start so.

        Only a UUID is abbreviated, so that asking for `build-1` can never give `build-12`.
        """
        rest = _ANY_UUID[len(name) :]
        first, last = name + rest.replace("_", "0"), name + rest.replace("_", "f")
        select = "SELECT id FROM sessions WHERE parent_id IS NULL AND"

        def find(sql: Sql) -> list[str]:
            found = sql.execute(f"{select} id = ?", (name,)).fetchall()
            if not found and len(name) >= _MIN_ABBREVIATION and _UUID.fullmatch(first):
                query = f"{select} id BETWEEN ? AND ? AND id LIKE ? LIMIT 2"
                found = sql.execute(query, (first, last, name + rest)).fetchall()
            return [row[0] for row in found]

        return [] if "\0" in name else await self._database.read(find)
