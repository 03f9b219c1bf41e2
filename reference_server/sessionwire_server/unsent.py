"""Room for uploads that no message has used. Anyone let in can make them, for any session id."""

import threading
import time
from collections.abc import Hashable

from sessionwire_server.errors import Refusal

MAX_UNSENT_FILES = 5000
MAX_UNSENT_BYTES = 1024 * 1024 * 1024
COUNTED_SECONDS = 24 * 60 * 60  # or abandoned uploads would block all others for good


def check_room(files: int, size: int) -> None:
    if files > MAX_UNSENT_FILES or size > MAX_UNSENT_BYTES:
        raise Refusal(
            f"unsent uploads are limited to {MAX_UNSENT_FILES} files and {MAX_UNSENT_BYTES} bytes a day; "
            "send those that are waiting with a message"
        )


class UnsentRoom:
    """It may be used from any thread."""

    def __init__(self) -> None:
        self._taken: dict[Hashable, tuple[int, float]] = {}
        self._lock = threading.RLock()

    def check(self, size: int) -> None:
        """Raise `Refusal` unless there is room for a file of this size."""
        since = time.time() - COUNTED_SECONDS
        with self._lock:
            self._taken = {key: taken for key, taken in self._taken.items() if taken[1] > since}
            sizes = [size, *(each for each, _ in self._taken.values())]
        check_room(len(sizes), sum(sizes))

    def reserve(self, size: int) -> Hashable:
        """Take room for a file that has no name yet, and return what to `release`."""
        with self._lock:
            self.check(size)
            self.note(key := object(), size, time.time())
        return key

    def note(self, key: Hashable, size: int, stored_at: float) -> None:
        with self._lock:
            self._taken[key] = size, stored_at

    def release(self, key: Hashable) -> None:
        with self._lock:
            self._taken.pop(key, None)
