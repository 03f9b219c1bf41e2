"""One session's place in the cluster: taking its hold, writing under it, and letting it go."""

import asyncio
import time
from collections.abc import Coroutine, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sessionwire_server.cluster import store
from sessionwire_server.cluster.codec import codec_of
from sessionwire_server.cluster.stream import Stream
from sessionwire_server.errors import Deposed, Draining, Refusal, StoreError
from sessionwire_server.journal import Entry, Event, SessionRow, new_id
from sessionwire_server.sessions import Listener, Session
from sessionwire_server.sessions.feed import Feed
from sessionwire_server.sessions.holder import OPERATIONS
from sessionwire_server.sessions.presence import Presence

if TYPE_CHECKING:
    from sessionwire_server.cluster.node import Node


@dataclass
class _Attempt:
    """An operation in progress. Its first write is the point after which it must not be run again."""

    call_id: str | None
    may_repeat: bool = True
    running: tuple["Seat", object] | None = None
    """Where, and in which task."""


_attempt: ContextVar[_Attempt | None] = ContextVar("attempt", default=None)


class _AnnouncedFeed(Feed):
    """Other nodes know whether a client listens here."""

    def __init__(self, presence: Presence, key: str) -> None:
        super().__init__()
        self.clients: set[Listener] = set()
        self._presence = presence
        self._key = key

    def subscribe(self, listener: Listener) -> None:
        super().subscribe(listener)
        if listener not in self.clients and not isinstance(getattr(listener, "__self__", None), Stream):
            self.clients.add(listener)
            self._presence.enter(self._key)

    def unsubscribe(self, listener: Listener) -> None:
        super().unsubscribe(listener)
        if listener in self.clients:
            self.clients.remove(listener)
            self._presence.leave(self._key)


