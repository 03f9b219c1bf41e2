import json
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from sessionwire_server import Settings, create_app
from tests.postgres import store_in
from tests.server.running import TIMEOUT, run_app


def eventually(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    if Path("/proc/self").exists():
        try:
            return stat.read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False
    return subprocess.run(["ps", "-p", str(pid)], capture_output=True).returncode == 0


class Stage:
    """A folder for the puppet, and servers that have it as their agent."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "root").mkdir()

    def command(self, *traits):
        return shlex.join(
            [sys.executable, "-S", str(Path(__file__).parent / "puppet.py"), str(self.folder), *traits]
        )

    @contextmanager
    def serve(self, *traits, **given):
        places = {"root": self.folder / "root", "store": store_in(self.folder)}
        settings = Settings(**{"agent": self.command(*traits), "token": None, "drain": 0} | places | given)
        with run_app(create_app(settings), settings) as server:
            yield server

    def heard(self, method):
        lines = (self.folder / "heard.jsonl").read_text().split("\n")[:-1]
        return [message for message in map(json.loads, lines) if message.get("method") == method]

    @property
    def last_prompt(self):
        return self.heard("session/prompt")[-1]["params"]["prompt"]

    @property
    def last_pid(self):
        return self.heard("session/prompt")[-1]["pid"]


@pytest.fixture
def stage(tmp_path):
    return Stage(tmp_path)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    stage = Stage(tmp_path_factory.mktemp("shared"))
    with stage.serve("rich", "load", "banner") as stage.server:
        yield stage


@pytest.fixture
def client(shared):
    client = shared.server.attach()
    yield client
    client.close()
