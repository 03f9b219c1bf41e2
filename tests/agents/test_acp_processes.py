"""An ACP agent's process: its failures, its limits, and its session across restarts."""

import re
import subprocess

import pytest

from sessionwire_server.agents.acp import pool, turn
from tests.agents.conftest import eventually, is_running
from tests.server.running import environment, serve_command, start_server


@pytest.mark.parametrize(
    ("script", "error"),
    [
        (
            "sys.stderr.write('x' * 300_000 + 'boom'); sys.stderr.flush(); os._exit(3)",
            r"exited with status 3: x+boom$",
        ),
        ("os.kill(os.getpid(), 9)", "killed by signal 9"),
        ("os.system('sleep 100 &'); os._exit(4)", "exited with status 4"),
        ("os.close(1); hang()", "closed its output"),
        ("raw('<html>'); hang()", "not ACP: <html>"),
        ("raw('[1]')", r"not ACP: \[1\]"),
        ("raw('[' * 100_000)", "not ACP"),
        ("update('agent_message_chunk', content=5)", "malformed agent_message_chunk: content"),
        ("result['stopReason'] = 5", "malformed answer to session/prompt: stopReason"),
        ("raise Failure(-32603, 'out of credit')", "failed at session/prompt: out of credit"),
    ],
)
def test_a_failure_is_shown_and_the_next_turn_runs(client, script, error):
    client.turn(f"!say('so far'); {script}")
    assert client.history[-1]["text"] == "so far"
    assert re.search(error, client.history[-1]["error"])
    client.turn("again")
    assert [event["text"] for event in client.history[2:]] == ["again", "small low: again"]


def test_a_silent_agent_is_stopped_but_not_while_it_waits_for_a_person(stage):
    with stage.serve("load", agent_timeout=3) as server:
        asked, silent = server.attach(), server.attach()
        asked.do("watch_permissions")
        asked.say("!ask('a'); finish('a')")
        request = asked.until("permission_request")["permission"]
        silent.turn("!hang()")
        assert "did not answer session/prompt for 3 s" in silent.history[-1]["error"]
        eventually(lambda: not is_running(stage.last_pid))
        asked.do("answer_permission", requestId=request["id"], optionId="allow_once")
        asked.until_idle()
        assert not any(event.get("error") or event.get("isError") for event in asked.history)
        silent.turn("again")
        assert silent.history[-1]["text"] == "small low: again"


def test_an_agent_that_ignores_a_cancel_is_replaced(client, shared, monkeypatch):
    monkeypatch.setattr(turn, "CANCEL_SECONDS", 0.1)
    client.say("!say('stuck'); hang()")
    client.until("text_delta")
    pid = shared.last_pid
    client.do("cancel", sessionId=client.session_id)
    client.turn("again")
    assert client.history[-1]["text"] == "small low: again"
    assert not is_running(pid)


@pytest.mark.parametrize("way", ["load", "resume"])
def test_the_session_is_restored_after_idleness_and_after_a_restart(stage, way):
    with stage.serve(way, agent_idle=0.05) as server:
        client = server.attach()
        client.do("set_model", value="large")
        client.turn("one")
        eventually(lambda: not is_running(stage.last_pid))
        client.turn("two")
    with stage.serve(way) as server:
        client = server.attach(sessionId=client.session_id)
        client.turn("three")
    assert not is_running(stage.last_pid)
    assert [event["text"] for event in client.history[1::2]] == [
        f"large low: {n}" for n in ("one", "two", "three")
    ]
    assert len(client.history) == 6
    assert len(stage.heard(f"session/{way}")) == 2
    assert len({message["params"]["sessionId"] for message in stage.heard("session/prompt")}) == 1
    assert stage.last_prompt == [{"type": "text", "text": "three"}]


