"""Memory for each idle, attached connection, at 10,000."""

from collections.abc import Iterator

from benchmarks.speed.processes import OURS, SOCKETIO, WS, Client, connections, start, weighed
from benchmarks.speed.rows import Figures, Measure, Run

ROUNDS = 2
UNIT = "KiB"
MEASURES = [
    Measure("An idle connection", UNIT, OURS, at_most=40),
    Measure("An idle connection / python-socketio", UNIT, OURS, SOCKETIO),
    Measure("An idle connection / `ws`", UNIT, OURS, WS),
]


def rounds(run: Run) -> Iterator[Figures]:
    count = connections(run, 10_000)
    sessions = max(1, count // 100)
    run.notes.append(f"{count:,} connections are attached to {sessions} sessions of a new server.")

    def growth(name: str) -> float:
        with start(run, name) as server, Client(run) as client:
            targets = [client.session(server) for _ in range(sessions)]
            server.settle()
            before = server.memory()
            client.open("idle", server, count, targets)
            server.settle()
            return (server.memory() - before) / count / 1024

    peers = {name: growth(name) for name in weighed(run) if name != OURS}
    while True:
        yield peers | {OURS: growth(OURS)}
