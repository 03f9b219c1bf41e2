"""The reference server in the test's own process, with both ways in to `rpc`."""

from contextlib import contextmanager
from pathlib import Path

from sessionwire_server import Settings, create_app
from sessionwire_server.surfaces.rpc.socket_file import socket_path
from tests.postgres import connect, store_in
from tests.rpc.client import UnixClient, WebClient
from tests.server.running import run_app, wait_until


class Served:
    def __init__(self, server, app, settings):
        self.server, self.settings = server, settings
        self.sessions = app.state.sessions
        self.agent = self.sessions.agent
        self.slot = next(slot for slot in app.state.surfaces.slots if slot.name == "rpc")

    @property
    def path(self):
        return socket_path(self.settings)

    def open(self, over="unix", **options):
        client = UnixClient(self.path) if over == "unix" else WebClient(f"{self.server.url}rpc", **options)
        self.server.clients.append(client)
        return client

    def connect(self, over="unix", **options):
        return self.open(over, **options).hello()

    def contents(self):
        """All that a refused call must leave as it was."""
        with connect(self.settings.store) as store:
            tables = ("* FROM events", "* FROM sessions", "name, holder FROM leases")
            rows = [store.execute(f"SELECT {table}").fetchall() for table in tables]
        return rows, sorted(Path(f"{self.settings.local_store}.files").glob("attachments/**/*"))

    @contextmanager
    def unchanged(self):
        before = self.contents()
        yield
        assert self.contents() == before


@contextmanager
def serving(folder, agent=None, **options):
    (folder / "root").mkdir(parents=True, exist_ok=True)
    settings = Settings(**{"root": folder / "root", "store": store_in(folder), "token": None} | options)
    app = create_app(settings, agent=agent)
    with run_app(app, settings) as server:
        served = Served(server, app, settings)
        wait_until(lambda: served.slot.state != "starting")
        yield served
