"""Models: state that all connections share, which frames change and later frames are compared with.

A command takes effect at some moment between being sent and being answered, and a frame shows the state
of some moment before it arrived. A frame is wrong only if no choice of those moments explains it.
"""

from bisect import bisect_right
from collections import OrderedDict, defaultdict, deque
from dataclasses import dataclass, field
from typing import Any

from sessionwire.spec import Spec
from sessionwire.spec.expressions import Scope
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.state_model import WRITES, Clause, StateModel
from sessionwire_conformance.monitor.ledger import Ledger
from sessionwire_conformance.monitor.models.bindings import may_match
from sessionwire_conformance.monitor.models.operations import Origin
from sessionwire_conformance.monitor.models.store import ModelStore
from sessionwire_conformance.monitor.models.watch import Arrival, Command, ModelWatch
from sessionwire_conformance.monitor.observed import Conn, Observed, Topic
from sessionwire_conformance.trace import Direction, Entry

__all__ = ["ModelStore", "Models"]

_KEPT_MOMENTS = 1000
_SWEPT_AT_ONCE = 16
_GARBLED: Topic = ("client", "malformed", "fields")
_BINARY: Topic = ("client", "malformed", "binary")

Clauses = dict[ModelWatch, list[Clause]]


@dataclass(eq=False, slots=True)
class _Request:
    """A frame or an HTTP request, with what it is to each model."""

    name: str
    sent: float
    entry: Entry
    commands: list[Command] = field(default_factory=list)

    def lose(self) -> None:
        for command in self.commands:
            command.watch.lose(command)


@dataclass(eq=False, slots=True)
class _Connection:
    since: float
    """Its events show no state older than this."""
    asked: OrderedDict[Observed, _Request] = field(default_factory=OrderedDict)
    """Its unanswered commands, the oldest first."""
    unconfirmed: deque[tuple[Observed, _Request]] = field(default_factory=deque)
    """Commands that have no reply. They have taken effect once a later barrier is answered."""
    unpaired: int = 0
    """How many answers have come, since `asked` was last swept, that name no one command."""


