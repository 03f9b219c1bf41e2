"""Running the application as a process of its own, on uvicorn."""

import errno
import logging
import os
import signal
import socket
from collections.abc import Callable

import uvicorn

from sessionwire_server.access import is_loopback
from sessionwire_server.agents import Agent
from sessionwire_server.app import create_app
from sessionwire_server.errors import StartupError
from sessionwire_server.settings import Settings

MAX_FRAME_BYTES = 16 * 1024 * 1024
RESTART_STATUS = 75
"""The exit status after a `reload`. It is not 0, so a supervisor that restarts only on failure acts too."""


def serve(settings: Settings, agent: Agent | None = None) -> int:
    """Serve until a signal or a `reload`, and return the exit status. Raises `StartupError`."""
    status = 0

    def restart() -> None:
        nonlocal status
        status, server.should_exit = RESTART_STATUS, True

    with _listen(settings) as listener:
        config = uvicorn.Config(
            create_app(settings, agent=agent, restart=restart if settings.supervised else None),
            ws="websockets-sansio",
            ws_max_size=MAX_FRAME_BYTES,
            ws_per_message_deflate=False,
            ws_ping_timeout=60,
            lifespan="on",
            log_level="warning",
            server_header=False,
            timeout_graceful_shutdown=3,
        )
        logging.basicConfig(format="%(levelname)s: %(message)s")
        logging.getLogger("uvicorn.error").addFilter(_is_news)
        server = _Server(config, lambda: print(f"sessionwire is listening on {_url(listener)}", flush=True))
        server.run([listener])
    return status


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()

    def handle_exit(self, sig: int, frame: object) -> None:
        """As uvicorn does, but without raising the signal again: an orderly stop exits with 0."""
        self.force_exit = self.should_exit and sig == signal.SIGINT
        self.should_exit = True


def _is_news(record: logging.LogRecord) -> bool:
    """uvicorn logs a traceback for a text frame that is not UTF-8, though it has dealt with it."""
    return not str(record.msg).startswith("Invalid UTF-8 sequence")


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
        listener = socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise StartupError(f"port {port} on {host} is in use; choose another with --port") from None
        raise StartupError(f"cannot listen on {host} port {port}: {os.strerror(error.errno or 0)}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"ws://[{host}]:{port}/" if ":" in host else f"ws://{host}:{port}/"
