"""This server as a member of the cluster: its lease, and what it does when others come and go."""

import asyncio
import logging
import time
import weakref
from collections import deque
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, nullcontext, suppress
from typing import Any

from sessionwire_protocol import SessionsChangedEvent
from sessionwire_server.cluster import store
from sessionwire_server.cluster.broadcasts import Broadcasts
from sessionwire_server.cluster.calls import Calls
from sessionwire_server.cluster.post import Post
from sessionwire_server.cluster.presence import SharedPresence
from sessionwire_server.cluster.seat import Seat
from sessionwire_server.errors import Deposed, Refusal, StoreError
from sessionwire_server.journal.database import Sql
from sessionwire_server.sessions import Session, Sessions
from sessionwire_server.sessions.holder import OPERATIONS

_BEATS_PER_LEASE = 8

logger = logging.getLogger("sessionwire")


class Node:
    """One lease covers all that a node holds, so renewing it costs the same however much that is."""

    def __init__(self, host: Sessions) -> None:
        settings = host.settings
        self.host = host
        self.database = host.journal.database
        self.id = self.database.node
        self.beat = settings.lease / _BEATS_PER_LEASE
        self.patience = settings.lease / 4
        """How long a reader waits for a silent holder."""
        self.held: dict[str, Seat] = {}
        self.members: set[str] = set()
        self.post = Post(self.database.bus)
        self.presence = host.presence = SharedPresence(self.post)
        self.calls = Calls(host, self.post, self._serve)
        self.broadcasts = Broadcasts(host.broadcasts, self.post, self.may_speak)
        self._lease = settings.lease
        # An agent's process is worth coming back to, so its session stays where that is.
        self._linger = settings.agent_idle if settings.agent else settings.lease
        self._seats: weakref.WeakValueDictionary[str, Seat] = weakref.WeakValueDictionary()
        self._collected: deque[str] = deque()
        self._resting: list[tuple[str, int]] = []
        self._mending: dict[str, asyncio.Task[None]] = {}
        self._renewed = self._in_touch_since = -float("inf")
        self._kept_quiet = False
        self._hurry = asyncio.Event()
        self.post.on("stream", self._streamed)
        self.post.on("hello", self._greeted)
        self.post.on("lapse", lambda node, _: self._missed(node))
        self.post.on("bye", lambda *_: self._hurry.set())

    @property
    def is_sure(self) -> bool:
        """Whether the lease is certain to be in force. Only the store's fence is relied on for writes."""
        return time.monotonic() < self._renewed + self._lease

    def may_speak(self) -> bool:
        """What a node that may have been replaced leaves unsaid, the others are later told to look up."""
        self._kept_quiet |= not (is_sure := self.is_sure)
        return is_sure

    def summary(self) -> dict[str, object]:
        return {"node": self.id, "nodes": sorted(self.members), "held": len(self.held)}

    def seat(self, session: Session) -> Seat:
        seat = self._seats[session.id] = Seat(self, session)
        return seat

    def enter_while_alive(self, session: Session, key: str) -> None:
        self.presence.enter(key)
        weakref.finalize(session, self._collected.append, key)  # which may run in any thread

    @asynccontextmanager
    async def joined(self) -> AsyncIterator[None]:
        stop_listening = self.post.listen(self._missed)
        tasks = [asyncio.create_task(self.post.deliver())]
        try:
            await self._beat()
            self.post.send("hello", False)
            await asyncio.gather(*self._mending.values())
            tasks.append(asyncio.create_task(self._keep_beating()))
            yield
        finally:
            stop_listening()
            for task in tasks:
                task.cancel()
            with suppress(StoreError, TimeoutError):
                async with asyncio.timeout(self.patience):
                    await self.post.flush()
                    await self.database.write(lambda sql: store.remove(sql, self.id))
                    self.post.send("bye")
                    await self.post.flush()

    async def disown(self, session_id: str) -> None:
        """Unless this node holds the session, see that the store does not say so."""

        def release(sql: Sql) -> None:
            store.release(sql, self.id, [(session_id, hold.epoch)])

        hold = await self.database.read(lambda sql: store.hold(sql, session_id))
        seat = self._seats.get(session_id)
        async with seat.changing if seat else nullcontext():
            if hold.node == self.id and session_id not in self.held:
                await self.database.write(release)

    # The beat.

    async def _keep_beating(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(self.beat):
                    await self._hurry.wait()
            self._hurry.clear()
            try:
                await self._beat()
            except Exception as error:
                is_bug = not isinstance(error, StoreError)
                logger.warning("this node's lease was not renewed: %s", error, exc_info=is_bug)
                if not self.is_sure:
                    self._lose_all()
                    lost = StoreError("the store cannot be reached; this may or may not have been done")
                    self.calls.fail(self.calls.waiting.values(), lost)

    async def _beat(self) -> None:
        while self._collected:
            self.presence.leave(self._collected.popleft())
        linger = 0 if self.host.draining else self._linger
        self._resting += [
            (key, seat.stream.epoch) for key, seat in list(self.held.items()) if seat.rest(linger)
        ]
        asked, heard_of = list(self.calls.waiting.values()), self.members | self.presence.others.keys()
        was_member = bool(self.members)

        if not await self._renew() and was_member:
            logger.warning("this node was given up for dead, and has lost the sessions that it held")
            self._lose_all()
            self._kept_quiet = True
            self._missed(None)
        if self._kept_quiet and self.is_sure:
            self._kept_quiet = False
            self.post.send("lapse")
        elif len(self.members) > 1:
            self.post.send("beat")  # a lost message is noticed by the one after it
        if gone := heard_of - self.members:
            for node in gone:
                self.presence.others.pop(node, None)
            self._look_at_all()
        self.calls.fail([question for question in asked if question.node not in self.members], Deposed())
        self.calls.repeat()
        await self._sweep()

    async def _renew(self) -> bool:
        """When the database was away for all, each node gives the others half a lease to come back."""
        began, half = time.monotonic(), self._lease / 2

        def renew(sql: Sql) -> tuple[bool, set[str]]:
            now = time.monotonic()
            reap = now - self._renewed < half <= now - self._in_touch_since
            kept = store.renew(sql, self.id, round(self._lease * 1000))
            store.release(sql, self.id, self._resting)
            return kept, store.members(sql, reap=reap)

        kept, self.members = await self.database.write(renew)
        if time.monotonic() - self._renewed >= half:
            self._in_touch_since = time.monotonic()
        self._renewed, self._resting = began, []
        return kept

    async def _sweep(self) -> None:
        """Take over every open run that no node is running."""
        running = await self.database.read(store.open_runs)
        self.broadcasts.check(running)
        for session_id, holder in running.items():
            seat = self.held.get(session_id)
            is_orphan = holder in (None, self.id) and not (seat and seat.session.run)
            if is_orphan and session_id not in self._mending and not self.host.draining:
                self._mending[session_id] = self.host.spawn(self._mend(session_id))

    async def _mend(self, session_id: str) -> None:
        try:
            with suppress(StoreError):  # the next beat tries again
                if (session := await self.host.find(session_id)) and session.seat:
                    await session.seat.take()
        finally:
            del self._mending[session_id]

    def _lose_all(self) -> None:
        for seat in list(self.held.values()):
            seat.lose()

    # What other nodes say.

    def _streamed(self, node: str, body: str, session_id: str, *fields: Any) -> Awaitable[None] | None:
        seat = self._seats.get(session_id)
        # A run whose hold was lost has its last word before the new holder is listened to.
        return seat.stream.receive(node, body, *fields) if seat and not seat.session.run else None

    async def _serve(
        self, node: str, body: str, repeated: bool, session_id: str, name: str | None, *fields: Any
    ) -> str:
        """An operation, or with no name a mirror's question of where the session stands."""
        seat = self.held.get(session_id)
        if seat is None or seat.changing.locked():
            await self.disown(session_id)  # which also waits for a claim that is under way
            seat = self.held.get(session_id)
        if seat is None or not self.is_sure:
            raise Deposed
        if name is None:
            seat.stream.answer(node, *fields)
            return ""
        if name not in OPERATIONS:
            raise Refusal("the node that holds this session cannot do that: run one version on all nodes")
        call_id, again = fields
        return await seat.serve(name, body, call_id, again=again or repeated)

    def _missed(self, node: str | None) -> None:
        self.post.send("hello", True, to=node)
        self.broadcasts.publish_here(SessionsChangedEvent())
        self._look_at_all()

    def _greeted(self, node: str, body: str, has_missed: bool) -> None:
        self.presence.retell(node)
        self.broadcasts.retell(node, (seat.session for seat in self.held.values()))
        if has_missed:  # it may not have known what to send here
            self._look_at_all()

    def _look_at_all(self) -> None:
        for seat in list(self._seats.values()):
            if not seat.stream.held and not seat.session.run:
                seat.stream.look()
