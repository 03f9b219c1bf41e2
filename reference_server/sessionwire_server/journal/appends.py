"""Storing events that a client wrote. The checks and the write are one transaction."""

from collections.abc import Sequence

from sessionwire_server.journal.base import Entry, Event
from sessionwire_server.journal.changes import EVENTS
from sessionwire_server.journal.database import Database, Sql
from sessionwire_server.journal.refusals import JournalRefusal
from sessionwire_server.journal.rows import SELECT_EVENTS, insert_events, marks, payload_json, select_page

MAX_PAYLOAD_BYTES = 1024 * 1024
MAX_BATCH_BYTES = 4 * MAX_PAYLOAD_BYTES


async def append_for_client(database: Database, events: Sequence[Event]) -> list[Entry]:
    """An entry for each event: a new one, or the one that has its idempotency key."""
    sizes = [len(payload_json(event.payload)) for event in events]
    for index, size in enumerate(sizes):
        if size > MAX_PAYLOAD_BYTES:
            raise JournalRefusal("too_large", f"a payload has at most {MAX_PAYLOAD_BYTES} bytes", index)
    if sum(sizes) > MAX_BATCH_BYTES:
        raise JournalRefusal("too_large", f"the payloads of a batch have at most {MAX_BATCH_BYTES} bytes")

    def store(sql: Sql) -> list[Entry]:
        entries: list[Entry] = []
        answered = 0
        for index, event in enumerate(events):
            query = f"{SELECT_EVENTS} WHERE idempotency_key = ?"
            known = select_page(sql, query, (event.idempotency_key,), 1)
            if not known.entries:
                _check(sql, event, index)
            entries += known.entries or insert_events(sql, [event])
            answered += known.size or sizes[index]
            if answered > MAX_BATCH_BYTES:
                reason = (
                    f"the events stored under these keys have more than {MAX_BATCH_BYTES} bytes; send fewer"
                )
                raise JournalRefusal("too_large", reason, index)
        return entries

    return await database.write(store, EVENTS)


def _check(sql: Sql, event: Event, index: int) -> None:
    if sql.execute("SELECT 1 FROM events WHERE event_id = ?", (event.event_id,)).fetchall():
        raise JournalRefusal("duplicate_event", f"there is already an event {event.event_id}", index)
    threads = {"thread_id": event.thread_id}
    for field, named in (("caused_by", event.caused_by), ("correlation_id", event.correlation_id)):
        for (thread,) in sql.execute("SELECT thread_id FROM events WHERE event_id = ?", (named,)).fetchall():
            threads[field] = thread
    for field, thread in threads.items():
        if thread is not None and (session := _owner(sql, thread)):
            reason = f"`{field}` points into the session {session}, whose events only the server writes"
            raise JournalRefusal("session_owned", reason, index)


def _owner(sql: Sql, thread: str) -> str | None:
    """A subagent's thread is its session's id, a dot and a call's id, and is taken before it begins."""
    ids = [thread, *(thread[:at] for at, character in enumerate(thread) if character == ".")]
    found = sql.execute(f"SELECT id FROM sessions WHERE id IN ({marks(ids)}) LIMIT 1", ids).fetchall()
    return found[0][0] if found else None
