"""Where a thread is read and changed, one change at a time, and kept moving while it is busy."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from weakref import WeakValueDictionary

from sessionwire_server.chores import Chores
from sessionwire_server.errors import Refusal, StoreError
from sessionwire_server.journal.changes import EVENTS
from sessionwire_server.review import turns
from sessionwire_server.review.limits import ReviewRefusal
from sessionwire_server.review.store import Stale, ThreadStore, busy
from sessionwire_server.review.transcript import Transcript
from sessionwire_server.review.view import View
from sessionwire_server.review.watch import PACE_SECONDS, last_shown
from sessionwire_server.sessions import Sessions

_TRANSCRIPTS_KEPT = 32
_RECHECK_SECONDS = 5
"""A full disk ends a run, and later gets room again, with no write to say so."""


class Desk:
    def __init__(self, sessions: Sessions, store: ThreadStore) -> None:
        self._sessions = sessions
        self._store = store
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._transcripts: OrderedDict[str, Transcript] = OrderedDict()
        self._driven = Chores(sessions, "thread", busy, self._drive)

    async def recover(self) -> None:
        database = self._sessions.journal.database
        # A server that is alone knows that these turns are over, and says so from its first answer.
        for thread_id in () if database.shared else await database.read(busy):
            with suppress(Refusal):  # it is tried again
                await self.change(thread_id)
        await self._driven.recover()

    async def read(self, thread_id: str) -> View:
        record = await self._store.load(thread_id)
        session = await self._sessions.get(record.thread.session_id)
        kept = self._transcripts
        transcript = kept.setdefault(thread_id, Transcript(self._sessions.journal, thread_id, session.id))
        kept.move_to_end(thread_id)
        for old in [each for each in kept if each not in self._driven][:-_TRANSCRIPTS_KEPT]:
            del kept[old]
        await transcript.catch_up()
        if record.is_busy:
            await self._sessions.permissions.catch_up()
        return View(record, transcript, session)

    async def change(self, thread_id: str, edit: Callable[[View], Awaitable[None]] | None = None) -> View:
        """`edit` changes the record and saves it. It is called again if another server got in first."""
        async with self._locks.setdefault(thread_id, asyncio.Lock()):
            while True:
                with suppress(Stale):
                    view = await self.read(thread_id)
                    self._keep_moving(view)
                    await turns.advance(self._store, view)
                    if edit is None:
                        return view
                    await edit(view)
                    break
            self._keep_moving(view)
            try:
                await turns.advance(self._store, view)
            except (Stale, StoreError):  # the edit is stored, and the rest will follow
                return await self.read(thread_id)
            return view

    def _keep_moving(self, view: View) -> None:
        if view.record.is_busy:
            self._driven.start(view.record.id)

    async def _drive(self, thread_id: str) -> None:
        with suppress(ReviewRefusal):  # it was deleted
            session_id = await self._store.session_id(thread_id)
            while True:
                seen = await last_shown(self._sessions.journal, session_id)
                if not (await self.change(thread_id)).record.is_busy:
                    return
                with suppress(TimeoutError):
                    async with asyncio.timeout(_RECHECK_SECONDS):
                        await self._appended(session_id, seen)

    async def _appended(self, session_id: str, seen: int) -> None:
        journal = self._sessions.journal
        while True:
            changed = journal.changes.next(EVENTS)
            if await last_shown(journal, session_id) > seen:
                return
            await asyncio.sleep(PACE_SECONDS)
            await changed.wait()
