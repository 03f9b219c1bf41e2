"""`reload`: restarting into whichever version is installed now."""

import asyncio
import importlib
import logging
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import version

import sessionwire_protocol as wire
from sessionwire_server.errors import Refusal
from sessionwire_server.sessions import Sessions
from sessionwire_server.text import describe

RUNNING_VERSION = version("sessionwire")
FLUSH_SECONDS = 0.1
"""Time for the last frames to leave the outboxes."""
_TRIAL_SECONDS = 60

logger = logging.getLogger("sessionwire")


class Reloader:
    def __init__(self, sessions: Sessions, restart: Callable[[], None] | None) -> None:
        self._sessions = sessions
        self._restart = restart
        self._reloading: asyncio.Task[None] | None = None
        self._forced = False

    async def request(self, *, force: bool) -> None:
        """Begin a reload, or join the one in progress. Nothing is broadcast until the caller next waits."""
        if not force:
            await self._require_idle()
        if self._reloading is None or self._reloading.done():
            if self._sessions.draining:
                raise Refusal("the server is already shutting down")
            self._reloading, self._forced = self._sessions.spawn(self._reload()), False
        self._forced |= force

    async def _require_idle(self) -> None:
        if busy := await self._sessions.busy_anywhere():
            raise Refusal(f"sessions are mid-turn: {', '.join(busy)}; wait for them, or send `force`")

    async def _reload(self) -> None:
        try:
            self._announce(wire.UpdateStateStepEvent(label="Checking the installed version"))
            installed = await asyncio.to_thread(_installed_version)
            reason = "this server installs nothing: upgrade it with your package manager, and then reload"
            skipped = [wire.UpdateSkip(label="Upgrade", reason=reason, blocking=False)]
            if self._restart is None:
                self._announce(
                    wire.UpdateStateStrandedEvent(from_=RUNNING_VERSION, to=installed, skipped=skipped)
                )
                return
            if installed != RUNNING_VERSION:
                self._announce(wire.UpdateStateStepEvent(label=f"Checking that version {installed} loads"))
                await asyncio.to_thread(_try_loading, installed)
            if not self._forced:
                await self._require_idle()  # a turn may have begun since the request
            self._announce(
                wire.UpdateStateRestartingEvent(from_=RUNNING_VERSION, to=installed, skipped=skipped)
            )
            await self._stop(self._restart)
        except Exception as error:
            self._announce(wire.UpdateStateFailedEvent(error=describe(error)))

    async def _stop(self, restart: Callable[[], None]) -> None:
        was_draining, self._sessions.draining = self._sessions.draining, True
        await asyncio.sleep(FLUSH_SECONDS)
        try:
            restart()
        except Exception:
            self._sessions.draining = was_draining
            raise

    def _announce(self, event: wire.UpdateStateEvent) -> None:
        logger.info("reload", extra={"phase": event.phase, "error": getattr(event, "error", None)})
        self._sessions.broadcasts.publish(event)


def _try_loading(installed: str) -> None:
    """A broken upgrade should not take the place of a server that works."""
    command = [sys.executable, "-P", "-c", "import sessionwire_server.serving"]
    trial = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_TRIAL_SECONDS)
    if trial.returncode:
        last_line = trial.stderr.strip().rpartition("\n")[2]
        raise Refusal(f"version {installed} does not load: {last_line}")


def _installed_version() -> str:
    importlib.invalidate_caches()
    return version("sessionwire")
