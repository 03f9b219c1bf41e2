"""A key that holds a queue: what was accepted comes out once, unaltered and in order."""

import re
from collections import OrderedDict, deque
from collections.abc import Container, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from sessionwire_conformance.monitor.models.operations import (
    BEFORE_ALL,
    Cell,
    Mismatch,
    Observation,
    Origin,
    Subscriber,
)
from sessionwire_conformance.monitor.observed import brief, key_of

_KEPT_PAST = 500
_SHOWN = 5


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
    taken: Observation | None = None


Items = Mapping[Hashable, Iterable[Item]]
"""By value."""


@dataclass(eq=False, kw_only=True)
class QueueCell(Cell):
    started: bool
    """Whether it is known to have been empty when it was first seen."""
    items: OrderedDict[Hashable, deque[Item]] = field(default_factory=OrderedDict)
    """Those that are waiting, by value. Among equals, those that are owed come first."""
    owed: OrderedDict[Item, None] = field(default_factory=OrderedDict)
    """Those that have to come out where the trace shows it."""
    past: deque[Item] = field(default_factory=lambda: deque(maxlen=_KEPT_PAST))
    """Those that came out, and those that were refused."""
    ids: set[Hashable] = field(default_factory=set)
    leaked: float = BEFORE_ALL
    """When items were last able to come out where no trace shows it."""

    def put(self, item: Item, owed: bool) -> None:
        alike = self.items.setdefault(key_of(item.value), deque())
        if alike:
            item.distinct = alike[0].distinct = False
        if owed:
            self.owed[item] = None
        (alike.appendleft if owed else alike.append)(item)

    def leak(self, now: float) -> None:
        self.leaked = now
        self.owed.clear()

    def reset(self, now: float) -> None:
        self.abandon()

    def compare(self, seen: Observation) -> Mismatch | bool:
        found, is_ambiguous = _parts(seen, self.items)
        if is_ambiguous:
            self.abandon()
            return False
        if not found:
            return self._mismatch(seen)
        verdict: Mismatch | bool = True
        for item in found:
            if overtaker := self._overtaker(item, seen):
                name = f"`{seen.origin.name}`"
                message = (
                    f"{brief(item.value)} was accepted before {brief(overtaker.value)} was sent, "
                    f"but came out after it, in {name}"
                )
                verdict = Mismatch(f"{name} is out of order", message, (item.origin, overtaker.origin))
            self._take(item, seen)
        return verdict

    def _take(self, item: Item, seen: Observation) -> None:
        alike = self.items[key := key_of(item.value)]
        alike.remove(item)
        if not alike:
            del self.items[key]
        self.owed.pop(item, None)
        item.taken = seen
        self.past.append(item)

    def _overtaker(self, item: Item, seen: Observation) -> Item | None:
        for other in reversed(self.past) if item.ordered and item.distinct else ():
            if not other.taken:
                continue
            if other.taken.at < item.end:
                break
            if other.distinct and item.end < other.start and _came_first(other.taken, seen):
                return other
        return None

    def _mismatch(self, seen: Observation) -> Mismatch | bool:
        # Whatever it holds has come out, so one fault gives one finding.
        for part in self._values_within(seen):
            if item := _first(self.items, part, seen):
                self._take(item, seen)
        if self.changed_unseen:
            return False
        if repeat := self._repeat(seen):
            return repeat
        if self.lenient or not self.started:
            # With an item owed, this may be that item altered. It is then found to be lost.
            self.changed_unseen = self.lenient and not self.owed
            return False
        name = f"`{seen.origin.name}`"
        mixed_in = [each for each in self.past if each.taken is seen]
        others = (each for alike in self.items.values() for each in alike if each.start < seen.at)
        waiting = [*mixed_in, *islice(others, _SHOWN + 1)]
        self.owed.clear()
        shown = [brief(each.value) for each in waiting[:_SHOWN]] + ["and more"] * (len(waiting) > _SHOWN)
        message = f"{name} has {brief(seen.value)}, but what was waiting is {', '.join(shown) or 'nothing'}"
        cause = f"{name} has an altered item" if waiting else f"{name} has an item that nobody sent"
        return Mismatch(cause, message, tuple(each.origin for each in waiting[:_SHOWN]))

    def _values_within(self, seen: Observation) -> list[str]:
        edge = _separator(seen)
        if not edge:
            return []
        whole = edge + seen.value + edge
        return [value for value in self.items if isinstance(value, str) and edge + value + edge in whole]

    def _repeat(self, seen: Observation) -> Mismatch | None:
        """If the value holds an item that has come out before, or that was refused."""
        past: dict[Hashable, list[Item]] = {}
        for each in reversed(self.past):
            past.setdefault(key_of(each.value), []).append(each)
        item = next((each for each in _parts(seen, past)[0] if each.taken is not seen), None)
        if item is None:
            return None
        name, by = f"`{seen.origin.name}`", item.origin.describe(seen.origin)
        if item.taken is None:
            message = f"{name} has {brief(item.value)}, although {by} was refused"
            return Mismatch(f"a refused `{item.origin.name}` took effect", message, (item.origin,))
        first = item.taken.origin
        message = f"{name} has {brief(item.value)}, which {by} put once"
        message += f" and {first.describe(seen.origin)} already had"
        return Mismatch(f"{name} repeats an item of `{first.name}`", message, (item.origin, first))

    def owed_to(self, subscriber: Subscriber) -> Mismatch | None:
        if not self.owed or "take" in self.strays or (self.lenient and self.changed_unseen):
            return None
        item = next(iter(self.owed))
        what = f"`{item.origin.name}` was accepted, but {brief(item.value)} did not come out"
        return Mismatch("an item is lost", what)


