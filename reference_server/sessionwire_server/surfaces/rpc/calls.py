"""What each method does, for one connection."""

import asyncio
from dataclasses import dataclass
from typing import assert_never

from sessionwire_protocol import rpc as wire
from sessionwire_server.agents import Prompt
from sessionwire_server.errors import Busy, Draining
from sessionwire_server.journal import Event, new_id
from sessionwire_server.leases import Leases
from sessionwire_server.sessions import Session, Sessions
from sessionwire_server.surfaces.rpc.errors import Coded
from sessionwire_server.surfaces.rpc.prompts import InvalidPrompt, read_prompt
from sessionwire_server.surfaces.rpc.results import run_value
from sessionwire_server.surfaces.rpc.store import Listed, RpcStore
from sessionwire_server.text import shorten, trim

LANE = "main"
STORAGE_VERSION = 1

Result = list[wire.SessionMetadata] | wire.SessionMetadata | wire.Attached | wire.RunResult


@dataclass(frozen=True)
class Shared:
    """What all connections have in common."""

    sessions: Sessions
    store: RpcStore
    holds: Leases


class Calls:
    """Creates, attaches and the starts of prompts take turns, in the order of their requests."""

    def __init__(self, shared: Shared) -> None:
        self._sessions, self._store, self._holds = shared.sessions, shared.store, shared.holds
        self._holder = new_id()
        self._turn = asyncio.Lock()
        self._held: Session | None = None
        self._last_prompt: Event | None = None

    async def answer(self, call: wire.Call) -> Result:
        """Raises `Refusal`."""
        match call:
            case wire.CallList():
                return [_metadata(each) for each in await self._store.newest()]
            case wire.CallCreate():
                return await self._create(*call.args)
            case wire.CallAttach():
                return await self._attach(*call.args)
            case wire.CallPrompt():
                return await self._prompt(*call.args)
            case _:
                assert_never(call)

    async def leave(self) -> None:
        async with self._turn:
            await self._let_go()

    async def _create(self, options: wire.SessionCreateOptions) -> wire.SessionMetadata:
        async with self._turn:
            self._check_not_draining()
            if options.id is wire.MISSING:
                session = await self._sessions.create(options.cwd)
            else:
                session = await self._sessions.create_named(options.id, options.cwd)
        return _metadata(Listed(session.id, session.row.created_at, session.row.cwd))

    async def _attach(self, name: str) -> wire.Attached:
        async with self._turn:
            self._check_not_draining()
            found = await self._store.matching(name)
            if self._held and found != [self._held.id]:
                await self._let_go()
                self._check_not_draining()
            if not found:
                raise Coded("session_not_found", f"unknown session: {shorten(name)}")
            if len(found) > 1:
                raise Coded("session_ambiguous", f"several sessions' ids start with {name}; give more of it")
            session = await self._sessions.get(found[0])
            if not await self._holds.take(session.id, self._holder):
                self._held = None
                raise Coded("session_in_use", f"another connection holds the session {session.id}")
            self._held = session
        return wire.Attached(session_id=session.id)

    async def _prompt(self, session_id: str, arguments: wire.PromptArguments) -> wire.RunResult:
        try:
            async with self._turn:
                self._check_not_draining()
                session = await self._still_held(session_id)
                text, files = read_prompt(arguments)
                message = self._last_prompt = await session.begin(Prompt(trim(text)), files=files)
        except InvalidPrompt as invalid:
            return wire.RunRefused(
                error=wire.RunErrorInvalidMessage(message=str(invalid), lane=LANE, reason=invalid.reason)
            )
        except Busy as busy:
            return wire.RunRefused(
                error=wire.RunErrorLaneBusy(
                    message=str(busy), lane=LANE, operation_id=busy.run_id, operation_kind="run"
                )
            )
        await session.run_ended(message)
        return wire.RunBegan(value=await run_value(self._sessions.journal, session.id, message))

    async def _still_held(self, session_id: str) -> Session:
        """The store has the last word, since a lease that could not be renewed may have gone to another."""
        if self._held and self._held.id == session_id:
            if await self._holds.take(session_id, self._holder):
                return self._held
            self._held = None
        raise Coded("session_not_attached", f"attach to the session {shorten(session_id)} first")

    async def _let_go(self) -> None:
        if session := self._held:
            if self._last_prompt:
                await session.run_ended(self._last_prompt)
            self._held = self._last_prompt = None
            await self._holds.release(session.id, self._holder)

    def _check_not_draining(self) -> None:
        if self._sessions.draining:
            raise Draining


def _metadata(session: Listed) -> wire.SessionMetadata:
    return wire.SessionMetadata(
        id=session.id,
        created_at=session.created_at,
        storage_version=STORAGE_VERSION,
        cwd=session.cwd,
        parent_session_id=session.forked_from or wire.MISSING,
    )
