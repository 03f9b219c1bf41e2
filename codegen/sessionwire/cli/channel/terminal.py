"""A process on a pseudo-terminal of its own."""

import asyncio
import fcntl
import os
import signal
import termios
import tty
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Self

_CHUNK = 64 * 1024
_CANONICAL_LIMIT = 255  # the least that POSIX allows
_LOCAL_MODES = 3
_GRACE_SECONDS = 2
_MAX_LEFT_OVER = 1024 * 1024
"""More than a terminal holds. Beyond it, the output is from something that the process left running."""


class Terminal:
    def __init__(self, master: int, slave: int, process: asyncio.subprocess.Process) -> None:
        self._master = master
        self._slave = slave  # Held open, so that the output ends with the process and no sooner.
        self._process = process
        self._readable = asyncio.Event()
        self._left_over = 0
        self.status = asyncio.create_task(process.wait())
        self.status.add_done_callback(self._ended)

    @classmethod
    async def start(cls, command: Sequence[str], environment: Mapping[str, str]) -> Self:
        """The terminal is raw from the start. Raises `OSError`."""
        master, slave = os.openpty()
        try:
            tty.setraw(slave)
            os.set_blocking(master, False)
            process = await asyncio.create_subprocess_exec(
                *command,
                stdin=slave,
                stdout=slave,
                stderr=slave,
                env=environment,
                start_new_session=True,
                preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            )
        except BaseException:
            os.close(master)
            os.close(slave)
            raise
        return cls(master, slave, process)

    async def read(self) -> bytes:
        """Empty once the process has ended, and all that it wrote has been read."""
        loop = asyncio.get_running_loop()
        await asyncio.sleep(0)  # A flood must not keep the connection and signals waiting.
        while self._left_over < _MAX_LEFT_OVER:
            ended = self.status.done()
            try:
                chunk = os.read(self._master, _CHUNK)
            except BlockingIOError:
                if ended:
                    break
            except OSError:  # It was hung up.
                break
            else:
                self._left_over += len(chunk) if ended else 0
                return chunk
            self._readable.clear()
            loop.add_reader(self._master, self._readable.set)
            try:
                await self._readable.wait()
            finally:
                loop.remove_reader(self._master)
        return b""

    async def write(self, line: bytes) -> None:
        """Wait for as long as the process does not read. Once it has hung up, the line is dropped."""
        loop, writable, rest = asyncio.get_running_loop(), asyncio.Event(), memoryview(line)
        with suppress(OSError, termios.error):
            if len(line) > _CANONICAL_LIMIT:
                self._stop_line_editing()
            while rest:
                try:
                    rest = rest[os.write(self._master, rest) :]
                except BlockingIOError:
                    writable.clear()
                    loop.add_writer(self._master, writable.set)
                    try:
                        await writable.wait()
                    finally:
                        loop.remove_writer(self._master)

    def hang_up(self) -> None:
        """Ask the process to end, and kill it if it has not soon."""
        if self.status.done():  # Its number may be another's by now.
            return
        self._signal(signal.SIGHUP)
        killing = asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._signal, signal.SIGKILL)
        self.status.add_done_callback(lambda _: killing.cancel())

    async def close(self) -> None:
        try:
            self.hang_up()
            await self.status
        finally:
            os.close(self._master)
            os.close(self._slave)

    def _ended(self, _: object) -> None:
        self._signal(signal.SIGKILL)  # what it left running in its process group
        self._readable.set()

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)

    def _stop_line_editing(self) -> None:
        """If the process has switched it on, it would cut a long line, and so would the echo."""
        modes, editing = termios.tcgetattr(self._slave), termios.ICANON | termios.ECHO
        if modes[_LOCAL_MODES] & editing:
            modes[_LOCAL_MODES] &= ~editing
            modes[-1][termios.VMIN], modes[-1][termios.VTIME] = 1, 0
            termios.tcsetattr(self._slave, termios.TCSANOW, modes)
