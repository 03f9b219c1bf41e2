"""How long the suite itself has been too busy to read, so that no server is called late for that."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_BEAT_SECONDS = 0.05
_ORDINARY_SECONDS = 0.1
"""A gap between two beats that is no longer than this is not counted."""


class _Heartbeat:
    def __init__(self) -> None:
        self._lost, self._last = 0.0, time.monotonic()
        self.timer = asyncio.get_running_loop().call_later(_BEAT_SECONDS, self._beat)

    def lost(self) -> float:
        return self._lost + max(time.monotonic() - self._last - _ORDINARY_SECONDS, 0)

    def _beat(self) -> None:
        self._lost, self._last = self.lost(), time.monotonic()
        self.timer = asyncio.get_running_loop().call_later(_BEAT_SECONDS, self._beat)


_current: ContextVar[_Heartbeat | None] = ContextVar("heartbeat", default=None)


@contextmanager
def measuring() -> Iterator[None]:
    heartbeat = _Heartbeat()
    token = _current.set(heartbeat)
    try:
        yield
    finally:
        heartbeat.timer.cancel()
        _current.reset(token)


def seconds_lost() -> float:
    """Since measuring began, for which the event loop was held up, by our own work or by a busy machine."""
    return heartbeat.lost() if (heartbeat := _current.get()) else 0
