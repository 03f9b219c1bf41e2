"""Deltas fanned out to 100 clients: as a model sends them, and as fast as they can be made."""

from collections.abc import Iterator

from benchmarks.speed.processes import OURS, SOCKETIO, WS, Client, Server, start_all
from benchmarks.speed.rows import Figures, Measure, Run, require

ROUNDS = 5
UNIT = "CPU µs/event"
MEASURES = [
    Measure("Paced fan-out / python-socketio", UNIT, f"{OURS} paced", f"{SOCKETIO} paced", at_most=0.5),
    Measure("Paced fan-out / `ws`", UNIT, f"{OURS} paced", f"{WS} paced", at_most=2),
    Measure("Paced fan-out, batching", "events/write", f"{OURS} paced batch"),
    Measure("Paced fan-out, median delay / `ws`", "ms", f"{OURS} paced delay", f"{WS} paced delay"),
    Measure("Unpaced fan-out / python-socketio", UNIT, f"{OURS} unpaced", f"{SOCKETIO} unpaced", at_most=0.5),
    Measure("Unpaced fan-out / `ws`", UNIT, f"{OURS} unpaced", f"{WS} unpaced", at_most=2),
    Measure("Unpaced fan-out, batching", "events/write", f"{OURS} unpaced batch"),
    Measure("Unpaced fan-out, median delay / `ws`", "ms", f"{OURS} unpaced delay", f"{WS} unpaced delay"),
]


def rounds(run: Run) -> Iterator[Figures]:
    clients, more = run.size(100, least=3), max(run.scale, 1)
    few = min(run.scale, 1)
    paced, pause = max(5, round(100 * few / more**0.5)), 0.01 * more
    unpaced = max(5, round(600 * few / more**0.5))
    run.notes.append(
        f"{clients:,} clients get {paced} deltas {pause * 1000:g} ms apart, and then {unpaced} with no pause."
    )

    def turn(server: Server, kind: str, count: int, pause: float) -> Figures:
        began, written = server.cpu(), server.writes()
        got = client.turn(server.name, count, pause)
        spent = server.cpu() - began
        require(got["deltas"] == clients * count, f"{server.name} delivered {got['deltas']} deltas")
        name = f"{server.name} {kind}"
        batch = got["events"] / (server.writes() - written)
        return {name: 1e6 * spent / got["events"], f"{name} batch": batch, f"{name} delay": got["p50"]}

    with start_all(run) as servers, Client(run) as client:
        for server in servers:
            client.open(server.name, server, clients, [client.session(server)])
            client.turn(server.name, paced)
        while True:
            figures: Figures = {}
            for server in run.in_turn(servers):
                figures |= turn(server, "paced", paced, pause) | turn(server, "unpaced", unpaced, 0)
            yield figures
