"""One model, as one trace changes it and is compared with it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sessionwire.spec.behaviour import Rule
from sessionwire.spec.expressions import Scope
from sessionwire.spec.state_model import COMPARISONS, WRITES, Clause, StateModel
from sessionwire_conformance.monitor.ledger import Ledger
from sessionwire_conformance.monitor.models.bindings import belongs, bindings, filled, key_in, reads, value_in
from sessionwire_conformance.monitor.models.keys import Keys
from sessionwire_conformance.monitor.models.operations import (
    ANYTHING,
    NEVER,
    SOMETHING,
    Cell,
    Mismatch,
    Observation,
    Origin,
    Reader,
    Unknown,
)
from sessionwire_conformance.monitor.models.queues import Item, QueueCell
from sessionwire_conformance.monitor.models.store import ModelStore
from sessionwire_conformance.monitor.models.values import ValueCell, Write
from sessionwire_conformance.monitor.models.verdicts import Verdicts
from sessionwire_conformance.monitor.observed import Conn, Observed, brief, key_of

_CHANGES = WRITES | {"take", "forget"}


@dataclass(eq=False, slots=True)
class Command:
    """One whose outcome a model depends on, from when it is sent until it is answered."""

    watch: "ModelWatch"
    clauses: list[Clause]
    """Either one that matches the command itself, or those that its answer may match."""
    scope: Scope
    """The variables as they were when it was sent, without the answer."""
    sent: float
    origin: Origin
    undefined: bool
    """Whether nothing says what the server makes of it, as when it has wrong fields."""
    cells: list[Cell] = field(default_factory=list)

    @property
    def is_direct(self) -> bool:
        """Whether it takes effect whatever the answer is."""
        return self.clauses[0].on.sender == "client"


@dataclass(frozen=True, slots=True)
class Arrival:
    """A frame, with the span of time that it speaks of."""

    seen: Observed
    since: float
    at: float
    origin: Origin
    asked: float | None = None
    """Only for an event that answers nothing: when its connection's oldest open command was sent."""


