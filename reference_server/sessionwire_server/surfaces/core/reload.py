"""`reload`: restarting into whichever version is installed now."""

import asyncio
import importlib
from collections.abc import Callable
from importlib.metadata import version

import sessionwire_protocol as wire
from sessionwire_server.errors import Refusal
from sessionwire_server.sessions import Sessions
from sessionwire_server.text import describe

RUNNING_VERSION = version("sessionwire")
_FLUSH_SECONDS = 0.1


class Reloader:
    def __init__(self, sessions: Sessions, restart: Callable[[], None] | None) -> None:
        self._sessions = sessions
        self._restart = restart
        self._reloading: asyncio.Task[None] | None = None

    def request(self, *, force: bool) -> None:
        """Begin a reload, or join the one in progress. Nothing is broadcast until the caller next waits."""
        busy = self._sessions.busy()
        if busy and not force:
            raise Refusal(f"sessions are mid-turn: {', '.join(busy)}; wait for them, or send `force`")
        if self._reloading is None or self._reloading.done():
            self._reloading = self._sessions.spawn(self._reload())

    async def _reload(self) -> None:
        announce = self._sessions.broadcasts.publish
        announce(wire.UpdateStateStepEvent(label="Checking the installed version"))
        try:
            installed = await asyncio.to_thread(_installed_version)
            reason = "this server installs nothing: upgrade it with your package manager, and then reload"
            skipped = [wire.UpdateSkip(label="Upgrade", reason=reason, blocking=False)]
            if self._restart is None:
                announce(wire.UpdateStateStrandedEvent(from_=RUNNING_VERSION, to=installed, skipped=skipped))
                return
            announce(wire.UpdateStateRestartingEvent(from_=RUNNING_VERSION, to=installed, skipped=skipped))
            await asyncio.sleep(_FLUSH_SECONDS)  # for that to leave the outboxes
            self._restart()
        except Exception as error:
            announce(wire.UpdateStateFailedEvent(error=describe(error)))


def _installed_version() -> str:
    importlib.invalidate_caches()
    return version("sessionwire")
