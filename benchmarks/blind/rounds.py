"""A round's folder, and running its server with one fault or none.

`round.json` says how to start the server. `faults.json` has each fault as edits to the server's source.
`proofs.py` is a bare client that shows each fault to be real.
"""

import json
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tests import node

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Round:
    folder: Path

    @cached_property
    def settings(self):
        return json.loads((self.folder / "round.json").read_bytes())

    @cached_property
    def faults(self):
        return {fault["name"]: fault for fault in json.loads((self.folder / "faults.json").read_bytes())}

    def source(self, fault):
        text = (self.folder / self.settings["server"]).read_text(encoding="utf-8")
        for old, new in self.faults[fault]["edits"] if fault else ():
            assert text.count(old) == 1, f"{fault}: an edit does not fit {self.settings['server']}"
            text = text.replace(old, new)
        return text

    @contextmanager
    def serving(self, fault=None):
        """Gives the port."""
        with tempfile.TemporaryDirectory(prefix="sessionwire-") as scratch:
            program, work = Path(scratch, self.settings["server"]), Path(scratch, "work")
            program.write_text(self.source(fault), encoding="utf-8")
            work.mkdir()
            if packages := self.settings.get("npm"):
                Path(scratch, "node_modules").symlink_to(node.install(*packages) / "node_modules")
            with socket.create_server(("127.0.0.1", 0)) as probe:
                port = probe.getsockname()[1]
            places = {"server": program, "port": port, "folder": work, "python": sys.executable}
            command = [word.format(**places) for word in self.settings["command"]]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
                try:
                    _await_port(port, server)
                    yield port
                finally:
                    server.kill()

    def shows(self, proof, fault):
        """Whether a proof finds its fault in the server that has `fault`."""
        with self.serving(fault) as port:
            command = [sys.executable, self.folder / "proofs.py", proof, str(port)]
            return subprocess.run(command, capture_output=True, timeout=120).returncode == 1


def _await_port(port, server):
    while server.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    raise RuntimeError(f"the server exited with {server.returncode}")


def every_round():
    return [Round(path.parent) for path in sorted(HERE.glob("*/round.json"))]
