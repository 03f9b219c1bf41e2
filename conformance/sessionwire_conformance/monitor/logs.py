"""Logs: what each reader was given, against everything that any reader was given."""

import bisect
import math
from collections import defaultdict, deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from sessionwire.spec import Spec
from sessionwire.spec.behaviour import Log
from sessionwire.spec.shapes import Array, Map, Record, Scalar, Shape
from sessionwire.spec.traverse import alternatives
from sessionwire_conformance.monitor.ledger import Duty, Ledger
from sessionwire_conformance.monitor.observed import Conn, Observed, brief, key_of

_KEPT_ENTRIES = 20_000
_KEPT_READERS = 64
_KEPT_STREAMS = 10_000
_DEEPEST = 32


@dataclass(slots=True)
class _Known:
    digest: int
    index: int
    """Where in the trace it was first seen."""
    conn: int


@dataclass(eq=False)
class _Reader:
    conn: Conn
    stream: "Stream"
    request: Observed
    asked_at: int
    start: float | None
    """The reader is owed everything past this. None until its first entry, if it did not say."""
    last: float | None
    backlog_end: float = math.inf
    """The last position that it was given before it had caught up."""
    restarted: bool = False
    """Whether the server restarted between the stream's first entry and this resume."""
    owed: dict[float, Duty] = field(default_factory=dict)


@dataclass(eq=False)
class Stream:
    name: Any
    positions: list[float] = field(default_factory=list)
    known: dict[float, _Known] = field(default_factory=dict)
    readers: list[_Reader] = field(default_factory=list)
    past_readers: deque[_Reader] = field(default_factory=lambda: deque(maxlen=_KEPT_READERS))
    forgotten: float = -math.inf
    """Entries up to here have been dropped, to bound memory."""
    restarted: bool = False


