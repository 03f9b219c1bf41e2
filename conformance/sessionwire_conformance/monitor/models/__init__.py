"""Models: state that all connections share, which frames change and later frames are compared with.

A command takes effect at some moment between being sent and being answered, and a frame shows the state
of some moment before it arrived. A frame is wrong only if no choice of those moments explains it.
"""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from sessionwire.spec import Spec
from sessionwire.spec.state_model import COMPARISONS, WRITES, Clause, StateModel
from sessionwire_conformance.monitor.ledger import Ledger
from sessionwire_conformance.monitor.models.operations import Origin
from sessionwire_conformance.monitor.models.store import ModelStore
from sessionwire_conformance.monitor.models.watch import Arrival, Command, ModelWatch
from sessionwire_conformance.monitor.observed import Conn, Observed, Topic
from sessionwire_conformance.trace import Entry

__all__ = ["ModelStore", "Models"]

_KEPT_MOMENTS = 1000

Commands = list[tuple[ModelWatch, Command]]


@dataclass(eq=False, slots=True)
class _Connection:
    since: float
    """Its events show no state older than this."""
    asked: dict[Observed, tuple[float, Commands]] = field(default_factory=dict)
    """Its unanswered commands, the oldest first."""
    unconfirmed: list[tuple[Observed, Commands]] = field(default_factory=list)
    """Commands that have no reply. They have taken effect once a later barrier is answered."""


