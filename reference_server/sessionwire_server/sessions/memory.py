"""What an agent keeps about a session. Each change is a journal event that holds the whole of it."""

import asyncio
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from sessionwire_server.journal import Event
from sessionwire_server.sessions import records
from sessionwire_server.text import clean_json

if TYPE_CHECKING:
    from sessionwire_server.sessions.session import Session

MAX_MEMORY_CHARACTERS = 64 * 1024
_TYPE, _KEY = "USER_CONFIG_CHANGE", "agent_memory"


class JournalMemory:
    def __init__(self, session: "Session", cause: Event) -> None:
        self._session = session
        self._cause = cause

    async def read(self) -> Mapping[str, Any]:
        journal, limit = self._session.host.journal, 4
        while True:
            latest = await journal.read(self._session.id, types=[_TYPE], reverse=True, limit=limit)
            for _, event in latest:
                if event.payload.get("key") == _KEY:
                    return dict(event.payload["new_value"])
            if len(latest) < limit:
                return {}
            limit *= 4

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
                change = {"key": _KEY, "old_value": old, "new_value": new}
                await self._session.write([records.caused(self._cause, records.AGENT, _TYPE, **change)])
