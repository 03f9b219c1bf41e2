"""A key that holds a queue: what was accepted comes out once, unaltered and in order."""

from collections import deque
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

from sessionwire_conformance.monitor.models.operations import (
    BEFORE_ALL,
    NEVER,
    Cell,
    Mismatch,
    Observation,
    Origin,
    Subscriber,
    same,
)
from sessionwire_conformance.monitor.observed import brief, key_of

_KEPT_PAST = 500


@dataclass(eq=False, slots=True)
class Item:
    """It joined the queue at some moment from `start` to `end`. With no `end`, it may not have at all."""

    value: Any
    start: float
    end: float
    origin: Origin
    ordered: bool = True
    distinct: bool = True
    """False if an equal item was waiting with it, so that nothing says which of them came out."""
    owed: bool = True
    """Whether it has to come out where the trace shows it."""
    taken: Observation | None = None


@dataclass(eq=False, kw_only=True)
class QueueCell(Cell):
    items: dict[Hashable, list[Item]] = field(default_factory=dict)
    """Those that are waiting, by value."""
    past: deque[Item] = field(default_factory=lambda: deque(maxlen=_KEPT_PAST))
    """Those that came out, and those that were refused."""
    ids: set[Hashable] = field(default_factory=set)
    leaked: float = BEFORE_ALL
    """When the answer to a command that takes items out was last lost."""

    def put(self, item: Item) -> None:
        alike = self.items.setdefault(key_of(item.value), [])
        alike.append(item)
        if len(alike) > 1:
            for each in alike[-2:]:
                each.distinct = False
            alike.sort(key=lambda each: not each.owed)

    def leak(self, now: float) -> None:
        self.leaked = now
        for item in self._waiting():
            item.owed = False

    def _waiting(self) -> Iterable[Item]:
        return (item for alike in self.items.values() for item in alike)

    def compare(self, seen: Observation) -> Mismatch | bool:
        found = self._explain(seen)
        if found is None:
            return self._mismatch(seen)
        verdict: Mismatch | bool = True
        for item in found:
            if overtaker := self._overtaker(item, seen):
                message = (
                    f"{brief(item.value)} was accepted before {brief(overtaker.value)} was sent, "
                    f"but came out after it, in `{seen.origin.name}`"
                )
                verdict = Mismatch(
                    f"`{seen.origin.name}` is out of order", message, (item.origin, overtaker.origin)
                )
            self._take(item, seen)
        return verdict

    def _take(self, item: Item, seen: Observation) -> None:
        alike = self.items[key := key_of(item.value)]
        alike.remove(item)
        if not alike:
            del self.items[key]
        item.taken = seen
        self.past.append(item)

    def _explain(self, seen: Observation, also: Iterable[Item] = ()) -> list[Item] | None:
        """The waiting items that this value is made of, or else those among `also`."""
        items = self.items
        if also:
            items = {key: list(alike) for key, alike in items.items()}
            for item in also:
                items.setdefault(key_of(item.value), []).append(item)

        def first(value: Any, used: set[Item]) -> Item | None:
            alike = items.get(key_of(value), ())
            return next((each for each in alike if each.start < seen.at and each not in used), None)

        if whole := first(seen.value, set()):
            return [whole]
        if not (seen.joined and isinstance(seen.value, str)):
            return None
        # An item may hold the separator itself, so each is one piece or several.
        pieces = seen.value.split(seen.joined)
        spans = sorted({key.count(seen.joined) + 1 for key in items if isinstance(key, str)})
        ways: dict[int, list[Item]] = {0: []}
        for start in range(len(pieces)):
            if (way := ways.pop(start, None)) is None:
                continue
            used = set(way)
            for end in (start + span for span in spans if start + span <= len(pieces)):
                if end not in ways and (found := first(seen.joined.join(pieces[start:end]), used)):
                    ways[end] = [*way, found]
        return ways.get(len(pieces))

    def _overtaker(self, item: Item, seen: Observation) -> Item | None:
        for other in reversed(self.past) if item.ordered and item.distinct else ():
            taken = other.taken
            if taken and other.distinct and item.end < other.start and _came_first(taken, seen):
                return other
        return None

    def _mismatch(self, seen: Observation) -> Mismatch | bool:
        name = f"`{seen.origin.name}`"
        parts = self._explain(seen, self.past) or []
        waiting = [each for each in self._waiting() if each.start < seen.at]
        for item in waiting:  # Whatever it holds has come out, so one fault gives one finding.
            if item in parts or (not parts and _is_part(item.value, seen)):
                self._take(item, seen)
        for item in (each for each in parts if each not in waiting):
            by = item.origin.describe(seen.origin)
            if item.taken is None:
                message = f"{name} has {brief(item.value)}, although {by} was refused"
                return Mismatch(f"a refused `{item.origin.name}` took effect", message, (item.origin,))
            first = item.taken.origin
            message = f"{name} has {brief(item.value)}, which {by} put once"
            message += f" and {first.describe(seen.origin)} already had"
            return Mismatch(f"{name} repeats an item of `{first.name}`", message, (item.origin, first))
        if seen.lenient or self.lenient:
            return False
        for item in waiting:
            item.owed = False
        expected = ", ".join(brief(each.value) for each in waiting[:5]) + (
            ", and more" if waiting[5:] else ""
        )
        message = f"{name} has {brief(seen.value)}, but what was waiting is {expected or 'nothing'}"
        cause = f"{name} has an altered item" if waiting else f"{name} has an item that nobody sent"
        return Mismatch(cause, message, tuple(each.origin for each in waiting[:5]))

    def owed_to(self, subscriber: Subscriber) -> tuple[str, str] | None:
        if item := next((each for each in self._waiting() if each.owed and each.end != NEVER), None):
            return (
                "an item is lost",
                f"`{item.origin.name}` was accepted, but {brief(item.value)} did not come out",
            )
        return None


def _came_first(one: Observation, other: Observation) -> bool:
    """Of two values, in the order in which they arrived. Replies may cross; one reader's events cannot."""
    if one.lane != other.lane:
        return False
    return (
        one.origin is other.origin
        or one.at < other.since
        or one.shared
        or (one.reader is other.reader is not None)
    )


def _is_part(value: Any, seen: Observation) -> bool:
    if seen.joined and isinstance(value, str) and isinstance(seen.value, str):
        return f"{seen.joined}{value}{seen.joined}" in f"{seen.joined}{seen.value}{seen.joined}"
    return same(value, seen.value)
