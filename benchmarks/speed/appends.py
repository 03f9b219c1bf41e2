"""Durable appends by 100 writers, each of which waits for one before it begins the next."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import ExitStack

import uvloop

from benchmarks.speed.processes import OURS, PROGRAMS, Client, Program, journal_in, modules, new_store, start
from benchmarks.speed.rows import Figures, Measure, Run, require
from sessionwire_server.journal import Event
from sessionwire_server.journal.appends import append_for_client
from tests import node

ROUNDS = 5
UNIT = "a second"
MEASURES = [
    Measure("Appends in process / pizza", UNIT, "library", "pizza", at_least=5),
    Measure("Appends over WebSocket / pizza in process", UNIT, "socket", "pizza", at_least=5),
]
EVENT = {"type": "NOTE", "actor_id": "user", "thread_id": "notes", "payload": {"text": "x" * 220}}


def rounds(run: Run) -> Iterator[Figures]:
    writers, times = run.size(100, least=3), max(3, round(50 * min(run.scale, run.scale**-0.5)))
    total = writers * times
    run.notes.append(f"{writers:,} writers append {times} events each.")
    if run.nodes > 1:
        run.notes.append("Only the writers over WebSocket are spread over the nodes.")
    version = node.run(run.node, "--version").strip()
    new_enough = tuple(map(int, version[1:].split(".")[:2])) >= (22, 13)
    require(new_enough, f"pizza needs Node 22.13 or later, not {version}: give one with --node")

    async def write() -> None:
        for _ in range(times):
            await append_for_client(journal.database, [Event(**EVENT)])

    async def write_all() -> float:
        before, began = (await journal.queries.status())[-1], time.perf_counter()
        await asyncio.gather(*(write() for _ in range(writers)))
        seconds = time.perf_counter() - began
        require((await journal.queries.status())[-1] == before + total, "the journal lacks events")
        return seconds

    def library() -> float:
        return loop.run(write_all())

    def socket() -> float:
        got = client.call(
            "repeat", name=OURS, command={"type": "journal.append", "event": EVENT}, times=times
        )
        require(got["answered"] == total, f"{got['answered']} appends were answered")
        return got["seconds"]

    def pizza() -> float:
        got = peer.call("append", writers=writers, times=times, event=EVENT)
        require(got["stored"] == total, f"pizza stored {got['stored']} events")
        return got["seconds"]

    with ExitStack() as stack:
        hold = stack.enter_context
        loop = hold(asyncio.Runner(loop_factory=uvloop.new_event_loop))
        journal = hold(journal_in(hold(new_store(run)), loop))
        script = PROGRAMS / "pizza.mjs", modules("@tomsun28/pizza"), run.folder / "pizza.db"
        peer = hold(Program(run.folder, run.node, *script))
        server, client = hold(start(run, OURS)), hold(Client(run))
        client.open(OURS, server, writers, [client.session(server)])
        contenders = (library, socket, pizza)
        for warm_up in contenders:
            warm_up()
        while True:
            yield {each.__name__: total / each() for each in run.in_turn(contenders)}
