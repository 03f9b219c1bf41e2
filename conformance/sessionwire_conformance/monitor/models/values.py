"""A key that holds a value, as the set of values that it may have had at each moment."""

from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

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
from sessionwire_conformance.monitor.observed import Conn, brief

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


@dataclass(eq=False, kw_only=True)
class ValueCell(Cell):
    writes: list[Write]
    told: WeakKeyDictionary[Conn, Any] = field(default_factory=WeakKeyDictionary)
    """The last value that each connection had in an event."""
    _floors: WeakKeyDictionary[Conn, float] = field(default_factory=WeakKeyDictionary)
    """Each connection has seen a value that was written no earlier than this."""
    _horizon: float = BEFORE_ALL
    """Writes that were still possible before this have been dropped, to bound memory."""

    def write(self, write: Write) -> None:
        if write.end != NEVER and not write.refused:
            for earlier in self._possible():
                if earlier.end < write.start:
                    earlier.replaced = write.end
            if self._repeats(write):
                self.writes[-1].end = write.end
                return
        self.writes.append(write)
        if len(self.writes) > _KEPT_WRITES:
            if over := next((each for each in self.writes if each.refused or each.replaced != NEVER), None):
                self.writes.remove(over)
                self._horizon = self._horizon if over.refused else max(self._horizon, over.replaced)
            elif lost := next((each for each in self.writes if each.end == NEVER), None):
                self.writes.remove(lost)

    def _repeats(self, write: Write) -> bool:
        """Whether it says again what the last write said, as a replayed event does."""
        last = self.writes[-1]
        standing = last.replaced == NEVER and not last.refused and last.start <= write.start
        return standing and not isinstance(write.value, Unknown) and same(last.value, write.value)

    def _possible(self) -> list[Write]:
        return [each for each in self.writes if each.replaced == NEVER and not each.refused]

    def compare(self, seen: Observation) -> Mismatch | bool:
        floor = self._floors.get(seen.reader, BEFORE_ALL) if seen.reader else BEFORE_ALL
        earlier = [each for each in self.writes if each.start < seen.at]
        possible = [e for e in earlier if e.replaced > seen.since and e.end >= floor and not e.refused]
        fitting = [each for each in possible if _fits(each.value, seen)]
        if not fitting:
            return self._mismatch(seen, earlier, possible)
        for each in possible:
            if each not in fitting and each.end < seen.since:
                each.replaced = min(each.replaced, seen.at)
        if seen.reader:
            self._floors[seen.reader] = max(floor, min(each.start for each in fitting))
        known = not any(each.value is ANYTHING for each in fitting)
        if len(fitting) == 1 and not seen.left_out:
            only = fitting[0]
            only.end = min(only.end, seen.at)
            only.value = seen.value if isinstance(only.value, Unknown) else only.value
        return known

    def _mismatch(self, seen: Observation, earlier: list[Write], possible: list[Write]) -> Mismatch | bool:
        once = [e for e in reversed(earlier) if not isinstance(e.value, Unknown) and _fits(e.value, seen)]
        outsider = (seen.lenient or self.lenient) and not once
        if not seen.left_out:  # Later frames are compared with this one, so one fault gives one finding.
            self.writes.append(Write(seen.value, BEFORE_ALL, seen.at, seen.origin))
        if outsider or not possible or seen.since < self._horizon:
            return False
        name, latest = f"`{seen.origin.name}`", possible[-3:]
        subject = "the value" if self.key == () else brief(self.key)
        expected = " or ".join(_described(each, seen) for each in latest)
        origins = tuple(each.origin for each in (*latest, *once[:1]) if each.origin)
        if seen.left_out:
            return Mismatch(
                f"{name} leaves an item out", f"{name} lacks {subject}, which is {expected}", origins
            )
        message = f"{name} says that {subject} is {_shown(seen.value)}, but it is {expected}"
        if once and once[0].refused and once[0].origin:
            by = once[0].origin
            return Mismatch(
                f"a refused `{by.name}` took effect",
                f"{message}; {by.describe(seen.origin)} was refused",
                origins,
            )
        if all(each.value is None for each in possible):
            return Mismatch(f"{name} has an item that does not exist", message, origins)
        return Mismatch(f"{name} has {'an earlier' if once else 'a wrong'} value", message, origins)

    def owed_to(self, subscriber: Subscriber) -> tuple[str, str] | None:
        possible = self._possible()
        if subscriber.conn in self.told:
            last = self.told[subscriber.conn]
            if any(isinstance(each.value, Unknown) or same(each.value, last) for each in possible):
                return None
        elif any(each.start < subscriber.since or each.end == NEVER for each in possible):
            return None
        if not possible:
            return None
        subject = "the value" if self.key == () else brief(self.key)
        what = f"connection {subscriber.conn.id} was not told that {subject} is {_shown(possible[-1].value)}"
        return "a reader is not told", what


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