class Seat:
    def __init__(self, node: "Node", session: Session) -> None:
        self.session = session
        self.stream = Stream(node, session)
        self.changing = asyncio.Lock()
        """Held while the hold is taken, or given up in the store."""
        self._node = node
        self._key = f"heard:{session.id}"
        self.feed = _AnnouncedFeed(node.presence, self._key)
        self._operations = 0
        self._used = time.monotonic()

    @property
    def is_heard(self) -> bool:
        return bool(self.feed.clients) or self._node.presence.elsewhere(self._key)

    # Operations.

    async def perform(self, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        """Do it here or have the holder do it, going on to the next holder if this one is lost."""
        outer = _attempt.get()
        if outer and outer.running == (self, asyncio.current_task()):  # a part of another operation
            return await OPERATIONS[name](self.session, *args, **kwargs)
        node, stream, call_id = self._node, self.stream, new_id()
        sent = False
        while True:
            if not stream.held and stream.holder is None:
                await self.take()
            if stream.held:
                attempt = _Attempt(call_id if sent else None)
                try:
                    return await self._operate(name, args, kwargs, attempt, again=sent)
                except Deposed:
                    if not attempt.may_repeat:
                        raise
                    continue
            if holder := stream.holder:
                codec, again, sent = codec_of(name), sent, True
                body = codec.write_arguments(args, kwargs)
                try:
                    answer = await node.calls.ask(holder, self.session.id, name, call_id, again, body=body)
                except Deposed:
                    stream.holder = None
                else:
                    if not stream.in_step:
                        with suppress(StoreError):
                            await stream.refresh()
                    return codec.read_result(answer)
            await asyncio.sleep(node.beat / 50)

    async def serve(self, name: str, body: str, call_id: str, *, again: bool) -> str:
        codec = codec_of(name)
        try:
            result = await self._operate(name, *codec.read_arguments(body), _Attempt(call_id), again=again)
        except Draining:
            self.rest(0)
            await self._node.disown(self.session.id)
            raise Deposed from None
        return codec.write_result(result)

    async def _operate(
        self, name: str, args: Sequence[Any], kwargs: Mapping[str, Any], attempt: _Attempt, *, again: bool
    ) -> Any:
        self._operations += 1
        attempt.running = self, asyncio.current_task()
        token = _attempt.set(attempt)
        try:
            if again and await self._node.database.read(
                lambda sql: store.has_receipt(sql, attempt.call_id or "")
            ):
                if codec_of(name).has_result:
                    raise StoreError("this was done, but its answer was lost with the node that did it")
                return None
            return await OPERATIONS[name](self.session, *args, **kwargs)
        finally:
            _attempt.reset(token)
            attempt.call_id = attempt.running = None  # a run that it began has a copy of the context
            self._operations -= 1
            self._used = time.monotonic()

    async def append(self, events: Sequence[Event], row: SessionRow | None, *, asked: bool) -> list[Entry]:
        """The fenced write. It is `asked` for unless it only tidies up ahead of an operation."""
        node, stream, session = self._node, self.stream, self.session
        if not stream.held:
            raise Deposed
        attempt = _attempt.get() if asked else None
        call_id = attempt.call_id if attempt and attempt.may_repeat else None
        mine = store.Hold(node.id, stream.epoch)
        try:
            entries = await node.host.journal.append(
                events, row, lambda sql: store.fence(sql, session.id, mine, call_id)
            )
        except StoreError as error:
            if mine.epoch == stream.epoch and (isinstance(error, Deposed) or not node.is_sure):
                self.lose()
            raise
        if attempt:
            attempt.may_repeat = False
        self._used = time.monotonic()
        if row:
            session.row = row
            if stream.held:
                stream.send_row()
        return entries

    async def briefly(self, operation: Coroutine[Any, Any, None]) -> None:
        """For what is not worth failing for, nor waiting for a takeover."""

        async def attempt() -> None:
            with suppress(Refusal):
                await operation

        await asyncio.wait([self._node.host.spawn(attempt())], timeout=self._node.patience)

    async def run_closed(self, message_id: str) -> None:
        """Wait for the end of a run that is not in flight here."""
        session, moved = self.session, self.stream.mirror.moved
        await self.stream.refresh()
        while session.row.open_run == message_id and (not self.stream.held or self.changing.locked()):
            moved.clear()
            with suppress(TimeoutError):  # a takeover by this node changes no mirror
                async with asyncio.timeout(self._node.beat):
                    await moved.wait()

    # The hold.

    async def take(self) -> None:
        """Take the hold if it is free, and close the run that its last holder left open."""
        node, stream, session = self._node, self.stream, self.session
        async with self.changing:
            if not stream.held:
                if session.run:  # from a hold that was lost
                    await session.run.ended()
                hold = await node.database.write(lambda sql: store.claim(sql, session.id, node.id))
                if hold.node != node.id:
                    stream.holder = hold.node
                    return
                await stream.take_up(hold.epoch)
                self._used = time.monotonic()
                node.held[session.id] = self
                stream.lead()
            async with session.lock:
                if session.run is None and session.row.open_run:
                    try:
                        await session.close_interrupted()
                    finally:
                        if stream.held:
                            session.go_idle()

    def rest(self, seconds: float) -> bool:
        """Stop holding if nothing has happened for so long. The store has yet to be told."""
        session = self.session
        if session.run or self._operations or session.lock.locked() or self.changing.locked():
            return False
        if not self.stream.held or time.monotonic() - self._used < seconds:
            return False
        self._step_down()
        self.stream.final = self.stream.epoch
        return True

    def lose(self) -> None:
        """Another node may have the session by now: stop its run, and then catch up as a mirror."""
        stream, session = self.stream, self.session
        if stream.held:
            stream.mirror.note(session.snapshot())
            self._step_down()
            stream.in_step = False
            if session.run:
                session.run.stop("shutdown")
            session.host.spawn(self._catch_up())

    def _step_down(self) -> None:
        self.stream.follow()
        del self._node.held[self.session.id]

    async def _catch_up(self) -> None:
        if run := self.session.run:
            await run.ended()
        self.stream.look()
