"""Logs: what each reader was given, against everything that any reader was given."""

import math
from collections import defaultdict
from collections.abc import Hashable
from typing import Any
from weakref import ref

from sessionwire.spec.behaviour import Log
from sessionwire.spec.shapes import Record
from sessionwire_conformance.monitor.ledger import Ledger
from sessionwire_conformance.monitor.observed import Conn, Observed, brief, key_of
from sessionwire_conformance.monitor.routes import Routes
from sessionwire_conformance.monitor.streams import Reader, Reading, Stream

_KEPT_STREAMS = 10_000
_MISSED = "entry missed"
_TOO_MANY_STREAMS = f"there were more than {_KEPT_STREAMS:,} streams, so the oldest was forgotten"
_TOO_MANY_ENTRIES = "a stream grew so long that its oldest entries were forgotten"
_UNCLEAR = "a stream was resumed twice on one connection, or unasked, so nothing says where its entries start"


class LogWatch:
    def __init__(self, routes: Routes, log: Log, ledger: Ledger) -> None:
        spec = routes.spec
        self.streams: dict[Hashable, Stream] = {}
        self._digesters = routes.digesters
        self._log = log
        self._ledger = ledger
        self._asked: dict[Conn, dict[Hashable, dict[Observed, int]]] = defaultdict(dict)
        """The resumes that have not been opened, by slot, each with its place in the trace."""
        self._readers: dict[Conn, dict[Hashable, Reader]] = defaultdict(dict)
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
                self._asked[seen.conn].setdefault(self._slot(seen.frame), {})[seen] = self._ledger.index
                if not log.opened:
                    self._open(seen)
            return
        if log.opened and seen.matches(log.opened):
            self._open(seen)
        if seen.matches(log.entries) and (reader := self._reader_for(seen.conn, seen.frame)):
            self._entry(reader, seen)
        if seen.request is None and not (log.caught_up and seen.name in log.caught_up.names):
            return
        asked, request = self._asked[seen.conn], seen.request
        if request and asked and request in asked.get(slot := self._slot(request.frame), ()):
            del asked[slot][request]
            if not asked[slot]:
                del asked[slot]
            self._refused(request)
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
        for slot in list(readers) if named is None else readers.keys() & {self._slot(named)}:
            self._retire(readers.pop(slot))
            if seen.sender == "client" and not self._log.opened:
                self._doubted[seen.conn].add(slot)  # Entries may still be on their way.

    def _reader_for(self, conn: Conn, frame: dict[str, Any]) -> Reader | None:
        return self._readers[conn].get(self._slot(frame))

    def _slot(self, frame: dict[str, Any]) -> Hashable:
        return key_of(frame.get(self._log.stream or "")) if self._multiplexed else None

    def _open(self, seen: Observed) -> None:
        conn, field_name = seen.conn, self._log.stream or ""
        waiting = self._asked[conn]
        names_it = self._multiplexed and field_name in seen.frame
        slots = [self._slot(seen.frame)] if names_it else list(waiting)
        asked = [each for slot in slots for each in waiting.pop(slot, {}).items()]
        request = asked[0][0].frame if len(asked) == 1 else {}
        name = seen.frame.get(field_name, request.get(field_name))
        slot = key_of(name) if self._multiplexed else None
        previous = self._readers[conn].pop(slot, None)
        if previous:
            self._retire(previous)
        if len(asked) != 1 or (previous and not self._log.opened):
            self._doubted[conn].update([slot, *(self._slot(each.frame) for each, _ in asked)])
        if slot in self._doubted[conn]:
            self._ledger.unjudged[self._log.rules["resume"], _UNCLEAR] += 1
            return
        if len(self.streams) >= _KEPT_STREAMS and key_of(name) not in self.streams:
            self._ledger.unjudged[self._log.rules["resume"], _TOO_MANY_STREAMS] += 1
            del self.streams[next(iter(self.streams))]
        stream = self.streams.setdefault(key_of(name), Stream(name))
        after = request.get(self._log.after)
        resume, asked_at = asked[0]
        read = Reading(conn.id, ref(conn), asked_at, after, after, stream.restarted)
        reader = self._readers[conn][slot] = Reader(conn, stream, resume, read)
        stream.readers.append(reader)
        if after is not None and not self._log.caught_up:
            for place in stream.after(after):
                self._owe(reader, stream.positions[place])

    def _rule(self, stream: Stream, read: Reading, position: float) -> str:
        """The rule that is broken if this reader is not given this entry."""
        if self._log.caught_up:
            backlog = position <= read.backlog_end
        else:
            place = stream.find(position)
            backlog = place is not None and stream.indexes[place] < read.asked_at
        if not backlog:
            return self._log.rules["live"]
        return self._log.rules["restart" if read.restarted else "resume"]

    def _fail(self, read: Reading, rule: str, message: str, cause: str) -> None:
        self._ledger.failed(rule, read.conn_id, message, cause=cause)

    def _entry(self, reader: Reader, seen: Observed) -> None:
        log, stream, read = self._log, reader.stream, reader.read
        position = seen.frame.get(log.position)
        if not isinstance(position, int | float):
            return
        if read.last is not None and position <= read.last:
            where = f"{log.position} {position}"
            if read.last == read.start:
                message = f"{where} was sent to a reader that asked past {read.start}"
                self._fail(read, log.rules["resume"], message, "entry from before the start")
            else:
                cause = "entry repeated" if position == read.last else "position went back"
                self._fail(read, log.rules["order"], f"{where} came after {log.position} {read.last}", cause)
            return
        self._ledger.passed(log.rules["order"])
        if read.last is None:
            read.start = position
        elif (following := stream.after(read.last)) and stream.positions[following[0]] < position:
            self._missed(stream, read, following[0])
            for skipped in [each for each in reader.owed if each < position]:
                self._ledger.release(reader.owed.pop(skipped))
        read.last = position
        self._ledger.release(reader.owed.pop(position, None))
        digest = self._digesters[seen.name].of(seen.frame)
        if (place := stream.find(position)) is not None:
            self._ledger.passed(self._rule(stream, read, position))
            if stream.digests[place] == digest:
                self._ledger.passed(log.rules["same"])
            else:
                first = stream.conns[place]
                message = f"{log.position} {position} differs from what connection {first} was given"
                rule = log.rules["restart" if read.restarted else "same"]
                self._fail(read, rule, f"{message}: now it is {brief(seen.frame)}", f"{seen.name} differs")
        elif position > stream.forgotten:
            if dropped := stream.add(position, digest, self._ledger.index, read.conn_id):
                self._ledger.unjudged[log.rules["same"], _TOO_MANY_ENTRIES] += dropped
            self._hold_others(reader, position)

    def _hold_others(self, source: Reader, position: float) -> None:
        """Hold the other readers to an entry that nobody has been given before."""
        stream = source.stream
        for read in stream.past if position < stream.positions[-1] else ():
            if self._passed_over(stream, read, position):
                return
        for reader in stream.readers:
            read = reader.read
            if reader is source or read.start is None or position <= read.start:
                continue
            if self._passed_over(stream, read, position):
                return
            if reader.conn.trusted and not reader.conn.excused:
                self._owe(reader, position)

    def _passed_over(self, stream: Stream, read: Reading, position: float) -> bool:
        if read.start is None or read.last is None or not read.start < position < read.last:
            return False
        if (place := stream.find(position)) is not None:
            self._missed(stream, read, place)
        return True

    def _owe(self, reader: Reader, position: float) -> None:
        log, conn = self._log, reader.conn.id
        rule = log.rules["live"] if log.caught_up else self._rule(reader.stream, reader.read, position)
        what = f"connection {conn} was not given {log.position} {position}"
        reader.owed[position] = self._ledger.owe(
            rule, conn, what, self._ledger.allowance(rule), cause=_MISSED
        )

    def _missed(self, stream: Stream, read: Reading, place: int) -> None:
        position = stream.positions[place]
        message = (
            f"connection {read.conn_id}, reading past {read.start}, was not given "
            f"{self._log.position} {position}, which connection {stream.conns[place]} was"
        )
        self._fail(read, self._rule(stream, read, position), message, _MISSED)

    def _caught_up(self, reader: Reader) -> None:
        stream, read = reader.stream, reader.read
        ahead = () if read.last is None else stream.after(read.last)
        for place in ahead:
            if stream.indexes[place] < read.asked_at:
                self._missed(stream, read, place)
                return
        read.backlog_end = -math.inf if read.last is None else read.last
        for place in ahead:
            if stream.positions[place] not in reader.owed and not reader.conn.excused:
                self._owe(reader, stream.positions[place])

    def _refused(self, request: Observed) -> None:
        stream = self.streams.get(key_of(request.frame.get(self._log.stream or "")))
        if stream and stream.restarted:
            message = f"{brief(stream.name)} could not be resumed after the restart"
            self._ledger.failed(self._log.rules["restart"], request.conn.id, message, cause="resume refused")

    def _retire(self, reader: Reader) -> None:
        reader.stream.retire(reader)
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
