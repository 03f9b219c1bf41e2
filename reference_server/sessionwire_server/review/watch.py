"""Following a thread in the store, whichever server changes it."""

import asyncio
from collections.abc import AsyncGenerator

import sessionwire_protocol as wire
from sessionwire_protocol import encode
from sessionwire_server.journal import Journal
from sessionwire_server.journal.changes import EVENTS, any_of
from sessionwire_server.review import transcript
from sessionwire_server.review.limits import ReviewRefusal
from sessionwire_server.review.store import Marks, ThreadStore, topic
from sessionwire_server.sessions import Sessions

PACE_SECONDS = 0.01
"""Every session's appends wake a follower, so it rests this long after finding that one was not for it."""
_SHOWN = (*transcript.TYPES, "MODEL_CHANGED", "THINKING_LEVEL_CHANGED")


async def last_shown(journal: Journal, session_id: str) -> int:
    """The last of the session's entries that a thread's state depends on."""
    last = await journal.read(session_id, types=_SHOWN, reverse=True, limit=1)
    return last[0].sequence if last else 0


class ThreadWatch:
    """Every change after `open`. While `frames` is read, it counts as somebody who can give permission."""

    def __init__(
        self, sessions: Sessions, store: ThreadStore, thread_id: str, session_id: str, marks: Marks, last: int
    ) -> None:
        self._sessions = sessions
        self._store = store
        self.thread_id = thread_id
        self._session_id = session_id
        self._marks = marks
        self._last = last

    @classmethod
    async def open(cls, sessions: Sessions, store: ThreadStore, thread_id: str) -> "ThreadWatch":
        session_id = await store.session_id(thread_id)
        await sessions.permissions.catch_up()
        last = await last_shown(sessions.journal, session_id)
        return cls(sessions, store, thread_id, session_id, await store.marks(thread_id), last)

    async def frames(self) -> AsyncGenerator[str, None]:
        """It ends when the thread is deleted."""
        changes, asked = self._sessions.journal.changes, asyncio.Event()
        unwatch = self._sessions.permissions.watch(lambda _: asked.set(), self._session_id)
        try:
            while True:
                wakers = [changes.next(topic(self.thread_id)), changes.next(EVENTS), asked]
                was_asked = asked.is_set()
                asked.clear()
                news = await self._news(was_asked)
                for frame in news:
                    yield frame
                if not news:
                    await asyncio.sleep(PACE_SECONDS)
                await any_of(wakers)
        except ReviewRefusal:
            yield encode(wire.ThreadUpdatedEvent(thread_id=self.thread_id))
            yield encode(wire.AgentUpdatedEvent(thread_id=self.thread_id))
        finally:
            unwatch()

    async def _news(self, was_asked: bool) -> list[str]:
        thread_id, old = self.thread_id, self._marks
        new, last = (
            await self._store.marks(thread_id),
            await last_shown(self._sessions.journal, self._session_id),
        )
        frames = await self._store.moves(thread_id, old.moves, new.moves) if new.moves > old.moves else []
        if new.thread > old.thread:
            frames.append(encode(wire.ThreadUpdatedEvent(thread_id=thread_id)))
        if new.work > old.work or last > self._last or was_asked:
            frames.append(encode(wire.AgentUpdatedEvent(thread_id=thread_id)))
        self._marks, self._last = new, last
        return frames
