"""A launchd agent."""

import os
import plistlib
import time
from pathlib import Path
from xml.parsers.expat import ExpatError

from sessionwire_server.daemon.service.base import Service, run
from sessionwire_server.errors import StartupError

LABEL = "sessionwire.server"
_PATIENCE_SECONDS = 600


class Launchd:
    program = "launchctl"

    def __init__(self) -> None:
        self.file = Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"
        self._log = Path.home() / "Library" / "Logs" / "sessionwire.log"
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{LABEL}"
        self.advice = f"Its log: {self._log}"

    def render(self, service: Service) -> str:
        job = {
            "Label": LABEL,
            "ProgramArguments": list(service.command),
            "WorkingDirectory": service.directory,
            "EnvironmentVariables": {"PATH": service.path},
            "RunAtLoad": True,
            "KeepAlive": True,
            "ThrottleInterval": 2,
            "ExitTimeOut": service.stop_seconds,
            "StandardOutPath": str(self._log),
            "StandardErrorPath": str(self._log),
        }
        return plistlib.dumps(job).decode()

    def parse(self, content: bytes) -> Service:
        try:
            job = plistlib.loads(content)
            path = job.get("EnvironmentVariables", {}).get("PATH", "")
            return Service(job["ProgramArguments"], job.get("WorkingDirectory", ""), path)
        except (ExpatError, KeyError, AttributeError) as error:
            raise ValueError(error) from None

    def start(self) -> None:
        self._log.parent.mkdir(parents=True, exist_ok=True)
        self.stop()
        run("launchctl", "enable", self._target)
        run("launchctl", "bootstrap", self._domain, str(self.file))

    def stop(self) -> None:
        """`bootout` may return while the server drains, and until it has gone the label cannot be used."""
        if not self._is_loaded():
            return
        run("launchctl", "bootout", self._target, check=False)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self._is_loaded():
            if time.monotonic() > deadline:
                raise StartupError(f"the server has not stopped; see `launchctl print {self._target}`")
            time.sleep(0.2)

    def forget(self) -> None:
        pass

    def _is_loaded(self) -> bool:
        return run("launchctl", "print", self._target, check=False)
