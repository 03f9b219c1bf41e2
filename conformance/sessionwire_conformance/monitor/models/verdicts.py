"""Turns what a model's keys have been shown into passes, failures and deadlines."""

from sessionwire.spec.expressions import Scope
from sessionwire.spec.state_model import Clause
from sessionwire_conformance.monitor.ledger import Ledger
from sessionwire_conformance.monitor.models.bindings import key_in, reads
from sessionwire_conformance.monitor.models.operations import Cell, Mismatch, Observation, Origin, Subscriber
from sessionwire_conformance.monitor.models.queues import QueueCell
from sessionwire_conformance.monitor.models.store import Table
from sessionwire_conformance.monitor.observed import Conn, key_of

_KEPT_WAITING = 1000
_UNANSWERED = "a command that changes the state was never answered"
_FROM_NOWHERE = "an item came out that the trace does not show put"
_AMBIGUOUS = "an item that holds the separator could not be told from others, joined"


class Verdicts:
    def __init__(self, rule: str, table: Table, ledger: Ledger) -> None:
        self._rule, self._table, self._ledger = rule, table, ledger
        self._subscribed: dict[Conn, dict[object, Cell]] = {}
        self._held: dict[Cell, float] = {}
        """When this trace's last observation of each cell arrived, if it had to wait."""

    def observe(self, cell: Cell, seen: Observation) -> None:
        """It is compared once every command that was sent before it, and may bear on it, is answered."""
        cell.waiting.append(seen)
        if self._table.unplaced:
            self._table.blocked.append((seen.at, cell))
        if len(cell.waiting) > _KEPT_WAITING:
            self._ledger.unjudged[self._rule, _UNANSWERED] += 1
            cell.abandon()
        self.settle(cell)
        if cell.waiting:
            self._held[cell] = seen.at

    def is_held(self) -> bool:
        return any(cell.waiting and cell.waiting[0].at <= at for cell, at in self._held.items())

    def unblock(self) -> None:
        blocked = self._table.blocked
        while blocked and blocked[0][0] < self._table.unplaced.earliest:
            self.settle(blocked.popleft()[1])

    def settle(self, cell: Cell) -> None:
        """Compare what no longer has to wait, and see what the key's subscribers are owed."""
        waiting = cell.waiting
        while waiting and waiting[0].at < min(cell.unanswered.earliest, self._table.unplaced.earliest):
            seen = waiting.popleft()
            if isinstance(verdict := cell.compare(seen), Mismatch):
                self.fail(seen.origin, verdict)
            elif verdict:
                seen.origin.ledger.passed(self._rule)
            elif isinstance(cell, QueueCell):
                seen.origin.ledger.unjudged[self._rule, _FROM_NOWHERE if cell.judged else _AMBIGUOUS] += 1
        if not waiting:
            self._held.pop(cell, None)
        calm = cell.judged and not waiting and not cell.unanswered
        for each in cell.subscribers.values():
            owed = cell.owed_to(each) if calm and each.conn.trusted and not each.conn.excused else None
            if not owed:
                each.release()
            elif each.duty is None and each.ledger is self._ledger:
                each.duty = each.ledger.owe(
                    self._rule, each.conn.id, owed.message, each.seconds, cause=owed.cause
                )

    def fail(self, at: Origin, mismatch: Mismatch) -> None:
        foreign = dict.fromkeys(one for one in mismatch.origins if one.ledger is not at.ledger)
        related = tuple(entry for one in foreign for entry in one.entries)
        at.ledger.failed(self._rule, at.conn, mismatch.message, cause=mismatch.cause, related=related)

    def subscribe(self, conn: Conn, clause: Clause, cell: Cell, now: float) -> None:
        if conn not in cell.subscribers:
            seconds = self._ledger.allowance(self._rule, clause.within)
            cell.subscribers[conn] = Subscriber(conn, self._ledger, seconds, now)
            cells = self._subscribed.setdefault(conn, {})
            if (dropped := cells.get(key_of(cell.key))) is not None:
                del dropped.subscribers[conn]
            cells[key_of(cell.key)] = cell

    def end_subscription(self, conn: Conn, clause: Clause, scope: Scope) -> None:
        """To the key that the frame names, or to all if the clause takes its key from the connection."""
        key = key_in(clause, scope) if reads(clause.per, "frame", "request") else None
        if key is None:
            self.unsubscribe(conn)
        elif cell := self._subscribed.get(conn, {}).pop(key_of(key), None):
            cell.subscribers.pop(conn).release()

    def unsubscribe(self, conn: Conn) -> list[Cell]:
        cells = list(self._subscribed.pop(conn, {}).values())
        for cell in cells:
            cell.subscribers.pop(conn).release()
        return cells
