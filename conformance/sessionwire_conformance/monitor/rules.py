"""Invariants and flows."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from sessionwire.spec.behaviour import Flow, Invariant, Rule, Seconds
from sessionwire.spec.expressions import EvaluationError, Expr, Scope, Template
from sessionwire.spec.patterns import Pattern
from sessionwire_conformance.monitor.ledger import Duty, Ledger
from sessionwire_conformance.monitor.memory import changes, initial, updates_on
from sessionwire_conformance.monitor.observed import Conn, Observed, Topic, brief, choices, concerns, key_of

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
        self._values: dict[Conn, dict[Hashable, dict[str, Any]]] = defaultdict(dict)

    def patterns(self) -> Iterator[Pattern | None]:
        yield self._invariant.on
        yield from (pattern for value in self._invariant.remember for pattern, _ in value.updates)

    def _own(self, seen: Observed) -> dict[str, Any]:
        if not self._invariant.remember:
            return {}
        per = self._invariant.per
        values, key = self._values[seen.conn], _key(per, seen) if per else None
        if key not in values:
            if len(values) >= _KEPT_KEYS:
                del values[next(iter(values))]
            values[key] = initial(self._invariant.remember)
        return values[key]

    def objects_to(self, seen: Observed) -> bool:
        scope = seen.scope | self._own(seen)
        return seen.matches(self._invariant.on, scope) and not self._invariant.condition.holds(scope)

    def judge_of(self, topic: Topic) -> Callable[[Observed], None]:
        invariant = self._invariant
        asserts, updates = concerns(invariant.on, topic), updates_on(topic, invariant.remember)

        def see(seen: Observed) -> None:
            own = self._own(seen)
            scope = seen.scope | own if own else seen.scope
            if asserts and seen.matches(invariant.on, scope):
                if reason := explain(invariant.condition, scope):
                    self._ledger.failed(self.rule.id, seen.conn.id, f"on {seen}, {reason}")
                else:
                    self._ledger.passed(self.rule.id)
            if updates:
                own.update(changes(updates, seen, scope))

        return see

    def forget(self, conn: Conn) -> None:
        self._values.pop(conn, None)


@dataclass(frozen=True, slots=True)
class _Move:
    target: str
    label: tuple[str, str]
    counts: bool
    """Whether making it is a check of the rule."""
    within: Seconds | None


class FlowWatch:
    def __init__(self, rule: Rule, flow: Flow, ledger: Ledger) -> None:
        self.rule = rule
        self._flow = flow
        self._unseen = (flow.start, None)
        self._ledger = ledger
        self._alphabet = {pattern for state in flow.states.values() for pattern, _ in state.transitions}
        self._states: dict[Conn, dict[Hashable, tuple[str | None, Duty | None]]] = defaultdict(dict)
        """By key. A state of None means that the key went wrong, and is no longer judged."""
        self._overflowed: set[Conn] = set()

    def patterns(self) -> Iterator[Pattern | None]:
        yield self._flow.reset
        yield from self._alphabet

    def _state(self, conn: Conn, key: Hashable) -> tuple[str | None, Duty | None]:
        return self._states[conn].get(key, self._unseen)

    def _transition(self, state: str, seen: Observed) -> tuple[Pattern, str] | None:
        return next((each for each in self._flow.states[state].transitions if seen.matches(each[0])), None)

    def _concerns(self, seen: Observed) -> bool:
        return any(seen.matches(pattern) for pattern in self._alphabet)

    def objects_to(self, seen: Observed) -> bool:
        state, _ = self._state(seen.conn, _key(self._flow.per, seen))
        return state is not None and not self._transition(state, seen) and self._concerns(seen)

    def judge_of(self, topic: Topic) -> Callable[[Observed], None]:
        flow, ledger = self._flow, self._ledger
        reset = flow.reset if concerns(flow.reset, topic) else None
        moves = {name: choices(topic, self._moves(name)) for name in flow.states}

        def see(seen: Observed) -> None:
            if reset and seen.matches(reset):
                self.forget(seen.conn)
                return
            key = _key(flow.per, seen) if flow.per else None
            state, duty = self._states[seen.conn].get(key, self._unseen)
            if state is None:
                return
            for pattern, move in moves[state]:
                if pattern is None or seen.matches(pattern):
                    if duty:
                        ledger.release(duty)
                    self._move(seen.conn, key, move)
                    return
            if self._concerns(seen):
                ledger.release(duty)
                self._go_wrong(seen, key, state)

        return see

    def _moves(self, name: str) -> Iterator[tuple[Pattern, _Move]]:
        flow, state = self._flow, self._flow.states[name]
        for pattern, target in state.transitions:
            idling = name == target == flow.start and len(flow.states) > 1
            label = ("transitions", state.label(self.rule.id, pattern, target))
            counts = pattern.sender == self.rule.binds and not idling
            yield pattern, _Move(target, label, counts, flow.states[target].within)

    def _go_wrong(self, seen: Observed, key: Hashable, state: str) -> None:
        conn, flow = seen.conn, self._flow
        may_be_forgotten = conn in self._overflowed and state == flow.start
        if seen.sender == self.rule.binds and not may_be_forgotten:
            expected = " or ".join(f"`{pattern}`" for pattern, _ in flow.states[state].transitions)
            message = f"{seen} came while {self._subject(key)} was `{state}`, which allows "
            self._ledger.failed(self.rule.id, conn.id, message + (expected or "nothing more"))
        self._keep(conn, key, None, None)

    def _move(self, conn: Conn, key: Hashable, move: _Move) -> None:
        ledger, duty = self._ledger, None
        ledger.covered.add(move.label)
        if move.counts:
            ledger.checks[self.rule.id] += 1
        if move.within and not conn.excused:
            seconds = ledger.allowance(self.rule.id, move.within)
            what = f"{self._subject(key)} was `{move.target}` and nothing followed"
            duty = ledger.owe(self.rule.id, conn.id, what, seconds)
        if move.target == self._unseen[0] and not duty:
            self._states[conn].pop(key, None)
        else:
            self._keep(conn, key, move.target, duty)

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