class Models:
    def __init__(self, spec: Spec, ledger: Ledger, store: ModelStore | None, recorded: bool) -> None:
        """A recording may lack some of the server's clients, so a value from nowhere is no fault in one."""
        store = store or ModelStore()
        self._spec, self._ledger, self._tick, self._recorded = spec, ledger, store.tick, recorded
        self._watches: list[ModelWatch] = []
        self._by_frame: dict[Topic, dict[ModelWatch, list[Clause]]] = defaultdict(dict)
        self._by_command: dict[tuple[str, str], dict[ModelWatch, list[Clause]]] = defaultdict(dict)
        self._endings: dict[Topic, list[tuple[ModelWatch, Clause]]] = defaultdict(list)
        self._replied = {
            name for each in spec.behaviour.replies if each.to.sender == "client" for name in each.to.names
        }
        self._answers = {
            name for each in spec.behaviour.replies if each.to.sender == "client" for name in each.by.names
        }
        for rule in spec.behaviour.rules.values():
            if isinstance(rule.definition, StateModel):
                self._index(ModelWatch(rule, rule.definition, store, ledger, recorded), rule.definition)
        self._conns: dict[Conn, _Connection] = {}
        self._requests: dict[tuple[int, Any], tuple[float, Commands, Entry]] = {}
        self._moments: list[tuple[float, float]] = [(float("-inf"), store.tick())]
        """Times of the trace at which something was written, each with its tick."""

    def _index(self, watch: ModelWatch, model: StateModel) -> None:
        self._watches.append(watch)
        for clause in model.clauses:
            on = clause.on
            for name in on.names:
                self._by_frame[on.sender, on.kind, name].setdefault(watch, []).append(clause)
            asking = on.names if on.kind == "http" or on.sender == "client" else on.answers
            if on.sender == "server" or clause.verb in WRITES:
                for name in asking:
                    self._by_command[on.kind, name].setdefault(watch, []).append(clause)
            for name in clause.until.names if clause.until else ():
                assert clause.until
                self._endings[clause.until.sender, clause.until.kind, name].append((watch, clause))

    def opened(self, conn: Conn, t: float | None) -> None:
        """`t` is when the client began to connect, if that is known."""
        if self._watches:
            known = t is not None and not self._recorded
            place = bisect_right(self._moments, (t, float("inf"))) if known else 1
            self._conns[conn] = _Connection(self._moments[max(place - 1, 0)][1])

    def see(self, seen: Observed, sound: bool) -> None:
        """A frame is not `sound` if it is due a refusal, or has the wrong shape."""
        if (own := self._conns.get(seen.conn)) is None:
            return
        for watch, clause in self._endings.get(seen.topic, ()):
            if clause.until and seen.matches(clause.until):
                watch.unsubscribe(seen.conn, clause, seen.scope)
        if seen.sender == "client":
            self._sent(own, seen, sound)
        elif seen.request is not None or own.asked:
            self._received(own, seen, sound)
        elif sound and seen.topic in self._by_frame:
            self._apply(seen, own.since, [], own)

    def _sent(self, own: _Connection, seen: Observed, sound: bool) -> None:
        if seen.topic == ("client", "malformed", "binary"):  # The server may read any command in it.
            self.outsider(reported=self._recorded)
        garbled = seen.topic == ("client", "malformed", "fields")
        name = self._spec.tag(seen.frame) or ""
        if not (sound or garbled) or name not in self._spec.commands:
            return
        self._beware(self._spec.commands[name].capability)
        sent, commands = self._tick(), []
        origin = self._origin(name, seen)
        murky = garbled or not seen.conn.trusted
        for watch, clauses in self._by_command.get(("message", name), {}).items():
            direct = [clause for clause in clauses if clause.on.sender == "client"]
            if direct:
                clauses = [clause for clause in direct if garbled or seen.matches(clause.on)][:1]
            scope = {each: value for each, value in seen.scope.items() if direct or each != "frame"}
            command = Command(clauses, scope | {"request": seen.frame}, sent, origin, murky)
            watch.begin(command)
            commands.append((watch, command))
        for watch, clauses in self._by_frame.get(("client", "message", name), {}).items():
            for clause in clauses:
                if clause.verb not in WRITES and (
                    seen.matches(clause.on) or (garbled and clause.verb == "forget")
                ):
                    watch.apply(clause, Arrival(seen, sent, sent, origin, None), seen.scope)
        if name in self._replied:
            own.asked[seen] = sent, commands
        elif commands:
            own.unconfirmed.append((seen, commands))

    def _received(self, own: _Connection, seen: Observed, sound: bool) -> None:
        request = seen.request
        if request is None and seen.name in self._answers:
            # It may answer either of two commands with one id.
            for each in [each for each in own.asked if each.reply is seen]:
                self._lose(own.asked.pop(each)[1])
        if request is None or request not in own.asked:
            if sound and seen.topic in self._by_frame:
                self._apply(seen, own.since, [], own)
            return
        sent, commands = own.asked.pop(request)
        name = self._spec.tag(request.frame) or ""
        self._beware(self._spec.commands[name].capability)
        if name == self._spec.behaviour.connection.barrier:
            while own.unconfirmed and own.unconfirmed[0][1][0][1].sent < sent:
                self._confirm(*own.unconfirmed.pop(0))
        for _, command in commands:
            command.murky |= not (sound and seen.conn.trusted)
        self._apply(seen, sent, commands, None, self._origin(name, request, seen), sound)

    def _confirm(self, seen: Observed, commands: Commands) -> None:
        for watch, command in commands:
            arrival = Arrival(seen, command.sent, self._tick(), command.origin, command)
            if command.murky:
                watch.lose(command)
                continue
            for clause in command.clauses:
                watch.apply(clause, arrival, command.scope)
            watch.end(command)
        self._note_moment()

    def _apply(
        self,
        seen: Observed,
        since: float,
        commands: Commands,
        own: _Connection | None,
        origin: Origin | None = None,
        sound: bool = True,
    ) -> None:
        """`own` is given for an event that answers nothing."""
        at, by_watch = self._tick(), dict(commands)
        clauses_of = self._by_frame.get(seen.topic, {})
        for watch in {**clauses_of, **by_watch}:
            command = by_watch.get(watch)
            matching = [c for c in clauses_of.get(watch, ()) if sound and seen.matches(c.on)]
            if not (matching or command):
                continue
            origin = origin or self._origin(seen.name, seen)
            asked = next(iter(own.asked.values()))[0] if own and own.asked else since
            arrival = Arrival(seen, since, at, origin, command, asked)
            if command and command.murky:
                watch.lose(command, arrival)
                continue
            if command and command.clauses and command.clauses[0].on.sender == "client":
                assert seen.request
                self._confirm(seen.request, [(watch, command)])
                command = None
            writes = [clause for clause in matching if clause.verb in WRITES][:1]
            if command and not writes:
                watch.refuse(command, arrival)
            for clause in (*writes, *(clause for clause in matching if clause.verb not in WRITES)):
                if seen.conn.trusted or clause.verb not in COMPARISONS:
                    watch.apply(clause, arrival, seen.scope)
                elif clause.verb == "take":
                    watch.overlook(clause, seen.scope)
            if command:
                watch.end(command)
            if writes:
                self._note_moment()

    def _note_moment(self) -> None:
        self._moments.append((self._ledger.now, self._tick()))
        del self._moments[1:-_KEPT_MOMENTS]

    def _origin(self, name: str, *frames: Observed) -> Origin:
        now = self._ledger.now
        entries = (
            Entry(now, s.conn.id, "send" if s.sender == "client" else "recv", "frame", s.frame)
            for s in frames
        )
        return Origin(self._ledger, frames[0].conn.id, name, tuple(entries))

    def requested(self, entry: Entry, scope: dict[str, Any]) -> None:
        """An HTTP request. `scope` has the variables that every expression can use."""
        data = entry.data
        if not self._watches or (contract := self._spec.contracts.get(data.get("contract"))) is None:
            return
        if contract.method not in ("GET", "HEAD"):
            self._beware(contract.capability)
        sent, commands = self._tick(), []
        request = {**data.get("params", {}), **({"body": data["body"]} if "body" in data else {})}
        origin = Origin(self._ledger, 0, contract.name, (entry,))
        for watch, clauses in self._by_command.get(("http", contract.name), {}).items():
            command = Command(clauses, scope | {"request": request}, sent, origin, "params" not in data)
            watch.begin(command)
            commands.append((watch, command))
        if earlier := self._requests.pop((entry.conn, data.get("call")), None):
            self._lose(earlier[1])
        self._requests[entry.conn, data.get("call")] = sent, commands, entry

    def answered(self, entry: Entry, seen: Observed | None) -> None:
        """What came back for an HTTP request. `seen` is None unless it keeps the contract."""
        if "delivery" in entry.data or not (
            found := self._requests.pop((entry.conn, entry.data.get("call")), None)
        ):
            return
        sent, commands, request = found
        if seen is None or entry.data.get("status", 0) >= 500:  # It may have failed half-way.
            self._lose(commands)
        else:
            self._apply(seen, sent, commands, None, Origin(self._ledger, 0, seen.name, (request, entry)))

    def _beware(self, capability: str | None) -> None:
        """A model knows the commands of its own capability, and those that every server has."""
        if capability and not self._spec.capabilities[capability].required:
            for watch in self._watches:
                if watch.rule.capability != capability:
                    watch.start_afresh(outsider=True)

    def outsider(self, reported: bool = True) -> None:
        """Something was sent that may change any state, as on another endpoint."""
        for watch in self._watches:
            watch.start_afresh(outsider=True, reported=reported)

    def restarted(self) -> None:
        for watch in self._watches:
            watch.start_afresh(outsider=False)

    def closed(self, conn: Conn) -> None:
        """Nothing more will be read from this connection."""
        if own := self._conns.pop(conn, None):
            for _, commands in (*own.unconfirmed, *own.asked.values()):
                self._lose(commands)
            for watch in self._watches:
                watch.unsubscribe(conn)

    def finish(self) -> None:
        """The trace has ended, but the other plans go on."""
        for conn in list(self._conns):
            self.closed(conn)
        while self._requests:
            self._lose(self._requests.popitem()[1][1])

    def _lose(self, commands: Commands) -> None:
        for watch, command in commands:
            watch.lose(command)
