"""Several reference servers on one database, each a process with a state folder of its own."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from tests.server.running import start_server


class Nodes:
    """A sequence of `tests.server.running.Server`. They share a root, as machines would a volume."""

    def __init__(self, folder, store, flags, env, stack):
        self.store, self.root = store, folder / "root"
        self._folder, self._flags, self._env, self._stack = folder, flags, env, stack
        self._servers = []
        self.root.mkdir(parents=True, exist_ok=True)

    def __getitem__(self, index):
        return self._servers[index]

    def __len__(self):
        return len(self._servers)

    @property
    def urls(self):
        return [server.url for server in self]

    def add(self, *flags, count=1):
        """Start more nodes, side by side, and return the last."""
        indexes = range(len(self), len(self) + count)
        with ThreadPoolExecutor(count) as starting:
            self._servers += starting.map(lambda index: self._start(index, *flags), indexes)
        return self[-1]

    def revive(self, index):
        """Start a node again at the address that it had. One that still runs is killed first."""
        self[index].kill()
        self._servers[index] = self._start(index, "--port", self[index].port)
        return self[index]

    @contextmanager
    def paused(self, index):
        """The node stands still, as in a long pause of its machine."""
        process = self[index].process
        process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            process.send_signal(signal.SIGCONT)

    def _start(self, index, *flags):
        folder = self._folder / f"node{index + 1}"
        flags = ("--store", self.store, "--root", self.root, *self._flags, *flags)
        env = {"XDG_STATE_HOME": str(folder), **self._env}
        server = self._stack.enter_context(start_server(folder, *flags, env=env))
        server.root = self.root
        return server


@contextmanager
def start_nodes(folder, store, *flags, count=3, env=None):
    """`store` is a database's URL. A traceback in any node's log fails the block."""
    with ExitStack() as stack:
        nodes = Nodes(folder, store, flags, env or {}, stack)
        nodes.add(count=count)
        yield nodes