class Models:
    def __init__(self, spec: Spec, ledger: Ledger, store: ModelStore | None, recorded: bool) -> None:
        """A recording may lack some of the server's clients, so a value from nowhere is no fault in one."""
        store = store or ModelStore()
        self._spec, self._ledger, self._tick, self._recorded = spec, ledger, store.tick, recorded
        self._watches: list[ModelWatch] = []
        self._by_frame: dict[Topic, Clauses] = defaultdict(dict)
        self._by_question: dict[tuple[str, str], Clauses] = defaultdict(dict)
        """The clauses for the answers to a command or a contract."""
        self._endings: dict[Topic, list[tuple[ModelWatch, Clause, Pattern]]] = defaultdict(list)
        for rule in spec.behaviour.rules.values():
            if isinstance(rule.definition, StateModel):
                self._watches.append(watch := ModelWatch(rule, rule.definition, store, ledger, recorded))
                for clause in rule.definition.clauses:
                    self._index(watch, clause)
        replies = [each for each in spec.behaviour.replies if each.to.sender == "client"]
        self._replied = {name for each in replies for name in each.to.names}
        self._answers = {name for each in replies for name in each.by.names}
        self._conns: dict[Conn, _Connection] = {}
        self._calls: dict[tuple[int, Any], _Request] = {}
        self._moments: list[tuple[float, float]] = [(float("-inf"), store.tick())]
        """Times of the trace at which something was answered, each with its tick."""

    def _index(self, watch: ModelWatch, clause: Clause) -> None:
        on = clause.on
        for name in on.names:
            self._by_frame[on.sender, on.kind, name].setdefault(watch, []).append(clause)
        for name in on.names if on.kind == "http" else on.answers if on.sender == "server" else ():
            self._by_question[on.kind, name].setdefault(watch, []).append(clause)
        if until := clause.until:
            for name in until.names:
                self._endings[until.sender, until.kind, name].append((watch, clause, until))

    # Connections.

    def opened(self, conn: Conn, t: float | None) -> None:
        """`t` is when the client began to connect, if that is known."""
        if self._watches:
            known = t is not None and not self._recorded
            place = bisect_right(self._moments, (t, float("inf"))) if known else 1
            self._conns[conn] = _Connection(self._moments[place - 1][1])

    def closed(self, conn: Conn) -> None:
        """Nothing more will be read from this connection."""
        if own := self._conns.pop(conn, None):
            for _, request in (*own.unconfirmed, *own.asked.items()):
                request.lose()
            for watch in self._watches:
                watch.closed(conn)

    def finish(self) -> None:
        """The trace has ended, but the other plans go on."""
        for conn in list(self._conns):
            self.closed(conn)
        while self._calls:
            self._calls.popitem()[1].lose()

    def held(self) -> list[str]:
        """The rules for which a frame of this trace cannot be judged until some command is answered."""
        return [watch.rule.id for watch in self._watches if watch.verdicts.is_held()]

    # Frames.

    def see(self, seen: Observed, sound: bool) -> None:
        """A frame is not `sound` if it is due a refusal, or has the wrong shape."""
        if (own := self._conns.get(seen.conn)) is None:
            return
        for watch, clause, until in self._endings.get(seen.topic, ()):
            if seen.matches(until):
                watch.verdicts.end_subscription(seen.conn, clause, seen.scope)
        if seen.sender == "client":
            self._sent(own, seen, sound)
        elif seen.request and (request := own.asked.pop(seen.request, None)):
            self._replied_to(own, request, seen, sound)
        else:
            self._sweep(own, seen)
            if sound and seen.topic in self._by_frame:
                asked = next(iter(own.asked.values())).sent if own.asked else own.since
                origin = Origin(self._ledger, seen.conn.id, seen.name, (self._entry(seen),))
                self._arrived(Arrival(seen, own.since, self._tick(), origin, asked), [])

    def _sent(self, own: _Connection, seen: Observed, sound: bool) -> None:
        if seen.topic == _BINARY:  # The server may read any command in it.
            self.outsider(reported=self._recorded)
        garbled, name = seen.topic == _GARBLED, self._spec.tag(seen.frame) or ""
        if not (sound or garbled) or name not in self._spec.commands:
            return
        self._beware(self._spec.commands[name].capability)
        request = _Request(name, self._tick(), self._entry(seen))
        origin = Origin(self._ledger, seen.conn.id, name, (request.entry,))
        undefined, scope = garbled or not seen.conn.trusted, seen.scope | {"request": seen.frame}
        for watch, clauses in self._by_frame.get(("client", "message", name), {}).items():
            matching = [
                c for c in clauses if seen.matches(c.on) or (garbled and c.verb in {*WRITES, "forget"})
            ]
            if writes := [clause for clause in matching if clause.verb in WRITES]:
                request.commands.append(Command(watch, writes[:1], scope, request.sent, origin, undefined))
            others = [clause for clause in matching if clause.verb not in WRITES]
            watch.see(others, Arrival(seen, request.sent, request.sent, origin), scope)
        unanswered = {each: value for each, value in scope.items() if each != "frame"}
        self._ask(request, "message", unanswered, origin, undefined)
        if name in self._replied:
            own.asked[seen] = request
        elif request.commands:
            own.unconfirmed.append((seen, request))

    def _ask(self, request: _Request, kind: str, scope: Scope, origin: Origin, undefined: bool) -> None:
        for watch, clauses in self._by_question.get((kind, request.name), {}).items():
            if possible := [clause for clause in clauses if undefined or may_match(clause, scope)]:
                request.commands.append(Command(watch, possible, scope, request.sent, origin, undefined))
        for command in request.commands:
            command.watch.begin(command)

    def _replied_to(self, own: _Connection, request: _Request, seen: Observed, sound: bool) -> None:
        self._beware(self._spec.commands[request.name].capability)
        is_barrier = request.name == self._spec.behaviour.connection.barrier
        while is_barrier and own.unconfirmed and own.unconfirmed[0][1].sent < request.sent:
            sent, earlier = own.unconfirmed.popleft()
            for command in earlier.commands:
                command.watch.confirm(command, sent)
        for command in request.commands:
            command.undefined |= not (sound and seen.conn.trusted)
            if command.is_direct:
                command.watch.confirm(command, seen)
        origin = Origin(self._ledger, seen.conn.id, request.name, (request.entry, self._entry(seen)))
        answered = [command for command in request.commands if not command.is_direct]
        self._arrived(Arrival(seen, request.sent, self._tick(), origin), answered, sound)

    def _sweep(self, own: _Connection, seen: Observed) -> None:
        """An answer may be to either of two commands with one id. Then neither's outcome is known."""
        own.unpaired += seen.request is None and seen.name in self._answers
        if own.unpaired and own.unpaired * _SWEPT_AT_ONCE >= len(own.asked):
            own.unpaired = 0
            for each in [each for each in own.asked if each.reply]:
                own.asked.pop(each).lose()

    def _arrived(self, arrival: Arrival, commands: list[Command], sound: bool = True) -> None:
        seen = arrival.seen
        matching = {
            watch: [clause for clause in clauses if sound and seen.matches(clause.on)]
            for watch, clauses in self._by_frame.get(seen.topic, {}).items()
        }
        for command in commands:
            command.watch.answer(command, matching.pop(command.watch, []), arrival)
        for watch, clauses in matching.items():
            watch.see(clauses, arrival, seen.scope)
        if arrival.asked is None:
            self._moments.append((self._ledger.now, self._tick()))
            del self._moments[1:-_KEPT_MOMENTS]

    def _entry(self, seen: Observed) -> Entry:
        direction: Direction = "send" if seen.sender == "client" else "recv"
        return Entry(self._ledger.now, seen.conn.id, direction, "frame", seen.frame)

    # HTTP.

    def requested(self, entry: Entry, scope: dict[str, Any]) -> None:
        """`scope` has the variables that every expression can use."""
        data = entry.data
        if not self._watches or (contract := self._spec.contracts.get(data.get("contract"))) is None:
            return
        if contract.method not in ("GET", "HEAD"):
            self._beware(contract.capability)
        if earlier := self._calls.get((entry.conn, data.get("call"))):
            earlier.lose()
        request = self._calls[entry.conn, data.get("call")] = _Request(contract.name, self._tick(), entry)
        scope = scope | {
            "request": data.get("params", {}) | ({"body": data["body"]} if "body" in data else {})
        }
        self._ask(
            request, "http", scope, Origin(self._ledger, 0, contract.name, (entry,)), "params" not in data
        )

    def answered(self, entry: Entry, seen: Observed | None) -> None:
        """What came back for an HTTP request. `seen` is None unless it keeps the contract."""
        call = entry.conn, entry.data.get("call")
        if "delivery" in entry.data or not (request := self._calls.pop(call, None)):
            return
        if seen is None or entry.data.get("status", 0) >= 500:  # It may have failed half-way.
            request.lose()
        else:
            origin = Origin(self._ledger, 0, seen.name, (request.entry, entry))
            self._arrived(Arrival(seen, request.sent, self._tick(), origin), request.commands)

    # What no clause describes.

    def _beware(self, capability: str | None) -> None:
        """A model knows the commands of its own capability, and those that every server has."""
        if capability and not self._spec.capabilities[capability].required:
            for watch in self._watches:
                if watch.rule.capability != capability:
                    watch.keys.outsider(reported=True)

    def outsider(self, reported: bool = True) -> None:
        """Something was sent that may change any state, as on another endpoint."""
        for watch in self._watches:
            watch.keys.outsider(reported)

    def restarted(self) -> None:
        for watch in self._watches:
            watch.keys.restarted()
