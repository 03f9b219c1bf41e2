"""10,000 clients come back at once, and each has a turn to catch up on."""

from collections.abc import Iterator

from benchmarks.speed.processes import OURS, Client, connections, start
from benchmarks.speed.rows import LINEAR, Figures, Measure, Run, require

ROUNDS = 2
MEASURES = [
    Measure("All reconnect", "s", "all seconds"),
    Measure("Reconnecting, all / a tenth", "µs/client", "all time", "a tenth time", at_most=LINEAR),
    Measure("Reconnecting, all / a tenth", "CPU µs/client", "all cpu", "a tenth cpu", at_most=LINEAR),
]
_MISSED = 2
"""A prompt and its answer."""


def rounds(run: Run) -> Iterator[Figures]:
    most = connections(run, 10_000)
    sessions = max(1, most // 100)
    run.notes.append(f"{most:,} clients, and {most // 10:,}, resume from a turn ago, 100 to a session.")

    def storm(name: str, count: int) -> Figures:
        server.settle()
        began = server.cpu()
        got = client.open(name, server, count, targets[: max(1, count // 100)], at_once=count)
        spent = server.cpu() - began
        require(got["durable"] == _MISSED * count, f"{count} clients caught up on {got['durable']} events")
        client.call("close", name=name)
        each = {f"{name} time": 1e6 * got["seconds"] / count, f"{name} cpu": 1e6 * spent / count}
        return {f"{name} seconds": got["seconds"], **each}

    with start(run, OURS) as server, Client(run) as client:
        targets = [client.session(server, turns=2) for _ in range(sessions)]
        storm("warming", most // 10)
        while True:
            first, second = run.in_turn([("all", most), ("a tenth", most // 10)])
            yield storm(*first) | storm(*second)
