"""The commands that fork a session, mark it, take it back or compact it."""

from collections.abc import Awaitable, Callable

import sessionwire_protocol as wire
from sessionwire_protocol import MISSING
from sessionwire_server.errors import Refusal, StoreError
from sessionwire_server.journal import Entry
from sessionwire_server.sessions import Session, Sessions, lineage

Marked = wire.JournalMarkedEvent | wire.JournalRefusedEvent


class LineageCommands:
    """This part of one connection's `Handler`. None of it needs an attach."""

    _sessions: Sessions

    async def journal_fork(
        self, command: wire.JournalForkCommand
    ) -> wire.JournalForkedEvent | wire.JournalRefusedEvent:
        at = None if command.at_event_id is MISSING else command.at_event_id
        name = None if command.name is MISSING else command.name
        try:
            fork_id, point = await lineage.fork(await self.__find(command.session_id), at, name)
        except (lineage.LineageRefusal, StoreError) as refusal:
            return _refused(command.id, refusal)
        return wire.JournalForkedEvent(
            id=command.id, session_id=fork_id, fork_at_event_id=point.event.event_id
        )

    async def journal_checkpoint(self, command: wire.JournalCheckpointCommand) -> Marked:
        label = None if command.label is MISSING else command.label
        return await self.__mark(command.id, command.session_id, lambda it: lineage.checkpoint(it, label))

    async def journal_restore(self, command: wire.JournalRestoreCommand) -> Marked:
        mark = command.checkpoint_id
        return await self.__mark(command.id, command.session_id, lambda it: lineage.restore(it, mark))

    async def journal_compact(self, command: wire.JournalCompactCommand) -> Marked:
        summary = None if command.summary is MISSING else command.summary
        return await self.__mark(command.id, command.session_id, lambda it: lineage.compact(it, summary))

    async def __mark(self, id: str, session_id: str, write: Callable[[Session], Awaitable[Entry]]) -> Marked:
        try:
            sequence, event = await write(await self.__find(session_id))
        except (lineage.LineageRefusal, StoreError) as refusal:
            return _refused(id, refusal)
        return wire.JournalMarkedEvent(id=id, event_id=event.event_id, sequence=sequence)

    async def __find(self, session_id: str) -> Session:
        try:
            return await self._sessions.get(session_id)
        except StoreError:
            raise
        except Refusal as refusal:
            raise lineage.LineageRefusal("unknown_session", str(refusal)) from None


def _refused(id: str, refusal: lineage.LineageRefusal | StoreError) -> wire.JournalRefusedEvent:
    code = refusal.code if isinstance(refusal, lineage.LineageRefusal) else "store_failed"
    return wire.JournalRefusedEvent(id=id, code=code, message=str(refusal))
