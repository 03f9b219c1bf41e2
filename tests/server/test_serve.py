"""The `serve` command: starting, refusing to start, and reloading."""

import socket
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from sessionwire_server import StartupError, create_app
from tests.server.running import TIMEOUT, environment, serve_command


def refusal(folder, *flags, **variables):
    command = serve_command(folder, *flags)
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=TIMEOUT, env=environment(**variables)
    )
    assert (done.returncode, done.stdout) == (2, "")
    [line] = done.stderr.splitlines()
    return line


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--port", "http"], "--port: "),
        (["--port", "70000"], "--port: "),
        (["--host", "0.0.0.0"], "set --token"),
        (["--token", ""], "--token: use one or more printable"),
        (["--root", "no-such-folder"], "no-such-folder is not a readable directory"),
        (["--store", "mysql://user:hunter2@localhost/db"], "--store: give the path of a SQLite file"),
        (["--max-agents", "0"], "--max-agents: "),
    ],
)
def test_bad_flags_get_one_message(tmp_path, flags, message):
    line = refusal(tmp_path, *flags)
    assert message in line
    assert "hunter2" not in line
    assert not (tmp_path / "journal.db").exists()


def test_settings_come_from_the_environment_too(tmp_path):
    assert "SESSIONWIRE_TOKEN: " in refusal(tmp_path, SESSIONWIRE_TOKEN="two words")


def test_a_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} on 127.0.0.1 is in use" in refusal(tmp_path, "--port", port)


def test_one_process_to_a_store_and_it_is_private(server, tmp_path):
    (tmp_path / "alias.db").symlink_to(server.store)
    assert "in use by another server" in refusal(tmp_path, "--store", tmp_path / "alias.db")
    server.attach().turn("unharmed")
    for suffix in ("", "-wal", ".files"):
        assert stat.S_IMODE(tmp_path.joinpath(f"journal.db{suffix}").stat().st_mode) & 0o077 == 0


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "not a sessionwire store"),
        ("PRAGMA journal_mode = WAL; CREATE TABLE events (x)", "not a sessionwire store"),
        (f"PRAGMA application_id = {int.from_bytes(b'SWIR')}; PRAGMA user_version = 999", "has format 999"),
    ],
)
def test_a_foreign_or_newer_store_is_refused_untouched(settings, script, message):
    if script:
        with closing(sqlite3.connect(settings.store)) as database:
            database.executescript(script)
    else:
        settings.store.write_text("my notes")
    before = settings.store.read_bytes(), sorted(settings.store.parent.iterdir())
    with pytest.raises(StartupError, match=message):
        create_app(settings)
    assert (settings.store.read_bytes(), sorted(settings.store.parent.iterdir())) == before


def test_a_store_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    assert "cannot use the store" in refusal(tmp_path, "--store", tmp_path / "file" / "journal.db")
    assert "is not a file" in refusal(tmp_path, "--store", tmp_path)


def test_a_damaged_store_gets_one_message(server, tmp_path):
    server.stop()
    content = server.store.read_bytes()
    server.store.write_bytes(content[:4096] + b"\xff" * (len(content) - 4096))
    assert "cannot use the store" in refusal(tmp_path)


def test_reload_is_refused_mid_turn_and_stranded_with_no_supervisor(gated, agent):
    client, onlooker = gated.attach(), gated.connect()
    client.say("hold")
    error = onlooker.refused("reload")
    assert "mid-turn" in error
    assert client.session_id in error
    onlooker.do("reload", force=True)
    assert onlooker.all("update_state") == []
    for each in (client, onlooker):
        each.until("update_state", phase="stranded")
        assert [event["phase"] for event in each.all("update_state")] == ["step", "stranded"]
    agent.gate.set()
    client.until_idle()
    assert client.history[-1]["text"] == "so far, so good"


def test_a_failed_reload_is_reported_and_the_server_goes_on(scripted, monkeypatch):
    monkeypatch.setattr("sessionwire_server.surfaces.core.reload.version", lambda name: 1 / 0)
    client = scripted.attach()
    client.do("reload")
    assert client.until("update_state", phase="failed")["error"] == "division by zero"
    client.turn("hi")


def test_a_supervised_server_exits_on_reload_and_clients_resume(start_server):
    server = start_server(env={"SESSIONWIRE_SUPERVISED": "1"})
    client = server.attach()
    client.turn("before")
    client.do("reload")
    assert client.until_closed().code == 1012
    assert [event["phase"] for event in client.all("update_state")] == ["step", "restarting"]
    assert server.process.wait(TIMEOUT) == 75
    assert start_server().attach(sessionId=client.session_id).history == client.history
