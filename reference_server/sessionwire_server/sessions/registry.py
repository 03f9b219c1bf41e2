"""All of a server's sessions, and what they share."""

import asyncio
import re
from collections.abc import Coroutine
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import UUID, uuid5
from weakref import WeakValueDictionary

from sessionwire_protocol import MISSING, SessionsChangedEvent, SessionSummaryView
from sessionwire_server.agents import Agent
from sessionwire_server.errors import Refusal, StoreError
from sessionwire_server.files import FileStore
from sessionwire_server.journal import Journal, SessionRow, new_id, now_ms
from sessionwire_server.metrics import Metrics
from sessionwire_server.sessions import ancestry, projection, records
from sessionwire_server.sessions.feed import Feed
from sessionwire_server.sessions.models import default_thinking
from sessionwire_server.sessions.permissions import Permissions
from sessionwire_server.sessions.presence import Presence
from sessionwire_server.sessions.run import Run
from sessionwire_server.sessions.session import Session
from sessionwire_server.settings import Settings
from sessionwire_server.text import shorten
from sessionwire_server.workspace import Workspace

if TYPE_CHECKING:
    from sessionwire_server.cluster import Node

_CATALOGUE_DELAY_SECONDS = 0.5
_CALL_ID = re.compile(r"[A-Za-z0-9_-]{1,128}")
_CHOSEN_ID = re.compile(r"[A-Za-z0-9_-]{1,120}")  # it names a folder, and a dot marks a subagent
_CREATIONS = UUID("6d1f0a52-3c7b-4e19-9a44-0b5e8c2d7f31")

T = TypeVar("T")


