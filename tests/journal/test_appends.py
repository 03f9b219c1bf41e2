"""Appends that share a commit end as they would have one at a time."""

import asyncio
import random
import uuid

import pytest
from pydantic import SecretStr

from sessionwire_server.journal import Event, SessionRow, new_id, now_ms, open_journal
from sessionwire_server.journal.appends import append_for_client
from sessionwire_server.journal.queries import Filter
from sessionwire_server.journal.refusals import JournalRefusal

SESSION = SessionRow(id="s", cwd="/", model="a/b", thinking="off", created_at=0, settled_at=0)


def clashing(draw):
    """Ids and keys repeat, and a few events point into a session."""
    return Event(
        type="a",
        actor_id="a",
        payload=draw.random(),
        event_id=f"e{draw.randrange(400)}",
        idempotency_key=draw.choice([None, f"k{draw.randrange(60)}"]),
        thread_id=draw.choice([None, "t", "st.s"] * 10 + ["s", "s.call"]),
        caused_by=draw.choice([None, "e1"] * 10 + ["of the session"]),
    )


def model(batches):
    """Each batch's events as stored, or its code and index; and all that are stored."""
    stored, outcomes = [], []
    for batch in batches:
        tried, outcome = list(stored), []
        for index, event in enumerate(batch):
            known = [each for each in tried if each.idempotency_key == (event.idempotency_key or "")]
            if not known and any(each.event_id == event.event_id for each in tried):
                outcome = ("duplicate_event", index)
                break
            if not known and (event.thread_id in ("s", "s.call") or event.caused_by == "of the session"):
                outcome = ("session_owned", index)
                break
            tried += [] if known else [event]
            outcome += known or [event]
        else:
            stored = tried
        outcomes.append(outcome)
    return outcomes, stored


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_batches_in_one_commit_are_each_stored_whole_or_refused_alone(kind, tmp_path, request):
    store = (
        tmp_path / "journal.db" if kind == "sqlite" else SecretStr(request.getfixturevalue("database_url"))
    )
    draw = random.Random(0)
    batches = [[clashing(draw) for _ in range(draw.randrange(5))] for _ in range(200)]
    expected, stored = model(batches)
    assert {each[0] for each in expected if isinstance(each, tuple)} == {"duplicate_event", "session_owned"}

    async def append(journal, batch):
        try:
            return await append_for_client(journal.database, batch)
        except JournalRefusal as refusal:
            return refusal.code, refusal.index

    async def work():
        journal = open_journal(store)
        try:
            first = Event(type="a", actor_id="a", payload={}, thread_id="s", event_id="of the session")
            await journal.append([first], SESSION)
            outcomes = []
            for half in batches[:100], batches[100:]:
                outcomes += await asyncio.gather(*(append(journal, batch) for batch in half))
            return outcomes, (await journal.queries.page(Filter(after=1), reverse=False, limit=0)).entries
        finally:
            await journal.close()

    outcomes, entries = asyncio.run(work())
    assert entries == list(enumerate(stored, 2))
    entry_of = {entry.event.event_id: entry for entry in entries}
    assert outcomes == [
        each if isinstance(each, tuple) else [entry_of[event.event_id] for event in each] for each in expected
    ]


def test_new_ids_are_uuids_of_version_7():
    began, ids = now_ms(), [new_id() for _ in range(200)]
    assert len(set(ids)) == 200
    for text in ids:
        parsed = uuid.UUID(text)
        assert (str(parsed), parsed.version, parsed.variant) == (text, 7, uuid.RFC_4122)
        assert began <= parsed.int >> 80 <= now_ms()
