import json
import socket

import pytest
from websockets.exceptions import ConnectionClosed

from sessionwire_server.agents import Text
from tests.server.agents import FunctionAgent
from tests.server.running import TIMEOUT

AWKWARD = [
    "",
    "\0",
    "\ud800",
    "\udfff\ud800",
    "'; DROP TABLE events; --",
    "%s{0}",
    "a" * 70_000,
    "../..",
    "\n",
]
WRONG = [None, True, -1, 1.5, 10**400, 1e300, [], {}, [[[[[[[[[[[[1]]]]]]]]]]]]]
FIELDS = {
    "attach": {"protocolVersion": 1, "sessionId": "s", "cwd": ".", "like": "s", "fromSeq": 0},
    "user_message": {"sessionId": "s", "text": "hi", "attachments": [{"id": "x"}]},
    "pick_files": {"query": "", "limit": 1},
    "pick_commands": {"query": "", "limit": 1},
    "set_cwd": {"value": "."},
    "set_model": {"value": "quick"},
    "set_thinking": {"value": "low"},
    "list_sessions": {"cwd": ".", "limit": 1},
    "list_dirs": {"path": "~"},
    "watch_subagent": {"sessionId": "s", "callId": "c", "fromSeq": 0},
    "unwatch_subagent": {"callId": "c"},
}


def test_frames_that_are_not_commands_get_an_error_and_the_socket_stays_open(server):
    client = server.connect()
    for frame in ["", "{", "NaN", b"\xff\xfe", "[" * 100_000, '{"id": "a", "type": "cancel"} x']:
        client.socket.send(frame)
        assert client.receive() == [{"type": "error", "message": "malformed frame"}]
    for frame in ["null", "[]", "9" * 5000, '{"id": 1, "type": "cancel"}', '{"id": "a"}', '"id"']:
        client.socket.send(frame)
        assert client.receive() == [{"type": "error", "message": "frame is not a command"}]
    client.barrier()


def test_a_text_frame_that_is_not_utf8_closes_its_connection_quietly(server):
    client = server.connect()
    client.socket.send(b"\xff", text=True)
    assert client.until_closed().code == 1007
    server.attach()
    assert "ERROR" not in server.log.read_text()


def test_any_value_in_any_field_gets_one_response_and_breaks_nothing(server):
    client, sent = server.attach(), 1
    for command, fields in FIELDS.items():
        for name in [*fields.keys() - {"protocolVersion"}, "extra", "\ud800"]:
            for value in AWKWARD + WRONG:
                given = {**fields, name: value}
                if command == "attach" and name != "sessionId":
                    del given["sessionId"]
                assert "internal" not in client.ask(command, **given).get("error", "")
                sent += 1
        client.ask("cancel")
        sent += 1
    assert len(client.all("response")) == sent
    for row in client.do("list_sessions")["sessions"]:
        assert server.attach(sessionId=row["sessionId"]).history


def test_a_wrongly_typed_field_is_named(scripted):
    client = scripted.attach()
    assert client.refused("user_message", text=5).startswith("invalid user_message: text: ")
    assert client.refused("user_message").startswith("invalid user_message: text: ")
    assert client.history == []


def test_awkward_text_survives_a_replay(scripted):
    client = scripted.attach()
    client.turn("a\0b\ud800c😀\u2028d\x1c")
    assert scripted.attach(sessionId=client.session_id).said == client.said == ["a\0b\ufffdc😀\u2028d\x1c"]
    assert client.do("list_sessions")["sessions"][0]["title"] == client.said[0]


def test_an_id_comes_back_exactly(scripted):
    client = scripted.connect()
    for id_ in AWKWARD:
        client.socket.send(json.dumps({"id": id_, "type": "list_models"}))
        assert json.loads(client.socket.recv(TIMEOUT))["id"] == id_


def test_a_frame_over_the_limit_closes_only_its_own_connection(server):
    client, other = server.connect(compression=None), server.attach()
    with pytest.raises(ConnectionClosed) as closed:  # noqa: PT012 - it may surface on either call
        client.socket.send("x" * (16 * 1024 * 1024 + 1))
        client.receive()
    assert closed.value.rcvd is None or closed.value.rcvd.code == 1009  # a reset can overtake the close frame
    other.turn("y" * 15 * 1024 * 1024)
    assert len(other.said[0]) == 15 * 1024 * 1024


def test_a_burst_of_commands_is_answered_in_order(scripted):
    client = scripted.attach()
    client.turn("/tools")
    ids = [
        client.send("attach", protocolVersion=1, fromSeq=0, sessionId=client.session_id) for _ in range(200)
    ]
    client.until("response", id=ids[-1])
    assert [response["id"] for response in client.all("response")][2:] == ids


def test_a_stalled_reader_is_closed_holds_up_nobody_and_resumes(host):
    async def flood(step):
        for _ in range(200):
            yield Text("x" * 10_000)

    server = host(FunctionAgent(flood))
    quick = server.attach()
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
    narrow.connect(("127.0.0.1", server.port))
    stalled = server.connect(sock=narrow, max_queue=1, compression=None)
    stalled.attach(sessionId=quick.session_id)
    for _ in range(8):
        quick.turn("go")
    assert stalled.until_closed().code == 4002
    seen = stalled.history
    assert seen + server.attach(sessionId=quick.session_id, fromSeq=seen[-1]["seq"]).history == quick.history


def test_the_queue_has_a_limit(gated, monkeypatch):
    monkeypatch.setattr("sessionwire_server.sessions.steering.MAX_QUEUED_MESSAGES", 2)
    client = gated.attach()
    for text in ("hold", "one", "two"):
        client.say(text)
    assert client.refused("user_message", text="three").startswith("the queue is full")
    assert client.do("dequeue")["restored"] == ["one\n\ntwo"]
