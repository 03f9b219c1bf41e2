"""What a journal holds, and what any store must do to be one."""

import math
import secrets
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from sessionwire_server.journal.changes import Changes
from sessionwire_server.journal.database import Database, Sql

if TYPE_CHECKING:
    from sessionwire_server.journal.queries import Queries


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def new_id() -> str:
    """A UUID of version 7: the time, and then 74 random bits."""
    at, random = f"{now_ms():012x}", secrets.token_hex(10)
    variant = "89ab"[int(random[3], 16) % 4]
    return f"{at[:8]}-{at[8:]}-7{random[:3]}-{variant}{random[4:7]}-{random[7:19]}"


@dataclass(frozen=True, kw_only=True, slots=True)
class Event:
    """Something that happened. It has its id from the start, so one batch can hold a cause and its effect."""

    type: str
    payload: Mapping[str, Any]
    actor_id: str
    thread_id: str | None = None
    """The session that it belongs to."""
    caused_by: str | None = None
    correlation_id: str | None = None
    event_id: str = field(default_factory=new_id)
    timestamp: int = field(default_factory=now_ms)
    workspace_id: str = "ws_default"
    runtime_id: str = "local_runtime"
    schema_version: int = 1
    idempotency_key: str | None = None
    """No two events in a journal have the same one."""


class Entry(NamedTuple):
    """An event, and its place in the journal."""

    sequence: int
    event: Event


@dataclass(frozen=True, kw_only=True, slots=True)
class SessionRow:
    """Where a session stands. It is written with the events that change it, so the two always agree."""

    id: str
    parent_id: str | None = None
    """For a subagent, the session that started it."""
    cwd: str
    model: str
    thinking: str
    created_at: int
    settled_at: int
    title: str | None = None
    """None until the first user message."""
    unread: bool = False
    cost: float = 0.0
    context_tokens: int | None = None
    open_run: str | None = None
    """The id of the user message whose run has not been closed."""


class Journal(Protocol):
    """Every method raises `StoreError` when the store fails."""

    database: Database
    """Other tables in the store are read and written through this too."""
    changes: Changes
    queries: "Queries"

    async def append(
        self,
        events: Sequence[Event],
        row: SessionRow | None = None,
        guard: Callable[[Sql], object] | None = None,
    ) -> list[Entry]:
        """Store all of this or none of it, and return once it would survive a crash.

        A new session is refused if its id is the thread of events that are already there. `guard` runs
        first, in the same transaction, and may raise to prevent it.
        """

    async def read(
        self,
        thread_id: str,
        *,
        after: int = 0,
        types: Collection[str] | None = None,
        reverse: bool = False,
        limit: int,
        max_bytes: float = math.inf,
    ) -> list[Entry]:
        """One session's entries past `after`, in order of sequence.

        Their payloads come to at most `max_bytes`, except that a larger one is returned alone.
        """

    async def get(self, event_id: str) -> Entry | None: ...

    async def session(self, session_id: str) -> SessionRow | None: ...

    async def catalogue(self, cwd: str | None, limit: int) -> list[SessionRow]:
        """Sessions that have a message and no parent, the latest to settle first."""

    async def unfinished(self) -> list[SessionRow]:
        """Sessions with an open run."""

    async def close(self) -> None:
        """Finish the appends that were begun, and let go of the store."""
