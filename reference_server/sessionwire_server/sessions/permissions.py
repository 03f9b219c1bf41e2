"""Tools that wait for a person's answer. Each request is decided on the node that holds its session."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sessionwire_protocol import MISSING, Permission, PermissionOutcome, PermissionRequestEvent, ToolView
from sessionwire_server.agents import Choice
from sessionwire_server.errors import Refusal, StoreError
from sessionwire_server.journal import Event, now_ms
from sessionwire_server.sessions import approvals, board_store
from sessionwire_server.sessions.board import Board, Watcher
from sessionwire_server.sessions.holder import on_holder
from sessionwire_server.sessions.records import RUNTIME, USER
from sessionwire_server.text import shorten

if TYPE_CHECKING:
    from sessionwire_server.sessions.registry import Sessions
    from sessionwire_server.sessions.run import Run
    from sessionwire_server.sessions.session import Session

MAX_PENDING = 100
"""In one session, with its subagents."""


class NotPending(Refusal):
    def __init__(self) -> None:
        super().__init__("not_pending: the request is unknown, or has already ended")


class OptionNotOffered(Refusal):
    def __init__(self, option_id: str) -> None:
        super().__init__(f"option_not_offered: the request has no option {shorten(option_id)}")


@dataclass(eq=False)
class Request:
    """One question. Every change to it holds its session's lock, so it ends once."""

    session: "Session"
    run: "Run | None"
    top: "Session"
    """The session that clients attach to: `session` itself, unless that is a subagent."""
    intent: Event
    choices: dict[str, Choice]
    shown: PermissionRequestEvent
    decision: asyncio.Future[Choice | None] = field(default_factory=asyncio.Future)
    timer: asyncio.TimerHandle | None = None

    @property
    def id(self) -> str:
        return self.intent.event_id

    @property
    def is_wanted(self) -> bool:
        runs = (self.run, self.top.run)
        return not self.decision.done() and all(run and run.stopped_by is None for run in runs)


