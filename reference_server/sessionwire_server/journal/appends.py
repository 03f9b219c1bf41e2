"""Storing events that clients wrote. The checks and the write are one transaction.

The appends that share a commit are looked up and inserted together, so many cost about as many statements
as one.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from sessionwire_server.journal.base import Entry, Event
from sessionwire_server.journal.changes import EVENTS
from sessionwire_server.journal.database import Database, Sql
from sessionwire_server.journal.refusals import JournalRefusal
from sessionwire_server.journal.rows import (
    SELECT_EVENTS,
    head_sequence,
    insert_entries,
    marks,
    payload_json,
    select_page,
)

MAX_PAYLOAD_BYTES = 1024 * 1024
MAX_BATCH_BYTES = 4 * MAX_PAYLOAD_BYTES
_LOOKED_UP_AT_ONCE = 500


class _Batch(NamedTuple):
    events: Sequence[Event]
    sizes: list[int]


async def append_for_client(database: Database, events: Sequence[Event]) -> list[Entry]:
    """An entry for each event: a new one, or the one that has its idempotency key."""
    sizes = [len(payload_json(event.payload)) for event in events]
    for index, size in enumerate(sizes):
        if size > MAX_PAYLOAD_BYTES:
            raise JournalRefusal("too_large", f"a payload has at most {MAX_PAYLOAD_BYTES} bytes", index)
    if sum(sizes) > MAX_BATCH_BYTES:
        raise JournalRefusal("too_large", f"the payloads of a batch have at most {MAX_BATCH_BYTES} bytes")
    outcome = await database.write_together(_store, _Batch(events, sizes), EVENTS)
    if isinstance(outcome, JournalRefusal):
        raise outcome
    return outcome


def _store(sql: Sql, batches: Sequence[_Batch]) -> list[list[Entry] | JournalRefusal]:
    group = _Group(sql, [event for batch in batches for event in batch.events])
    outcomes = [group.take(batch) for batch in batches]
    insert_entries(sql, group.new)
    return outcomes


class _Group:
    """What the store knows that bears on these events, and those of them that have been accepted."""

    def __init__(self, sql: Sql, events: Sequence[Event]) -> None:
        self.new: list[Entry] = []
        self._sql = sql
        self._head = head_sequence(sql)
        self._new_ids: set[str] = set()
        self._new_keys: dict[str | None, tuple[Entry, int]] = {}
        keys = {event.idempotency_key for event in events}
        ids = {name for each in events for name in (each.event_id, each.caused_by, each.correlation_id)}
        self._stored_keys = self._find(
            "SELECT idempotency_key, sequence FROM events WHERE idempotency_key", keys
        )
        self._stored_threads = self._find("SELECT event_id, thread_id FROM events WHERE event_id", ids)
        threads = {*self._stored_threads.values(), *(event.thread_id for event in events)}
        owners = (owner for thread in threads for owner in _possible_owners(thread))
        self._sessions = self._find("SELECT id, id FROM sessions WHERE id", owners)

    def take(self, batch: _Batch) -> list[Entry] | JournalRefusal:
        """All of it, or none."""
        before = len(self.new)
        try:
            return self._entries(batch)
        except JournalRefusal as refusal:
            for _, event in self.new[before:]:
                self._new_ids.remove(event.event_id)
                self._new_keys.pop(event.idempotency_key, None)
            del self.new[before:]
            return refusal

    def _entries(self, batch: _Batch) -> list[Entry]:
        entries, answered = [], 0
        for index, event in enumerate(batch.events):
            entry, size = self._known(event.idempotency_key) or self._add(event, batch.sizes[index], index)
            entries.append(entry)
            answered += size
            if answered > MAX_BATCH_BYTES:
                reason = (
                    f"the events stored under these keys have more than {MAX_BATCH_BYTES} bytes; send fewer"
                )
                raise JournalRefusal("too_large", reason, index)
        return entries

    def _known(self, key: str | None) -> tuple[Entry, int] | None:
        if key not in self._stored_keys:
            return self._new_keys.get(key)
        page = select_page(self._sql, f"{SELECT_EVENTS} WHERE sequence = ?", (self._stored_keys[key],), 1)
        return page.entries[0], page.size

    def _add(self, event: Event, size: int, index: int) -> tuple[Entry, int]:
        if event.event_id in self._stored_threads or event.event_id in self._new_ids:
            raise JournalRefusal("duplicate_event", f"there is already an event {event.event_id}", index)
        if self._sessions:
            self._refuse_if_owned(event, index)
        entry = Entry(self._head + len(self.new) + 1, event)
        self.new.append(entry)
        self._new_ids.add(event.event_id)
        if event.idempotency_key is not None:
            self._new_keys[event.idempotency_key] = entry, size
        return entry, size

    def _refuse_if_owned(self, event: Event, index: int) -> None:
        threads = {
            "thread_id": event.thread_id,
            "caused_by": self._stored_threads.get(event.caused_by),
            "correlation_id": self._stored_threads.get(event.correlation_id),
        }
        for field, thread in threads.items():
            if session := next(filter(self._sessions.__contains__, _possible_owners(thread)), None):
                reason = f"`{field}` points into the session {session}, whose events only the server writes"
                raise JournalRefusal("session_owned", reason, index)

    def _find(self, query: str, wanted: Iterable[str | None]) -> dict[str | None, Any]:
        """The second column by the first, where that is one of `wanted`."""
        found: dict[str | None, Any] = {}
        rest = (each for each in wanted if each is not None)
        while some := list(islice(rest, _LOOKED_UP_AT_ONCE)):
            found.update(self._sql.execute(f"{query} IN ({marks(some)})", some).fetchall())
        return found


def _possible_owners(thread: str | None) -> Iterator[str]:
    """A subagent's thread is its session's id, a dot and a call's id, and is taken before it begins."""
    if thread is not None:
        yield from (thread[:at] for at, character in enumerate(thread) if character == ".")
        yield thread
