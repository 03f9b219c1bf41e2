"""Each of the nine codes is provoked, and the store is as it was."""

import cbor2
import pytest

from sessionwire_server.surfaces.rpc.store import RpcStore
from tests.rpc.client import ELSEWHERE, HELLO
from tests.server.running import wait_until

BOTH = pytest.mark.parametrize("over", ["unix", "websocket"])


@BOTH
def test_version(rpc, over):
    with rpc.unchanged():
        client = rpc.open(over)
        client.send(HELLO | {"version": 8})
        assert client.last_words() == {"code": "version", "message": "this server speaks version 1, not 8"}


def test_wrong_server_comes_before_any_other_check(rpc):
    client = rpc.connect()
    with rpc.unchanged():
        assert client.refused("create", {"cwd": "."}, serverId=ELSEWHERE) == "wrong_server"
        assert client.refused("attach", "nowhere", serverId=ELSEWHERE) == "wrong_server"


@pytest.mark.parametrize("name", ["nowhere", "%", "________", "a\0b", "0" * 37, "build-1"])
def test_session_not_found(rpc, name):
    client = rpc.connect()
    client.ask("create", {"id": "build-12", "cwd": "."})
    with rpc.unchanged():
        assert client.refused("attach", name) == "session_not_found"


def test_session_ambiguous(rpc):
    client = rpc.connect()
    one, _ = (client.create(id=f"abcdef01-{part}-4000-8000-000000000000") for part in ("1111", "2222"))
    with rpc.unchanged():
        assert client.refused("attach", "abcdef01") == "session_ambiguous"
        assert client.refused("attach", "abcdef0") == "session_not_found"
    assert client.do("attach", "abcdef01-1") == {"sessionId": one}
    assert client.do("attach", client.create(id="abcdef01")) == {"sessionId": "abcdef01"}


def test_session_in_use_across_transports(rpc):
    session, rival = rpc.connect("websocket").hold_new(), rpc.connect("unix")
    with rpc.unchanged():
        assert rival.refused("attach", session) == "session_in_use"


def test_session_not_attached(rpc):
    client = rpc.connect()
    held, other = client.hold_new(), client.create()
    with rpc.unchanged():
        assert client.refused("prompt", other, ["hi"]) == "session_not_attached"
        assert client.refused("prompt", "nowhere", ["hi"]) == "session_not_attached"
        assert rpc.connect().refused("prompt", held, ["hi"]) == "session_not_attached"


def test_server_draining_refuses_what_is_new_and_answers_what_was_running(gated):
    client = gated.connect()
    other, session = client.create(), client.hold_new()
    running = client.start("prompt", session, ["hold"])
    wait_until(lambda: gated.agent.steps)
    gated.sessions.draining = True
    with gated.unchanged():
        assert client.refused("attach", other) == "server_draining"
        assert client.refused("prompt", session, ["hi"]) == "server_draining"
        assert client.refused("create", {"cwd": "."}) == "server_draining"
        assert len(gated.connect().do("list")) == 2
    gated.agent.gate.set()
    response = client.receive()
    assert (response["id"], response["result"]["value"]["kind"]) == (running, "completed")


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"id": "taken"}, "is taken"),
        ({"id": "a.b"}, "ASCII letters"),
        ({"id": "../up"}, "ASCII letters"),
        ({"id": "x" * 121}, "1 to 120"),
        ({"cwd": ".."}, "does not exist"),
        ({"id": "fresh", "cwd": "missing"}, "does not exist"),
    ],
)
def test_invalid_request_for_a_session_that_cannot_be_made(rpc, options, says):
    client = rpc.connect()
    client.ask("create", {"id": "taken", "cwd": "."})
    with rpc.unchanged():
        error = client.ask("create", {"cwd": "."} | options)["error"]
    assert error["code"] == "invalid_request"
    assert says in error["message"]


@BOTH
@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"extra": 1}, "extra"),
        ({"id": ""}, "id"),
        ({"id": "x" * 1025}, "at most 1024"),
        ({"call": {"method": "create", "args": [{"cwd": ".", "model": "m"}]}}, "args.0.model"),
        ({"call": {"method": "steer", "args": []}}, "steer"),
    ],
)
def test_invalid_request_for_a_bad_frame_is_the_last_word(rpc, over, change, says):
    client = rpc.connect(over)
    with rpc.unchanged():
        client.write(cbor2.dumps(client.request("create", {"cwd": "."}) | change))
        error = client.last_words()
    assert error["code"] == "invalid_request"
    assert says in error["message"]


def test_internal_error_keeps_its_cause_for_the_log(rpc, monkeypatch, caplog):
    client = rpc.connect()
    session = client.hold_new()

    async def broken(self, name):
        raise RuntimeError("the cause")

    with rpc.unchanged(), monkeypatch.context() as patch:
        patch.setattr(RpcStore, "matching", broken)
        error = client.ask("attach", session)["error"]
    assert error == {"code": "internal_error", "message": "the server's log has the cause"}
    assert "RuntimeError: the cause" in caplog.text
    assert client.do("prompt", session, ["hi"])["ok"]