class Permissions:
    """A server's pending requests. Nothing is shown or acted on before it is in the journal."""

    def __init__(self, host: "Sessions") -> None:
        self._host = host
        self._pending: dict[str, Request] = {}
        """Those that tools on this node wait for."""
        self._board = Board(host)

    # For surfaces.

    async def catch_up(self) -> None:
        """Learn what other nodes have asked and ended. Call it before `pending` or `watch`."""
        await self._board.catch_up()

    def pending(self, session_id: str | None = None) -> list[PermissionRequestEvent]:
        """The requests of one session and its subagents, or of all sessions, oldest first."""
        return self._board.pending(session_id)

    def watch(self, watcher: Watcher, session_id: str | None = None) -> Callable[[], None]:
        """Hear of what is pending now, and of every change until the returned function is called.

        A watcher counts as somebody who can answer, so the policy does not apply while there is one.
        """
        return self._board.watch(watcher, session_id)

    async def answer(self, request_id: str, option_id: str, *, actor: str = USER) -> None:
        """Raises `NotPending`, `OptionNotOffered` or `StoreError`, and then has changed nothing."""
        database = self._host.journal.database
        if request_id in self._pending or not database.shared:
            return await self.answer_here(request_id, option_id, actor)
        asker = await database.read(lambda sql: board_store.asker(sql, request_id))
        if asker is None:
            raise NotPending
        top = await self._host.get(asker.partition(".")[0])  # a dot marks a subagent
        await _answer_on_holder(top, request_id, option_id, actor)
        with suppress(StoreError):  # this node's watchers hear before the one who answered, as with one node
            await self.catch_up()
        return None

    async def answer_here(self, request_id: str, option_id: str, actor: str) -> None:
        request = self._pending.get(request_id)
        if request is None:
            raise NotPending
        if option_id not in request.choices:
            raise OptionNotOffered(option_id)
        if not await asyncio.shield(self._host.spawn(self._answer(request, option_id, actor))):
            raise NotPending

    # For tools.

    def prepare(
        self, session: "Session", start: Event, view: ToolView, title: str, options: Sequence[Choice]
    ) -> Request:
        """A request by the call that `start` began. Raises `ValueError` for options that cannot be shown."""
        offered = approvals.offered(options)
        intent = approvals.asked(start, title, offered)
        top, call_id = session.called_by or (session, start.payload["tool_call_id"])
        shown = PermissionRequestEvent(
            session_id=top.id,
            call_id=call_id,
            subagent=True if session.row.parent_id else MISSING,
            permission=Permission(id=intent.event_id, title=intent.payload["title"], options=offered),
            view=view,
            expires_at=now_ms() + round(self._host.settings.permission_timeout * 1000),
        )
        choices = {option.option_id: choice for option, choice in zip(offered, options, strict=True)}
        return Request(session, session.run, top, intent, choices, shown)

    async def ask(self, request: Request) -> Choice | None:
        try:
            await asyncio.shield(self._host.spawn(self._open(request)))
            return await asyncio.shield(request.decision)
        finally:
            if not request.decision.done():
                await asyncio.shield(self.withdraw(request))

    def withdraw(self, request: Request) -> asyncio.Task[None]:
        return self._host.spawn(self._close(request, "withdrawn"))

    # Changes. Each runs in a task of its own, so that no cancel comes between storing and telling.

    async def _open(self, request: Request) -> None:
        session, settings = request.session, self._host.settings
        async with session.lock:
            if not request.is_wanted:
                self._decide(request, None)
                return
            if len(self.pending(request.shown.session_id)) >= MAX_PENDING:
                raise Refusal(f"a session has at most {MAX_PENDING} requests for permission at a time")
            if settings.permission_policy != "wait" and not self._board.is_watched(request.top.id):
                choice = _by_policy(request) if settings.permission_policy == "allow" else None
                await session.write(
                    [request.intent, approvals.ended(request.intent, RUNTIME, "policy", choice)]
                )
                self._decide(request, choice)
                return
            await session.write([request.intent])
            self._pending[request.id] = request
            request.timer = asyncio.get_running_loop().call_later(
                settings.permission_timeout, lambda: self._host.spawn(self._close(request, "expired"))
            )
            await self._board.post(request.shown, request.intent, str(session.row.open_run))

    async def _answer(self, request: Request, option_id: str, actor: str) -> bool:
        # A cancel holds the top session's lock, and reaches a subagent only later.
        top, session = request.top, request.session
        async with top.lock, nullcontext() if session is top else session.lock:
            if not request.is_wanted:
                return False
            choice = request.choices[option_id]
            await session.write([approvals.ended(request.intent, actor, "answered", choice)])
            self._decide(request, choice)
            self._resolve(request, "answered", option_id=option_id)
            return True

    async def _close(self, request: Request, outcome: PermissionOutcome) -> None:
        session = request.session
        async with session.lock:
            if request.id in self._pending:
                # A run that broke off is closed by recovery, requests and all.
                if session.run is request.run:
                    with suppress(StoreError):  # a full disk is no reason to keep a tool waiting
                        await session.write([approvals.ended(request.intent, RUNTIME, outcome)])
                self._resolve(request, outcome)
            self._decide(request, None)

    def _decide(self, request: Request, choice: Choice | None) -> None:
        if not request.decision.done():
            request.decision.set_result(choice)

    def _resolve(self, request: Request, outcome: PermissionOutcome, **chosen: Any) -> None:
        del self._pending[request.id]
        if request.timer:
            request.timer.cancel()
        self._board.resolve(request.id, outcome=outcome, **chosen)


@on_holder
async def _answer_on_holder(session: "Session", request_id: str, option_id: str, actor: str) -> None:
    await session.host.permissions.answer_here(request_id, option_id, actor)


def _by_policy(request: Request) -> Choice | None:
    """Never `allow_always`, which would go on granting once somebody is there to ask."""
    return next((choice for choice in request.choices.values() if choice.kind == "allow_once"), None)
