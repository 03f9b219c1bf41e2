"""Changes to a model, clause by clause. A stricter model breaks servers, and a looser one breaks clients."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from itertools import combinations, product

from sessionwire.spec.diff.changes import BOTH, Change
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.problems import Location
from sessionwire.spec.state_model import WRITES, Clause, StateModel, Verb
from sessionwire.spec.terms import Side

Sides = tuple[Side, ...]

_STRICTER: Sides = ("server",)
_LOOSER: Sides = ("client",)
_OPPOSITE = {_STRICTER: _LOOSER, _LOOSER: _STRICTER, BOTH: BOTH}
_CODES = {_STRICTER: "model-stricter", _LOOSER: "model-looser", BOTH: "model-changed"}

_CLAUSE_ADDED: dict[Verb, Sides] = {
    "report": _STRICTER,
    "list": _STRICTER,
    "due": _STRICTER,
    "start": _STRICTER,
    "forget": _LOOSER,
}
"""Whom a new clause breaks. One that changes the state both demands and allows something new."""
_KEY_ADDED: dict[str, Sides] = {
    "per": BOTH,
    "each": BOTH,
    "filter": BOTH,
    "id": BOTH,
    "value": _STRICTER,
    "fresh": _STRICTER,
    "complete": _LOOSER,
    "ordered": _LOOSER,
    "joined": _LOOSER,
    "until": _LOOSER,
}
"""Whom it breaks if a clause gains this key."""


class Models:
    def __init__(
        self,
        rule_id: str,
        meaning: Callable[[object], Hashable],
        is_foreign: Callable[[Pattern], bool],
        deadline: Callable[[str, Clause, Clause], Iterator[Change]],
    ) -> None:
        self._rule_id, self._meaning, self._is_foreign, self._deadline = (
            rule_id,
            meaning,
            is_foreign,
            deadline,
        )

    def changes(self, old: StateModel, new: StateModel, at: Location) -> Iterator[Change]:
        if repr((old.starts_known, old.initially)) != repr((new.starts_known, new.initially)):
            yield self._key("`initially`", _STRICTER, old.starts_known, new.starts_known, at)
        before, after = self._split(old), self._split(new)
        pairs = self._pair(before, after)
        # With any `start`, a queue is judged in full, but only once it has started.
        same_starts = len({any(one.verb == "start" for one in each.clauses) for each in (old, new)}) == 1
        added = _CLAUSE_ADDED if same_starts else {**_CLAUSE_ADDED, "start": BOTH}
        for index, clause in enumerate(before):
            if index in pairs:
                yield from self._clause(clause, after[pairs[index]])
            else:
                yield self._change(_OPPOSITE[added.get(clause.verb, BOTH)], at, f"{_named(clause)} is gone")
        for clause in (clause for index, clause in enumerate(after) if index not in pairs.values()):
            yield self._change(added.get(clause.verb, BOTH), clause.at, f"{_named(clause)} is new")
        for first, second in combinations(sorted(pairs), 2):
            one, other = before[first], before[second]
            rivals = {one.verb, other.verb} <= WRITES and _frames(one) == _frames(other)
            if rivals and pairs[first] > pairs[second]:  # Only the first that matches applies.
                yield self._change(BOTH, at, f"{_named(other)} now comes before {_named(one)}")

    def _split(self, model: StateModel) -> list[Clause]:
        """A clause for each name, so that regrouping them changes nothing."""
        clauses = []
        for clause in model.clauses:
            for name, asked in product(sorted(clause.on.names), sorted(clause.on.answers) or [""]):
                on = replace(clause.on, names=frozenset({name}), answers=frozenset({asked} if asked else ()))
                if not self._is_foreign(on):
                    clauses.append(replace(clause, on=on))
        return clauses

    def _pair(self, before: list[Clause], after: list[Clause]) -> dict[int, int]:
        """Which old clause became which new one. The closest likeness counts first."""
        pairs: dict[int, int] = {}
        likenesses: tuple[Callable[[Clause], Hashable], ...] = (
            self._meaning,
            lambda clause: (clause.verb, self._meaning(clause.on)),
            lambda clause: (clause.verb, _frames(clause)),
        )
        for likeness in likenesses:
            free = {index: likeness(one) for index, one in enumerate(after) if index not in pairs.values()}
            for index, clause in enumerate(before):
                wanted = None if index in pairs else likeness(clause)
                if (found := next((each for each in free if free[each] == wanted), None)) is not None:
                    pairs[index] = found
                    del free[found]
        return pairs

    def _clause(self, was: Clause, now: Clause) -> Iterator[Change]:
        narrowed = _OPPOSITE[_CLAUSE_ADDED.get(now.verb, BOTH)]
        parts = [("where", narrowed, was.on.where, now.on.where)]
        parts += [(key, breaks, getattr(was, key), getattr(now, key)) for key, breaks in _KEY_ADDED.items()]
        for key, breaks, before, after in parts:
            if self._meaning(before) != self._meaning(after):
                yield self._key(f"`{key}` of {_named(now)}", breaks, bool(before), bool(after), now.at)
        if was.within or now.within:
            yield from self._deadline(f"in `{self._rule_id}`, the time of {_named(now)}", was, now)

    def _key(self, what: str, if_added: Sides, was: bool, now: bool, at: Location) -> Change:
        if was and now:
            return self._change(BOTH, at, f"{what} has changed")
        return self._change(
            if_added if now else _OPPOSITE[if_added], at, f"{what} is {'new' if now else 'gone'}"
        )

    def _change(self, breaks: Sides, at: Location, message: str) -> Change:
        return Change(breaks, at, _CODES[breaks], f"in `{self._rule_id}`, {message}")


def _frames(clause: Clause) -> Hashable:
    on = clause.on
    return on.sender, on.kind, on.names, on.answers, on.statuses


def _named(clause: Clause) -> str:
    asked = "".join(f" to {name}" for name in clause.on.answers)
    return f"`{clause.verb}: {'http ' * (clause.on.kind == 'http')}{min(clause.on.names)}{asked}`"
