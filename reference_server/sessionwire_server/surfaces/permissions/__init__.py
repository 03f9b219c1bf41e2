"""The `permissions` capability. It has no routes: its commands come on the WebSocket of `core`."""

from collections.abc import Callable

import sessionwire_protocol as wire
from sessionwire_protocol import MISSING
from sessionwire_server.sessions import Sessions
from sessionwire_server.surfaces.outbox import Outbox

__all__ = ["PermissionCommands"]


class PermissionCommands:
    """This capability's part of one connection's `Handler`."""

    def __init__(self, sessions: Sessions, outbox: Outbox) -> None:
        self._sessions = sessions
        self._outbox = outbox
        self._unwatch: Callable[[], None] | None = None

    def stop_answering(self) -> None:
        if self._unwatch:
            self._unwatch()
            self._unwatch = None

    async def watch_permissions(self, command: wire.WatchPermissionsCommand) -> wire.ResponseEvent:
        session = None if command.session_id is MISSING else await self._sessions.get(command.session_id)
        await self._sessions.permissions.catch_up()
        self.stop_answering()
        self._unwatch = self._sessions.permissions.watch(
            lambda notice: self._outbox.put(notice.text), session.id if session else None
        )
        await self._sessions.presence.settled()
        return wire.ResponseEvent(id=command.id, success=True)

    async def unwatch_permissions(self, command: wire.UnwatchPermissionsCommand) -> wire.ResponseEvent:
        self.stop_answering()
        return wire.ResponseEvent(id=command.id, success=True)

    async def answer_permission(self, command: wire.AnswerPermissionCommand) -> wire.ResponseEvent:
        await self._sessions.permissions.answer(command.request_id, command.option_id)
        return wire.ResponseEvent(id=command.id, success=True)
