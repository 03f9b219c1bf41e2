"""Following a session, or a subagent, from a given `seq`.

Each notes how far the history reaches and starts listening, with no wait in between. The history up to
that point is read later, into a place kept for it in the outbox, so nothing is lost, repeated or reordered.
"""

from sessionwire_protocol import AttachedEvent, ReplayEvent, SubagentEventsEvent, encode
from sessionwire_server.sessions import Frame, Session
from sessionwire_server.surfaces.core.decoding import PROTOCOL_VERSION
from sessionwire_server.surfaces.core.reload import RUNNING_VERSION
from sessionwire_server.surfaces.outbox import Outbox


class Subscription:
    def __init__(self, session: Session, from_seq: int, outbox: Outbox) -> None:
        self.session = session
        self._from_seq = from_seq
        self._outbox = outbox
        head, snapshot = session.head, session.snapshot()

        async def replay() -> str:
            return encode(ReplayEvent(events=[*await session.history(from_seq, head), *snapshot]))

        attached = AttachedEvent(
            protocol_version=PROTOCOL_VERSION,
            session_id=session.id,
            cwd=session.row.cwd,
            head=head,
            pim_version=RUNNING_VERSION,
            pi_version=session.host.agent.info.version,
        )
        outbox.put(encode(attached))
        outbox.put_deferred(replay)
        session.feed.subscribe(self._forward)

    def end(self) -> None:
        self.session.feed.unsubscribe(self._forward)

    def _forward(self, frame: Frame) -> None:
        if frame.durable is None or frame.durable.seq > self._from_seq:
            self._outbox.put(frame.text)


class Watch:
    """It passes on durable events only."""

    def __init__(self, call_id: str, child: Session, from_seq: int, outbox: Outbox) -> None:
        self.call_id = call_id
        self._child = child
        self._from_seq = from_seq
        self._outbox = outbox
        head = child.head

        async def backlog() -> str:
            return encode(SubagentEventsEvent(call_id=call_id, events=[*await child.history(from_seq, head)]))

        if head > from_seq:
            outbox.put_deferred(backlog)
        child.feed.subscribe(self._forward)

    def end(self) -> None:
        self._child.feed.unsubscribe(self._forward)

    def _forward(self, frame: Frame) -> None:
        if frame.durable and frame.durable.seq > self._from_seq:
            self._outbox.put(encode(SubagentEventsEvent(call_id=self.call_id, events=[frame.durable])))
