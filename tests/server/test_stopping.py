"""SIGTERM's drain, and a `reload` that clients live through."""

import asyncio
import json
import shlex
import signal
import subprocess
import sys

import pytest

from sessionwire_protocol.client import Client
from sessionwire_server import create_app
from sessionwire_server.surfaces.core import reload
from tests.server.running import TIMEOUT, environment, run_app, serve_command, wait_until


def waiting_turn(server, **options):
    """A client whose turn goes on until it is stopped, since nobody answers the tool."""
    client = server.connect(**options)
    client.attach()
    client.say("/permission with private words")
    client.until("tool_call")
    return client


def drain(server):
    server.process.terminate()
    wait_until(lambda: server.get("/health").status_code == 503)


def saw_the_interruption(client):
    return any("interrupted" in notice["text"] for notice in client.all("notice"))


def test_sigterm_refuses_new_turns_and_waits_for_those_that_run(start_server):
    flags = ("--drain", 600, "--log-format", "json", "--log-level", "debug")
    server = start_server(*flags, env={"SESSIONWIRE_TOKEN": "open-sesame"})
    signed = {"additional_headers": {"authorization": "Bearer open-sesame", "cookie": "a=crumbs"}}
    client = waiting_turn(server, **signed)
    assert server.get("/upload?token=queried").status_code == 401
    drain(server)

    latecomer = server.connect(**signed)
    latecomer.attach()
    assert "shutting down" in latecomer.refused("user_message", sessionId=latecomer.session_id, text="hi")
    assert "shutting down" in latecomer.refused("reload", force=True)
    client.do("cancel", sessionId=client.session_id)
    assert (client.until_closed().code, latecomer.until_closed().code) == (1012, 1012)
    assert server.process.wait(TIMEOUT) == 0
    assert not saw_the_interruption(client)

    assert server.greeting == f"sessionwire is listening on {server.url} (console: {server.http}/)\n"
    log = server.log.read_text()
    said = [record["message"] for record in map(json.loads, log.splitlines()) if record["level"] == "info"]
    assert said[said.index("started") :] == [
        "started",
        "request refused",
        "draining",
        "turn ended",
        "stopped",
    ]
    for private in ("open-sesame", "crumbs", "queried", "private words"):
        assert private not in log


@pytest.mark.parametrize("hurried", [False, True])
def test_a_turn_that_outlasts_the_drain_is_closed_in_sight_of_its_client(start_server, hurried):
    server = start_server("--drain", 600 if hurried else 0.2)
    client = waiting_turn(server)
    if hurried:
        drain(server)
    server.process.send_signal(signal.SIGINT)
    assert client.until_closed().code == 1012
    assert saw_the_interruption(client)
    assert server.process.wait(TIMEOUT) == 0
    assert "outcome=interrupted" in server.log.read_text()


def test_a_signal_does_not_wait_for_an_agent_that_is_slow_to_start(tmp_path):
    began = tmp_path / "began"
    agent = shlex.join(["sh", "-c", ': > "$0"; exec sleep 600', str(began)])
    command = serve_command(tmp_path, "--agent", agent)
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment()
    ) as process:
        try:
            wait_until(began.exists)
            process.terminate()
            assert (process.communicate(timeout=TIMEOUT)[0], process.returncode) == (b"", 0)
        finally:
            process.kill()


def test_the_generated_client_resumes_after_a_forced_reload(start_server):
    server = start_server("--supervised", "--drain", 600)
    seen = []

    async def until(client, type, **fields):
        async for event in client:
            seen.append(event)
            if event.type == type and all(getattr(event, name) == fields[name] for name in fields):
                return event
        raise AssertionError("the client gave up")

    def supervise():
        assert server.process.wait(TIMEOUT) == 75
        return start_server("--port", server.port)

    async def live_through_it():
        async with asyncio.timeout(3 * TIMEOUT), Client(server.url, reconnect=lambda attempt: 0.1) as client:
            await client.attach(from_seq=0)
            session_id = (await until(client, "attached")).session_id
            await client.user_message(session_id=session_id, text="/permission")
            await until(client, "tool_call")
            assert "mid-turn" in (await client.reload()).error
            assert (await client.reload(force=True)).success
            again = await asyncio.to_thread(supervise)
            await until(client, "attached")
            assert (await client.user_message(session_id=session_id, text="after")).success
            await until(client, "message", role="user", text="after")
            await until(client, "message", role="assistant")
            return again.attach(sessionId=session_id)

    stored = asyncio.run(live_through_it())
    assert [event.phase for event in seen if event.type == "update_state"] == ["step", "restarting"]
    assert [event.seq for event in seen if hasattr(event, "seq")] == [each["seq"] for each in stored.history]
    assert saw_the_interruption(stored)


@pytest.mark.parametrize("loads", [True, False])
def test_a_new_version_is_tried_before_the_old_one_stops(settings, tmp_path, monkeypatch, loads):
    monkeypatch.setattr(reload, "version", lambda name: "9.9")
    if not loads:
        (tmp_path / "uvicorn.py").write_text("raise ImportError('half an upgrade')")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    restarts = []
    with run_app(create_app(settings, restart=lambda: restarts.append(True)), settings) as server:
        client = server.attach()
        client.do("reload")
        client.until("update_state", label="Checking that version 9.9 loads")
        outcome = client.until("update_state")
        if loads:
            assert (outcome["phase"], outcome["to"]) == ("restarting", "9.9")
            wait_until(lambda: restarts)
        else:
            assert outcome["error"] == "version 9.9 does not load: ImportError: half an upgrade"
            client.turn("still here")
            assert restarts == []


def test_a_turn_that_begins_during_a_reload_is_not_cut_short(settings, agent, monkeypatch):
    def slowly(name):
        wait_until(lambda: agent.steps)
        return reload.RUNNING_VERSION

    monkeypatch.setattr(reload, "version", slowly)
    with run_app(create_app(settings, agent=agent, restart=sys.exit), settings) as server:
        client = server.attach()
        client.do("reload")
        client.say("hold")
        assert "mid-turn" in client.until("update_state", phase="failed")["error"]
        agent.gate.set()
        client.until_idle()
        assert client.history[-1]["text"] == "so far, so good"
