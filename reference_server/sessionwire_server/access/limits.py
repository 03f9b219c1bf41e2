"""Guards for any kind of socket. They only count; the caller refuses in its own protocol's way."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

MAX_FRAME_BYTES = 16 * 1024 * 1024
BURST_SECONDS = 5
"""A client that has been quiet may spend this many seconds of its rate at once."""


class RateLimit:
    """A token bucket, for one connection."""

    def __init__(self, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_second = per_second
        self._clock = clock
        self._left = self._burst = per_second * BURST_SECONDS
        self._counted_at = clock()

    def admits(self) -> bool:
        """Count one more, unless that is too many."""
        now = self._clock()
        self._left = min(self._burst, self._left + (now - self._counted_at) * self._per_second)
        self._counted_at = now
        if self._left < 1:
            return False
        self._left -= 1
        return True


class ConnectionLimit:
    """How many of something may be open at once."""

    def __init__(self, most: int) -> None:
        self.most = most
        self._open = 0

    @contextmanager
    def place(self) -> Iterator[bool]:
        """Whether there is a place. If so, it is held until the block ends."""
        admitted = self._open < self.most
        self._open += admitted
        try:
            yield admitted
        finally:
            self._open -= admitted