class LogWatch:
    def __init__(self, spec: Spec, log: Log, ledger: Ledger) -> None:
        self.streams: dict[Hashable, Stream] = {}
        self._spec = spec
        self._log = log
        self._ledger = ledger
        self._asked: dict[Conn, list[tuple[Observed, int]]] = defaultdict(list)
        self._readers: dict[Conn, dict[Hashable, _Reader]] = defaultdict(dict)
        self._doubted: dict[Conn, set[Hashable]] = defaultdict(set)
        """Slots in which nothing says which resume an entry belongs to. They are not judged again."""
        shapes = (spec.resolve(spec.events[name].shape) for name in log.entries.names)
        self._multiplexed = all(isinstance(each, Record) and each.field(log.stream or "") for each in shapes)
        """Whether entries name their stream, so that a connection can read several at once."""

    def see(self, seen: Observed) -> None:
        log = self._log
        if log.leave and seen.matches(log.leave):
            self._leave(seen)
        if seen.sender == "client":
            if seen.name == log.resume:
                self._asked[seen.conn].append((seen, self._ledger.index))
                if not log.opened:
                    self._open(seen)
            return
        if log.opened and seen.matches(log.opened):
            self._open(seen)
        if seen.matches(log.entries) and (reader := self._reader_for(seen.conn, seen.frame)):
            self._entry(reader, seen)
        asked = self._asked[seen.conn]
        if refused := next((each for each in asked if each[0] is seen.request), None):
            asked.remove(refused)
            self._refused(refused[0])
        elif log.caught_up and (reader := self._reader_for(seen.conn, (seen.request or seen).frame)):
            if seen.matches(log.caught_up):
                self._caught_up(reader)
            elif seen.request is reader.request and log.resume in log.caught_up.answers:
                self._retire(self._readers[seen.conn].pop(self._slot(reader.request.frame)))
                self._refused(reader.request)

    def _leave(self, seen: Observed) -> None:
        """A frame that names no stream ends them all."""
        readers = self._readers[seen.conn]
        named = next((s.frame for s in (seen, seen.request) if s and self._log.stream in s.frame), None)
        for slot in [slot for slot in readers if named is None or slot == self._slot(named)]:
            self._retire(readers.pop(slot))
            if seen.sender == "client" and not self._log.opened:
                self._doubted[seen.conn].add(slot)  # Entries may still be on their way.

    def _reader_for(self, conn: Conn, frame: dict[str, Any]) -> _Reader | None:
        return self._readers[conn].get(self._slot(frame))

    def _slot(self, frame: dict[str, Any]) -> Hashable:
        return key_of(frame.get(self._log.stream or "")) if self._multiplexed else None

    def _open(self, seen: Observed) -> None:
        conn, field_name = seen.conn, self._log.stream or ""
        waiting = self._asked[conn]
        names_it = self._multiplexed and field_name in seen.frame
        asked = [
            each for each in waiting if not names_it or self._slot(each[0].frame) == self._slot(seen.frame)
        ]
        self._asked[conn] = [each for each in waiting if each not in asked]
        request = asked[0][0].frame if len(asked) == 1 else {}
        name = seen.frame.get(field_name, request.get(field_name))
        slot = key_of(name) if self._multiplexed else None
        previous = self._readers[conn].pop(slot, None)
        if previous:
            self._retire(previous)
        if len(asked) != 1 or (previous and not self._log.opened):
            self._doubted[conn].update([slot, *(self._slot(each.frame) for each, _ in asked)])
        if slot in self._doubted[conn]:
            return
        if len(self.streams) >= _KEPT_STREAMS:
            del self.streams[next(iter(self.streams))]
        stream = self.streams.setdefault(key_of(name), Stream(name))
        after = request.get(self._log.after)
        reader = _Reader(conn, stream, *asked[0], after, after, restarted=stream.restarted)
        self._readers[conn][slot] = reader
        stream.readers.append(reader)
        if after is not None and not self._log.caught_up:
            for position in stream.positions[bisect.bisect_right(stream.positions, after) :]:
                self._owe(reader, position)

    def _rule(self, reader: _Reader, position: float) -> str:
        """The rule that is broken if this reader is not given this entry."""
        known = reader.stream.known.get(position)
        if self._log.caught_up:
            backlog = position <= reader.backlog_end
        else:
            backlog = known is not None and known.index < reader.asked_at
        if not backlog:
            return self._log.rules["live"]
        return self._log.rules["restart" if reader.restarted else "resume"]

    def _fail(self, reader: _Reader, rule: str, message: str) -> None:
        self._ledger.failed(rule, reader.conn.id, message)
        reader.conn.trusted = False

    def _entry(self, reader: _Reader, seen: Observed) -> None:
        log, stream = self._log, reader.stream
        position = seen.frame.get(log.position)
        if not isinstance(position, int | float):
            return
        where = f"{log.position} {position}"
        if reader.last is not None and position <= reader.last:
            if reader.last == reader.start:
                self._fail(
                    reader,
                    log.rules["resume"],
                    f"{where} was sent to a reader that asked past {reader.start}",
                )
            else:
                self._fail(reader, log.rules["order"], f"{where} came after {log.position} {reader.last}")
            return
        self._ledger.passed(log.rules["order"])
        if reader.last is None:
            reader.start = position
        else:
            following = bisect.bisect_right(stream.positions, reader.last)
            if following < len(stream.positions) and (skipped := stream.positions[following]) < position:
                self._missed(reader, skipped)
                return
        reader.last = position
        self._ledger.release(reader.owed.pop(position, None))
        digest = hash(key_of(_declared(self._spec, [self._spec.events[seen.name].shape], seen.frame)))
        if known := stream.known.get(position):
            self._ledger.passed(self._rule(reader, position))
            if known.digest == digest:
                self._ledger.passed(log.rules["same"])
            else:
                message = f"{where} differs from what connection {known.conn} was given"
                self._fail(reader, log.rules["restart" if reader.restarted else "same"], message)
        elif position > stream.forgotten:
            self._learn(stream, position, _Known(digest, self._ledger.index, reader.conn.id), reader)

    def _learn(self, stream: Stream, position: float, known: _Known, source: _Reader) -> None:
        """Take in an entry that nobody has been given before, and hold the other readers to it."""
        stream.known[position] = known
        bisect.insort(stream.positions, position)
        if len(stream.positions) > 2 * _KEPT_ENTRIES:
            stream.forgotten = stream.positions[_KEPT_ENTRIES - 1]
            for old in stream.positions[:_KEPT_ENTRIES]:
                del stream.known[old]
            del stream.positions[:_KEPT_ENTRIES]
        for reader in (*stream.past_readers, *stream.readers):
            if reader is source or reader.start is None or reader.last is None or position <= reader.start:
                continue
            if position < reader.last:
                self._missed(reader, position)
                return
            if reader in stream.readers and reader.conn.trusted and not reader.conn.excused:
                self._owe(reader, position)

    def _owe(self, reader: _Reader, position: float) -> None:
        rule = self._rule(reader, position) if not self._log.caught_up else self._log.rules["live"]
        what = f"connection {reader.conn.id} was not given {self._log.position} {position}"
        reader.owed[position] = self._ledger.owe(rule, reader.conn.id, what, self._ledger.allowance(rule))

    def _missed(self, reader: _Reader, position: float) -> None:
        message = (
            f"connection {reader.conn.id}, reading past {reader.start}, was not given "
            f"{self._log.position} {position}, which connection {reader.stream.known[position].conn} was"
        )
        self._fail(reader, self._rule(reader, position), message)

    def _caught_up(self, reader: _Reader) -> None:
        if reader.last is not None:
            stream = reader.stream
            for position in stream.positions[bisect.bisect_right(stream.positions, reader.last) :]:
                if stream.known[position].index < reader.asked_at:
                    self._missed(reader, position)
                    return
        reader.backlog_end = -math.inf if reader.last is None else reader.last
        if reader.last is not None:
            for position in reader.stream.positions[
                bisect.bisect_right(reader.stream.positions, reader.last) :
            ]:
                if position not in reader.owed and not reader.conn.excused:
                    self._owe(reader, position)

    def _refused(self, request: Observed) -> None:
        stream = self.streams.get(key_of(request.frame.get(self._log.stream or "")))
        if stream and stream.restarted:
            message = f"{brief(stream.name)} could not be resumed after the restart"
            self._ledger.failed(self._log.rules["restart"], request.conn.id, message)

    def _retire(self, reader: _Reader) -> None:
        reader.stream.readers.remove(reader)
        reader.stream.past_readers.append(reader)
        for duty in reader.owed.values():
            self._ledger.release(duty)

    def restart(self) -> None:
        if "restart" not in self._log.rules:
            self.streams.clear()
        for stream in self.streams.values():
            stream.restarted = bool(stream.positions)

    def forget(self, conn: Conn) -> None:
        self._asked.pop(conn, None)
        self._doubted.pop(conn, None)
        for reader in self._readers.pop(conn, {}).values():
            self._retire(reader)


def _declared(spec: Spec, shapes: list[Shape], value: Any, depth: int = 0) -> Any:
    """A value of one of these shapes, without the fields that none declares: those may differ by reader."""
    if not isinstance(value, dict | list) or depth > _DEEPEST:
        return value
    options = [option for shape in shapes for option in alternatives(spec, shape)]
    if any(isinstance(option, Scalar) and option.kind == "any" for option in options):
        return value
    if isinstance(value, list):
        items = [option.items for option in options if isinstance(option, Array)]
        return [_declared(spec, items, item, depth + 1) for item in value] if items else value
    anywhere = [option.values for option in options if isinstance(option, Map)]
    fields = [item for option in options if isinstance(option, Record) for item in option.fields]
    inner = {name: [*anywhere, *(item.shape for item in fields if item.name == name)] for name in value}
    return {name: _declared(spec, each, value[name], depth + 1) for name, each in inner.items() if each}
