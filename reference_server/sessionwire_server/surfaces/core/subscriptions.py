"""Following a session, or a subagent, from a given `seq`.

Each notes how far the history reaches and starts listening, with no wait in between. The history up to
that point is read a page at a time, into a place kept for it in the outbox, and live frames wait behind it.
So nothing is lost, repeated or reordered.

If too many live frames gather there, they are taken back, and the replay runs on to a later point instead.
The journal has the durable ones, and a later snapshot stands for the rest.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator

from sessionwire_protocol import (
    AttachedEvent,
    DurableEvent,
    ReplayEvent,
    StreamEvent,
    SubagentEventsEvent,
    encode,
)
from sessionwire_server.sessions import Frame, Session, projection
from sessionwire_server.surfaces.core.decoding import PROTOCOL_VERSION
from sessionwire_server.surfaces.core.reload import RUNNING_VERSION
from sessionwire_server.surfaces.outbox import CAPACITY, Outbox

_MAX_WAITING = CAPACITY // 4
_MAX_WAITING_FRAMES = 10_000

_being_read: dict[tuple[Session, int, int], asyncio.Task[list[DurableEvent]]] = {}


class _Follower(ABC):
    def __init__(self, session: Session, from_seq: int, outbox: Outbox) -> None:
        self.session = session
        self._from_seq = from_seq
        self._outbox = outbox
        self._replaying = True
        self._mark()
        outbox.put_stream(self._replay())
        session.feed.subscribe(self._forward)

    def end(self) -> None:
        self.session.feed.unsubscribe(self._forward)

    @abstractmethod
    def _snapshot(self) -> list[StreamEvent]:
        """What follows the history, as things stand."""

    @abstractmethod
    def _batch(self, events: list[StreamEvent]) -> str:
        """A frame of the replay."""

    @abstractmethod
    def _live(self, frame: Frame) -> str | None:
        """What to send for a live frame."""

    def _mark(self) -> None:
        """Make this the point where the replay ends and the live frames begin."""
        self._head, self._ending = self.session.head, self._snapshot()
        self._waiting = self._waiting_frames = 0
        self._outrun = False

    async def _replay(self) -> AsyncIterator[str]:
        after = self._from_seq
        while True:
            page = await _page(self.session, after, self._head)
            after = page[-1].seq if page else max(after, self._head)
            if self._outrun and after >= self._head:
                self._mark()
            if after >= self._head:
                break
            if page:
                yield self._batch([*page])
        last, self._ending, self._replaying = [*page, *self._ending], [], False
        if last:
            yield self._batch(last)

    def _forward(self, frame: Frame) -> None:
        if self._outrun or (frame.durable and frame.durable.seq <= self._from_seq):
            return
        if (text := self._live(frame)) is None:
            return
        if self._replaying:
            self._waiting += len(text)
            self._waiting_frames += 1
            self._outrun = self._waiting > _MAX_WAITING or self._waiting_frames > _MAX_WAITING_FRAMES
        if self._outrun:
            self._outbox.withdraw(self)
        else:
            self._outbox.put(text, self)


class Subscription(_Follower):
    def __init__(self, session: Session, from_seq: int, outbox: Outbox) -> None:
        attached = AttachedEvent(
            protocol_version=PROTOCOL_VERSION,
            session_id=session.id,
            cwd=session.row.cwd,
            head=session.head,
            pim_version=RUNNING_VERSION,
            pi_version=session.host.agent.info.version,
        )
        outbox.put(encode(attached))
        super().__init__(session, from_seq, outbox)

    def _snapshot(self) -> list[StreamEvent]:
        return self.session.snapshot()

    def _batch(self, events: list[StreamEvent]) -> str:
        return _filled(ReplayEvent(events=[]), events)

    def _live(self, frame: Frame) -> str:
        return frame.text


class Watch(_Follower):
    """It passes on durable events only."""

    def __init__(self, call_id: str, child: Session, from_seq: int, outbox: Outbox) -> None:
        self.call_id = call_id
        super().__init__(child, from_seq, outbox)

    def _snapshot(self) -> list[StreamEvent]:
        return []

    def _batch(self, events: list[StreamEvent]) -> str:
        return _filled(SubagentEventsEvent(call_id=self.call_id, events=[]), events)

    def _live(self, frame: Frame) -> str | None:
        return self._batch([frame.durable]) if frame.durable else None


async def _page(session: Session, after: int, through: int) -> list[DurableEvent]:
    """Clients that lost the server together come back for the same page, and share one reading of it."""
    if after >= through:
        return []
    if (key := (session, after, through)) not in _being_read:
        host = session.host
        _being_read[key] = host.spawn(projection.page(host.journal, session.id, after, through))
        _being_read[key].add_done_callback(lambda _: _being_read.pop(key))
    return await asyncio.shield(_being_read[key])


def _filled(empty: ReplayEvent | SubagentEventsEvent, events: list[StreamEvent]) -> str:
    """The frame with these events in its list. They are valid, and the list would look at each twice more."""
    before, _, after = encode(empty).rpartition("[]")
    return f"{before}[{','.join(map(encode, events))}]{after}"
