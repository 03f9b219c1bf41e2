"""A service, and what any manager of services must do."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from sessionwire_server.errors import StartupError

STOP_MARGIN = 20
"""Seconds beyond the drain that a manager waits before it kills the server."""


@dataclass(frozen=True)
class Service:
    command: Sequence[str]
    directory: str
    path: str
    """Its `PATH`. A manager's own is too short to find an agent."""
    stop_seconds: int = STOP_MARGIN


class Manager(Protocol):
    program: str
    file: Path
    advice: str

    def render(self, service: Service) -> str: ...

    def parse(self, content: bytes) -> Service:
        """The inverse of `render`, but for `stop_seconds`. Raises `ValueError`."""

    def start(self) -> None:
        """Start what `file` describes, in place of any earlier version, now and at each login."""

    def stop(self) -> None:
        """Stop it for good, while `file` is still there."""

    def forget(self) -> None:
        """Called once `file` has gone."""


def run(*command: str, check: bool = True) -> bool:
    """Whether it succeeded. With `check`, a failure is a `StartupError`."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if check and done.returncode:
        said = " ".join((done.stderr or done.stdout).split()) or f"status {done.returncode}"
        raise StartupError(f"`{shlex.join(command)}` failed: {said}")
    return done.returncode == 0


def config_home() -> Path:
    given = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    return given if given.is_absolute() else Path.home() / ".config"
