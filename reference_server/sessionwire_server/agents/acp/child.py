"""An agent's operating system process, with everything that it starts."""

import asyncio
import logging
import os
import shlex
import shutil
import signal
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Sequence
from contextlib import suppress

from sessionwire_server.errors import StartupError
from sessionwire_server.settings import ENV_PREFIX

MAX_LINE_BYTES = 64 * 1024 * 1024
_TAIL_BYTES = 2000
_EXIT_SECONDS = 1
# Its input ends only when the server is gone, which SIGKILL gives no other way to notice.
_GUARD = 'read _; kill -s TERM -- "-$1" && sleep 2 && kill -s KILL -- "-$1"'

logger = logging.getLogger("sessionwire")


class AgentError(Exception):
    """The agent did not do what was asked. The message is for the user."""


def parse_command(command: str) -> list[str]:
    """The words of a command whose program exists. No shell is involved."""
    try:
        program, *arguments = shlex.split(command)
    except ValueError as error:
        raise StartupError(f"--agent is not a command: {str(error).lower()}") from None
    program = os.path.expanduser(program)
    if shutil.which(program) is None:
        problem = "is not executable" if os.path.exists(program) else "was not found"
        hint = "; to set a variable, start the command with `env`" if "=" in program else ""
        raise StartupError(f"--agent: the program {program.partition('=')[0]!r} {problem}{hint}")
    return [program, *arguments]


class Child:
    def __init__(self, process: Process, guard: Process) -> None:
        assert process.stdin
        assert process.stdout
        self.input, self.output = process.stdin, process.stdout
        self._process = process
        self._guard = guard
        self._tail = b""
        self._draining = asyncio.create_task(self._drain())

    @classmethod
    async def start(cls, command: Sequence[str]) -> "Child":
        env = {name: value for name, value in os.environ.items() if not name.upper().startswith(ENV_PREFIX)}
        process = None
        try:
            process = await asyncio.create_subprocess_exec(
                *command,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                env=env,
                limit=MAX_LINE_BYTES,
                start_new_session=True,
            )
            watch = ["/bin/sh", "-c", _GUARD, "sessionwire-guard", str(process.pid)]
            guard = await asyncio.create_subprocess_exec(
                *watch, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, env=env, start_new_session=True
            )
        except BaseException as error:
            if process:
                _signal(process, signal.SIGKILL)
            if isinstance(error, OSError):
                raise AgentError(f"the agent {command[0]!r} could not be started: {error.strerror}") from None
            raise
        return cls(process, guard)

    @property
    def has_exited(self) -> bool:
        return self._process.returncode is not None

    async def last_words(self) -> str:
        """How it ended, and the end of its standard error."""
        await self._exit()
        await asyncio.wait([self._draining], timeout=_EXIT_SECONDS)
        match self._process.returncode:
            case None:
                how = "closed its output"
            case int(code) if code < 0:
                how = f"was killed by signal {-code}"
            case code:
                how = f"exited with status {code}"
        tail = self._tail.decode(errors="replace").strip()
        return f"the agent {how}: {tail}" if tail else f"the agent {how}"

    async def stop(self) -> None:
        """Close its input, which asks it to exit, and then insist."""
        try:
            self.input.close()
            await self._exit()
            _signal(self._process, signal.SIGTERM)
            await self._exit()
        finally:
            _signal(self._process, signal.SIGKILL)
            if self._guard.returncode is None:
                _signal(self._guard, signal.SIGKILL)
            self._draining.cancel()
        await self._exit()
        await self._guard.wait()

    async def _exit(self) -> None:
        if not self.has_exited:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), _EXIT_SECONDS)

    async def _drain(self) -> None:
        assert self._process.stderr
        while chunk := await self._process.stderr.read(64 * 1024):
            self._tail = (self._tail + chunk)[-_TAIL_BYTES:]
            logger.debug("agent %d: %s", self._process.pid, chunk.decode(errors="replace").rstrip())


def _signal(leader: Process, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader.pid, number)
