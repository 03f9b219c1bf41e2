import json
import socket
from contextlib import ExitStack

import pytest
import uvicorn
from starlette.testclient import TestClient, WebSocketDenialResponse

from sessionwire_protocol import ToolView
from sessionwire_server import create_app
from sessionwire_server.access import MAX_FRAME_BYTES, RateLimit, slow_http
from sessionwire_server.agents import ToolCall, ToolResult
from tests.server.agents import FunctionAgent, view
from tests.server.running import TIMEOUT, wait_until

UPLOAD = (
    b"POST /upload?session=s HTTP/1.1\r\nhost: localhost\r\ncontent-type: multipart/form-data; boundary=b\r\n"
)


def nested(levels):
    return json.loads("[" * levels + "]" * levels)


def begin(server, data):
    connection = socket.create_connection(("127.0.0.1", server.port), TIMEOUT)
    connection.sendall(data)
    return connection


def test_nesting_and_values_in_a_command(scripted):
    client = scripted.connect()
    client.do("list_models", extra=nested(99))
    assert client.refused("list_models", extra=nested(100)) == "the command nests more than 100 levels deep"
    client.do("list_models", extra='",[{\\' * 100_000)
    client.do("list_models", extra=[None] * (100_000 - 3))
    client.send("list_models", extra=[None] * (100_000 - 2))
    assert client.until_closed().code == 1009


def test_the_size_of_a_frame_holds_under_any_asgi_server(settings):
    with TestClient(create_app(settings)) as client, client.websocket_connect("/") as connection:
        largest = '{"id": "a", "type": "list_models"}'.ljust(MAX_FRAME_BYTES)
        connection.send_text(largest)
        assert connection.receive_json()["success"]
        connection.send_text(largest + " ")
        assert connection.receive()["code"] == 1009


def test_a_rate_allows_a_burst_and_saves_up_no_more():
    now = 0
    rate = RateLimit(10, lambda: now)
    for now, admitted in ((0, 50), (0.5, 5), (1000, 50)):  # noqa: B007 - the clock reads it
        assert sum(rate.admits() for _ in range(100)) == admitted


def test_rate_and_connections(settings, monkeypatch):
    monkeypatch.setattr(
        "sessionwire_server.surfaces.core.connection.RateLimit", lambda rate: RateLimit(rate, lambda: 0)
    )
    app = create_app(settings.model_copy(update={"max_rate": 2, "max_connections": 2}))
    with TestClient(app) as client, client.websocket_connect("/"):
        with client.websocket_connect("/") as hasty:
            with pytest.raises(WebSocketDenialResponse) as refused, client.websocket_connect("/"):
                pass
            assert refused.value.status_code == 503
            assert "--max-connections" in refused.value.text
            for _ in range(11):
                hasty.send_json({"id": "a", "type": "list_models"})
            assert all(hasty.receive_json()["success"] for _ in range(10))
            assert hasty.receive()["code"] == 4029
        with client.websocket_connect("/") as another:
            another.send_json({"id": "a", "type": "list_models"})
            assert another.receive_json()["success"]


@pytest.mark.parametrize(("levels", "fails"), [(64, False), (65, True), (150, True)])
def test_an_agents_deep_data_never_breaks_a_replay(host, levels, fails):
    deep = ToolView.model_validate({"title": [], "extra": nested(levels - 1)})

    async def run(tool):
        return ToolResult(deep)

    async def step(step):
        if step.prompt:
            yield ToolCall(name="deep", view=deep if step.prompt.text == "call" else view("plain"), run=run)

    server = host(FunctionAgent(step))
    client = server.attach()
    client.turn("result")
    assert client.all("tool_result")[0]["isError"] is fails
    client.turn("call")
    assert any("64 levels" in message.get("error", "") for message in client.all("message")) is fails
    assert server.attach(sessionId=client.session_id).history == client.history


def test_unsent_uploads_are_bounded_across_a_restart(settings, monkeypatch):
    monkeypatch.setattr("sessionwire_server.unsent.MAX_UNSENT_FILES", 2)
    monkeypatch.setattr("sessionwire_server.unsent.MAX_UNSENT_BYTES", 10)

    def upload(size):
        return client.post("/upload?session=s", files={"file": bytes(size)})

    with TestClient(create_app(settings)) as client:
        first = upload(6).json()["id"]
        assert [upload(size).status_code for size in (5, 4, 0)] == [413, 200, 413]
    with TestClient(create_app(settings)) as client:
        assert upload(0).json()["error"].startswith("unsent uploads are limited to 2 files and 10 bytes")
        files = client.app.state.sessions.files
        files.mark_sent("s", files.unsent("s", [first]))
        assert upload(6).status_code == 200
        monkeypatch.setattr("sessionwire_server.unsent.COUNTED_SECONDS", -1)
        assert upload(10).status_code == 200


def test_uploads_are_refused_before_their_bodies(host, monkeypatch):
    monkeypatch.setattr("sessionwire_server.surfaces.core.http.MAX_UPLOADS_AT_ONCE", 2)
    server = host()
    with begin(server, UPLOAD + b"content-length: 30000000\r\n\r\n") as huge:
        assert huge.recv(12) == b"HTTP/1.1 413"
    with ExitStack() as waiting:
        for status in (b"100", b"100", b"503"):
            asking = begin(server, UPLOAD + b"content-length: 9\r\nexpect: 100-continue\r\n\r\n")
            assert waiting.enter_context(asking).recv(12) == b"HTTP/1.1 " + status


def test_idle_and_unfinished_requests_are_dropped_but_not_websockets(host, monkeypatch):
    monkeypatch.setattr(slow_http, "WINDOW_SECONDS", 1)
    monkeypatch.setitem(uvicorn.config.HTTP_PROTOCOLS, "auto", slow_http.ImpatientHttp)
    server = host()
    wait_until(lambda: server.get("/health").is_success)
    client = server.connect()
    for slow in [begin(server, data) for data in (b"", b"GET / HT", UPLOAD + b"content-length: 9\r\n\r\n-")]:
        with slow:
            assert slow.recv(1) == b""
    client.barrier()