class Sessions:
    def __init__(
        self,
        journal: Journal,
        files: FileStore,
        workspace: Workspace,
        agent: Agent,
        settings: Settings | None = None,
    ) -> None:
        self.journal = journal
        self.files = files
        self.workspace = workspace
        self.agent = agent
        self.settings = settings or Settings()
        self.draining = False
        """The server is about to stop, so no new run may begin."""
        self.node: Node | None = None
        """This server's membership of a cluster, if others may share its store."""
        self.presence = Presence()
        self.permissions = Permissions(self)
        self.metrics = Metrics()
        self.broadcasts = Feed()
        """What every connection hears, attached or not."""
        # A session is in memory for as long as a connection or a run refers to it, and there only once.
        self._open: WeakValueDictionary[str, Session] = WeakValueDictionary()
        self._loading: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._entered = AsyncExitStack()
        self._catalogue_timer: asyncio.TimerHandle | None = None

    async def recover(self) -> None:
        """Close the runs that no process is running, and enter an agent that is a context manager."""
        if self.node:
            await self._entered.enter_async_context(self.node.joined())
        else:
            for row in await self.journal.unfinished():
                await self.find(row.id)
        if isinstance(self.agent, AbstractAsyncContextManager):
            await self._entered.enter_async_context(self.agent)

    async def drain(self, seconds: float) -> None:
        """Begin no more runs, give those in flight this long to end, and then stop them."""
        self.draining = True
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while runs := self._runs():
                    await runs[0].ended()
        await self._stop_runs()

    async def close(self) -> None:
        """Stop every run, keeping what it has written, and let go of the store."""
        self.draining = True
        await self._stop_runs()
        self._cancel_tasks()
        try:
            await self._entered.aclose()
        finally:
            self._cancel_tasks()  # those that other nodes asked for meanwhile
            await self.journal.close()

    async def create(self, cwd: str | None = None, like: str | None = None) -> Session:
        template = await self.journal.session(like) if like else None
        directory = self.workspace.directory(cwd or (template.cwd if template else self.workspace.root))
        if template:
            row = _new_row(new_id(), directory, template.model, template.thinking)
        else:
            model = self.agent.info.models[0]
            row = _new_row(new_id(), directory, model.id, default_thinking(model))
        await self.journal.append([records.session_created(row)], row)
        return await self._new(row)

    async def create_named(self, session_id: str, cwd: str) -> Session:
        """A new session under an id that a client chose, and that nothing in the journal has yet."""
        if not _CHOSEN_ID.fullmatch(session_id):
            raise Refusal("a session's id is 1 to 120 ASCII letters, digits, hyphens and underscores")
        model = self.agent.info.models[0]
        row = _new_row(session_id, self.workspace.directory(cwd), model.id, default_thinking(model))
        # Event ids are unique, so of two that create one session at once, the store refuses the second.
        created = replace(records.session_created(row), event_id=str(uuid5(_CREATIONS, session_id)))
        await self._check_unused(session_id)
        try:
            await self.journal.append([created], row)
        except Refusal:
            await self._check_unused(session_id)
            raise
        return await self._new(row)

    async def get(self, session_id: str) -> Session:
        session = await self.find(session_id)
        if session is None or session.row.parent_id is not None:
            raise Refusal(f"unknown session: {shorten(session_id)}")
        return await self._current(session)

    async def find(self, session_id: str) -> Session | None:
        """Unlike `get`, it finds subagents too, and a mirror may be behind."""
        if session := self._open.get(session_id):
            return session
        async with self._loading.setdefault(session_id, asyncio.Lock()):
            return self._open.get(session_id) or await self._load(session_id)

    async def subagent(self, parent: Session, call_id: str) -> Session:
        """The transcript of a call's subagent. While the call is open it can be had before it has begun."""
        if not _CALL_ID.fullmatch(call_id):
            raise Refusal(f"malformed call id: {shorten(call_id)}")
        child_id = f"{parent.id}.{call_id}"
        async for stretch in ancestry.stretches(self.journal, parent.id):
            if child := await self.find(f"{stretch.session_id}.{call_id}"):
                return await self._current(child)
        if not parent.has_open_call(call_id):
            raise Refusal(f"no subagent log for call {call_id}")
        row = _new_row(child_id, parent.row.cwd, parent.row.model, parent.row.thinking, parent.id)
        return await self._current(self._keep(Session(self, row)))

    async def catalogue(self, cwd: str | None, limit: int) -> list[SessionSummaryView]:
        return [self._summary(row) for row in await self.journal.catalogue(cwd, limit)]

    async def busy_anywhere(self) -> list[str]:
        if self.node is None:
            return self.busy()
        return [row.id for row in await self.journal.unfinished() if row.parent_id is None]

    def busy(self) -> list[str]:
        """The sessions whose runs are in flight in this process."""
        return [session.id for session in self._open.values() if session.run and not session.row.parent_id]

    def catalogue_changed(self) -> None:
        """Tell every connection shortly, once for all the changes until then."""

        def announce() -> None:
            self._catalogue_timer = None
            self.broadcasts.publish(SessionsChangedEvent())

        if self._catalogue_timer is None:
            self._catalogue_timer = asyncio.get_running_loop().call_later(_CATALOGUE_DELAY_SECONDS, announce)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start work that outlives the connection that asked for it."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _check_unused(self, session_id: str) -> None:
        if await self.journal.session(session_id) or await self.journal.read(session_id, limit=1):
            raise Refusal(f"the id {session_id} is taken")

    def _cancel_tasks(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _stop_runs(self) -> None:
        while runs := self._runs():
            for run in runs:
                run.stop("shutdown")
            await asyncio.gather(*(run.ended() for run in runs))

    def _runs(self) -> list[Run]:
        return [session.run for session in self._open.values() if session.run]

    async def _load(self, session_id: str) -> Session | None:
        row = await self.journal.session(session_id)
        if row is None:
            return self._open.get(session_id)
        session = Session(self, row, await projection.head(self.journal, session_id))
        if self.node:  # an open run may well be in flight on another node
            session.status = "thinking" if row.open_run else "idle"
        else:
            async with session.lock:
                with suppress(StoreError):  # it can be read as it is, and the next message tries again
                    await session.close_interrupted()
        return await self._announced(self._keep(session))

    async def _new(self, row: SessionRow) -> Session:
        return await self._announced(self._keep(Session(self, row)))

    def _keep(self, session: Session) -> Session:
        kept = self._open.setdefault(session.id, session)
        if self.node and kept is session:
            session.seat = self.node.seat(session)
            session.feed = session.seat.feed
        return kept

    async def _announced(self, session: Session) -> Session:
        """Whichever node runs the session next must know to send its stream here."""
        await self.presence.settled()
        return session

    async def _current(self, session: Session) -> Session:
        if session.seat:
            await session.seat.stream.refresh()
        return session

    def _summary(self, row: SessionRow) -> SessionSummaryView:
        status = session.status if (session := self._open.get(row.id)) else "idle"
        if self.node:
            status = self.node.broadcasts.statuses.get(row.id, "thinking") if row.open_run else "idle"
        return SessionSummaryView(
            session_id=row.id,
            cwd=row.cwd,
            created_at=row.created_at,
            settled_at=row.settled_at,
            title=row.title or MISSING,
            unread=True if row.unread else MISSING,
            status=MISSING if status == "idle" else status,
        )


def _new_row(id: str, cwd: str, model: str, thinking: str, parent_id: str | None = None) -> SessionRow:
    now = now_ms()
    return SessionRow(
        id=id, parent_id=parent_id, cwd=cwd, model=model, thinking=thinking, created_at=now, settled_at=now
    )
