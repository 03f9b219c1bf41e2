"""Running the reference server for a test, on a free loopback port."""

import os
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tests.postgres import store_in

TIMEOUT = 60


@dataclass
class Server:
    port: int
    root: Path
    store: Path
    process: subprocess.Popen | None = None
    log: Path | None = None
    greeting: str = ""
    clients: list = field(default_factory=list)

    @property
    def url(self):
        return f"ws://127.0.0.1:{self.port}/"

    @property
    def http(self):
        return f"http://127.0.0.1:{self.port}"

    def get(self, path, **options):
        import httpx

        return httpx.get(self.http + path, timeout=TIMEOUT, trust_env=False, **options)

    def connect(self, path="", **options):
        from tests.server.client import Client

        self.clients.append(Client(self.url + path, **options))
        return self.clients[-1]

    def attach(self, **fields):
        client = self.connect()
        client.attach(**fields)
        return client

    def stop(self):
        """Stop it with SIGTERM, and return its exit status."""
        self.process.terminate()
        return self.process.wait(TIMEOUT)

    def kill(self):
        self.process.kill()
        self.process.wait(TIMEOUT)


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def serve_command(folder, *flags):
    """Later flags win, so `flags` may override these."""
    (folder / "root").mkdir(parents=True, exist_ok=True)
    places = ["--root", str(folder / "root"), "--store", str(store_in(folder))]
    usual = ["--port", "0", "--drain", "0", *places]
    return [sys.executable, "-m", "sessionwire", "serve", *usual, *map(str, flags)]


def environment(**variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SESSIONWIRE_")}
    return {**inherited, **variables}


@contextmanager
def start_server(folder, *flags, env=None):
    """`sessionwire serve` as a process, with its root, store and log in `folder`."""
    command, log = serve_command(folder, *flags), folder / "server.log"
    with (
        log.open("a") as errors,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, text=True, env=environment(**env or {})
        ) as process,
    ):
        server = Server(0, folder / "root", store_in(folder), process, log)
        try:
            server.greeting = process.stdout.readline()
            listening = re.search(r"://\S+:(\d+)/", server.greeting)
            assert listening, f"the server did not start: {log.read_text()}"
            server.port = int(listening[1])
            yield server
        finally:
            server.kill()
            for client in server.clients:
                client.close()
    assert "Traceback" not in log.read_text(), log.read_text()


@contextmanager
def run_app(app, settings):
    """An application of the test's own, in a thread."""
    import uvicorn

    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = uvicorn.Config(app, log_config=None, lifespan="on", timeout_graceful_shutdown=3)
        running = uvicorn.Server(config)
        thread = threading.Thread(target=running.run, args=([listener],), daemon=True)
        server = Server(listener.getsockname()[1], settings.root, settings.store)
        thread.start()
        try:
            yield server
        finally:
            for client in server.clients:
                client.close()
            running.should_exit = True
            thread.join(TIMEOUT)
            assert not thread.is_alive()
