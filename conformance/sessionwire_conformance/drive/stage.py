"""The connections of one plan, the trace of what passes over them, and waiting for things to happen."""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from sessionwire.spec.model import Transport
from sessionwire_conformance.drive import lag
from sessionwire_conformance.drive.broadcasts import Broadcasts
from sessionwire_conformance.drive.rota import Rota
from sessionwire_conformance.drive.venue import Venue
from sessionwire_conformance.errors import CannotRun
from sessionwire_conformance.monitor.endpoints import Monitors
from sessionwire_conformance.monitor.ledger import Duty, Violation
from sessionwire_conformance.monitor.observed import Conn, Observed
from sessionwire_conformance.trace import Direction, Entry, Kind
from sessionwire_conformance.transport.channel import (
    Channel,
    Closed,
    Payload,
    TooLong,
    Unreachable,
    decode,
    encode,
)
from sessionwire_conformance.transport.process import uninterrupted

WAIT_WITHOUT_DEADLINE = 5.0
"""How long the suite listens for something that the spec sets no deadline for."""
_KEPT_BYTES = 8 * 2**20
_KEPT_ENTRIES = 10_000
_KEPT_TAIL = 20
_KEPT_VIOLATIONS = 1000
"""Past it, only the first of each cause is kept."""
_SHOWN_FRAME_BYTES = 256 * 2**10
_FRAMES_AT_A_TIME = 100
"""A connection is read this far ahead of the others, so that a backlog on it does not make replies late."""
_MOST_GRACE = 15.0


class Over(Exception):
    """The plan has nothing more to show."""


@dataclass(eq=False)
class Line:
    """One connection."""

    channel: Channel
    conn: Conn
    transport: Transport
    on_frame: "Answerer | None"
    node: int
    received: list[Observed] = field(default_factory=list)
    reading: asyncio.Task[None] | None = None
    open: bool = True
    stalled: bool = False
    lost: bool = False
    """Whether it went with its node, and has not been resumed at another."""
    finished_ids: list[Any] = field(default_factory=list)
    frames: list[dict[str, Any]] = field(default_factory=list)
    """Those of the messages in `received`."""

    @property
    def usable(self) -> bool:
        return self.open and not self.stalled and not self.conn.closing


Answerer = Callable[[Line, Observed], Any]
"""Given each frame from the server, and returns the frame to answer it with, if any."""


