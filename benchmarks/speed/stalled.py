"""One reader among 100 stops reading: what that costs the others, and the server's memory."""

from collections.abc import Iterator

from benchmarks.speed.processes import COMMAND, OURS, SOCKETIO, WS, Client, Server, start_all, weighed
from benchmarks.speed.rows import Figures, Measure, Run, require

ROUNDS = 5
MEASURES = [
    Measure("The others' p99 delay, one stalled / none", "ms", "stalled", "none", at_most=1.1),
    Measure("Memory held for a stalled reader", "MiB", OURS, at_most=32),
    Measure("The same, in python-socketio", "MiB", SOCKETIO),
    Measure("The same, in `ws`", "MiB", WS),
]
_MIB = 2**20
_LARGE = {"count": 16, "size": _MIB // 16}
"""A turn of 1 MiB. Our server sends it twice: as deltas, and as the stored message."""
_TO_FILL_THE_KERNEL = 3


def rounds(run: Run) -> Iterator[Figures]:
    clients, pause = run.size(100, least=3), 0.005 * max(run.scale, 1)
    count, offered = max(5, round(200 * min(run.scale, run.scale**-0.7))), max(8, min(run.size(100), 300))
    run.notes.append(
        f"{clients:,} clients get {count} deltas {pause * 1000:g} ms apart. "
        f"For memory, {offered} MiB of deltas are sent, once."
    )

    def stall(server: Server, turns: int) -> tuple[dict, int]:
        """A new session whose reader has missed so many large turns, and the most memory seen meanwhile."""
        session = client.session(server)
        client.open("stalled", server, 1, [session])
        client.open("prompter", server, 1, [session])
        client.call("stall", name="stalled")
        peak = 0
        for _ in range(turns):
            session["seq"] = client.turn("prompter", **_LARGE)["seq"]
            peak = max(peak, server.memory())
        client.call("close", name="prompter")
        return session, peak

    def held(server: Server) -> float:
        client.open("warming", server, 1, [client.session(server)])
        for _ in range(_TO_FILL_THE_KERNEL):
            client.turn("warming", **_LARGE)
        client.call("close", name="warming")
        before = server.memory()
        _, peak = stall(server, offered)
        client.call("close", name="stalled")
        return (peak - before) / _MIB

    def p99(kind: str) -> float:
        """Both kinds have the same past. They differ in whether the reader has woken and caught up."""
        session, _ = stall(ours, _TO_FILL_THE_KERNEL)
        if kind == "none":
            client.call("wake", name="stalled", command=COMMAND)
        client.open("others", ours, clients - 1, [session])
        ours.settle()
        got = client.turn("others", count, pause)
        require(got["deltas"] == (clients - 1) * count, f"{got['deltas']} deltas were delivered")
        served = client.call("wake", name="stalled", command=COMMAND)["served"]
        require(served, "the stalled reader was closed, so the others were not measured beside it")
        for name in ("others", "stalled"):
            client.call("close", name=name)
        return got["p99"]

    with start_all(run, weighed(run)) as servers, Client(run) as client:
        ours, memory = servers[0], {server.name: held(server) for server in servers}
        while True:
            yield memory | {kind: p99(kind) for kind in run.in_turn(["stalled", "none"])}
