"""examples/own_agent.py, and the agent in docs/agents.md."""

import re
import runpy

import httpx
import pytest

from sessionwire_server import Settings
from tests.server.running import run_app


@pytest.fixture
def settings(stage, monkeypatch):
    monkeypatch.setenv("SESSIONWIRE_ROOT", str(stage.folder / "root"))
    monkeypatch.setenv("SESSIONWIRE_STORE", str(stage.folder / "journal.db"))
    monkeypatch.setenv("SESSIONWIRE_TOKEN", "t")
    return Settings()


HEADERS = {"authorization": "Bearer t"}


def test_the_example_runs_mounted_and_remembers_across_restarts(pytestconfig, settings):
    session = {}
    for note, option, reply in [
        ("a", "allow", "note 1"),
        ("b", "reject", "nothing"),
        ("c", "allow", "note 2"),
    ]:
        app = runpy.run_path(str(pytestconfig.rootpath / "examples/own_agent.py"))["app"]
        with run_app(app, settings) as server:
            assert "Your own pages" in httpx.get(server.http).text
            discovery = httpx.get(f"{server.http}/agent/.well-known/sessionwire", headers=HEADERS).json()
            assert (discovery["endpoints"]["core"], discovery["freeTurns"]) == ("/agent/", False)
            client = server.connect("agent/", additional_headers=HEADERS)
            client.attach(**session)
            session = {"sessionId": client.session_id}
            client.do("watch_permissions")
            client.say(note)
            request = client.until("permission_request")["permission"]
            client.do("answer_permission", requestId=request["id"], optionId=option)
            client.until_idle()
            assert reply in client.history[-1]["text"]
    assert (settings.root / "notes.txt").read_text() == "a\nc\n"


def test_the_agent_in_the_manual_runs(pytestconfig, settings):
    [source] = re.findall(
        r"```python\n(.*?)```", (pytestconfig.rootpath / "docs/agents.md").read_text("utf-8"), re.S
    )
    example = {}
    exec(source, example)
    with run_app(example["app"], settings) as server:
        client = server.connect(additional_headers=HEADERS)
        client.attach()
        client.turn("hello")
        assert client.history[-1]["text"] == "HELLO"
