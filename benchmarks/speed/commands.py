"""Command round trips: each client waits for one answer before it sends the next command."""

from collections.abc import Iterator

from benchmarks.speed.processes import COMMAND, OURS, SOCKETIO, WS, Client, Server, start_all
from benchmarks.speed.rows import Figures, Measure, Run, require

ROUNDS = 5
MEASURES = [
    Measure("Round trips / python-socketio", "a CPU second", OURS, SOCKETIO, at_least=1.5),
    Measure("Round trips / `ws`", "a CPU second", OURS, WS),
]


def rounds(run: Run) -> Iterator[Figures]:
    clients, times = run.size(20, least=3), max(5, round(400 * min(run.scale, run.scale**-0.5)))
    run.notes.append(f"{clients} clients of one session send `{COMMAND['type']}` {times} times each.")

    def rate(server: Server) -> float:
        began = server.cpu()
        answered = client.call("repeat", name=server.name, command=COMMAND, times=times)["answered"]
        require(answered == clients * times, f"{server.name} answered {answered} commands")
        return answered / (server.cpu() - began)

    with start_all(run) as servers, Client(run) as client:
        for server in servers:
            client.open(server.name, server, clients, [client.session(server)])
            client.call("repeat", name=server.name, command=COMMAND, times=times // 2)
        while True:
            yield {server.name: rate(server) for server in run.in_turn(servers)}
