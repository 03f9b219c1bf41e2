"""Invariants and flows."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

from sessionwire.spec.behaviour import Flow, Invariant, Rule
from sessionwire.spec.expressions import EvaluationError, Expr, Scope, Template
from sessionwire.spec.patterns import Pattern
from sessionwire_conformance.monitor.ledger import Duty, Ledger
from sessionwire_conformance.monitor.memory import Memory
from sessionwire_conformance.monitor.observed import Conn, Observed, brief, key_of

_KEPT_KEYS = 1000
"""For each rule and connection. Past it the oldest key is forgotten."""


def _key(per: Template | None, seen: Observed) -> Hashable:
    try:
        return key_of(per.fill(seen.scope)) if per else None
    except EvaluationError:
        return None


def explain(condition: Expr, scope: Scope) -> str | None:
    """Why a condition does not hold, with the values that it read. None if it holds."""
    try:
        if condition.evaluate(scope) is True:
            return None
    except EvaluationError as error:
        return f"`{condition}` cannot hold: {error}"
    shown = []
    for name in sorted(condition.variables - {"params", "received"}):
        value = scope.get(name)
        if isinstance(value, dict):
            members = sorted(condition.members(name) - {"received"})
            shown += [f"{name}.{m} is {brief(value[m], 80) if m in value else 'absent'}" for m in members]
        else:
            shown.append(f"{name} is {brief(value, 80)}")
    return f"`{condition}` is false" + (f": {', '.join(shown)}" if shown else "")


class InvariantWatch:
    def __init__(self, rule: Rule, invariant: Invariant, ledger: Ledger) -> None:
        self.rule = rule
        self._invariant = invariant
        self._ledger = ledger
        self._memory = Memory(invariant.remember)
        self._values: dict[Conn, dict[Hashable, dict[str, Any]]] = defaultdict(dict)

    def patterns(self) -> Iterator[Pattern | None]:
        yield self._invariant.on
        yield from (pattern for value in self._invariant.remember for pattern, _ in value.updates)

    def _own(self, seen: Observed) -> dict[str, Any]:
        if not self._invariant.remember:
            return {}
        values, key = self._values[seen.conn], _key(self._invariant.per, seen)
        if key not in values:
            if len(values) >= _KEPT_KEYS:
                del values[next(iter(values))]
            values[key] = self._memory.initial()
        return values[key]

    def objects_to(self, seen: Observed) -> bool:
        scope = seen.scope | self._own(seen)
        return seen.matches(self._invariant.on, scope) and not self._invariant.condition.holds(scope)

    def see(self, seen: Observed) -> None:
        own = self._own(seen)
        scope = seen.scope | own if own else seen.scope
        if seen.matches(self._invariant.on, scope):
            if reason := explain(self._invariant.condition, scope):
                self._ledger.failed(self.rule.id, seen.conn.id, f"on {seen}, {reason}")
            else:
                self._ledger.passed(self.rule.id)
        if own:
            own.update(self._memory.changes(seen, scope))

    def forget(self, conn: Conn) -> None:
        self._values.pop(conn, None)


class FlowWatch:
    def __init__(self, rule: Rule, flow: Flow, ledger: Ledger) -> None:
        self.rule = rule
        self._flow = flow
        self._ledger = ledger
        self._alphabet = {pattern for state in flow.states.values() for pattern, _ in state.transitions}
        self._states: dict[Conn, dict[Hashable, tuple[str | None, Duty | None]]] = defaultdict(dict)
        """By key. A state of None means that the key went wrong, and is no longer judged."""
        self._overflowed: set[Conn] = set()

    def patterns(self) -> Iterator[Pattern | None]:
        yield self._flow.reset
        yield from self._alphabet

    def _state(self, conn: Conn, key: Hashable) -> tuple[str | None, Duty | None]:
        return self._states[conn].get(key, (self._flow.start, None))

    def _transition(self, state: str, seen: Observed) -> tuple[Pattern, str] | None:
        return next((each for each in self._flow.states[state].transitions if seen.matches(each[0])), None)

    def _concerns(self, seen: Observed) -> bool:
        return any(seen.matches(pattern) for pattern in self._alphabet)

    def objects_to(self, seen: Observed) -> bool:
        state, _ = self._state(seen.conn, _key(self._flow.per, seen))
        return state is not None and not self._transition(state, seen) and self._concerns(seen)

    def see(self, seen: Observed) -> None:
        conn, flow = seen.conn, self._flow
        if flow.reset and seen.matches(flow.reset):
            self.forget(conn)
            return
        key = _key(flow.per, seen)
        state, duty = self._state(conn, key)
        if state is None:
            return
        if transition := self._transition(state, seen):
            self._ledger.release(duty)
            self._move(seen, key, state, *transition)
        elif self._concerns(seen):
            self._ledger.release(duty)
            may_be_forgotten = conn in self._overflowed and state == flow.start
            if seen.sender == self.rule.binds and not may_be_forgotten:
                expected = " or ".join(f"`{pattern}`" for pattern, _ in flow.states[state].transitions)
                message = f"{seen} came while {self._subject(key)} was `{state}`, which allows "
                self._ledger.failed(self.rule.id, conn.id, message + (expected or "nothing more"))
            self._keep(conn, key, None, None)

    def _move(self, seen: Observed, key: Hashable, state: str, pattern: Pattern, target: str) -> None:
        conn, start = seen.conn, self._flow.start
        self._ledger.covered.add(
            ("transitions", self._flow.states[state].label(self.rule.id, pattern, target))
        )
        idling = state == target == start and len(self._flow.states) > 1
        if seen.sender == self.rule.binds and not idling:
            self._ledger.passed(self.rule.id)
        duty = None
        if (within := self._flow.states[target].within) and not conn.excused:
            what = f"{self._subject(key)} was `{target}` and nothing followed"
            duty = self._ledger.owe(self.rule.id, conn.id, what, self._ledger.allowance(self.rule.id, within))
        if target == start and not duty:
            self._states[conn].pop(key, None)
        else:
            self._keep(conn, key, target, duty)

    def _keep(self, conn: Conn, key: Hashable, state: str | None, duty: Duty | None) -> None:
        states = self._states[conn]
        states[key] = (state, duty)
        if len(states) > _KEPT_KEYS:
            self._ledger.release(states.pop(next(iter(states)))[1])
            self._overflowed.add(conn)

    def _subject(self, key: Hashable) -> str:
        return brief(key, 60) if self._flow.per else "the connection"

    def forget(self, conn: Conn) -> None:
        self._overflowed.discard(conn)
        for _, duty in self._states.pop(conn, {}).values():
            self._ledger.release(duty)
