"""A child process that is always cleaned up, with whatever it started."""

import asyncio
import signal
from asyncio.subprocess import DEVNULL, PIPE, STDOUT
from collections.abc import Awaitable
from contextlib import suppress

from sessionwire_conformance.errors import CannotRun
from sessionwire_conformance.transport.channel import Closed
from sessionwire_conformance.transport.process_groups import GROUPS, signal_group

_KEPT_OUTPUT = 2000
_SIGNALLED = 128
"""A shell reports death by a signal as this plus the signal's number."""


async def uninterrupted(work: Awaitable[object]) -> None:
    """Finish a short piece of cleaning up, and only then give way to a cancellation."""
    task = asyncio.ensure_future(work)
    cancelled = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancelled = error
    task.result()
    if cancelled:
        raise cancelled


class Child:
    def __init__(self, process: asyncio.subprocess.Process, log: asyncio.StreamReader) -> None:
        self.process = process
        self._output = b""
        self._draining = asyncio.create_task(self._drain(log))
        GROUPS.add(process.pid)

    @classmethod
    async def start(cls, command: str, speaks_stdio: bool) -> "Child":
        """Run a shell command in a process group of its own."""
        starting = asyncio.create_task(cls._spawn(command, speaks_stdio))
        try:
            await uninterrupted(starting)
        except asyncio.CancelledError:
            await starting.result().stop(grace=0)  # Left to itself, asyncio would end only the shell.
            raise
        except OSError as error:
            raise CannotRun(f"cannot start `{command}`: {error.strerror or error}") from None
        return starting.result()

    @classmethod
    async def _spawn(cls, command: str, speaks_stdio: bool) -> "Child":
        GROUPS.start_watchdog()
        process = await asyncio.create_subprocess_shell(
            command,
            stdin=PIPE if speaks_stdio else DEVNULL,
            stdout=PIPE,
            stderr=PIPE if speaks_stdio else STDOUT,
            start_new_session=True,
        )
        log = process.stderr if speaks_stdio else process.stdout
        assert log is not None
        return cls(process, log)

    async def _drain(self, log: asyncio.StreamReader) -> None:
        while chunk := await log.read(2**16):
            self._output = (self._output + chunk)[-_KEPT_OUTPUT:]
            await asyncio.sleep(0)

    @property
    def _status(self) -> int | None:
        status = self.process.returncode
        return _SIGNALLED - status if status and status < 0 else status

    async def ending(self) -> Closed:
        """The close that the end of its output stands for."""
        reason = await self.last_words()
        return Closed(self._status, reason)

    async def last_words(self) -> str:
        """How the process ended, and the last lines that it logged."""
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.shield(self._draining), 0.5)
            await asyncio.wait_for(self.process.wait(), 0.5)
        status = self._status
        lines = self._output.decode(errors="replace").strip().splitlines()[-5:]
        ending = "it is still running" if status is None else f"it exited with status {status}"
        return "\n  ".join([ending, *lines])

    def kill(self) -> None:
        """End the whole group with no warning. It still has to be stopped."""
        if self.process.pid in GROUPS:
            signal_group(self.process.pid, signal.SIGKILL)

    async def stop(self, grace: float) -> None:
        """Ask the whole group to end, and kill whatever has not within `grace` seconds."""
        group = self.process.pid
        if group not in GROUPS:
            return  # It has been stopped, and its number may by now be another's.
        try:
            signal_group(group, signal.SIGTERM)
            # The log ends when the last process that holds it has gone, not just the shell.
            await asyncio.wait([self._draining], timeout=grace)
        finally:
            signal_group(group, signal.SIGKILL)
            GROUPS.discard(group)
            await uninterrupted(self._reap())

    async def _reap(self) -> None:
        await asyncio.wait([self._draining], timeout=0.5)
        self._draining.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(0.5):
                # Closing it sooner would race with asyncio to reap it, and `wait` needs every pipe closed.
                while self.process.returncode is None:  # noqa: ASYNC110
                    await asyncio.sleep(0.005)
        self.process._transport.close()  # type: ignore[attr-defined]  # asyncio has no public way to.
        with suppress(TimeoutError):
            await asyncio.wait_for(self.process.wait(), 0.5)
