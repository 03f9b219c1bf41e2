"""A fork copies nothing. Its first event names the one that it was made at, and it inherits up to there."""

import math
from collections.abc import AsyncIterator
from typing import NamedTuple

from sessionwire_server.journal import Entry, Journal


class Stretch(NamedTuple):
    """The part of a history that one session wrote."""

    session_id: str
    through: float


async def fork_point(journal: Journal, session_id: str) -> Entry | None:
    for sequence, first in await journal.read(session_id, limit=1):
        if first.type == "SESSION_CREATED" and first.payload.get("created_by") == "fork":
            point = await journal.get(first.payload["fork_at_event_id"])
            return point if point and point.sequence < sequence else None
    return None


async def stretches(journal: Journal, session_id: str, after: int = 0) -> AsyncIterator[Stretch]:
    """The session's own, and then those of its ancestors that reach past `after`, nearest first."""
    yield Stretch(session_id, math.inf)
    while (point := await fork_point(journal, session_id)) and point.sequence > after:
        session_id = point.event.thread_id or ""
        yield Stretch(session_id, point.sequence)


async def holds(journal: Journal, session_id: str, entry: Entry) -> bool:
    """Whether the entry is the session's own or inherited."""
    async for stretch in stretches(journal, session_id, entry.sequence - 1):
        if stretch.session_id == entry.event.thread_id:
            return entry.sequence <= stretch.through
    return False
