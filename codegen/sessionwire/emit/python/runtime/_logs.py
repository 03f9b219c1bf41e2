"""Remembers how far each log has been read, so that a new connection can go on from there."""

import json
from dataclasses import dataclass
from typing import Any

from ._plan import Data, Log


@dataclass(eq=False)
class Reader:
    request: Data
    """The command that began it, with `after` kept up to date."""
    resumed: bool
    """Whether the client sent that command unbidden."""
    answered: bool
    floor: Any = None
    """Entries up to here were delivered on an earlier connection."""
    live: bool = True


class Follower:
    def __init__(self, log: Log) -> None:
        self.log = log
        self._readers: dict[str, Reader] = {}
        self._asked: list[Reader] = []

    def ask(self, request: Data, *, resumed: bool, gets_reply: bool) -> Reader:
        floor = request.get(self.log.after) if resumed else None
        reader = Reader(dict(request), resumed, not gets_reply, floor)
        if self.log.opened:
            self._asked.append(reader)
        else:
            self._readers[self._slot(request)] = reader
        return reader

    def admit(self, name: str, frame: Data) -> bool:
        """Note an event that is about to be delivered. False if it has been already."""
        log = self.log
        if log.opened and log.opened.matches(name, frame):
            self._open(frame)
        reader, position = self._readers.get(self._slot(frame)), frame.get(log.position)
        if reader and isinstance(position, int | float) and log.entries.matches(name, frame):
            if reader.floor is not None and position <= reader.floor:
                return False
            reader.request[log.after] = position
        return True

    def answer(self, reader: Reader, name: str, reply: Data) -> bool:
        """Note the reply to a resume command. False if it is a refusal."""
        reader.answered = True
        accepted = reader not in self._asked and (
            self.log.accepted is None or self.log.accepted.matches(name, reply)
        )
        if reader in self._asked:
            self._asked.remove(reader)
        slot = self._slot(reader.request)
        if not accepted and (reader.resumed or self._readers.get(slot) is reader):
            self._readers.pop(slot, None)
        return accepted

    def drop(self) -> None:
        """A command that was in flight has failed for its caller, so its stream is not taken up again."""
        self._asked.clear()
        self._readers = {slot: one for slot, one in self._readers.items() if one.answered or one.resumed}
        for reader in self._readers.values():
            reader.live = False

    def due(self) -> list[Data]:
        return [dict(reader.request) for reader in self._readers.values() if not reader.live]

    def forget(self, stream: Any) -> None:
        key = self.log.stream or ""
        self._readers = {
            slot: reader
            for slot, reader in self._readers.items()
            if stream is not None and reader.request.get(key) != stream
        }

    def _slot(self, frame: Data) -> str:
        return json.dumps(frame.get(self.log.stream or "")) if self.log.multiplexed else ""

    def _open(self, event: Data) -> None:
        key = self.log.stream or ""
        named = {key: event[key]} if self.log.stream and key in event else {}
        same = (one for one in self._asked if named and one.request.get(key) == event[key])
        if reader := next(same, None) or next(iter(self._asked), None):
            self._asked.remove(reader)
            reader.request |= named
        elif (last := self._readers.get("")) and named and last.request.get(key) != event[key]:
            # The server has moved the connection to another stream.
            reader = Reader(last.request | named | {self.log.after: self.log.start}, False, True)
        if reader:
            self._readers[self._slot(reader.request)] = reader
