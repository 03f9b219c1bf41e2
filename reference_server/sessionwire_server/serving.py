"""Running the application as a process of its own, on uvicorn."""

import asyncio
import errno
import gc
import logging
import os
import socket
import sys
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from typing import Any

import uvicorn

from sessionwire_server.access import MAX_FRAME_BYTES, is_loopback
from sessionwire_server.access.slow_http import ImpatientHttp
from sessionwire_server.agents import Agent
from sessionwire_server.app import create_app
from sessionwire_server.daemon import logs
from sessionwire_server.daemon.surfaces import Surfaces
from sessionwire_server.errors import StartupError
from sessionwire_server.sessions import Sessions
from sessionwire_server.settings import Settings
from sessionwire_server.surfaces.core.reload import FLUSH_SECONDS, RUNNING_VERSION
from sessionwire_server.surfaces.stalls import DroppingProtocol

RESTART_STATUS = 75
"""The exit status after a `reload`. It is not 0, so a supervisor that restarts only on failure acts too."""
_BACKLOG = 65_535  # for clients that all come back at once; the system lowers it to its own limit
_YOUNG_OBJECTS = 10_000

logger = logging.getLogger("sessionwire")


def serve(settings: Settings, agent: Agent | None = None) -> int:
    """Serve until a signal or a `reload`, and return the exit status. Raises `StartupError`."""
    logs.configure(settings)
    _allow_open_files(settings.max_connections)
    with _listen(settings) as listener:
        server = _Server(settings, agent)
        server.run([listener])
    return server.status


class _Server(uvicorn.Server):
    """It runs the application's lifespan itself, so that a `StartupError` there reaches the caller."""

    def __init__(self, settings: Settings, agent: Agent | None) -> None:
        self.status = 0
        self._app = create_app(settings, agent=agent, restart=self._restart if settings.supervised else None)
        self._sessions: Sessions = self._app.state.sessions
        self._surfaces: Surfaces = self._app.state.surfaces
        self._drain_seconds = settings.drain
        self._lifespan = AsyncExitStack()
        self._waiting: asyncio.Task[object] | None = None
        config = uvicorn.Config(
            self._app,
            http=ImpatientHttp,
            ws=DroppingProtocol,
            ws_max_size=MAX_FRAME_BYTES,
            ws_per_message_deflate=False,
            ws_ping_timeout=60,
            backlog=_BACKLOG,
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=3,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        assert sockets
        await self._until_signal(
            self._lifespan.enter_async_context(self._app.router.lifespan_context(self._app))
        )
        if self.should_exit:
            await self._lifespan.aclose()
            return
        _collect_less_often()
        await super().startup(sockets)
        running, address = self._surfaces.running, _address(sockets[0])
        local = _address(sockets[0], reachable=True)
        pages = "".join(
            f" ({name}: http://{local}{each.page})" for name, each in running.items() if each.page
        )
        where = f"ws://{address}/" if "core" in running else f"http://{address}/"
        fields = {"version": RUNNING_VERSION, "address": address, "surfaces": ",".join(sorted(running))}
        logger.info("started", extra=fields)
        print(f"sessionwire is listening on {where}{pages}", flush=True)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """The port stays open while turns finish, so that clients can watch them and health can say 503."""
        async with self._lifespan:
            turns = len(self._sessions.busy())
            logger.info("draining", extra={"turns": turns, "seconds": self._drain_seconds})
            await self._until_signal(self._sessions.drain(self._drain_seconds))
            await self._sessions.drain(0)
            if turns:
                await asyncio.sleep(FLUSH_SECONDS)
            await super().shutdown(sockets)
        logger.info("stopped", extra={"status": self.status})

    def handle_exit(self, sig: int, frame: object) -> None:
        """One signal drains, and another hurries. Neither is raised again: an orderly stop exits with 0."""
        if self.should_exit:
            self._drain_seconds, self.force_exit = 0, True
        if self._waiting and not self._waiting.done():
            self._waiting.get_loop().call_soon_threadsafe(self._waiting.cancel)
        self.status, self.should_exit = 0, True

    async def _until_signal(self, work: Coroutine[Any, Any, object]) -> None:
        self._waiting = asyncio.create_task(work)
        await asyncio.wait([self._waiting])
        if not self._waiting.cancelled():
            self._waiting.result()

    def _restart(self) -> None:
        """Any turn that is running now was given up by a forced `reload`."""
        if not self.should_exit:
            self.status, self._drain_seconds, self.should_exit = RESTART_STATUS, 0, True


def _collect_less_often() -> None:
    """What start-up made is there to stay, and the objects of a page of history are freed without help."""
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)


def _allow_open_files(connections: int) -> None:
    """A service usually starts with a limit of 1,024, which it may raise."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = min(connections + 1024, sys.maxsize if hard == resource.RLIM_INFINITY else hard)
        if 0 <= soft < wanted:
            with suppress(OSError, ValueError, OverflowError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _listen(settings: Settings) -> socket.socket:
    host, port = settings.host.strip("[]"), settings.port
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise StartupError(f"--host: cannot find the address of {host!r}") from None
    family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    if settings.token is None and not is_loopback(str(address[0])):
        raise StartupError(f"{host} can be reached from other machines, so set --token or SESSIONWIRE_TOKEN")
    try:
        listener = socket.create_server(address, family=family, backlog=_BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise StartupError(f"port {port} on {host} is in use; choose another with --port") from None
        raise StartupError(f"cannot listen on {host} port {port}: {os.strerror(error.errno or 0)}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def _address(listener: socket.socket, *, reachable: bool = False) -> str:
    host, port = listener.getsockname()[:2]
    if reachable:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
