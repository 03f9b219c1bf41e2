"""Where a proxy reports what passes through it: to the observer, and to a recording."""

import asyncio
import itertools
import json
import time
from dataclasses import replace
from typing import Any, Protocol, TextIO

from sessionwire.spec import Spec
from sessionwire_conformance.observe.observer import Observer
from sessionwire_conformance.trace import Direction, Entry, Kind
from sessionwire_conformance.transport.channel import Closed, Payload, TooLong, decode


class _End(Protocol):
    async def send(self, payload: Payload) -> None: ...

    async def receive(self) -> Payload | Closed | TooLong: ...


class Tap:
    def __init__(self, spec: Spec, kind: str, observer: Observer, record: TextIO | None) -> None:
        self.record_error: OSError | None = None
        self._kind = kind
        self._transports = {each.endpoint: replace(each.transport, kind=kind) for each in spec.endpoints}  # type: ignore[arg-type]
        self._endpoints: dict[int, str | None] = {}
        """Of each connection that is being relayed."""
        self._observer = observer
        self._record = record
        self._began = time.monotonic()
        self._numbers = itertools.count(1)

    @property
    def _now(self) -> float:
        return time.monotonic() - self._began

    def number(self) -> int:
        return next(self._numbers)

    def note(self, conn: int, direction: Direction, kind: Kind, data: Any) -> None:
        self._take(Entry(self._now, conn, direction, kind, data))

    def tick(self) -> None:
        if self._observer.is_overdue(self._now):
            self.note(0, "send", "note", "end")

    def _take(self, entry: Entry) -> None:
        entry.endpoint = self._endpoints.get(entry.conn)
        self._observer.feed(entry)
        if self._record and not self.record_error:
            try:
                self._record.write(json.dumps(self._observer.redact.entry(entry).to_json()) + "\n")
                self._record.flush()
            except OSError as error:
                self.record_error = error  # The traffic is the user's, and must go on.

    async def join(self, endpoint: str | None, client: _End, server: _End) -> Closed:
        """Pass frames both ways, unchanged, until either side closes."""
        conn = self.number()
        self._endpoints[conn] = endpoint
        self.note(conn, "send", "note", "open")
        relays = [
            asyncio.create_task(self._relay(conn, "send", client, server)),
            asyncio.create_task(self._relay(conn, "recv", server, client)),
        ]
        try:
            done, _ = await asyncio.wait(relays, return_when=asyncio.FIRST_COMPLETED)
            return done.pop().result()
        finally:
            for relay in relays:
                relay.cancel()
            del self._endpoints[conn]

    async def _relay(self, conn: int, direction: Direction, source: _End, sink: _End) -> Closed:
        transport = self._transports[self._endpoints[conn]]
        while True:
            got = await source.receive()
            if isinstance(got, TooLong):
                self._take(Entry(self._now, conn, direction, "raw", "(not read)", size=got.size))
                got = Closed(1009 if self._kind == "websocket" else None)
            if isinstance(got, Closed):
                self.note(conn, direction, "close", {"code": got.code, "reason": got.reason})
                return got
            self._take(decode(transport, got, self._now, conn, direction))
            await sink.send(got)
