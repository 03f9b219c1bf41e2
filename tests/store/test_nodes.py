"""Two servers on one PostgreSQL database, and connections that fail at the worst moment."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import psycopg
import pytest
from pydantic import SecretStr

from sessionwire_server import StartupError
from sessionwire_server.errors import Refusal, StoreError
from sessionwire_server.journal import formats, open_journal, rows
from sessionwire_server.journal.postgres import bus, connections, writer
from sessionwire_server.journal.postgres.files import SharedFiles
from sessionwire_server.journal.postgres.statements import Statements
from tests.postgres import own_postgres
from tests.store.helpers import event, inbox, payloads, relayed, row


def test_nodes_that_start_together_make_one_store_and_a_newer_one_is_refused(on, url):
    with ThreadPoolExecutor(3) as threads:
        for journal in list(threads.map(open_journal, [url] * 3)):
            asyncio.run(journal.close())

    @on(url)
    async def _(running):
        await running.database.write(lambda sql: sql.execute("UPDATE store_format SET format = 999"))
        with pytest.raises(StoreError, match="format 999; upgrade"):
            await running.append([event()])
        with pytest.raises(StartupError, match="format 999, newer"):
            open_journal(url)
        marks = await running.database.read(
            lambda sql: sql.execute("SELECT format FROM store_format").fetchall()
        )
        assert marks == [(999,)]


def test_an_upgrade_is_whole_or_not_at_all(url, monkeypatch):
    asyncio.run(open_journal(url).close())
    steps = [*formats.STEPS, "CREATE TABLE added (x TEXT)", "SELECT * FROM absent"]
    monkeypatch.setattr("sessionwire_server.journal.postgres.layout.STEPS", steps)
    with pytest.raises(StartupError, match="absent"):
        open_journal(url)
    steps.pop()
    asyncio.run(open_journal(url).close())
    with psycopg.connect(url.get_secret_value()) as connection:
        found = connection.execute("SELECT format, (SELECT count(*) FROM added) FROM store_format").fetchall()
    assert found == [(len(steps), 0)]


def test_a_follower_misses_nothing_that_either_node_commits(on, url):
    async def write(journal, name):
        for number in range(20):
            await journal.append([event(f"{name}{number}")])

    @on(url, url)
    async def _(one, other):
        writing = asyncio.gather(write(one, "a"), write(other, "b"), write(other, "c"))
        seen = []
        while True:
            changed = one.changes.next("events")
            seen += await one.read("t", after=seen[-1].sequence if seen else 0, limit=99)
            if len(seen) == 60:
                break
            await changed.wait()
        await writing
        assert [entry.sequence for entry in seen] == list(range(1, 61))

        changed = one.changes.next("long" * 3000)
        await other.database.write(lambda sql: None, "long" * 3000)
        await changed.wait()


def test_a_group_takes_three_round_trips_and_a_page_fetches_what_fits(on, url, monkeypatch):
    flush, trips = Statements.flush, []
    monkeypatch.setattr(Statements, "flush", lambda sql: (trips.append(sql), flush(sql)))

    @on(url)
    async def _(journal):
        await journal.append([], row("t"))
        trips.clear()
        await asyncio.gather(*(journal.append([event("x" * 98)], row("t")) for _ in range(50)))
        assert len(trips) == 3

        def fetched(sql):
            execute, results = sql.execute, []
            sql.execute = lambda *arguments: results.append(execute(*arguments)) or results[-1]
            page = rows.select_page(sql, f"{rows.SELECT_EVENTS} ORDER BY sequence", (), 50, 250)
            return len(page.entries), page.more, results[0].rowcount

        assert await journal.database.read(fetched) == (2, True, 3)


def test_the_bus_keeps_order_at_any_size_and_tells_of_a_gap(on, url, postgres, monkeypatch):
    with relayed(postgres, url) as (relay, through):

        @on(through, url)
        async def _(one, other):
            heard, own, sender, node = inbox(other), inbox(one), one.database.bus, one.database.node
            texts = ["", "same", "same", "\0 é😀\ud800'" * 5000, "last"]
            for text in texts:
                sender.send("c", "not this", to="another")
                sender.send("d", "nor this")
                sender.send("c", text, to=other.database.node)
            assert [await heard.get() for _ in texts] == [(node, text) for text in texts]

            for how in "deliver", "lose":
                relay.spoil(b"spoilt", how)
                sender.send("c", "spoilt")
                await sender.flush()
                sender.send("c", how)
                assert [await heard.get(), await heard.get()] == [(node, "spoilt"), (node, how)]

            monkeypatch.setattr(bus, "MAX_WAITING", 5)
            sender.send("c", "dropped")
            sender.send("c", "kept")
            assert [await heard.get(), await heard.get()] == [(node, None), (node, "kept")]
            assert own.empty()


def test_a_commit_that_gets_no_answer_is_applied_once(on, url, postgres):
    with relayed(postgres, url) as (relay, through):

        @on(through)
        async def _(journal):
            for sequence, (how, due) in enumerate({"deliver": 1, "lose": 2}.items(), 1):
                runs = []
                relay.spoil(b"COMMIT", how)
                [entry] = await journal.append([event(how)], guard=runs.append)
                assert (entry.sequence, len(runs)) == (sequence, due)
            assert await payloads(journal) == ["deliver", "lose"]


@pytest.mark.parametrize("pause", ["between statements", "in a statement"])
def test_a_paused_node_loses_the_lock_and_its_work_is_judged_again(on, url, postgres, monkeypatch, pause):
    if pause == "between statements":
        monkeypatch.setattr(writer, "_TIMEOUTS", "SET idle_in_transaction_session_timeout = '300ms'")
    else:
        monkeypatch.setattr(writer, "_TIMEOUTS", "SET lock_timeout = '100ms'")
        monkeypatch.setattr(writer, "_EVICT", writer._EVICT.replace("3 seconds", "0.3 seconds"))

    with relayed(postgres, url) as (relay, through):

        def fence(sql):
            if rows.head_sequence(sql):
                raise Refusal("overtaken")
            if pause == "in a statement":
                relay.spoil(b"COMMIT", "stall")
            else:
                relay.spoilt.set()
                relay.resume.wait(60)

        @on(through, url)
        async def _(paused, other):
            late = asyncio.create_task(paused.append([event("late")], guard=fence))
            await asyncio.to_thread(relay.spoilt.wait, 60)
            await other.append([event("first")])
            relay.resume.set()
            with pytest.raises(Refusal, match="overtaken"):
                await late
            assert await payloads(other) == ["first"]


def test_a_crash_of_the_database_is_survived(on, monkeypatch):
    with own_postgres() as postgres:
        url = SecretStr(postgres.url())

        @on(url, url)
        async def _(one, other):
            await one.append([event(1)])
            assert await payloads(other) == [1]
            heard, changed = inbox(other), other.changes.next("never written")
            await asyncio.to_thread(postgres.stop, crash=True)
            with monkeypatch.context() as impatient:
                impatient.setattr(connections, "PATIENCE_SECONDS", 0)
                with pytest.raises(StoreError, match="does not answer"):
                    await one.append([event("refused")])
            waiting = asyncio.gather(one.append([event(2)]), other.get("none"))
            await asyncio.to_thread(postgres.start)
            await waiting
            await changed.wait()
            assert await heard.get() == (None, None)
            one.database.bus.send("c", "back")
            assert await heard.get() == (one.database.node, "back")
            assert await payloads(other) == [1, 2]


def test_files_are_on_every_node(on, url, tmp_path, monkeypatch):
    monkeypatch.setattr("sessionwire_server.journal.postgres.files.now_ms", lambda: 10**12)
    monkeypatch.setattr("sessionwire_server.unsent.MAX_UNSENT_FILES", 2)

    @on(url, url)
    async def _(*journals):
        one, other = (SharedFiles(tmp_path / each.database.node, each.database) for each in journals)
        first = one.upload("s", "a.txt", "text/\0plain", BytesIO(b"\0first"))
        second = other.upload("s", "a.txt", "text/plain", BytesIO(b"second"))
        assert one.attachment("s", second.id).read_bytes() == b"second"
        with pytest.raises(Refusal, match="unsent uploads are limited"):
            one.upload("s", "b.txt", "text/plain", BytesIO())

        assert other.unsent("another", [first.id]) == []
        [found] = other.unsent("s", [first.id, first.id, "../x", "\0"])
        assert (found.path, found.mime_type) == (str(other.attachment("s", first.id)), "text/\0plain")
        other.mark_sent("s", [found])
        assert one.unsent("s", [first.id]) == []
        assert one.attachment("s", "absent") is None
        digest = one.save_image(b"picture", "image/png")
        assert other.image(f"{digest}.png").read_bytes() == b"picture"
