"""Starting the servers and the client, and reading what they use from Linux."""

import asyncio
import json
import os
import re
import resource
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from benchmarks.speed.rows import Run, Unsound
from sessionwire_server import Settings
from sessionwire_server.journal import Journal, open_journal
from tests import node
from tests.postgres import own_postgres

PROGRAMS = Path(__file__).parent / "programs"
OURS, SOCKETIO, WS = "ours", "python-socketio", "ws"
SERVERS = (OURS, SOCKETIO, WS)
COMMAND = {"type": "dequeue"}
"""It takes the session's lock, and finds nothing to write."""
PATIENCE_SECONDS = 180
_SPARE_FILES = 1000


class Program:
    """A child process that answers in lines."""

    def __init__(self, folder: Path, *command: object, **env: str) -> None:
        self._log = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            cwd=node.ROOT,
            env={name: value for name, value in os.environ.items() if "SESSIONWIRE_" not in name} | env,
            text=True,
        )
        self.pid = self._process.pid

    def __enter__(self):
        return self

    def __exit__(self, *_: object) -> None:
        with self._log, suppress(BrokenPipeError), self._process:
            self._process.kill()

    def line(self) -> str:
        if not select.select([self._process.stdout], [], [], PATIENCE_SECONDS)[0]:
            raise Unsound(f"no answer in {PATIENCE_SECONDS} seconds")
        if line := self._process.stdout.readline():
            return line
        self._log.seek(0)
        raise Unsound(f"a program ended:\n{self._log.read().decode(errors='replace')[-1500:]}")

    def call(self, call: str, **values: object) -> dict[str, Any]:
        print(json.dumps({"call": call, **values}), file=self._process.stdin, flush=True)
        return json.loads(self.line())


@dataclass
class Store:
    address: str
    """A path or a URL."""
    pid: int | None = None
    """PostgreSQL's first process."""

    def cpu(self) -> float:
        if self.pid is None:
            return 0
        first = psutil.Process(self.pid)
        ended = first.cpu_times().children_user + first.cpu_times().children_system
        return ended + sum(cpu_seconds(each.pid) for each in [first, *first.children()])


@dataclass
class Server:
    """One contender, which may be several processes."""

    name: str
    urls: list[str]
    pids: list[int]
    store: Store | None = None

    def cpu(self) -> float:
        """The seconds of all threads of all nodes, and of PostgreSQL."""
        return sum(map(cpu_seconds, self.pids)) + (self.store.cpu() if self.store else 0)

    def memory(self) -> int:
        """The resident bytes of all nodes."""
        return sum(psutil.Process(pid).memory_info().rss for pid in self.pids)

    def writes(self) -> int:
        """How many system calls all nodes have made to write, to sockets or files."""
        return sum(psutil.Process(pid).io_counters().write_count for pid in self.pids)

    def settle(self) -> None:
        """Wait until it has finished with what came before, or for five seconds."""
        for _ in range(100):
            before = self.cpu()
            time.sleep(0.05)
            if self.cpu() - before < 0.004:
                return


class Client(Program):
    """programs/client.cjs, which holds groups of connections by name."""

    def __init__(self, run: Run) -> None:
        super().__init__(run.folder, run.node, PROGRAMS / "client.cjs", NODE_PATH=modules("ws"))

    def open(self, name: str, server: Server, count: int, sessions: list, at_once: int = 100) -> dict:
        """Each session is an `id`, and the `seq` to attach from."""
        where = {"urls": server.urls, "socketio": server.name == SOCKETIO}
        return self.call("open", name=name, **where, count=count, sessions=sessions, atOnce=at_once)

    def turn(self, name: str, count: int, pause: float = 0, size: int = 32) -> dict:
        return self.call("turn", name=name, count=count, pause=pause, size=size)

    def session(self, server: Server, turns: int = 0) -> dict:
        """A new session, with the `seq` at which its first turn ended."""
        new = self.open("new", server, 1, [None])["id"]
        ends = [self.turn("new", 1)["seq"] for _ in range(turns)]
        self.call("close", name="new")
        return {"id": new, "seq": ends[0] if ends else 0}


def cpu_seconds(pid: int) -> float:
    """By the process's own clock, as clock_getcpuclockid(3) names it: /proc counts only hundredths."""
    with suppress(OSError):
        return time.clock_gettime(~pid << 3 | 2)
    return 0


def weighed(run: Run) -> Sequence[str]:
    """The servers whose memory is measured. No target needs the peers', so the longer runs go without."""
    return (OURS,) if run.nodes or run.scale > 1 else SERVERS


def connections(run: Run, stated: int) -> int:
    """As many as were asked for, or as one process can have to one port."""
    low, high = map(int, Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split())
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (files, files))
    wanted = run.size(stated, least=10)
    limit, what = min((files, "open files for a process"), (high - low + 1, "ports for clients"))
    if wanted > limit - _SPARE_FILES:
        run.notes.append(f"Not {wanted:,} connections: this machine allows {limit:,} {what}.")
    return min(wanted, limit - _SPARE_FILES)


@contextmanager
def new_store(run: Run) -> Iterator[Store]:
    if run.nodes:
        with own_postgres(durable=True) as postgres:
            yield Store(postgres.database(), postgres.pid)
    else:
        yield Store(f"{tempfile.mkdtemp(dir=run.folder)}/journal.db")


@contextmanager
def journal_in(store: Store, loop: asyncio.Runner) -> Iterator[Journal]:
    """The store, opened in this process."""

    async def opened() -> Journal:
        journal = open_journal(Settings(store=store.address).store)
        await journal.database.start()
        return journal

    journal = loop.run(opened())
    try:
        yield journal
    finally:
        loop.run(journal.close())


@contextmanager
def start(run: Run, name: str, store: Store | None = None) -> Iterator[Server]:
    with ExitStack() as stack:
        if name == OURS:
            store = store or stack.enter_context(new_store(run))
            programs = [stack.enter_context(_node(run, store)) for _ in range(run.nodes or 1)]
        elif name == SOCKETIO:
            programs = [stack.enter_context(Program(run.folder, *_python("python_socketio")))]
        else:
            program = Program(run.folder, run.node, PROGRAMS / "ws.cjs", NODE_PATH=modules("ws"))
            programs = [stack.enter_context(program)]
        urls = [re.findall(r"ws://\S+", program.line())[0] for program in programs]
        yield Server(name, urls, [program.pid for program in programs], store)


@contextmanager
def start_all(run: Run, names: Sequence[str] = SERVERS) -> Iterator[list[Server]]:
    with ExitStack() as stack:
        yield [stack.enter_context(start(run, name)) for name in names]


def _node(run: Run, store: Store) -> Program:
    """Two limits are lifted. Every other setting is the default."""
    folder = tempfile.mkdtemp(dir=run.folder)
    settings = {
        "port": 0,
        "store": store.address,
        "root": folder,
        "max_connections": 10**6,
        "max_rate": 10**6,
    }
    return Program(run.folder, *_python("ours"), json.dumps(settings), XDG_STATE_HOME=folder)


def _python(program: str) -> list[str]:
    return [sys.executable, "-m", f"benchmarks.speed.programs.{program}"]


def modules(package: str) -> str:
    return str(node.install(package) / "node_modules")
