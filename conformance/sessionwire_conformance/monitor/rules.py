"""Invariants and flows. What they know of a connection is kept on the connection."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from sessionwire.spec.behaviour import Flow, Invariant, Rule, Seconds
from sessionwire.spec.expressions import EvaluationError, Template
from sessionwire.spec.patterns import Pattern
from sessionwire_conformance.monitor.conditions import explain
from sessionwire_conformance.monitor.ledger import Ledger
from sessionwire_conformance.monitor.memory import changes, constants, initial, updates_on
from sessionwire_conformance.monitor.observed import (
    Conn,
    Observed,
    Place,
    Topic,
    brief,
    choices,
    concerns,
    key_of,
)

See = Callable[[Observed, Ledger], None]

_KEPT_KEYS = 1000
"""For each rule and connection. Past it the oldest key is forgotten."""
_OFF_THE_FLOW = "an earlier frame had no transition, so the flow's state was not known"
_TOO_MANY_KEYS = f"a connection had more than {_KEPT_KEYS:,} keys, so the oldest was forgotten"


def _key(per: Template | None, seen: Observed) -> Hashable:
    try:
        return key_of(per.fill(seen.scope)) if per else None
    except EvaluationError:
        return None


class InvariantWatch:
    def __init__(self, rule: Rule, invariant: Invariant) -> None:
        self.rule = rule
        self._invariant = invariant

    def patterns(self) -> Iterator[Pattern | None]:
        yield self._invariant.on
        yield from (pattern for value in self._invariant.remember for pattern, _ in value.updates)

    def _own(self, seen: Observed, ledger: Ledger) -> dict[str, Any]:
        if not self._invariant.remember:
            return {}
        per = self._invariant.per
        values, key = seen.conn.values[self], _key(per, seen) if per else None
        if key not in values:
            if len(values) >= _KEPT_KEYS:
                del values[next(iter(values))]
                ledger.unjudged[self.rule.id, _TOO_MANY_KEYS] += 1
            values[key] = initial(self._invariant.remember)
        return values[key]

    def objects_to(self, seen: Observed) -> bool:
        own = seen.conn.values[self].get(_key(self._invariant.per, seen))
        scope = seen.scope | (own or initial(self._invariant.remember))
        return seen.matches(self._invariant.on, scope) and not self._invariant.condition.holds(scope)

    def judge_of(self, topic: Topic) -> See:
        invariant = self._invariant
        asserts, updates = concerns(invariant.on, topic), updates_on(topic, invariant.remember)

        if not asserts and (settled := constants(updates)) is not None:
            return lambda seen, ledger: self._own(seen, ledger).update(settled)

        def see(seen: Observed, ledger: Ledger) -> None:
            own = self._own(seen, ledger) if invariant.remember else {}
            scope = seen.scope | own if own else seen.scope
            if asserts and seen.matches(invariant.on, scope):
                if fault := explain(invariant.condition, scope):
                    cause = f"{seen.label}: {fault.cause}" if fault.cause else seen.label
                    ledger.failed(self.rule.id, seen.conn.id, f"on {seen}, {fault.message}", cause=cause)
                else:
                    ledger.checks[self.rule.id] += 1
            if updates:
                own.update(changes(updates, seen, scope))

        return see


@dataclass(frozen=True, slots=True)
class _Move:
    target: str
    label: tuple[str, str]
    counts: bool
    """Whether making it is a check of the rule."""
    within: Seconds | None


class FlowWatch:
    def __init__(self, rule: Rule, flow: Flow) -> None:
        self.rule = rule
        self._flow = flow
        self._unseen = (flow.start, None)
        self._alphabet = {pattern for state in flow.states.values() for pattern, _ in state.transitions}

    def patterns(self) -> Iterator[Pattern | None]:
        yield self._flow.reset
        yield from self._alphabet

    def _state(self, conn: Conn, key: Hashable) -> Place:
        return conn.flows[self].get(key, self._unseen)

    def _transition(self, state: str, seen: Observed) -> tuple[Pattern, str] | None:
        return next((each for each in self._flow.states[state].transitions if seen.matches(each[0])), None)

    def _concerns(self, seen: Observed) -> bool:
        return any(seen.matches(pattern) for pattern in self._alphabet)

    def objects_to(self, seen: Observed) -> bool:
        state, _ = self._state(seen.conn, _key(self._flow.per, seen))
        return state is not None and not self._transition(state, seen) and self._concerns(seen)

    def judge_of(self, topic: Topic) -> See:
        flow, unseen = self._flow, self._unseen
        reset = flow.reset if concerns(flow.reset, topic) else None
        moves = {name: choices(topic, self._moves(name)) for name in flow.states}

        def see(seen: Observed, ledger: Ledger) -> None:
            if self.rule.id in ledger.skipped:
                return
            if reset and seen.matches(reset):
                _forget_flow(self, seen.conn, ledger)
                return
            key = _key(flow.per, seen) if flow.per else None
            state, duty = seen.conn.flows[self].get(key, unseen)
            if state is None:
                ledger.unjudged[self.rule.id, _OFF_THE_FLOW] += 1
                return
            for pattern, move in moves[state]:
                if pattern is None or seen.matches(pattern):
                    ledger.covered.add(move.label)
                    if move.counts:
                        ledger.checks[self.rule.id] += 1
                    if duty:
                        ledger.release(duty)
                    if duty or move.within or move.target != state:
                        self._move(seen.conn, key, move, ledger)
                    return
            if self._concerns(seen):
                ledger.release(duty)
                self._go_wrong(seen, key, state, ledger)

        return see

    def _moves(self, name: str) -> Iterator[tuple[Pattern, _Move]]:
        flow, state = self._flow, self._flow.states[name]
        for pattern, target in state.transitions:
            idling = name == target == flow.start and len(flow.states) > 1
            label = ("transitions", state.label(self.rule.id, pattern, target))
            counts = pattern.sender == self.rule.binds and not idling
            yield pattern, _Move(target, label, counts, flow.states[target].within)

    def _go_wrong(self, seen: Observed, key: Hashable, state: str, ledger: Ledger) -> None:
        conn, flow = seen.conn, self._flow
        may_be_forgotten = self in conn.overflowed and state == flow.start
        if seen.sender == self.rule.binds and not may_be_forgotten:
            expected = " or ".join(f"`{pattern}`" for pattern, _ in flow.states[state].transitions)
            message = f"{seen} came while {self._subject(key)} was `{state}`, which allows "
            ledger.failed(
                self.rule.id,
                conn.id,
                message + (expected or "nothing more"),
                cause=f"{seen.label} while {state}",
            )
        self._keep(conn, key, (None, None), ledger)

    def _move(self, conn: Conn, key: Hashable, move: _Move, ledger: Ledger) -> None:
        duty = None
        if move.within and not conn.excused:
            seconds = ledger.allowance(self.rule.id, move.within)
            what = f"{self._subject(key)} was `{move.target}` and nothing followed"
            duty = ledger.owe(self.rule.id, conn.id, what, seconds, cause=f"stuck in {move.target}")
        if move.target == self._unseen[0] and not duty:
            conn.flows[self].pop(key, None)
        else:
            self._keep(conn, key, (move.target, duty), ledger)

    def _keep(self, conn: Conn, key: Hashable, place: Place, ledger: Ledger) -> None:
        places = conn.flows[self]
        places[key] = place
        if len(places) > _KEPT_KEYS:
            ledger.release(places.pop(next(iter(places)))[1])
            conn.overflowed.add(self)
            ledger.unjudged[self.rule.id, _TOO_MANY_KEYS] += 1

    def _subject(self, key: Hashable) -> str:
        return brief(key) if self._flow.per else "the connection"


def _forget_flow(flow: object, conn: Conn, ledger: Ledger) -> None:
    conn.overflowed.discard(flow)
    for _, duty in conn.flows.pop(flow, {}).values():
        ledger.release(duty)


def forget_rules(conn: Conn, ledger: Ledger) -> None:
    conn.values.clear()
    for flow in list(conn.flows):
        _forget_flow(flow, conn, ledger)
