"""What a capability may assume of a store, whichever kind it is."""

import asyncio

import pytest

from sessionwire_server.errors import Refusal, StoreError
from sessionwire_server.journal import now_ms
from sessionwire_server.journal.database import clock_ms
from tests.store.helpers import event, payloads, row

TEXTS = [
    "",
    "\0",
    "\0\0",
    "\1",
    "\1\1",
    "\1\2",
    "\2",
    "a\0b",
    "a",
    "B",
    "_",
    "é",
    "\uffff",
    "😀",
    "'; --",
    "\\'",
    "%s?$1",
]


def test_values_come_back_as_they_went_in(on, store):
    @on(store)
    async def _(journal):
        rows = [
            row(text, title=text, cost=0.1 + 0.2, context_tokens=2**63 - 1, unread=True) for text in TEXTS
        ]
        await asyncio.gather(*(journal.append([event(each.id, thread_id=each.id)], each) for each in rows))
        assert await journal.catalogue(None, 100) == sorted(rows, key=lambda each: each.id, reverse=True)
        for text in TEXTS:
            assert [entry.event.payload for entry in await journal.read(text, limit=9)] == [text]

        def select(sql):
            query = "SELECT sum(created_at), '?%', 1-?, ? FROM sessions"
            return sql.execute(query, (-1, True)).fetchall(), clock_ms(sql)

        for use in journal.database.read, journal.database.write:
            before = now_ms()
            found, clock = await use(select)
            assert repr(found) == repr([(len(TEXTS), "?%", 2, 1)])
            assert before <= clock <= now_ms() + 1


def test_a_write_that_fails_changes_nothing_and_spares_its_group(on, store):
    def refuse(sql):
        sql.execute("DELETE FROM events")
        raise Refusal("no")

    @on(store)
    async def _(journal):
        results = await asyncio.gather(
            journal.append([event(1, event_id="once")]),
            journal.append([event(2), event(2, event_id="once")], row("a")),
            journal.append([event(3, actor_id="\ud800")]),
            journal.append([event(4, timestamp=2**63)]),
            journal.append([event(5)], guard=refuse),
            journal.append([event(6)]),
            return_exceptions=True,
        )
        assert [type(each) for each in results] == [list, StoreError, StoreError, StoreError, Refusal, list]
        assert (await payloads(journal), results[-1][0].sequence) == ([1, 6], 2)
        assert await journal.session("a") is None
        with pytest.raises(Refusal, match="already has a thread"):
            await journal.append([], row("t"))
        for title in "first", "second":
            await journal.append([], row("a", title=title))
            assert (await journal.session("a")).title == title
