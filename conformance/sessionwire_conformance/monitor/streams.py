"""What is kept of a log's stream, for as long as anyone might resume it."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import MutableSequence
from dataclasses import dataclass, field
from math import inf
from typing import Any
from weakref import ref

from sessionwire_conformance.monitor.ledger import Duty
from sessionwire_conformance.monitor.observed import Conn, Observed

_KEPT_ENTRIES = 20_000
_KEPT_READINGS = 64


@dataclass(eq=False, slots=True)
class Reading:
    """The stretch of a stream that a connection was given, in which no other entry may turn up."""

    conn_id: int
    conn: ref[Conn]
    asked_at: int
    start: float | None
    """The reader is owed everything past this. None until its first entry, if it did not say."""
    last: float | None
    restarted: bool
    """Whether the server restarted between the stream's first entry and this resume."""
    backlog_end: float = inf
    """The last position that it was given before it had caught up."""


@dataclass(eq=False, slots=True)
class Reader:
    conn: Conn
    stream: "Stream"
    request: Observed
    read: Reading
    owed: dict[float, Duty] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Stream:
    """An entry is four numbers, at the same place in four columns."""

    name: Any
    positions: MutableSequence[Any] = field(default_factory=lambda: array("q"))
    digests: MutableSequence[int] = field(default_factory=lambda: array("q"))
    indexes: MutableSequence[int] = field(default_factory=lambda: array("q"))
    """Where in the trace each was first seen."""
    conns: list[int] = field(default_factory=list)
    """Who was first given each."""
    readers: list[Reader] = field(default_factory=list)
    past: list[Reading] = field(default_factory=list)
    forgotten: float = -inf
    """Entries up to here have been dropped, to bound memory."""
    restarted: bool = False

    def find(self, position: float) -> int | None:
        place = bisect_left(self.positions, position)
        return place if place < len(self.positions) and self.positions[place] == position else None

    def after(self, position: float) -> range:
        """The places of the entries past a position."""
        return range(bisect_right(self.positions, position), len(self.positions))

    def add(self, position: float, digest: int, index: int, conn: int) -> int:
        """Returns how many old entries were dropped to make room."""
        if isinstance(self.positions, array) and not (type(position) is int and abs(position) < 2**63):
            self.positions = list(self.positions)
        place = bisect_right(self.positions, position)
        self.positions.insert(place, position)
        self.digests.insert(place, digest)
        self.indexes.insert(place, index)
        self.conns.insert(place, conn)
        if len(self.positions) > 2 * _KEPT_ENTRIES:
            self.forgotten = self.positions[_KEPT_ENTRIES - 1]
            for column in (self.positions, self.digests, self.indexes, self.conns):
                del column[:_KEPT_ENTRIES]
            return _KEPT_ENTRIES
        return 0

    def retire(self, reader: Reader) -> None:
        self.readers.remove(reader)
        self.past.append(reader.read)
        del self.past[:-_KEPT_READINGS]
