"""The example agents of the official SDKs, behind the server."""

import shlex
import sys

import pytest

from tests.peers import install, launch


@pytest.mark.parametrize("script", ["agent.py", "echo_agent.py"])
def test_python_example(stage, script):
    example = install.python_source("agent-client-protocol") / "examples" / script
    with stage.serve(agent=shlex.join([sys.executable, str(example)])) as server:
        client = server.attach()
        for word in ("one", "two"):
            client.turn(word)
            assert client.history[-1]["text"].endswith(word)
    assert len(client.history) == 4


def test_typescript_example(stage):
    with (
        launch.typescript_agent(stage.folder) as reach,
        stage.serve(agent=shlex.join(["sh", "-c", reach["run"]])) as server,
    ):
        client = server.attach()
        client.do("watch_permissions")
        client.say("one")
        client.until("text_delta")
        client.do("cancel", sessionId=client.session_id)
        client.say("two")
        request = client.until("permission_request")["permission"]
        client.do("answer_permission", requestId=request["id"], optionId="allow")
        client.until_idle()
    results = [(result["view"]["label"], result["isError"]) for result in client.all("tool_result")]
    assert results[-2:] == [("Read", False), ("Edit", False)]
    assert "successfully updated" in client.history[-1]["text"]
