"""A systemd user unit."""

import re
import shlex

from sessionwire_server.daemon.service.base import Service, config_home, run
from sessionwire_server.serving import RESTART_STATUS

UNIT = "sessionwire.service"
_TEMPLATE = """\
# Written by `sessionwire install`. Run that again to change a flag.
[Unit]
Description=sessionwire server
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart={command}
WorkingDirectory={directory}
Environment={path}
Restart=always
RestartSec=1
SuccessExitStatus={restart_status}
# SIGTERM goes to the server alone, so that its agents can finish their turns.
KillMode=mixed
TimeoutStopSec={stop_seconds}

[Install]
WantedBy=default.target
"""
_PLAIN = re.compile(r"[\w./=:,@+-]+", re.ASCII)


class Systemd:
    program = "systemctl"
    advice = (
        "Its log: journalctl --user -u sessionwire\n"
        "To keep it running after you log out: loginctl enable-linger"
    )

    def __init__(self) -> None:
        self.file = config_home() / "systemd" / "user" / UNIT

    def render(self, service: Service) -> str:
        # systemd has no way to write these characters in the name of a program.
        launcher = ["/usr/bin/env"] if set(service.command[0]) & set("$'\"\\") else []
        return _TEMPLATE.format(
            command=" ".join(_quote(word.replace("$", "$$")) for word in [*launcher, *service.command]),
            # This one takes no quotes. The slash protects a final space or backslash.
            directory=service.directory.replace("%", "%%").rstrip("/") + "/",
            path=_quote(f"PATH={service.path}"),
            restart_status=RESTART_STATUS,
            stop_seconds=service.stop_seconds,
        )

    def parse(self, content: bytes) -> Service:
        text = re.sub(r"\\\r?\n", " ", content.decode("utf-8-sig")).replace("%%", "%")
        lines = re.findall(r"^\s*(\w+)[ \t]*=[ \t]*(.*?)\s*$", text, re.MULTILINE)
        values = dict(lines)
        variables = [word for key, value in lines if key == "Environment" for word in shlex.split(value)]
        return Service(
            command=[word.replace("$$", "$") for word in shlex.split(values.get("ExecStart", ""))],
            directory=values.get("WorkingDirectory", "").removesuffix("/"),
            path=next((each.removeprefix("PATH=") for each in variables if each.startswith("PATH=")), ""),
        )

    def start(self) -> None:
        _systemctl("daemon-reload")
        _systemctl("enable", UNIT)
        _systemctl("restart", UNIT)

    def stop(self) -> None:
        _systemctl("disable", "--now", UNIT)

    def forget(self) -> None:
        _systemctl("daemon-reload")


def _systemctl(*arguments: str) -> None:
    run("systemctl", "--user", *arguments)


def _quote(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return word if _PLAIN.fullmatch(word) else f'"{escaped}"'
