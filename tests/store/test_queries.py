"""Queries against a plain model of them, their plans, and subscriptions against a reader that stalls."""

import asyncio
import json
import random
import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from sessionwire_server.journal import queries
from sessionwire_server.journal.appends import append_for_client
from sessionwire_server.journal.postgres.statements import Statements
from sessionwire_server.journal.queries import Filter
from sessionwire_server.surfaces.journal.subscriptions import Subscriptions
from sessionwire_server.surfaces.outbox import Close, Outbox
from tests.store.helpers import event


@pytest.fixture
def run(on, store):
    return on(store)


def tangle(draw, count):
    """Causes point backwards, forwards, at the event itself and at nothing."""
    return [
        event(
            "x" * draw.choice([0, 0, 0, 30, 90]),
            event_id=str(n),
            type=draw.choice("aaabc"),
            actor_id=draw.choice("aab"),
            thread_id=draw.choice("aaab"),
            caused_by=str(n - draw.choice([1, 1, 1, 2, 2, 3, 5, 1, 1, 2, 2, 3, 0, -1])),
        )
        for n in range(1, count + 1)
    ]


def causes(events, n):
    cause = int(events[n - 1].caused_by)
    return [*causes(events, cause), cause] if 0 < cause < n else []


def matches(events, n, wanted):
    found = events[n - 1]
    return (
        wanted.after < n < wanted.before
        and found.type in (wanted.types or "abc")
        and found.actor_id in (wanted.actor_ids or "ab")
        and wanted.thread_id in (None, found.thread_id)
        and (wanted.caused_by is None or int(wanted.caused_by) in causes(events, n))
    )


def test_pages_add_up_to_what_the_filter_means(run, monkeypatch):
    monkeypatch.setattr(queries, "PAGE_EVENTS", 4)
    monkeypatch.setattr(queries, "PAGE_BYTES", 70)
    draw = random.Random(1)
    events = tangle(draw, 60)

    async def work(journal):
        await journal.append(events)
        for _ in range(120):
            wanted = Filter(
                after=draw.choice([0, draw.randrange(40)]),
                before=draw.choice([queries.END, draw.randrange(30, 70)]),
                types=draw.choices("abcz", k=draw.randrange(4)),
                actor_ids=draw.choices("ab", k=draw.randrange(3)),
                thread_id=draw.choice([None, None, "a", "b"]),
                caused_by=draw.choice([None, str(draw.randrange(40))]),
            )
            reverse, limit = draw.random() < 0.5, draw.randrange(-1, 6)
            left = [n for n in range(1, 61) if matches(events, n, wanted)][:: -1 if reverse else 1]
            while True:
                page = await journal.queries.page(wanted, reverse=reverse, limit=limit)
                due = left[: limit if 0 < limit < 4 else 4]
                while len(due) > 1 and sum(len(events[n - 1].payload) + 2 for n in due) > 70:
                    due.pop()
                left = left[len(due) :]
                assert ([entry.sequence for entry in page.entries], page.more) == (due, bool(left))
                if not left:
                    break
                wanted = replace(wanted, **{"before" if reverse else "after": due[-1]})

        for n in range(1, 61):
            page = await journal.queries.chain(str(n))
            chain = page.entries
            while page.more:
                page = await journal.queries.chain(chain[0].event.caused_by)
                chain = page.entries + chain
            assert [entry.sequence for entry in chain] == [*causes(events, n), n]

    run(work)


async def ask_everything(journal):
    conditions = {"types": ["a", "b"], "actor_ids": ["a", "b"], "thread_id": "a", "caused_by": "1"}
    for chosen in range(16):
        wanted = Filter(**dict(each for bit, each in enumerate(conditions.items()) if chosen >> bit & 1))
        for reverse in False, True:
            await journal.queries.page(wanted, reverse=reverse, limit=1)
    await journal.queries.chain("20")
    await journal.queries.sequence_of("20")
    await journal.queries.status()
    await journal.get("20")
    await journal.read("a", types=["a"], limit=1)
    await append_for_client(journal.database, [event(thread_id="a.b", caused_by="1", idempotency_key="k")])