class Stage:
    def __init__(self, venue: Venue, monitors: Monitors, ends_plan: Callable[[Violation], bool]) -> None:
        """`venue` is the endpoint that the plan is for. A scenario may connect to another too."""
        self.monitors = monitors
        self.monitor = monitors[venue.endpoint]
        self.venue = venue
        self.rota = Rota(len(venue.nodes), venue.scope.circumstances.failover)
        monitors.ledger.duties.extra = self.rota.failover or 0
        self.lines: list[Line] = []
        self.restarts = 0
        self.flooded = False
        """Whether more arrived than is kept. The monitor still judges all of it."""
        self.server_closed: str | None = None
        """The reason, perhaps empty, for the last close by the server."""
        self.secrets: set[str] = set()
        """The tokens that were sent or minted."""
        self.keeps_everything = False
        """Whether copies of other plans' broadcasts are wanted too, as they are while a scenario runs."""
        self._token = object()
        self._tasks: list[asyncio.Task[None]] = []
        self._closers: list[Callable[[], None]] = []
        self._places: dict[int, tuple[str | None, int | None]] = {}
        """Each connection's endpoint and node."""
        self._corked: dict[Line, list[Payload]] = {}
        """What has been recorded as sent, and not yet written."""
        self._causes: set[tuple[str, str]] = set()
        self._ends_plan = ends_plan
        self._began = time.monotonic()
        self._trace: list[tuple[int, Entry]] = []
        self._tail: deque[tuple[int, Entry]] = deque(maxlen=_KEPT_TAIL)
        self._bytes = 0
        self._judged = 0
        self._lost_before = lag.seconds_lost()
        self._grace = 0.0
        self._over = False
        self._changed = asyncio.Event()

    @property
    def now(self) -> float:
        return time.monotonic() - self._began

    @property
    def nearly_full(self) -> bool:
        """Whether the plan should stop building up state, to leave room for reading it back."""
        return self._bytes > _KEPT_BYTES // 8 or len(self._trace) > _KEPT_ENTRIES // 2

    def trace(self, upto: float = math.inf) -> list[Entry]:
        return [entry for index, entry in (*self._trace, *self._tail) if index <= upto]

    def note(
        self, conn: int, kind: Kind, data: Any, direction: Direction = "send", node: int | None = None
    ) -> list[Observed]:
        """`node` is for HTTP: a connection's is known."""
        label = None if node is None else self.rota.label(node)
        return self._record(Entry(self.now, conn, direction, kind, data, node=label), 0)

    def keep(self, task: asyncio.Task[None]) -> None:
        """Let a task run until the plan ends."""
        self._tasks.append(task)

    def on_close(self, closer: Callable[[], None]) -> None:
        self._closers.append(closer)

    def wake(self) -> None:
        """Have whoever waits look again, though nothing was recorded."""
        self._changed.set()

    def _record(self, entry: Entry, size: int) -> list[Observed]:
        if entry.kind != "http":
            entry.endpoint, entry.node = self._places.get(entry.conn, (self.venue.endpoint, entry.node))
        self._extend_deadlines()
        seen = self.monitors.feed(entry)
        self._bytes += size if entry.dir == "recv" else 0
        self.flooded |= self._bytes > _KEPT_BYTES or len(self._trace) >= _KEPT_ENTRIES
        if size > _SHOWN_FRAME_BYTES and entry.size is None:
            entry = replace(entry, kind="raw", data="(not kept)", binary=False, size=size)
        if not (self.flooded and self._over):
            (self._tail if self.flooded else self._trace).append((self.monitor.ledger.index, entry))
        self._take_stock()
        self._changed.set()
        return seen

    def _extend_deadlines(self) -> float:
        """The suite's own slowness must not make a server late. Returns all the time that has been added."""
        grace = min(lag.seconds_lost() - self._lost_before, _MOST_GRACE)
        for duty in self.monitor.ledger.duties if grace > self._grace else ():
            duty.due += grace - self._grace
        self._grace = grace
        return grace

    def _take_stock(self) -> None:
        violations = self.monitor.ledger.violations
        if len(violations) == self._judged:
            return
        self._over |= any(self._ends_plan(violation) for violation in violations[self._judged :])
        fresh = violations[self._judged :]
        del violations[self._judged :]
        for violation in fresh:
            if len(violations) < _KEPT_VIOLATIONS or (violation.rule, violation.cause) not in self._causes:
                self._causes.add((violation.rule, violation.cause))
                violations.append(violation)
        self._judged = len(violations)

    async def connect(self, venue: Venue, on_frame: Answerer, node: int | None = None) -> Line:
        """At the node whose turn it is, unless one is named."""
        number, started = len(self._places) + 1, self.now

        async def dial(node: int) -> Channel:
            nonlocal started
            self._places[number], started = (venue.endpoint, self.rota.label(node)), self.now
            lost = lag.seconds_lost()
            try:
                return await venue.nodes[node].connect()
            except Unreachable:
                if lag.seconds_lost() - lost < 1:
                    raise
            return await dial(node)  # The suite's own slowness may have run the handshake out of time.

        try:
            node, channel = await self.rota.reach(self.rota.for_connection() if node is None else node, dial)
        except Unreachable:
            self.note(number, "note", "unreachable")
            raise Over from None
        self._record(Entry(started, number, "send", "note", "open"), 0)
        transport = replace(venue.scope.survey.spec.transport, kind=venue.target.kind)  # type: ignore[arg-type]
        line = Line(channel, self.monitors[venue.endpoint].conns[number], transport, on_frame, node)
        line.reading = asyncio.create_task(self._read(line, venue.broadcasts))
        self.lines.append(line)
        return line

    async def _read(self, line: Line, broadcasts: Broadcasts) -> None:
        count = 0
        while line.open and not self._over:
            got = await line.channel.receive()
            if not line.open:
                return
            if isinstance(got, Closed):
                line.open, self.server_closed = False, got.reason
                if self.rota.is_a_death(got) and not (line.conn.closing or line.conn.excused):
                    line.lost = True
                    self.rota.losses["dropped"] += 1
                    self.note(line.conn.id, "note", "lost")
                line.received += self.note(
                    line.conn.id, "close", {"code": got.code, "reason": got.reason}, "recv"
                )
            elif isinstance(got, TooLong):
                self._record(Entry(self.now, line.conn.id, "recv", "raw", "(not read)", size=got.size), 0)
                self._hang_up(line, abruptly=True)
            else:
                if self.keeps_everything or not broadcasts.is_copy(self._token, line.conn.state, got):
                    await self._take(line, got, broadcasts)
                count += 1 + len(got) // 1000
                if count >= _FRAMES_AT_A_TIME:  # A flood must not starve the clock.
                    count = 0
                    await asyncio.sleep(0)

    async def _take(self, line: Line, payload: Payload, broadcasts: Broadcasts) -> None:
        entry = decode(line.transport, payload, self.now, line.conn.id, "recv")
        for seen in self._record(entry, len(payload)):
            if not seen.batch:
                broadcasts.note(self._token, payload, seen)
            if not self.flooded:
                line.received.append(seen)
                if seen.kind == "message":
                    line.frames.append(seen.frame)
            if line.on_frame and (answer := line.on_frame(line, seen)) is not None:
                await self.send(line, answer)

    async def send(self, line: Line, frame: Any) -> Observed | None:
        return await self.send_payload(line, encode(line.transport, frame))

    async def send_payload(self, line: Line, payload: Payload) -> Observed | None:
        """Returns the frame as the monitor saw it, or None if the connection has closed."""
        if not line.open:
            return None
        seen = self._record(decode(line.transport, payload, self.now, line.conn.id, "send"), len(payload))
        if line in self._corked:
            self._corked[line].append(payload)
        else:
            await self._write(line, payload)
        return seen[0]

    async def _write(self, line: Line, *payloads: Payload) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(WAIT_WITHOUT_DEADLINE):
                await line.channel.send(*payloads)

    @asynccontextmanager
    async def corked(self, line: Line) -> AsyncIterator[None]:
        """What is sent on the connection in this block goes out in one write, at the block's end.

        Waiting for anything, or dropping a connection, first writes what has been held so far.
        """
        if line in self._corked:
            yield
            return
        self._corked[line] = []
        try:
            yield
        finally:
            if held := self._corked.pop(line):
                await self._write(line, *held)

    async def _flush(self) -> None:
        for line in list(self._corked):
            if held := self._corked.get(line):
                self._corked[line] = []
                await self._write(line, *held)

    def stall(self, line: Line) -> None:
        line.stalled = True
        self.note(line.conn.id, "note", "stall")
        line.channel.stop_reading()
        if line.reading:
            line.reading.cancel()

    def _hang_up(self, line: Line, abruptly: bool) -> None:
        if line.open:
            line.open = False
            code = (1006 if abruptly else 1000) if line.transport.kind == "websocket" else None
            self.note(line.conn.id, "close", {"code": code, "reason": ""})

    async def drop(self, line: Line, abruptly: bool) -> None:
        await self._flush()
        self._hang_up(line, abruptly)
        await line.channel.close(abruptly or line.stalled)

    async def restart(self, abruptly: bool) -> None:
        await self._flush()
        self.restarts += 1
        self.note(0, "note", "restart")
        try:
            await self.venue.target.restart(abruptly)
        except CannotRun:
            self.note(0, "note", "unreachable")
            raise Over from None
        for line in self.lines:
            await self.drop(line, abruptly=True)

    async def until(self, condition: Callable[[], object], seconds: float) -> bool:
        """Wait for a condition, for at most this long. Raises `Over` if a violation ends the plan first."""
        ledger = self.monitor.ledger
        end = (
            self.now + (WAIT_WITHOUT_DEADLINE if math.isinf(seconds) else seconds) - self._extend_deadlines()
        )
        while True:
            limit = end + self._extend_deadlines()
            if self._over:
                raise Over
            if condition():
                return True
            if self.now >= limit:
                return False
            if any(self._corked.values()):
                await self._flush()
                continue
            wake = min(limit, ledger.duties.next_due() + 0.02)
            self._changed.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(wake - self.now):
                    await self._changed.wait()
            if ledger.duties.next_due() < self.now:
                await asyncio.sleep(0.01)  # Let in what arrived while this process was busy.
                self.note(0, "note", "end")

    async def while_owed(self, condition: Callable[[], object], conn: int | None = None) -> bool:
        """Wait for a condition, for as long as the server has time left to do something that it owes."""
        duties, started = self.monitor.ledger.duties, self.now

        def time_left(duty: Duty) -> float:
            end = max(duty.since, started) + WAIT_WITHOUT_DEADLINE if math.isinf(duty.due) else duty.due + 1
            return end - self.now

        def newest() -> Duty | None:
            self._extend_deadlines()
            owed = reversed(duties if conn is None else duties.on(conn))
            return next((duty for duty in owed if not duty.lazy and time_left(duty) > 0), None)

        while not condition() and (duty := newest()):
            await self.until(lambda: condition() or duty not in duties, time_left(duty))
        if self._over:
            raise Over
        return bool(condition())

    def fail(self, rule: str, conn: int, message: str, timed: bool = False, cause: str = "") -> None:
        self.monitor.ledger.failed(rule, conn, message, timed, cause)
        self._take_stock()

    async def close(self, abruptly: bool) -> None:
        for closer in self._closers:
            closer()
        for kept in self._tasks:
            kept.cancel()
        for line in self.lines:
            self._hang_up(line, abruptly)
            if line.reading:
                line.reading.cancel()
        self.monitors.finish()
        closing = (line.channel.close(abruptly or line.stalled) for line in self.lines)
        await uninterrupted(asyncio.gather(*closing, asyncio.gather(*self._tasks, return_exceptions=True)))
        for task in (*(line.reading for line in self.lines), *self._tasks):
            if task and task.done() and not task.cancelled():
                task.result()
