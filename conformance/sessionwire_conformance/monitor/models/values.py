"""A key that holds a value, as the set of values that it may have had at each moment."""

from dataclasses import dataclass
from typing import Any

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
    Unknown,
    same,
)
from sessionwire_conformance.monitor.observed import brief

_KEPT_WRITES = 100


@dataclass(eq=False, slots=True)
class Write:
    """It took effect at some moment from `start` to `end`. With no `end`, it may not have at all."""

    value: Any
    start: float
    end: float
    origin: Origin | None = None
    replaced: float = NEVER
    """When another value is known to have taken its place."""
    refused: bool = False
    merged: bool = False
    """Whether it stands for all the writes that were dropped to bound memory."""


@dataclass(eq=False, kw_only=True)
class ValueCell(Cell):
    writes: list[Write]

    def write(self, write: Write) -> None:
        if write.end != NEVER and not write.refused:
            for earlier in self._possible():
                if earlier.end < write.start:
                    earlier.replaced = write.end
            if self._repeats(write):
                self.writes[-1].end = write.end
                return
        self._keep(write)

    def reset(self, now: float) -> None:
        self.writes = [Write(ANYTHING, BEFORE_ALL, now)]
        self._stop_waiting()

    @property
    def is_absent(self) -> bool:
        return not self.waiting and not self.unanswered and all(e.value is None for e in self._possible())

    def _repeats(self, write: Write) -> bool:
        """Whether it says again what the last write said, as a replayed event does."""
        last = self.writes[-1]
        standing = last.replaced == NEVER and last.end != NEVER and not last.refused
        known = not isinstance(write.value, Unknown)
        return standing and known and last.start <= write.start and same(last.value, write.value)

    def _keep(self, write: Write) -> None:
        self.writes.append(write)
        if len(self.writes) <= _KEPT_WRITES:
            return
        if not self.writes[0].merged:
            self.writes.insert(0, Write(ANYTHING, BEFORE_ALL, BEFORE_ALL, replaced=BEFORE_ALL, merged=True))
        merged, *others = self.writes
        over = next((each for each in others if each.refused or each.replaced != NEVER), others[0])
        self.writes.remove(over)
        if not over.refused:
            merged.end, merged.replaced = max(merged.end, over.end), max(merged.replaced, over.replaced)

    def _possible(self) -> list[Write]:
        return [each for each in self.writes if each.replaced == NEVER and not each.refused]

    def compare(self, seen: Observation) -> Mismatch | bool:
        floor = seen.reader.floor if seen.reader else BEFORE_ALL
        possible = [
            each
            for each in self.writes
            if each.replaced > seen.since and each.start < seen.at and each.end >= floor and not each.refused
        ]
        fitting = {each for each in possible if _fits(each.value, seen)}
        if not fitting:
            return self._mismatch(seen, possible)
        for each in possible:
            if each not in fitting and each.end < seen.since:
                each.replaced = min(each.replaced, seen.at)
        if seen.reader:
            seen.reader.floor = max(floor, min(each.start for each in fitting))
        known = not any(each.value is ANYTHING for each in fitting)
        only = fitting.pop()
        if not (fitting or seen.left_out or only.merged):
            only.end = min(only.end, seen.at)
            only.value = seen.value if isinstance(only.value, Unknown) else only.value
        return known

    def _mismatch(self, seen: Observation, possible: list[Write]) -> Mismatch | bool:
        earlier = (e for e in reversed(self.writes) if e.start < seen.at and not isinstance(e.value, Unknown))
        once = next((each for each in earlier if _fits(each.value, seen)), None)
        self.changed_unseen |= self.lenient and not once
        if not seen.left_out:  # Later frames are compared with this one, so one fault gives one finding.
            self._keep(Write(seen.value, BEFORE_ALL, seen.at, seen.origin))
        if self.changed_unseen or not possible or self._may_be_stray(seen, possible):
            return False
        name, latest = f"`{seen.origin.name}`", possible[-3:]
        expected = " or ".join(_described(each, seen) for each in latest)
        origins = tuple(each.origin for each in (*latest, once) if each and each.origin)
        if seen.left_out:
            message = f"{name} lacks {self._subject}, which is {expected}"
            return Mismatch(f"{name} leaves an item out", message, origins)
        message = f"{name} says that {self._subject} is {_shown(seen.value)}, but it is {expected}"
        if once and once.refused and (by := once.origin):
            message += f"; {by.describe(seen.origin)} was refused"
            return Mismatch(f"a refused `{by.name}` took effect", message, origins)
        if all(each.value is None for each in possible):
            return Mismatch(f"{name} has an item that does not exist", message, origins)
        return Mismatch(f"{name} has {'an earlier' if once else 'a wrong'} value", message, origins)

    def _may_be_stray(self, seen: Observation, possible: list[Write]) -> bool:
        """A `set` whose key only its answer gives makes a new key, and such a `remove` may hit any."""
        if seen.value is None:
            return "remove" in self.strays
        return "set" in self.strays and any(each.value is None for each in possible)

    def owed_to(self, subscriber: Subscriber) -> Mismatch | None:
        values = [each.value for each in self._possible()]
        if not values or any(isinstance(value, Unknown) for value in values):
            return None
        if (reader := self.readers.get(subscriber.conn)) and reader.last:
            is_current = any(_fits(value, reader.last) for value in values)
        else:  # A server need not tell of a write that changes nothing.
            moment = subscriber.since
            first = [e.value for e in self.writes if e.start < moment < e.replaced and not e.refused]
            is_current = any(isinstance(old, Unknown) or same(old, new) for old in first for new in values)
        if is_current:
            return None
        what = f"connection {subscriber.conn.id} was not told that {self._subject} is {_shown(values[-1])}"
        return Mismatch("a reader is not told", what)

    @property
    def _subject(self) -> str:
        return "the value" if self.key == () else brief(self.key)


def _fits(value: Any, seen: Observation) -> bool:
    if value is ANYTHING:
        return True
    if seen.left_out:
        return value is None or not seen.left_out(value)
    if value is SOMETHING or seen.value is SOMETHING:
        return value is not None and seen.value is not None
    return same(value, seen.value)


def _shown(value: Any) -> str:
    if isinstance(value, Unknown):
        return "there"
    return "absent" if value is None else brief(value)


def _described(write: Write, seen: Observation) -> str:
    return _shown(write.value) + (f" (by {write.origin.describe(seen.origin)})" if write.origin else "")
