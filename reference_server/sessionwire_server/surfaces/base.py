"""What a surface is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from starlette.routing import BaseRoute

from sessionwire_server.review import Reviews
from sessionwire_server.sessions import Sessions
from sessionwire_server.settings import Settings


@dataclass(frozen=True)
class Host:
    settings: Settings
    sessions: Sessions
    restart: Callable[[], None] | None
    """Stops the process, if a supervisor will start it again."""
    reviews: Reviews


@dataclass(frozen=True, kw_only=True)
class Surface:
    """To decline to start, raise `StartupError` with the reason, when building it or in `lifespan`."""

    routes: Sequence[BaseRoute] = ()
    endpoints: Mapping[str, str] = field(default_factory=dict)
    """For discovery: each capability that it serves, and its path or URL."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """For discovery: values for the parameters of those capabilities' rules."""
    self_guarded: Sequence[str] = ()
    """Path prefixes under which it checks tokens of its own, in place of the server's."""
    page: str | None = None
    """A path for a person to open, which the start-up line shows."""
    lifespan: Callable[[], AbstractAsyncContextManager[object]] = nullcontext
    """Entered in a task of its own. Do background work in a `TaskGroup`: its failure fails this surface."""
    needs_lifespan: bool = True
    """False if its routes work even in a mounted application whose lifespan is never run."""
