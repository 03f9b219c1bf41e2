"""The socket's file, the limits on a connection, and stopping."""

import socket
import stat
import tempfile
from pathlib import Path

import cbor2
import pytest
from websockets.exceptions import InvalidStatus

from sessionwire_server.journal.backup import back_up
from sessionwire_server.surfaces.rpc.connection import MAX_IN_FLIGHT
from tests.rpc.client import HELLO, UnixClient, framed
from tests.rpc.serving import serving
from tests.server.running import start_server


@pytest.fixture
def short():
    """A folder whose path leaves room for a socket's name."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def test_the_socket_is_private_and_goes_with_the_server(short):
    with serving(short) as rpc:
        assert rpc.path == short / "journal.db.files/rpc.sock"
        assert stat.filemode(rpc.path.stat().st_mode) == "srw-------"
    assert not rpc.path.exists()


def test_a_store_with_a_long_path_gets_a_socket_in_a_private_folder(short, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(short))
    with serving(short / ("x" * 120)) as rpc:
        assert rpc.connect().do("list") == []
        folder = rpc.path.parent
        assert (folder.parent, stat.filemode(folder.stat().st_mode)) == (short, "drwx------")
    folder.chmod(0o777)
    with serving(short / ("x" * 120)) as rpc:
        assert "is not this user's alone" in rpc.slot.error


def test_a_path_that_cannot_be_used_is_explained_and_left_alone(serve, short):
    (short / "file").write_text("mine")
    first = serve(rpc_socket=str(short / "live"))
    for name, says in [
        ("file", "is not a socket"),
        ("live", "another program is listening"),
        ("no/folder", "No such file or directory"),
        ("x" * 104, "at most 103 bytes"),
    ]:
        assert says in serve(rpc_socket=str(short / name)).slot.error
    assert (short / "file").read_text() == "mine"
    assert first.connect().do("list") == []


def test_the_websocket_needs_the_token_and_the_socket_can_be_off(serve):
    rpc = serve(token="sesame", rpc_socket="off")
    with pytest.raises(InvalidStatus, match="401"):
        rpc.open("websocket")
    assert rpc.connect("websocket", additional_headers={"Authorization": "Bearer sesame"}).do("list") == []
    assert not list(rpc.settings.store.parent.rglob("*.sock"))


def test_after_a_kill_the_id_is_the_same_and_nothing_is_held_and_a_stop_drains(short):
    path = short / "journal.db.files/rpc.sock"
    with start_server(short) as server:
        server.clients.append(before := UnixClient(path).hello())
        session = before.hold_new()
    assert path.is_socket()
    back_up(short / "journal.db", short / "backup")
    assert not list((short / "backup").rglob("*.sock"))
    with start_server(short, "--drain", 60) as server:
        server.clients.append(client := UnixClient(path).hello())
        assert client.server_id == before.server_id
        client.do("attach", session)
        client.start("prompt", session, ["/long"])
        assert client.do("prompt", session, ["again"])["error"]["_tag"] == "LaneBusy"
        assert server.stop() == 0
        assert client.receive()["result"]["value"]["kind"] == "completed"
        assert client.receive() is None
    assert not path.exists()


def test_a_whole_job_can_be_written_at_once_by_a_client_that_then_stops_writing(rpc):
    client = rpc.connect()
    calls = [("create", {"id": "job", "cwd": "."}), ("attach", "job"), ("prompt", "job", ["hi"])]
    calls += [("list",)] * 3 * MAX_IN_FLIGHT
    client.socket.sendall(b"".join(framed(cbor2.dumps(client.request(*call))) for call in calls))
    client.socket.shutdown(socket.SHUT_WR)
    assert [response["ok"] for response in iter(client.receive, None)] == [True] * len(calls)


def test_a_frame_is_refused_by_its_length_alone_or_for_being_cut_short(rpc):
    client = rpc.open()
    client.socket.sendall((2**24 + 1).to_bytes(4))
    assert "at most 16777216 bytes" in client.last_words()["message"]
    client = rpc.open()
    client.socket.sendall((2**24).to_bytes(4))
    client.socket.shutdown(socket.SHUT_WR)
    assert "ended inside a frame" in client.last_words()["message"]


def test_a_frame_of_too_many_values_or_of_text(rpc):
    client = rpc.open()
    client.send([0] * 100_000)
    assert "at most 100000 values" in client.last_words()["message"]
    client = rpc.open("websocket")
    client.write('{"type": "hello", "version": 1}')
    assert "binary message" in client.last_words()["message"]


@pytest.mark.parametrize("over", ["unix", "websocket"])
def test_a_silent_client_is_closed(serve, over):
    assert serve(rpc_handshake=0.05).open(over).last_words()["message"] == "no `hello` came in 0.05 seconds"


def test_the_limits_on_connections_and_on_their_rate(serve):
    rpc = serve(max_connections=1, max_rate=1)
    client, extra = rpc.connect(), rpc.open()
    extra.send(HELLO)
    assert "--max-connections" in extra.last_words()["message"]
    for _ in range(200):
        client.start("list")
    assert "--max-rate" in list(iter(client.receive, None))[-1]["error"]["message"]
