"""The process groups that the suite has started. They end when it does, even if it is killed."""

import atexit
import os
import signal
import subprocess
import threading
from contextlib import suppress

_WATCHDOG = """
while read -r line; do groups=$line; done
[ -n "$groups" ] || exit 0
kill -s TERM -- $groups
sleep 1
kill -s KILL -- $groups
"""
"""Each line lists the groups that are running. Its input ends when the suite does, however that ends."""


def signal_group(group: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


class _Groups:
    def __init__(self) -> None:
        self._running: set[int] = set()
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def __contains__(self, group: int) -> bool:
        return group in self._running

    def start_watchdog(self) -> None:
        """It has a session of its own, so that a signal to the suite's group does not reach it."""
        with self._lock:
            if self._watchdog is None:
                self._watchdog = subprocess.Popen(
                    ["/bin/sh", "-c", _WATCHDOG],
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    cwd="/",
                    env={"PATH": os.environ.get("PATH", os.defpath)},
                    start_new_session=True,
                )
                atexit.register(self._end_all, self._watchdog)

    def add(self, group: int) -> None:
        with self._lock:
            self._running.add(group)
            self._tell_watchdog()

    def discard(self, group: int) -> None:
        with self._lock:
            self._running.discard(group)
            self._tell_watchdog()

    def _tell_watchdog(self) -> None:
        if self._watchdog and self._watchdog.stdin:
            with suppress(BrokenPipeError):
                self._watchdog.stdin.write(" ".join(f"-{group}" for group in self._running).encode() + b"\n")

    def _end_all(self, watchdog: subprocess.Popen[bytes]) -> None:
        for group in list(self._running):
            signal_group(group, signal.SIGKILL)
        watchdog.kill()
        watchdog.communicate()


GROUPS = _Groups()
