"""One model, as one trace changes it and is compared with it."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

from sessionwire.spec.behaviour import Rule
from sessionwire.spec.expressions import EvaluationError, Scope, Template
from sessionwire.spec.state_model import WRITES, Clause, StateModel
from sessionwire_conformance.monitor.ledger import Ledger
from sessionwire_conformance.monitor.models.operations import (
    ANYTHING,
    BEFORE_ALL,
    NEVER,
    SOMETHING,
    Cell,
    Mismatch,
    Observation,
    Origin,
    Subscriber,
    comparable,
)
from sessionwire_conformance.monitor.models.queues import Item, QueueCell
from sessionwire_conformance.monitor.models.store import ModelStore
from sessionwire_conformance.monitor.models.values import ValueCell, Write
from sessionwire_conformance.monitor.observed import Conn, Observed, brief, key_of

_KEPT_KEYS = 20_000
_KEPT_WAITING = 1000
_OUTSIDER = "a command of another capability may have changed the state"


@dataclass(eq=False, slots=True)
class Command:
    """One whose outcome a model depends on, from when it is sent until it is answered."""

    clauses: list[Clause]
    scope: Scope
    """The variables as they were when it was sent, without the answer."""
    sent: float
    origin: Origin
    murky: bool
    """Whether nothing says what the server makes of it, as when it has wrong fields."""
    cells: list[Cell] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Arrival:
    """A frame from the server, with the span of time that it speaks of."""

    seen: Observed
    since: float
    at: float
    origin: Origin
    command: Command | None
    asked: float = BEFORE_ALL
    """When the oldest command that its connection is waiting on was sent."""


class ModelWatch:
    def __init__(
        self, rule: Rule, model: StateModel, store: ModelStore, ledger: Ledger, lenient: bool
    ) -> None:
        self.rule = rule
        self._model = model
        self._is_queue = model.is_queue
        self._needs_start = any(clause.verb == "start" for clause in model.clauses)
        self._table = store.tables[rule.id]
        self._tick = store.tick
        self._began = store.tick()
        self._ledger = ledger
        self._changes = any(clause.verb in WRITES for clause in model.clauses)
        self._lenient = lenient and self._changes
        self._touched: dict[Hashable, None] = {}
        self._subscribed: dict[Conn, set[Cell]] = {}

    # Keys.

    def _cell(self, key: Any, own: bool = True, starting: bool = False) -> Cell | None:
        """None if the key is not judged. A key is not `own` if this trace only saw it among others."""
        cells, slot = self._table.cells, key_of(key)
        if (cell := cells.get(slot)) is None:
            if self._needs_start and not starting:
                return None
            cell = cells[slot] = self._new_cell(key, starting)
            if len(cells) > _KEPT_KEYS:
                self._drop(next(iter(cells)))
                self._ledger.unjudged[self.rule.id, f"only the last {_KEPT_KEYS:,} keys are kept"] += 1
        if own:
            self._touched[slot] = None
            cell.lenient |= self._lenient
        return cell if cell.judged else None

    def _new_cell(self, key: Any, started: bool) -> Cell:
        if self._is_queue:
            return QueueCell(key=key, lenient=not started)
        known = self._model.starts_known and self._table.complete and not self._lenient
        first = comparable(self._model.initially) if known else ANYTHING
        return ValueCell(key=key, writes=[Write(first, BEFORE_ALL, BEFORE_ALL)])

    def _drop(self, slot: Hashable) -> None:
        self._touched.pop(slot, None)
        if cell := self._table.cells.pop(slot, None):
            self._table.complete = False
            self._abandon(cell)

    def _abandon(self, cell: Cell) -> None:
        cell.judged = False
        cell.waiting.clear()
        self._settle(cell)

    def _bindings(
        self, clause: Clause, scope: Scope, sent: Scope | None = None
    ) -> Iterator[tuple[Any, Scope]]:
        """Each key that a clause applies to, with its variables. A reply's key is that of its command."""
        items = _fill(clause.each, scope, None) if clause.each else [None]
        for item in items if isinstance(items, list) else ():
            inner = {**scope, "item": item} if clause.each else scope
            key: Any = ()
            if clause.per:
                key = _fill(clause.per, sent, None) if sent else None
                key = _fill(clause.per, inner, None) if key is None else key
            if key is not None:
                yield key, inner

    def start_afresh(self, outsider: bool, reported: bool = True) -> None:
        """The state may have changed unseen. With an `outsider`, it may go on doing so."""
        if outsider and not self._changes:
            return
        self._lenient |= outsider
        for slot in [*self._touched, ()] if outsider else list(self._table.cells):
            cell = self._table.cells.get(slot)
            if outsider and reported and cell and not cell.lenient:
                self._ledger.unjudged[self.rule.id, _OUTSIDER] += 1
            if isinstance(cell, ValueCell) and outsider:
                cell.waiting.clear()
                cell.lenient, cell.writes = True, [Write(ANYTHING, BEFORE_ALL, self._tick())]
                self._settle(cell)
            elif cell and outsider:
                cell.lenient = True
                self._abandon(cell)
            else:
                self._drop(slot)

    # Commands.

    def begin(self, command: Command) -> None:
        changes = [clause for clause in command.clauses if clause.verb in WRITES or clause.verb == "take"]
        for clause in changes:
            keys = [key for key, _ in self._bindings(clause, command.scope)]
            if clause.verb == "take" and not keys:
                keys = (
                    [key]
                    if (key := _fill(clause.per, command.scope, None) if clause.per else ()) is not None
                    else []
                )
            if not keys:
                self._table.unplaced[command] = command.sent
            for cell in filter(None, map(self._cell, keys)):
                cell.unanswered[command] = command.sent
                command.cells.append(cell)
                self._settle(cell)

    def lose(self, command: Command, answered: Arrival | None = None) -> None:
        """Its outcome will never be known. If it was `answered`, it cannot take effect later than that."""
        scopes = [command.scope, *([answered.seen.scope] if answered else [])]
        self._table.complete &= command not in self._table.unplaced
        for cell in command.cells:
            if isinstance(cell, QueueCell) and any(clause.verb == "take" for clause in command.clauses):
                cell.leak(self._tick())
        possible: dict[tuple[Cell, Hashable], Any] = {}
        for clause in (clause for clause in command.clauses if clause.verb in WRITES):
            for key, scope in (each for one in scopes for each in self._bindings(clause, one)):
                if written := self._cell(key):
                    value = ANYTHING if command.murky else _value(clause, scope)
                    possible[written, key_of(value)] = value
        for (cell, _), value in possible.items():
            self._may_have_written(cell, value, command)
        self.end(command)

    def _may_have_written(self, cell: Cell, value: Any, command: Command) -> None:
        if isinstance(cell, ValueCell):
            cell.write(Write(value, command.sent, NEVER, command.origin))
        elif value is ANYTHING or value is SOMETHING:
            cell.lenient = True
        elif isinstance(cell, QueueCell):
            cell.put(Item(value, command.sent, NEVER, command.origin, ordered=False, owed=False))

    def refuse(self, command: Command, arrival: Arrival) -> None:
        """What it would have written is kept, to say so if that turns up."""
        for clause in [clause for clause in command.clauses if clause.verb in WRITES and clause.value][:1]:
            for key, scope in self._bindings(clause, command.scope):
                value, cell = _value(clause, scope), self._cell(key)
                if isinstance(cell, ValueCell) and value is not SOMETHING:
                    cell.write(Write(value, command.sent, arrival.at, arrival.origin, refused=True))
                elif isinstance(cell, QueueCell) and value is not SOMETHING:
                    cell.past.append(Item(value, command.sent, arrival.at, arrival.origin))

    def end(self, command: Command) -> None:
        placed = self._table.unplaced.pop(command, None) is None
        for cell in command.cells:
            cell.unanswered.pop(command, None)
        for cell in command.cells if placed else [*command.cells, *self._table.blocked]:
            self._settle(cell)

    # Frames.

    def apply(self, clause: Clause, arrival: Arrival, scope: Scope) -> None:
        sent = arrival.command.scope if arrival.command else None
        bindings = list(self._bindings(clause, scope, sent))
        if clause.verb == "list":
            self._list(clause, arrival, scope, bindings)
            return
        for key, inner in bindings:
            own = clause.verb in WRITES or not clause.each or self._is_queue
            if cell := self._cell(key, own, starting=clause.verb in ("start", "forget")):
                self._apply(clause, arrival, cell, inner)
                self._settle(cell)

    def overlook(self, clause: Clause, scope: Scope) -> None:
        """Something came out on a connection that is no longer judged."""
        for key, _ in self._bindings(clause, scope) if clause.id is None else ():
            if isinstance(cell := self._cell(key), QueueCell):
                cell.leak(self._tick())
                self._settle(cell)

    def _apply(self, clause: Clause, arrival: Arrival, cell: Cell, scope: Scope) -> None:
        if clause.verb == "forget":
            self._abandon(cell)
        elif clause.verb == "due":
            self._subscribe(clause, arrival, cell)
        elif clause.verb in ("set", "remove") and isinstance(cell, ValueCell):
            cell.write(Write(_value(clause, scope), arrival.since, arrival.at, arrival.origin))
        elif clause.verb == "put" and isinstance(cell, QueueCell):
            if (value := _value(clause, scope)) is SOMETHING:
                cell.lenient = True
                return
            ordered = clause.ordered is None or clause.ordered.holds(scope)
            owed = cell.leaked < self._began
            cell.put(Item(value, arrival.since, arrival.at, arrival.origin, ordered=ordered, owed=owed))
        elif clause.verb in ("report", "take") and (value := _value(clause, scope)) is not SOMETHING:
            if clause.id and isinstance(cell, QueueCell):
                if (name := key_of(_fill(clause.id, scope, None))) in cell.ids:
                    return
                cell.ids.add(name)
            self._observe(cell, clause, arrival, value)

    def _observe(
        self,
        cell: Cell,
        clause: Clause,
        arrival: Arrival,
        value: Any,
        left_out: Callable[[Any], bool] | None = None,
    ) -> None:
        reader, since = None if arrival.command else arrival.seen.conn, arrival.since
        if reader:
            if clause.fresh and clause.fresh.holds(arrival.seen.scope):
                cell.current[reader] = max(arrival.asked, cell.current.get(reader, since))
            since = cell.current.get(reader, since)
        if reader and isinstance(cell, ValueCell):
            cell.told[reader] = value
        for subscriber in cell.subscribers.values() if self._is_queue else ():
            subscriber.ledger.release(subscriber.duty)  # The queue is moving, so its time starts again.
            subscriber.duty = None
        cell.waiting.append(
            Observation(
                value, since, arrival.at, arrival.origin, self._lenient, reader, left_out,
                lane=id(clause), shared=clause.id is not None, joined=clause.joined,
            )
        )  # fmt: skip
        if len(cell.waiting) > _KEPT_WAITING:
            self._ledger.unjudged[self.rule.id, "a command that changes the state was never answered"] += 1
            self._abandon(cell)

    def _list(self, clause: Clause, arrival: Arrival, scope: Scope, items: list[tuple[Any, Scope]]) -> None:
        if not isinstance(_fill(clause.each, scope, None), list):
            return
        name, listed = f"`{arrival.origin.name}`", set[Hashable]()

        def belongs(key: Any, value: Any) -> bool | None:
            """None if that depends on a value that is not known."""
            try:
                known = {"key": key} if value is SOMETHING else {"key": key, "value": value}
                outer = {each: item for each, item in scope.items() if each != "value"}
                return not clause.filter or clause.filter.evaluate(outer | known) is True
            except EvaluationError:
                return None

        for key, inner in items:
            value = _value(clause, inner)
            if key_of(key) in listed:
                self._fail(
                    arrival.origin, Mismatch(f"{name} has an item twice", f"{name} has {brief(key)} twice")
                )
            elif belongs(key, value) is False:
                shown = brief(key) if value is SOMETHING else f"{brief(key)} as {brief(value)}"
                message = f"{name} has {shown}, for which `{clause.filter}` is false"
                self._fail(arrival.origin, Mismatch(f"{name} has an item that was not asked for", message))
            elif cell := self._cell(key, own=False):
                self._observe(cell, clause, arrival, value)
                self._settle(cell)
            listed.add(key_of(key))
        if clause.complete is None or clause.complete.holds(scope):
            for cell in [self._table.cells.get(slot) for slot in self._touched if slot not in listed]:
                if cell and cell.judged:
                    self._observe(cell, clause, arrival, None, lambda v, key=cell.key: bool(belongs(key, v)))  # type: ignore[misc]
                    self._settle(cell)

    # Verdicts.

    def _settle(self, cell: Cell) -> None:
        """Compare what no longer has to wait, and see what the key's subscribers are owed."""
        table, waiting = self._table, cell.waiting
        if waiting:
            first = min(next(iter(each.values()), NEVER) for each in (cell.unanswered, table.unplaced))
            while waiting and waiting[0].at < first:
                seen = waiting.popleft()
                if isinstance(verdict := cell.compare(seen), Mismatch):
                    self._fail(seen.origin, verdict)
                elif verdict:
                    seen.origin.ledger.passed(self.rule.id)
                elif (seen.lenient or cell.lenient) and self._is_queue:
                    seen.origin.ledger.unjudged[
                        self.rule.id, "an item came out that the trace does not show put"
                    ] += 1
        (table.blocked.add if waiting else table.blocked.discard)(cell)
        calm = cell.judged and not waiting and not cell.unanswered
        for each in cell.subscribers.values():
            owed = cell.owed_to(each) if calm and each.conn.trusted and not each.conn.excused else None
            if not owed:
                each.ledger.release(each.duty)
                each.duty = None
            elif each.duty is None and each.ledger is self._ledger:
                each.duty = each.ledger.owe(self.rule.id, each.conn.id, owed[1], each.seconds, cause=owed[0])

    def _fail(self, at: Origin, mismatch: Mismatch) -> None:
        foreign = [origin for origin in mismatch.origins if origin.ledger is not at.ledger]
        related = tuple(entry for origin in foreign for entry in origin.entries)
        at.ledger.failed(self.rule.id, at.conn, mismatch.message, cause=mismatch.cause, related=related)

    # Subscribers.

    def _subscribe(self, clause: Clause, arrival: Arrival, cell: Cell) -> None:
        conn = arrival.seen.conn
        if conn not in cell.subscribers:
            seconds = self._ledger.allowance(self.rule.id, clause.within)
            cell.subscribers[conn] = Subscriber(conn, self._ledger, seconds, arrival.at)
            self._subscribed.setdefault(conn, set()).add(cell)

    def unsubscribe(self, conn: Conn, clause: Clause | None = None, scope: Scope | None = None) -> None:
        """From the key that a frame names, or from all if the clause takes its key from the connection."""
        cells = self._subscribed.get(conn, set())
        key = None
        if (
            clause
            and clause.per
            and scope
            and any({"frame", "request"} & h.variables for h in clause.per.holes)
        ):
            key = _fill(clause.per, scope, None)
        for cell in [cell for cell in cells if key is None or key_of(cell.key) == key_of(key)]:
            cells.remove(cell)
            self._ledger.release(cell.subscribers.pop(conn).duty)
        if not cells:
            self._subscribed.pop(conn, None)


def _fill(template: Template | None, scope: Scope, otherwise: Any) -> Any:
    try:
        return template.fill(scope) if template else otherwise
    except EvaluationError:
        return otherwise


def _value(clause: Clause, scope: Scope) -> Any:
    return None if clause.verb == "remove" else comparable(_fill(clause.value, scope, SOMETHING))
