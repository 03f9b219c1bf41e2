"""`install` and `uninstall`, in a temporary home, with stand-ins for `systemctl` and `launchctl`."""

import os
import plistlib
import re
import shlex
import shutil
import stat
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from sessionwire.cli import app
from sessionwire_server.daemon import env_file
from sessionwire_server.daemon.service.launchd import Launchd
from sessionwire_server.daemon.service.systemd import Systemd
from tests.conformance.command_line import free_port
from tests.server.running import TIMEOUT, Server, environment

AWKWARD = """a b%h $HOME ${X} "q" 'r' \\n é<&>"""
ANALYZE = shutil.which("systemd-analyze")
STAND_IN = """#!/bin/sh
echo "$*" >> "$HOME/calls"
[ "$1 $2" = "$FAIL" ] && { echo "no bus" >&2; exit 1; }
case "$1" in
  bootstrap) : > "$HOME/loaded";;
  bootout) /bin/rm "$HOME/loaded";;
  print) [ -e "$HOME/loaded" ];;
esac
"""


class Machine:
    def __init__(self, home, name):
        self.home, self.name = home, name
        self.manager = {"systemd": Systemd, "launchd": Launchd}[name]()
        self.private = home / ".config/sessionwire/service.env"

    def run(self, verb, *flags, status=0, **variables):
        result = CliRunner().invoke(app, [verb, "--manager", self.name, *map(str, flags)], env=variables)
        assert result.exit_code == status, result.output
        return result.output

    def program(self, path, text="#!/bin/sh\n"):
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)

    @property
    def service(self):
        return self.manager.parse(self.manager.file.read_bytes())

    @property
    def flags(self):
        return dict(word.split("=", 1) for word in self.service.command if re.match("--[a-z-]+=", word))

    def calls(self):
        made = (self.home / "calls").read_text().splitlines()
        (self.home / "calls").unlink()
        return [call for call in made if not call.startswith("print")]


@pytest.fixture(params=["systemd", "launchd"])
def machine(request, tmp_path, monkeypatch):
    home = tmp_path / AWKWARD
    home.mkdir()
    for name in [name for name in os.environ if name.startswith(("SESSIONWIRE_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", str(home / "bin"))  # so the real managers cannot be reached
    monkeypatch.chdir(home)
    machine = Machine(home, request.param)
    machine.program(home / "bin" / machine.manager.program, STAND_IN)
    return machine


def only(manager):
    return pytest.mark.parametrize("machine", [manager], indirect=True)


def test_install_starts_the_service_and_uninstall_removes_it(machine):
    domain = f"gui/{os.getuid()}"
    job, unit = f"{domain}/sessionwire.server", "sessionwire.service"
    start, stop = {
        "systemd": (
            ["--user daemon-reload", f"--user enable {unit}", f"--user restart {unit}"],
            [f"--user disable --now {unit}", "--user daemon-reload"],
        ),
        "launchd": ([f"enable {job}", "bootstrap"], [f"bootout {job}"]),
    }[machine.name]
    machine.run("install")
    assert [re.sub("^bootstrap .*", "bootstrap", call) for call in machine.calls()][: len(start)] == start
    assert "Would stop" in machine.run("uninstall", "--dry-run")
    machine.run("uninstall")
    assert machine.calls() == stop
    assert (machine.manager.file.exists(), machine.private.exists()) == (False, False)
    assert "Nothing is installed" in machine.run("uninstall")


def test_later_installs_keep_what_earlier_ones_froze(machine, tmp_path, monkeypatch):
    machine.program(machine.home / "tools" / "helper")
    agent = shlex.join(["helper", AWKWARD])
    flags = ("--port", 4400, "--agent", agent, "--surfaces", "core", "--token", "sesame", "--env", "KEY")
    machine.run("install", *flags, KEY=AWKWARD, PATH=f"{machine.home}/tools:.:{machine.home}/bin")
    first = machine.flags
    assert (first["--agent"], first["--root"]) == (agent, str(machine.home))

    monkeypatch.chdir(tmp_path)
    said = machine.run("install", "--port", 4500, SESSIONWIRE_DRAIN="100")
    assert "--agent: kept" in said
    assert "--drain: from SESSIONWIRE_DRAIN" in said
    assert machine.flags == {**first, "--port": "4500", "--drain": "100"}
    assert machine.service.path == f"{machine.home}/bin:{machine.home}/tools"
    assert machine.service.directory == str(machine.home)
    assert env_file.read(machine.private) == {"KEY": AWKWARD, "SESSIONWIRE_TOKEN": "sesame"}
    assert re.search(
        r"(TimeoutStopSec=|ExitTimeOut</key>\s*<integer>)120\b", machine.manager.file.read_text()
    )

    machine.run("install", "--unset", "agent", "--unset", "token", "--unset", "KEY")
    assert "--agent" not in machine.flags
    assert env_file.read(machine.private) == {}


def test_secrets_are_only_in_the_private_file(machine):
    machine.program(machine.home / "bin" / "helper")
    flags = ("--token", "hunter2-a", "--agent", "helper --api-key hunter2-b", "--env", "KEY")
    planned = machine.run("install", "--dry-run", *flags, KEY="hunter2-c")
    assert [path.name for path in machine.home.iterdir()] == ["bin"]
    said = machine.run("install", *flags, KEY="hunter2-c")
    assert machine.manager.file.read_text() in planned
    assert "hunter2" not in planned + said + "".join(machine.calls())
    assert machine.private.read_text().count("hunter2") == 3
    assert stat.S_IMODE(machine.private.stat().st_mode) == 0o600


@only("systemd")
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--host", "0.0.0.0"], "set SESSIONWIRE_TOKEN"),
        (["--port", "0"], "fixed port"),
        (["--root", "missing"], "not a readable directory"),
        (["--agent", "missing"], "--agent: "),
        (["--store", "a\nExecStartPre=b"], "--store: a service cannot hold a control character"),
        (["--env", "KEY=hunter2"], "only a variable's name"),
        (["--env", "NOT_SET"], "NOT_SET is not set"),
        (["--unset", "nothing"], "--unset: nothing is neither"),
        (["--manager", "runit"], "choose from systemd, launchd"),
    ],
)
def test_a_service_that_could_not_work_is_refused_with_nothing_changed(machine, flags, message):
    assert message in machine.run("install", *flags, status=2)
    assert [path.name for path in machine.home.iterdir()] == ["bin"]