@pytest.mark.parametrize(
    ("traits", "failures", "reason"),
    [
        ((), 0, "cannot load sessions"),
        (("load",), 0, "No such session"),
        (("load", "fragile"), 2, "keeps failing"),
    ],
)
def test_a_session_that_cannot_be_loaded_begins_again_with_a_recap(stage, traits, failures, reason):
    with stage.serve(*traits) as server:
        client = server.attach()
        client.turn("one")
        client.turn("!os._exit(1)")
        for session in stage.folder.glob("*.session"):
            session.unlink()
        for _ in range(failures):
            client.turn("in vain")
            assert "status 9" in client.history[-1]["error"]
        client.turn("two")
    [notice] = client.all("notice")
    assert reason in notice["text"]
    assert client.history[-1]["text"] == "small low: two"
    assert "user: one\n\nassistant: small low: one" in stage.last_prompt[0]["text"]


def test_another_directory_is_another_session(client, shared):
    (shared.folder / "root/other").mkdir()
    client.turn("one")
    client.do("set_cwd", value="other")
    client.turn("two")
    assert shared.heard("session/new")[-1]["params"]["cwd"].endswith("/root/other")
    assert "directory has changed" in client.all("notice")[0]["text"]


def test_the_cap_evicts_the_idle_and_refuses_when_all_are_busy(stage, monkeypatch):
    with stage.serve("load", max_agents=1) as server:
        first, second = server.attach(), server.attach()
        first.turn("one")
        evicted = stage.last_pid
        second.say("!say('busy'); wait_for('free')")
        second.until("text_delta")
        assert not is_running(evicted)
        with monkeypatch.context() as patch:
            patch.setattr(pool, "ROOM_SECONDS", 0.05)
            first.turn("refused")
        assert "--max-agents is 1" in first.history[-1]["error"]
        first.say("waits")
        (stage.folder / "free").touch()
        first.until_idle()
        assert first.history[-1]["text"] == "small low: waits"
        assert "user: refused" in stage.last_prompt[0]["text"]


def test_a_killed_server_leaves_no_process_and_loses_no_steering(stage):
    flags, secrets = ("--agent", stage.command("load")), {"SESSIONWIRE_SECRET": "s", "MODEL_KEY": "k"}
    with start_server(stage.folder, *flags, env=secrets) as server:
        client = server.attach()
        client.turn(
            "!say(' '.join(name for name in os.environ if name.startswith(('SESSIONWIRE', 'MODEL_KEY'))))"
        )
        assert client.history[-1]["text"] == "MODEL_KEY"
        client.say("!import subprocess; say(str(subprocess.Popen(['sleep', '100']).pid)); hang()")
        pids = [int(client.until("text_delta")["delta"]), stage.last_pid]
        client.say("steering")
        assert all(map(is_running, pids))
        server.kill()
    eventually(lambda: not any(map(is_running, pids)))
    with stage.serve("load") as server:
        server.attach(sessionId=client.session_id).turn("go on")
    recap, prompt = (block["text"] for block in stage.last_prompt)
    assert (recap.split("\n")[1:-3], prompt) == (["user: steering"], "go on")


def test_an_agent_that_needs_authentication_says_so_until_it_has_it(stage, caplog):
    with stage.serve("auth") as server:
        client = server.attach()
        client.turn("one")
        assert client.history[-1]["error"].startswith("the agent needs authentication")
        assert len([line for line in caplog.messages if "needs authentication" in line]) == 1
        (stage.folder / "signed-in").touch()
        client.turn("two")
        assert client.history[-1]["text"] == "small low: two"


def test_a_program_that_is_no_agent_fails_with_what_it_printed(stage):
    with stage.serve(agent="sh -c 'echo Usage: no; exec sleep 100'", agent_timeout=1) as server:
        client = server.attach()
        client.turn("one")
    assert client.history[-1]["error"].endswith(
        "initialize for 1 s, and was stopped; it had printed: Usage: no"
    )


def test_a_missing_program_is_one_line(tmp_path):
    command = serve_command(tmp_path, "--agent", "no-such-agent --acp")
    done = subprocess.run(command, capture_output=True, text=True, env=environment(), timeout=60)
    assert done.returncode == 2
    [line] = done.stderr.splitlines()
    assert line.endswith("the program 'no-such-agent' was not found")
