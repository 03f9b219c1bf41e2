"""What an agent keeps about a session. Each change is a journal event that holds the whole of it."""

import asyncio
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from sessionwire_server.journal import Event, Journal
from sessionwire_server.sessions import ancestry, records
from sessionwire_server.text import clean_json

if TYPE_CHECKING:
    from sessionwire_server.sessions.session import Session

MAX_MEMORY_CHARACTERS = 64 * 1024
_TYPE, _KEY = "USER_CONFIG_CHANGE", "agent_memory"
_MOVES = ("USER_MESSAGE", "AGENT_MESSAGE_END", "COMPACTION_END", "CHECKPOINT_RESTORED")


class JournalMemory:
    def __init__(self, session: "Session", cause: Event) -> None:
        self._session = session
        self._cause = cause

    async def read(self) -> Mapping[str, Any]:
        return await _read(self._session.host.journal, self._session.id)

    async def update(self, **values: Any) -> None:
        # A cancel must not come between the journal and the session's idea of it.
        await asyncio.shield(self._session.host.spawn(self._write(values)))

    async def _write(self, values: Mapping[str, Any]) -> None:
        async with self._session.lock:
            old = await self.read()
            text = json.dumps(clean_json({**old, **values}), allow_nan=False)
            if len(text) > MAX_MEMORY_CHARACTERS:
                raise ValueError(
                    f"an agent's memory holds at most {MAX_MEMORY_CHARACTERS} characters of JSON"
                )
            if (new := json.loads(text)) != old:
                await self._session.write([_change(self._cause, records.AGENT, old, new)])


async def forgetting(session: "Session", cause: Event) -> list[Event]:
    """What empties the memory, if it holds anything."""
    old = await _read(session.host.journal, session.id)
    return [_change(cause, records.RUNTIME, old, {})] if old else []


async def of_source(journal: Journal, session_id: str) -> Mapping[str, Any] | None:
    """For a fork, its source's memory, provided that both still stand where they parted."""
    point = await ancestry.fork_point(journal, session_id)
    if point is None or await journal.read(session_id, types=_MOVES[1:], limit=1):
        return None
    return await if_still_at(journal, point.event.thread_id or "", point.sequence)


async def if_still_at(journal: Journal, session_id: str, sequence: int) -> Mapping[str, Any] | None:
    row = await journal.session(session_id)
    kept = await _read(journal, session_id)
    moved = await journal.read(session_id, after=sequence, types=_MOVES, limit=1)
    return None if moved or row is None or row.open_run else kept


async def _read(journal: Journal, session_id: str) -> Mapping[str, Any]:
    limit = 4
    while True:
        latest = await journal.read(session_id, types=[_TYPE], reverse=True, limit=limit)
        for _, event in latest:
            if event.payload.get("key") == _KEY:
                return dict(event.payload["new_value"])
        if len(latest) < limit:
            return {}
        limit *= 4


def _change(cause: Event, actor: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> Event:
    return records.caused(cause, actor, _TYPE, key=_KEY, old_value=old, new_value=new)