@only("systemd")
def test_a_manager_that_is_missing_or_fails_is_reported(machine):
    assert "there is no systemctl" in machine.run("install", status=2, PATH="/nowhere")
    said = machine.run("install", status=2, FAIL="--user daemon-reload")
    assert "`systemctl --user daemon-reload` failed: no bus" in said
    assert "by hand" in machine.run("uninstall", status=2, FAIL="--user disable")
    assert machine.manager.file.exists()


def test_a_file_that_cannot_be_understood_is_not_overwritten(machine):
    machine.run("install", "--port", 4400)
    file = machine.manager.file
    for damaged in (file.read_text().replace("--port=", "--harbour="), "<plist><dict>"):
        file.write_text(damaged)
        assert "cannot keep the flags in" in machine.run("install", status=2)
        assert file.read_text() == damaged


@only("systemd")
def test_flags_added_by_hand_are_kept(machine):
    machine.run("install")
    file = machine.manager.file
    file.write_text(file.read_text().replace("--supervised", "--supervised \\\n  --max-agents 3"))
    machine.run("install")
    assert machine.flags["--max-agents"] == "3"


@only("systemd")
@pytest.mark.skipif(ANALYZE is None, reason="needs systemd-analyze")
@pytest.mark.parametrize("python", ["my 100% python", "it's $python"])
def test_systemd_reads_the_unit_as_it_was_meant(machine, tmp_path, monkeypatch, python):
    machine.program(tmp_path / python)
    monkeypatch.setattr(sys, "executable", str(tmp_path / python))
    machine.run("install")
    unit = shutil.copy(machine.manager.file, tmp_path)

    def verify(**variables):
        command = [ANALYZE, "verify", "--user", "--man=no", "--generators=no", unit]
        variables |= {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
        return subprocess.run(command, capture_output=True, text=True, env=variables, timeout=TIMEOUT)

    done = verify()
    assert (done.returncode, done.stderr) == (0, "")
    understood = verify(SYSTEMD_LOG_LEVEL="debug").stdout
    assert f"WorkingDirectory: {machine.home}\n" in understood
    assert f"Environment: PATH={machine.home}/bin\n" in understood
    # It shows the words as for a shell, and turns `$$` into `$` only when it starts the command.
    line = re.search("Command Line: (.*)", understood)[1]
    words = [word.replace("\\$", "$") for word in shlex.split(line)]
    assert str(tmp_path / python).replace("$", "$$") in words
    assert f"--root={machine.home}".replace("$", "$$") in words


@only("launchd")
def test_the_installed_command_serves_with_nothing_from_the_shell(machine):
    server = Server(free_port(), machine.home, None)
    machine.run("install", "--port", server.port, "--token", "sesame")
    job = plistlib.loads(machine.manager.file.read_bytes())
    assert (job["KeepAlive"], job["RunAtLoad"]) == (True, True)
    place = {"cwd": job["WorkingDirectory"], "env": environment(**job["EnvironmentVariables"])}
    with subprocess.Popen(job["ProgramArguments"], stdout=subprocess.PIPE, text=True, **place) as process:
        try:
            assert server.url in process.stdout.readline()
            assert server.get("/status").status_code == 401
            client = server.connect(additional_headers={"authorization": "Bearer sesame"})
            client.attach()
            assert client.all("attached")[0]["cwd"] == str(machine.home)
            client.do("reload")
            assert process.wait(TIMEOUT) == 75
            client.close()
        finally:
            process.kill()
