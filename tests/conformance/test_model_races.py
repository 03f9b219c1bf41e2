"""A simulated server, with random delays on several connections. Lawful, it is never blamed."""

import random
from collections import defaultdict, deque
from itertools import count

import pytest

from sessionwire_conformance.monitor.models import ModelStore
from tests.conformance.model_traces import SPEC, Trace
from tests.spec.writing import spec_of

KEYS, VALUES = ("k", "l"), "abc"
MUTATIONS = {
    "write ignored": "values",
    "refused write applied": "values",
    "delete ignored": "values",
    "row left out": "values",
    "watchers not told": "values",
    "item lost": "log",
    "item altered": "log",
    "newest first": "log",
    "drain only peeks": "log",
}


class Client:
    def __init__(self, trace, conn):
        self.trace, self.conn, self.is_open = trace, conn, True
        self.unread = []
        """Commands that the server has yet to carry out."""
        self.answers, self.events = [], deque()
        """On their way back. Answers may overtake anything; events keep their order."""
        self.watched, self.followed = set(), set()
        trace.open(conn)


class Simulation:
    """Two plans share the server. Each step moves one frame one stage on."""

    def __init__(self, spec, seed, mutation=None, recorded=False):
        self.random, self.mutation, self.numbers = random.Random(seed), mutation, count(1)
        store = ModelStore()
        self.traces = [Trace(spec, store, recorded) for _ in range(1 if recorded else 2)]
        self.values, self.queues, self.logs = {}, defaultdict(list), defaultdict(list)
        self.clients = []
        for _ in range(4):
            self.connect()
        for key in KEYS:
            self.traces[0].send("open", key=key)()

    def connect(self):
        self.clients.append(Client(self.traces[len(self.clients) % len(self.traces)], next(self.numbers)))

    def run(self, commands):
        busy = self.random.choice([0.1, 0.25, 0.5])
        while commands:
            if self.random.random() < busy:
                commands -= 1
                self.send(self.random.choice([client for client in self.clients if client.is_open]))
            else:
                self.step()
        while self.step():
            pass
        for client in self.clients:
            if client.is_open:
                client.trace.send("ping", client.conn)()
        for trace in self.traces:
            trace.wait(10)
        return [violation for trace in self.traces for violation in trace.ledger.violations]

    def send(self, client):
        pick = self.random.choice
        key, value = pick(KEYS), pick(VALUES)
        item = pick([value, f"{value}+{pick(VALUES)}", *[f"item{next(self.numbers)}"] * 4])
        if self.random.random() < 0.02:
            client.is_open = False
            client.trace.drop(client.conn)
            return self.connect()
        kind, fields = pick(
            [
                *[("set", {"key": key, "value": value})] * 3,
                *[("get", {"key": key})] * 3,
                *[("push", {"key": key, "value": item})] * 4,
                *((kind, {"key": key}) for kind in ("watch", "follow", "drain")),
                ("delete", {"key": pick(["made", *self.values])}),
                ("create", {"value": value}),
                ("list", pick([{}, {"value": value}])),
                pick([("tell", {"key": key, "value": value}), ("touch", {"key": key}), ("ping", {})]),
            ]
        )
        return client.unread.append((kind, fields, client.trace.send(kind, client.conn, **fields)))

    def step(self):
        moves = [(self.carry_out, client) for client in self.clients if client.unread]
        moves += [(self.answer, client) for client in self.clients if client.answers and client.is_open]
        moves += [(self.deliver, client) for client in self.clients if client.events and client.is_open]
        moves += [(self.flush, key) for key in KEYS if self.queues[key] and not (moves and self.often(0.7))]
        if moves:
            move, argument = self.random.choice(moves)
            move(argument)
        return bool(moves)

    def often(self, share):
        return self.random.random() < share

    def slips(self, mutation):
        return self.mutation == mutation and self.often(0.5)

    def answer(self, client):
        answer, fields = client.answers.pop(self.random.randrange(len(client.answers)))
        answer(**fields)

    def deliver(self, client):
        kind, fields = client.events.popleft()
        client.trace.event(kind, client.conn, **fields)

    def carry_out(self, client):
        """In any order, except that the barrier waits for all that came before it."""
        place = self.random.randrange(len(client.unread))
        kind, fields, answer = client.unread.pop(0 if client.unread[place][0] == "ping" else place)
        result = getattr(self, f"on_{kind}")(client, **fields) or {}
        if kind != "tell":
            client.answers.append((answer, result))

    def write(self, key, value):
        changed, self.values[key] = self.values.get(key) != value, value
        for client in self.clients:
            if key in client.watched and (changed or self.often(0.5)) and not self.slips("watchers not told"):
                client.events.append(("changed", {"key": key, "value": value}))

    def on_set(self, client, key, value):
        ok = self.often(0.75)
        if not self.slips("write ignored") if ok else self.slips("refused write applied"):
            self.write(key, value)
        return {"ok": ok}

    def on_tell(self, client, key, value):
        self.write(key, value)

    def on_touch(self, client, key):
        self.write(key, self.random.choice("axyz"))

    def on_create(self, client, value):
        self.write(key := f"made{next(self.numbers)}", value)
        return {"key": key}

    def on_delete(self, client, key):
        ok = key in self.values and key not in KEYS
        if ok and not self.slips("delete ignored"):
            del self.values[key]
        return {"ok": ok}

    def on_get(self, client, key):
        return {"value": self.values[key]} if key in self.values else {}

    def on_list(self, client, value=None):
        rows = [{"key": key, "value": own} for key, own in self.values.items() if value in (None, own)]
        return {"rows": rows[self.slips("row left out") :]}

    def on_watch(self, client, key):
        client.watched.add(key)
        if key in self.values:
            client.events.append(("changed", {"key": key, "value": self.values[key]}))

    def on_ping(self, client):
        pass

    def on_push(self, client, key, value):
        ok = self.often(0.85)
        if ok and not self.slips("item lost"):
            self.queues[key].append(value.upper() if self.slips("item altered") else value)
        return {"ok": ok}

    def on_drain(self, client, key):
        items = list(self.queues[key])
        if not self.slips("drain only peeks"):
            self.queues[key].clear()
        return {"items": items}

    def on_follow(self, client, key):
        if key not in client.followed:
            client.followed.add(key)
            client.events += self.logs[key]

    def flush(self, key):
        queue = self.queues[key]
        if self.slips("newest first"):
            queue.reverse()
        size = self.random.randint(1, len(queue))
        entry = "logged", {"key": key, "n": len(self.logs[key]), "value": "+".join(queue[:size])}
        del queue[:size]
        self.logs[key].append(entry)
        for client in self.clients:
            if key in client.followed:
                client.events.append(entry)


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    return spec_of(tmp_path_factory.mktemp("models"), SPEC)


@pytest.mark.parametrize("recorded", [False, True])
def test_a_lawful_server_is_never_blamed(spec, recorded):
    for seed in range(40):
        simulation = Simulation(spec, seed, recorded=recorded)
        assert [violation.message for violation in simulation.run(100)] == [], seed
        for rule in ("values", "log"):
            assert sum(trace.ledger.checks[rule] for trace in simulation.traces), seed


@pytest.mark.parametrize("mutation", MUTATIONS)
def test_a_mutation_is_caught_by_its_model(spec, mutation):
    found = next(filter(None, (Simulation(spec, seed, mutation).run(100) for seed in range(20))), [])
    assert {violation.rule for violation in found} == {MUTATIONS[mutation]}