def test_no_statement_scans_or_sorts_the_events_in_postgresql(on, url, monkeypatch):
    statements, hold = set(), Statements.hold

    def noting(sql, query, values=()):
        statements.add((query, tuple(values)))
        return hold(sql, query, values)

    def plans(sql):
        for query, values in [each for each in statements if re.search("SELECT .* events", each[0], re.S)]:
            yield "\n".join(line for (line,) in sql.execute(f"EXPLAIN {query}", values))

    @on(url)
    async def _(journal):
        await journal.append(tangle(random.Random(1), 20))
        await journal.append([event(type="z", actor_id="z", thread_id=str(n % 50)) for n in range(2000)])
        await journal.database.write(lambda sql: sql.execute("ANALYZE events"))
        monkeypatch.setattr(Statements, "hold", noting)
        await ask_everything(journal)
        found = await journal.database.read(lambda sql: list(plans(sql)))
        for plan in found:
            assert "Seq Scan" not in plan, plan
            assert not re.search(
                r"Limit.*\n\s*->  Sort.*\n.*\n\s*->  (Append.*\n\s*->  )?(Index|Bitmap)", plan
            ), plan
        used = set(re.findall(r"events_by_(\w+)", "".join(found)))
        assert used == {"thread", "type", "actor", "cause", "idempotency_key"}


def test_no_statement_scans_or_sorts_the_events_in_sqlite(on, tmp_path):
    statements = []

    @on(tmp_path / "journal.db")
    async def _(journal):
        await journal.append(tangle(random.Random(1), 20))
        for use in journal.database.read, journal.database.write:
            await use(lambda sql: sql.set_trace_callback(statements.append))
        await ask_everything(journal)

    used = set()
    with closing(sqlite3.connect(tmp_path / "journal.db")) as store:
        for statement in {each for each in statements if "SELECT" in each}:
            plan = "\n".join(step[3] for step in store.execute(f"EXPLAIN QUERY PLAN {statement}"))
            assert not re.search("SCAN (events|sessions)|TEMP B-TREE|AUTOMATIC", plan), (statement, plan)
            if "rowid>?" in plan:  # a range of sequences has to be all that is asked for
                assert not re.search(r"(type|_id|_by|_key) (=|IN|\|\|)", statement) or "events_by" in plan, (
                    statement
                )
            used |= set(re.findall(r"events_by_(\w+)", plan))
    assert used == {"thread", "type", "actor", "cause", "idempotency_key"}


def test_the_size_counts_each_event_once(run):
    async def work(journal):
        assert await journal.queries.status() == (None, 0, 0)
        for count in (1, 2, 3):
            [entry] = await journal.append([event()])
            twice = await asyncio.gather(journal.queries.status(), journal.queries.status())
            assert twice == [(entry.event.event_id, count, count)] * 2

    run(work)


class WatchedOutbox(Outbox):
    def __init__(self):
        super().__init__(on_overflow=lambda: pytest.fail("the outbox overflowed"))
        self.queued = 0
        self.blocked = asyncio.Event()

    def put(self, frame, source=None):
        self.queued += len(frame)
        super().put(frame, source)

    async def room(self):
        if not self._has_room.is_set():
            self.blocked.set()
        await super().room()


def test_a_stalled_reader_holds_one_page_and_then_misses_nothing(run):
    async def work(journal):
        def batch():
            return journal.append([event("x" * 100_000) for _ in range(10)])

        for _ in range(10):
            await batch()
        outbox = WatchedOutbox()
        subscriptions = Subscriptions(journal, outbox)
        subscriptions.add("s", Filter(), 100)
        await outbox.blocked.wait()
        await batch()
        assert outbox.queued < 1.1 * queries.PAGE_BYTES

        async def write_on():
            for n in range(40):
                await journal.append([event()])
                subscriptions.remove(str(n - 1))  # neither may disturb the first
                subscriptions.add(str(n), Filter(types=["none"]), 0)

        writing = asyncio.create_task(write_on())
        seen, caught_up = [], []
        async for text in outbox:
            if (frame := json.loads(text))["subscription_id"] == "s":
                seen += [each["sequence"] for each in frame.get("events", ())]
                caught_up += [len(seen)] * (frame["type"] == "journal.caught_up")
            if len(seen) >= 150:
                break
        await writing
        subscriptions.clear()
        assert (seen, caught_up) == (list(range(1, 151)), [100])

    run(work)


def test_a_subscription_that_cannot_read_the_store_closes_its_connection(run):
    async def work(journal):
        await journal.database.write(lambda sql: sql.execute("DROP TABLE events").close())
        outbox = WatchedOutbox()
        Subscriptions(journal, outbox).add("s", Filter(), 0)
        assert [item async for item in outbox] == [Close(1011, "server error")]

    run(work)
