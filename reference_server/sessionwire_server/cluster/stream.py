"""What a holder tells the mirrors of its session, and how a mirror keeps up.

Within an epoch the holder numbers its messages. A mirror that misses one shows nothing more until it has
been sent the whole state, so its listeners never get a stream with a hole in it.
"""

import asyncio
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, cast

from sessionwire_protocol import ReplayEvent, SessionStatus, StreamEvent, encode
from sessionwire_server.cluster import store
from sessionwire_server.cluster.mirror import Mirror, read_event
from sessionwire_server.errors import Deposed, StoreError
from sessionwire_server.journal import SessionRow
from sessionwire_server.sessions import Frame, Session, projection

if TYPE_CHECKING:
    from sessionwire_server.cluster.node import Node


class Stream:
    def __init__(self, node: "Node", session: Session) -> None:
        self.mirror = Mirror(session)
        self.held = False
        self.holder: str | None = None
        """The other node that was last known to hold the session."""
        self.epoch = 0
        self.final = 0
        """The latest epoch that is known to be over, and to be shown here whole."""
        self.in_step = True
        self._node = node
        self._session = session
        self._key = f"open:{session.id}"
        self._count = 0
        self._looking = asyncio.Lock()
        self._next_look: asyncio.Task[None] | None = None
        node.enter_while_alive(session, self._key)

    # On the holder.

    def lead(self) -> None:
        self.held, self.holder, self.in_step, self._count = True, None, True, 0
        self._session.feed.subscribe(self._relay)
        self._send_state()

    def follow(self) -> None:
        self.held = False
        self._session.feed.unsubscribe(self._relay)

    def send_row(self) -> None:
        self._count += 1
        if self._is_wanted():
            self._send("row", asdict(self._session.row))

    def answer(self, node: str, epoch: int) -> None:
        """For a mirror that is in step with this epoch, it is enough to say how far that has come."""
        if epoch == self.epoch:
            self._send("mark", to=node)
        else:
            self._send_state(node)

    def _relay(self, frame: Frame) -> None:
        self._count += 1
        if self._is_wanted():
            self._send("frame", body=frame.text)

    def _is_wanted(self) -> bool:
        return self._node.presence.elsewhere(self._key) and self._node.may_speak()

    def _send_state(self, node: str | None = None) -> None:
        if node or self._is_wanted():
            session = self._session
            snapshot = encode(ReplayEvent(events=session.snapshot()))
            self._send("state", asdict(session.row), session.head, session.status, body=snapshot, to=node)

    def _send(self, kind: str, *fields: Any, body: str = "", to: str | None = None) -> None:
        about = (self._session.id, self.epoch, self._count)
        self._node.post.send("stream", *about, kind, *fields, body=body, to=to)

    # On a mirror.

    async def receive(self, node: str, body: str, epoch: int, count: int, kind: str, *fields: Any) -> None:
        if self.held or epoch < self.epoch or epoch <= self.final:
            return
        self.holder = node
        expected = self._count + (kind in ("frame", "row"))
        if self.in_step and (epoch, count) == (self.epoch, expected):
            self._count = count
            if kind == "frame":
                self.mirror.show(read_event(body))
            elif kind == "row":
                self.mirror.set_row(SessionRow(**fields[0]))
                self._check_read()
        elif kind == "state":
            self.epoch, self.in_step = epoch, False
            snapshot = cast(ReplayEvent, read_event(body)).events
            try:
                if await self._jump(epoch, SessionRow(**fields[0]), fields[1], fields[2], *snapshot):
                    self.in_step, self._count = True, count
            except StoreError:
                self.look()
        elif self.in_step:
            self.in_step = False
            self.look()

    def look(self) -> asyncio.Task[None]:
        """Find out where the session stands now. Those who ask before that begins share it."""
        if self._next_look is None:
            self._next_look = self._node.host.spawn(self._look())
        return self._next_look

    async def refresh(self) -> None:
        """Show all that has happened until now, or, if the holder is silent, all that was stored."""
        if self.held and self._node.is_sure:
            return
        if not (await asyncio.wait([self.look()], timeout=self._node.patience))[0] and not self.held:
            epoch, (row, head) = self.epoch, await self._stored()
            if head > self._session.head and not self.held:
                self.in_step = False
                await self._jump(epoch, row, head, self._status_for(row))
                self.look()

    async def take_up(self, epoch: int) -> None:
        """Show what earlier holders stored, now that this node has claimed the session."""
        self.epoch, self.in_step = epoch, False
        if self.final != epoch - 1:
            row, head = await self._stored()
            await self._jump(epoch, row, head, self._status_for(row))

    async def _look(self) -> None:
        async with self._looking:
            self._next_look = None
            while True:
                with suppress(StoreError):
                    if await self._try_look():
                        return
                await asyncio.sleep(self._node.beat / 10)

    async def _try_look(self) -> bool:
        node, session = self._node, self._session
        hold = await self._hold()
        if self.held:
            return hold.epoch < self.epoch or hold == (node.id, self.epoch)  # if not, the next beat lets go
        if hold.node and hold.node != node.id:
            try:
                await node.calls.ask(hold.node, session.id, None, self.epoch if self.in_step else -1)
            except Deposed:
                return False
            return self.in_step
        if hold.node:  # this node is in the middle of taking it, or of letting it go
            await node.disown(session.id)
            return self.held
        if hold.epoch > self.final:
            row, head = await self._stored()
            if await self._hold() != hold or not await self._jump(
                hold.epoch, row, head, self._status_for(row)
            ):
                return False
            self.epoch = self.final = hold.epoch
            self.holder = None
        self.in_step = self.in_step or self.epoch == self.final
        return self.in_step

    async def _hold(self) -> store.Hold:
        return await self._node.database.read(lambda sql: store.hold(sql, self._session.id))

    async def _stored(self) -> tuple[SessionRow, int]:
        session, journal = self._session, self._node.host.journal
        return await journal.session(session.id) or session.row, await projection.head(journal, session.id)

    def _status_for(self, row: SessionRow) -> SessionStatus:
        if row.open_run is None:
            return "idle"
        return "thinking" if self._session.status == "idle" else self._session.status

    async def _jump(
        self, epoch: int, row: SessionRow, head: int, status: SessionStatus, *snapshot: StreamEvent
    ) -> bool:
        """False if something newer came while the history was being read."""
        session = self._session
        missed = await session.history(session.head, head) if session.feed.has_listeners else []
        if self.held or epoch < self.epoch or epoch <= self.final:
            return False
        self.mirror.jump(row, missed, head, status, snapshot)
        self._check_read()
        return True

    def _check_read(self) -> None:
        """A run can end before its holder has heard of a listener here."""
        session = self._session
        if session.row.unread and session.feed.has_listeners and session.row.parent_id is None:
            session.host.spawn(session.mark_read())
