"""A client attaches to a session of 100,000 events from its start, while another uses another session."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import ExitStack

import uvloop

from benchmarks.speed.processes import COMMAND, OURS, Client, journal_in, new_store, start
from benchmarks.speed.rows import LINEAR, Figures, Measure, Run, require
from sessionwire_server.agents import Prompt, Usage
from sessionwire_server.journal import Event, Journal, SessionRow, rows
from sessionwire_server.sessions import records

ROUNDS = 3
MEASURES = [
    Measure("Resume / reading its events", "s", "resume", "read", at_most=3),
    Measure("Resume / a bare `SELECT` of its rows", "s", "resume", "select"),
    Measure("Resume, all / a tenth", "µs/event", "each of all", "each of a tenth", at_most=LINEAR),
    Measure("Another session meanwhile, p99", "ms", "p99", at_most=50),
]
_PAGE = 500
_TEXT = "x" * 200
_SELECT = f"{rows.SELECT_EVENTS} WHERE thread_id = ? AND sequence > ? ORDER BY sequence LIMIT {_PAGE}"


def exchange(session: str) -> list[Event]:
    """A prompt and its answer. Events that a replay would leave out are not stored."""
    prompt = records.by_user(session, "USER_MESSAGE", **records.prompt_payload(Prompt(_TEXT)))
    begun = records.caused(
        prompt, records.AGENT, "AGENT_MESSAGE_START", model=records.model_ref("bench/streamer")
    )
    answer = records.message_end(
        begun, thinking="", text=_TEXT, calls=[], usage=Usage(), stop_reason="stop", error=None
    )
    return [prompt, answer]


async def fill(journal: Journal, session: str, count: int) -> None:
    row = SessionRow(id=session, cwd="/", model="bench/streamer", thinking="off", created_at=0, settled_at=0)
    for left in range(count // 2, 0, -5000):
        await journal.append([event for _ in range(min(left, 5000)) for event in exchange(session)], row)


async def read(journal: Journal) -> int:
    count = after = 0
    while page := await journal.read("all", after=after, limit=_PAGE):
        count, after = count + len(page), page[-1].sequence
    return count


async def select(journal: Journal) -> int:
    count = after = 0
    while page := await journal.database.read(
        lambda sql, at=after: sql.execute(_SELECT, ("all", at)).fetchall()
    ):
        count, after = count + len(page), page[-1][0]
    return count


def rounds(run: Run) -> Iterator[Figures]:
    tenth = 2 * run.size(5000)
    sizes = {"all": 10 * tenth, "tenth": tenth}
    run.notes.append(f"The sessions have {10 * tenth:,} and {tenth:,} messages of {len(_TEXT)} characters.")

    def reads() -> Figures:
        figures = {}
        with journal_in(store, loop) as journal:
            for way in (select, read):
                began = time.perf_counter()
                count = loop.run(way(journal))
                figures[way.__name__] = time.perf_counter() - began
                require(count == sizes["all"], f"{count} rows were read")
        return figures

    def resumes() -> Figures:
        with start(run, OURS, store) as server, Client(run) as client, Client(run) as other:
            other.open("other", server, 1, [other.session(server)])
            other.call("probe", name="other", command=COMMAND)
            seconds = {}
            for session in ("tenth", "tenth", "all"):  # the first warms up
                got = client.open(session, server, 1, [{"id": session, "seq": 0}])
                require(got["durable"] == sizes[session], f"{got['durable']} events were replayed")
                client.call("close", name=session)
                seconds[session] = got["seconds"]
            return {
                "resume": seconds["all"],
                "each of all": 1e6 * seconds["all"] / sizes["all"],
                "each of a tenth": 1e6 * seconds["tenth"] / tenth,
                "p99": other.call("probed")["p99"],
            }

    with ExitStack() as stack:
        loop = stack.enter_context(asyncio.Runner(loop_factory=uvloop.new_event_loop))
        store = stack.enter_context(new_store(run))
        with journal_in(store, loop) as journal:
            for session, count in sizes.items():
                loop.run(fill(journal, session, count))
        while True:
            first, second = run.in_turn([reads, resumes])
            yield first() | second()
