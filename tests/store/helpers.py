import asyncio
import socket
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from pydantic import SecretStr

from sessionwire_server.journal import Event, SessionRow


def event(payload=0, **fields):
    return Event(**{"type": "a", "actor_id": "a", "thread_id": "t", "payload": payload, **fields})


def row(name, **fields):
    return SessionRow(id=name, cwd="/", model="m", thinking="off", created_at=1, settled_at=1, **fields)


async def payloads(journal):
    return [entry.event.payload for entry in await journal.read("t", limit=1000)]


def inbox(journal, channel="c"):
    """Messages as `(sender, text)`, and gaps as `(sender, None)`."""
    heard = asyncio.Queue()
    journal.database.bus.listen(
        channel, lambda *each: heard.put_nowait(each), lambda sender: heard.put_nowait((sender, None))
    )
    return heard


class Relay:
    """Stands between a node and the test's database, and spoils the next message that has a given word."""

    def __init__(self, target):
        self.spoilt = threading.Event()
        self.resume = threading.Event()
        self._target = target
        self._plan = None

    def spoil(self, word, how):
        """`lose` it, `deliver` it and lose the answer, or `stall` half way through it."""
        self._plan = word, how

    def accept(self, listener):
        with suppress(OSError):
            while True:
                node, database = listener.accept()[0], socket.socket(socket.AF_UNIX)
                database.connect(self._target)
                for ends in (node, database, True), (database, node, False):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink, outward):
        with source, suppress(OSError):
            while data := source.recv(1 << 20):
                if outward and self._plan and self._plan[0] in data:
                    (_, how), self._plan = self._plan, None
                    if how == "stall":
                        sink.sendall(data[:10])
                        self.spoilt.set()
                        self.resume.wait(60)
                    source.shutdown(socket.SHUT_WR)
                    if how == "deliver":
                        sink.sendall(data)
                    self.spoilt.set()
                    break
                sink.sendall(data)
        with suppress(OSError):  # after a reset too, or the other end would wait for ever
            sink.shutdown(socket.SHUT_WR)


@contextmanager
def relayed(postgres, url):
    """A relay, and the URL that leads through it."""
    name = ".s.PGSQL.5432"
    relay = Relay(str(postgres.folder / name))
    with TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(Path(folder, name)))
        listener.listen()
        threading.Thread(target=relay.accept, args=(listener,), daemon=True).start()
        try:
            yield relay, SecretStr(url.get_secret_value().replace(quote(str(postgres.folder)), folder))
        finally:
            relay.resume.set()
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)