class ModelWatch:
    def __init__(
        self, rule: Rule, model: StateModel, store: ModelStore, ledger: Ledger, recorded: bool
    ) -> None:
        self.rule = rule
        self._table, self._tick, self._began = store.tables[rule.id], store.tick, store.tick()
        self.keys = Keys(rule.id, model, store, ledger, recorded)
        self.verdicts = Verdicts(rule.id, self._table, ledger)
        self._pushes = any(_is_pushed(clause) for clause in model.clauses)

    # Commands.

    def begin(self, command: Command) -> None:
        for clause in (clause for clause in command.clauses if clause.verb in _CHANGES):
            if not (keys := [key for key, _ in _at_stake(clause, command.scope)]):
                self._table.unplaced[command] = command.sent
            for cell in filter(None, map(self.keys.cell, keys)):
                cell.unanswered[command] = command.sent
                command.cells.append(cell)
                self.verdicts.settle(cell)

    def answer(self, command: Command, matching: list[Clause], arrival: Arrival) -> None:
        """If none of the clauses that match its answer writes anything, the command was refused."""
        if command.undefined:
            self.lose(command, arrival.seen.scope)
            return
        if not any(clause.verb in WRITES for clause in matching):
            self._refuse(command, arrival)
        self.see(matching, arrival, arrival.seen.scope, command.scope)
        self._end(command)

    def confirm(self, command: Command, seen: Observed) -> None:
        """A direct command has taken effect by now."""
        if command.undefined:
            self.lose(command)
        else:
            self.see(
                command.clauses, Arrival(seen, command.sent, self._tick(), command.origin), command.scope
            )
            self._end(command)

    def lose(self, command: Command, answer: Scope | None = None) -> None:
        """Its outcome will never be known, so it may take effect at any time or never."""
        for clause in command.clauses:
            if clause.verb not in _CHANGES and not (clause.verb == "due" and self._pushes):
                continue
            found = _at_stake(clause, command.scope)
            if answer:  # The connection may have moved on to another key meanwhile.
                known = {key_of(key) for key, _ in found}
                found += [each for each in bindings(clause, answer) if key_of(each[0]) not in known]
            for key, scope in found:
                if clause.verb in WRITES:
                    value = ANYTHING if command.undefined else value_in(clause, scope)
                    self._may_have_written(key, value, command)
                else:
                    self._lose_sight(self.keys.cell(key), forever=clause.verb == "forget")
            if not found and _answer_names_the_key(clause):
                self._table.strays.add(clause.verb)
        self._end(command)

    def _may_have_written(self, key: Any, value: Any, command: Command) -> None:
        cell = self.keys.cell(key)
        if isinstance(cell, ValueCell):
            cell.write(Write(value, command.sent, NEVER, command.origin))
        elif isinstance(cell, QueueCell) and isinstance(value, Unknown):
            cell.changed_unseen = True
        elif isinstance(cell, QueueCell):
            cell.put(Item(value, command.sent, NEVER, command.origin, ordered=False), owed=False)

    def _lose_sight(self, cell: Cell | None, forever: bool = False) -> None:
        if cell and forever:
            cell.abandon()
        elif isinstance(cell, QueueCell):
            cell.leak(self._tick())
            self.verdicts.settle(cell)

    def _refuse(self, command: Command, arrival: Arrival) -> None:
        """What it would have written is kept, to say so if that turns up."""
        clause = next((clause for clause in command.clauses if clause.verb in WRITES and clause.value), None)
        if clause is None:
            return
        for key, scope in bindings(clause, command.scope):
            value, cell = value_in(clause, scope), self.keys.cell(key)
            if isinstance(cell, ValueCell) and value is not SOMETHING:
                cell.write(Write(value, command.sent, arrival.at, arrival.origin, refused=True))
            elif isinstance(cell, QueueCell) and value is not SOMETHING:
                cell.past.append(Item(value, command.sent, arrival.at, arrival.origin))

    def _end(self, command: Command) -> None:
        self._table.unplaced.pop(command, None)
        for cell in command.cells:
            cell.unanswered.pop(command, None)
        for cell in command.cells:
            self.verdicts.settle(cell)
        self.verdicts.unblock()

    def closed(self, conn: Conn) -> None:
        """What was on its way to this connection has come out unseen."""
        for cell in self.verdicts.unsubscribe(conn):
            if self._pushes:
                self._lose_sight(cell)

    # Frames.

    def see(self, matching: list[Clause], arrival: Arrival, scope: Scope, sent: Scope | None = None) -> None:
        """The first clause that writes applies, and then all that do not."""
        writes = [clause for clause in matching if clause.verb in WRITES][:1]
        for clause in (*writes, *(clause for clause in matching if clause.verb not in WRITES)):
            found = bindings(clause, scope, sent)
            if clause.verb in COMPARISONS and not arrival.seen.conn.trusted:
                for key, _ in found if clause.verb == "take" and not clause.id else ():
                    self._lose_sight(self.keys.cell(key))
            elif clause.verb == "list":
                self._list(clause, arrival, scope, list(found))
            else:
                own = clause.verb != "report" or not clause.each
                for key, inner in found:
                    if cell := self.keys.cell(key, own, starting=clause.verb in ("start", "forget")):
                        self._apply(clause, arrival, cell, inner)
                        self.verdicts.settle(cell)

    def _apply(self, clause: Clause, arrival: Arrival, cell: Cell, scope: Scope) -> None:
        value = value_in(clause, scope)
        if clause.verb == "forget":
            cell.abandon()
        elif clause.verb == "due":
            self.verdicts.subscribe(arrival.seen.conn, clause, cell, arrival.at)
        elif clause.verb in WRITES and isinstance(cell, ValueCell):
            cell.write(Write(value, arrival.since, arrival.at, arrival.origin))
        elif value is SOMETHING:
            cell.changed_unseen |= clause.verb == "put"
        elif clause.verb == "put" and isinstance(cell, QueueCell):
            ordered = clause.ordered is None or clause.ordered.holds(scope)
            item = Item(value, arrival.since, arrival.at, arrival.origin, ordered)
            cell.put(item, owed=cell.leaked < self._began)
        elif clause.verb == "take" and isinstance(cell, QueueCell):
            if clause.id:
                if (name := key_of(filled(clause.id, scope))) in cell.ids:
                    return
                cell.ids.add(name)
            for subscriber in cell.subscribers.values():  # The queue is moving, so its time starts again.
                subscriber.release()
            self._observe(cell, clause, arrival, value)
        else:
            self._observe(cell, clause, arrival, value)

    def _observe(
        self,
        cell: Cell,
        clause: Clause,
        arrival: Arrival,
        value: Any,
        left_out: Callable[[Any], bool] | None = None,
    ) -> None:
        seen = Observation(value, arrival.since, arrival.at, arrival.origin, None, left_out, clause)
        if arrival.asked is not None:
            reader = seen.reader = cell.readers.setdefault(arrival.seen.conn, Reader(arrival.since))
            if clause.fresh and clause.fresh.holds(arrival.seen.scope):
                reader.since = max(reader.since, arrival.asked)
            seen.since, reader.last = reader.since, seen
        self.verdicts.observe(cell, seen)

    def _list(self, clause: Clause, arrival: Arrival, scope: Scope, items: list[tuple[Any, Scope]]) -> None:
        if not isinstance(filled(clause.each, scope), list):
            return
        name, listed = f"`{arrival.origin.name}`", set[Hashable]()
        for key, inner in items:
            value = value_in(clause, inner)
            if key_of(key) in listed:
                twice = Mismatch(f"{name} has an item twice", f"{name} has {brief(key)} twice")
                self.verdicts.fail(arrival.origin, twice)
            elif belongs(clause, scope, key, value) is False:
                shown = brief(key) if value is SOMETHING else f"{brief(key)} as {brief(value)}"
                message = f"{name} has {shown}, for which `{clause.filter}` is false"
                self.verdicts.fail(
                    arrival.origin, Mismatch(f"{name} has an item that was not asked for", message)
                )
            elif cell := self.keys.cell(key, own=False):
                self._observe(cell, clause, arrival, value)
            listed.add(key_of(key))
        if clause.complete is not None and not clause.complete.holds(scope):
            return
        for slot, cell in [each for each in self.keys.touched.items() if each[0] not in listed]:
            if cell.judged:
                self._observe(cell, clause, arrival, None, partial(_surely_belongs, clause, scope, cell.key))
            if not cell.judged or (isinstance(cell, ValueCell) and cell.is_absent):
                del self.keys.touched[slot]  # Or every later listing would pay for it.


def _surely_belongs(listing: Clause, scope: Scope, key: Any, value: Any) -> bool:
    return belongs(listing, scope, key, value) is True


def _at_stake(clause: Clause, sent: Scope) -> list[tuple[Any, Scope]]:
    """The bindings before the answer has come. Its `each` may not be known yet, where its key is."""
    key = key_in(clause, sent)
    return list(bindings(clause, sent)) or ([] if key is None else [(key, sent)])


def _answer_names_the_key(clause: Clause) -> bool:
    by_item = reads(clause.per, "item") and reads(clause.each, "frame", "reply")
    return clause.on.sender == "server" and (by_item or reads(clause.per, "frame", "reply"))


def _is_pushed(clause: Clause) -> bool:
    """Whether items come out in events that only one connection gets."""
    return clause.verb == "take" and clause.on.kind == "message" and not (clause.id or clause.on.answers)
