import json

import pytest

SESSION_COMMANDS = {
    "user_message": {"text": "hi"},
    "cancel": {},
    "dequeue": {},
    "pick_files": {"query": "", "limit": 1},
    "pick_commands": {"query": ""},
    "set_cwd": {"value": "."},
    "set_model": {"value": "quick"},
    "set_thinking": {"value": "low"},
    "watch_subagent": {"sessionId": "s", "callId": "c", "fromSeq": 0},
    "no_such_command": {},
}


def test_a_new_session_gets_attached_one_replay_and_then_the_response(scripted):
    client = scripted.attach()
    attached, replay, response = client.frames
    assert (attached["type"], attached["head"], attached["cwd"]) == ("attached", 0, str(scripted.root))
    assert [(event["type"], event["status"]) for event in replay["events"]] == [("session_state", "idle")]
    assert "turnElapsedMs" not in replay["events"][0]
    assert response == {"type": "response", "id": "c1", "success": True}


def test_resuming_at_any_seq_gives_exactly_what_follows(scripted):
    first = scripted.attach()
    first.turn("/tools")
    first.turn("again")
    for index, event in enumerate(first.history):
        resumed = scripted.attach(sessionId=first.session_id, fromSeq=event["seq"])
        assert resumed.history == first.history[index + 1 :]
        assert resumed.all("attached")[0]["head"] == first.history[-1]["seq"]


def test_events_up_to_a_future_seq_are_withheld(scripted):
    client = scripted.attach(fromSeq=10**30)
    client.turn("hi")
    assert client.history == []


def test_attaching_while_turns_run_loses_and_repeats_nothing(scripted):
    writer = scripted.attach()
    readers = []
    for _ in range(12):
        writer.send("user_message", text="/tools")
        readers.append(scripted.attach(sessionId=writer.session_id))
    writer.barrier()
    writer.ask("cancel")
    whole = scripted.attach(sessionId=writer.session_id).history
    assert len(whole) > 2
    for reader in readers:
        reader.barrier()
        assert reader.history == whole


def test_session_commands_need_an_attach(scripted):
    client = scripted.connect()
    for name, fields in SESSION_COMMANDS.items():
        assert client.refused(name, **fields) == "not attached: send `attach` first"
    assert client.do("list_models")["thinkingLevels"] == []
    assert client.do("list_sessions")["sessions"] == []
    client.do("unwatch_subagent", callId="c")
    client.attach()
    assert client.refused("no_such_command") == "unknown command: no_such_command"


def test_a_wrong_version_is_refused_and_then_closed(scripted):
    for fields, shown in [
        ({"protocolVersion": 2}, "2"),
        ({"protocolVersion": "1"}, '"1"'),
        ({"protocolVersion": True}, "true"),
        ({}, "undefined"),
    ]:
        client = scripted.connect()
        error = client.refused("attach", fromSeq=0, **fields)
        assert error == f"unsupported protocol version {shown}; this server speaks 1"
        close = client.until_closed()
        assert (close.code, close.reason) == (4001, "protocol version mismatch")


def test_a_refused_attach_changes_nothing(scripted):
    (scripted.root / "file").touch()
    client = scripted.attach()
    for fields, error in [
        ({"sessionId": "nope"}, "unknown session: nope"),
        ({"cwd": "missing"}, "path does not exist: missing"),
        ({"cwd": "file"}, "not a directory: file"),
    ]:
        assert client.refused("attach", protocolVersion=1, fromSeq=0, **fields) == error
    client.turn("still here")
    assert len(client.all("attached")) == 1
    assert client.said == ["still here"]


def test_attaching_again_leaves_the_old_session(scripted):
    mover = scripted.attach()
    stayer = scripted.attach(sessionId=mover.session_id)
    mover.attach()
    stayer.turn("not for the mover")
    mover.barrier()
    assert mover.history == mover.all("text_delta") == []
    assert mover.all("session_activity", sessionId=stayer.session_id)


def test_like_copies_the_settings_and_cwd_wins(scripted):
    (scripted.root / "a").mkdir()
    model = scripted.attach(cwd="a")
    model.do("set_model", value="careful")
    model.do("set_thinking", value="high")

    def state(**fields):
        event = scripted.attach(**fields).all("session_state")[0]
        return event["cwd"], event["model"], event["thinking"]

    root = str(scripted.root)
    assert state(like=model.session_id) == (f"{root}/a", "scripted/careful", "high")
    assert state(like=model.session_id, cwd=root) == (root, "scripted/careful", "high")
    assert state(like="unknown") == (root, "scripted/quick", "medium")


@pytest.mark.parametrize("path", ["ws", "any/path?x=1"])
def test_it_is_as_tolerant_as_pim(scripted, path):
    client = scripted.connect(path)
    attach = {"id": "a", "type": "attach", "protocolVersion": 1.0, "sessionId": None, "extra": {"x": [1]}}
    client.socket.send(json.dumps(attach).encode())
    assert client.until("response", id="a")["success"]
    client.do("user_message", sessionId="some other session", text="mine")
    client.until_idle()
    assert client.said == ["mine"]
    assert client.do("pick_files", query="")["items"] == []