def _separator(seen: Observation) -> str | None:
    """None unless the value may be several items joined."""
    joined = seen.clause.joined if seen.clause else None
    return joined if joined and isinstance(seen.value, str) and joined in seen.value else None


def _first(items: Items, value: Any, seen: Observation, used: Container[Item] = ()) -> Item | None:
    alike = items.get(key_of(value), ())
    return next((each for each in alike if each.start < seen.at and each not in used), None)


def _parts(seen: Observation, items: Items) -> tuple[list[Item], bool]:
    """The items that a value is made of, and whether others might do too: one may hold the separator."""
    if not (separator := _separator(seen)):
        whole = _first(items, seen.value, seen)
        return [whole] if whole else [], False
    text = seen.value + separator
    cuts = {found.start(): None for found in re.finditer(f"(?={re.escape(separator)})", text)}
    # Whichever is less work: to try every cut, or every length that an item has.
    lengths = {len(each) for each in items if isinstance(each, str)} if len(items) < len(cuts) ** 2 else None
    ways: dict[int, dict[Item, None]] = {0: {}}
    """By how much of the text they account for."""
    is_ambiguous = False
    for start in (0, *(cut + len(separator) for cut in cuts)):
        if start == len(text) or (way := ways.pop(start, None)) is None:
            continue
        ends = cuts if lengths is None else (start + length for length in lengths)
        steps = [
            (end + len(separator), item)
            for end in ends
            if end >= start and end in cuts and (item := _first(items, text[start:end], seen, way))
        ]
        for place, item in steps:
            is_ambiguous |= place in ways
            ways[place] = way if place == steps[-1][0] else way.copy()
            ways[place][item] = None
    return list(ways.get(len(text), ())), is_ambiguous


def _came_first(one: Observation, other: Observation) -> bool:
    """Of two values, in the order in which they arrived. Replies may cross; one reader's events cannot."""
    if one.clause is not other.clause:
        return False
    all_readers_alike = one.clause is not None and one.clause.id is not None
    one_reader = one.reader is not None and one.reader is other.reader
    return one.origin is other.origin or one.at < other.since or all_readers_alike or one_reader
