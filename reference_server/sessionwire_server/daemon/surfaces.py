"""Starting and stopping the chosen surfaces, so that one's failure is its own."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from pkgutil import resolve_name
from typing import Literal

from starlette.routing import BaseRoute, Match
from starlette.types import Receive, Scope, Send

from sessionwire_protocol import HttpError
from sessionwire_server.daemon.secrets import mask, secrets_of
from sessionwire_server.errors import StartupError
from sessionwire_server.surfaces import SURFACES
from sessionwire_server.surfaces.base import Host, Surface
from sessionwire_server.surfaces.responses import json_response
from sessionwire_server.text import describe

START_SECONDS = 10.0
STOP_SECONDS = 3.0

logger = logging.getLogger("sessionwire")


class Slot:
    """One chosen surface, and how it is doing."""

    def __init__(self, name: str, host: Host) -> None:
        self.name = name
        self.state: Literal["starting", "running", "failed", "stopped"] = "starting"
        self.error: str | None = None
        self.surface = Surface()
        self.settled = asyncio.Event()
        """Set once it has started or failed."""
        self._secrets = secrets_of(host.settings)
        try:
            self.surface = resolve_name(SURFACES[name])(host)
        except Exception as error:
            self._fail(error)
        else:
            if self.surface.lifespan is nullcontext or not self.surface.needs_lifespan:
                self.state = "running"

    async def run(self) -> None:
        """Keep it running until this task is cancelled."""
        if self.error:
            return
        try:
            async with asyncio.timeout(START_SECONDS) as limit, self.surface.lifespan():
                limit.reschedule(None)
                self.state = "running"
                self.settled.set()
                await asyncio.Future()
        except Exception as error:
            late = limit.expired()
            self._fail(StartupError(f"it did not start in {START_SECONDS:g} seconds") if late else error)
        finally:
            self.state = "failed" if self.error else "stopped"
            self.settled.set()

    def _fail(self, error: Exception) -> None:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        self.state, self.error = "failed", mask(describe(error), self._secrets)
        self.settled.set()
        unexpected = None if isinstance(error, StartupError | OSError) else error
        logger.error("surface failed", extra={"surface": self.name, "error": self.error}, exc_info=unexpected)


class Surfaces:
    def __init__(self, host: Host) -> None:
        self.slots = [Slot(name, host) for name in SURFACES if name in host.settings.surfaces]
        up = host.sessions.metrics.gauge("surface_up", "1 if a chosen surface is running.", "surface")
        for slot in self.slots:
            up.labels(slot.name).set_function(lambda slot=slot: slot.state == "running")  # type: ignore[misc]

    @property
    def running(self) -> dict[str, Surface]:
        return {slot.name: slot.surface for slot in self.slots if slot.state == "running"}

    def routes(self) -> list[BaseRoute]:
        return [_WhileRunning(slot, route) for slot in self.slots for route in slot.surface.routes]

    def self_guarded(self) -> list[str]:
        return [prefix for slot in self.slots for prefix in slot.surface.self_guarded]

    @asynccontextmanager
    async def started(self) -> AsyncIterator[None]:
        """Raises `StartupError` only if none of them starts."""
        tasks = [asyncio.create_task(slot.run()) for slot in self.slots]
        try:
            for slot in self.slots:
                await slot.settled.wait()
            if not self.running:
                reasons = "; ".join(f"{slot.name}: {slot.error}" for slot in self.slots)
                raise StartupError(f"no surface could start ({reasons})")
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=STOP_SECONDS)


class _WhileRunning(BaseRoute):
    """A surface's route, which answers 503 once the surface has failed."""

    def __init__(self, slot: Slot, route: BaseRoute) -> None:
        self._slot = slot
        self._route = route
        self.url_path_for = route.url_path_for  # type: ignore[method-assign]

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        return self._route.matches(scope)

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._slot.error is None:
            await self._route.handle(scope, receive, send)
        else:
            message = f"the surface {self._slot.name} has failed; /status says why"
            await json_response(HttpError(error=message), 503)(scope, receive, send)
