"""The pi spec can fail: a relay in front of the real server spoils one thing, and the right rule says so."""

import socket
import socketserver
import tempfile
import threading
import uuid
from contextlib import contextmanager, suppress

import cbor2
import pytest

from sessionwire.spec import load
from sessionwire_conformance import Options, check
from tests.peers import launch


@pytest.fixture(scope="module")
def reach(tmp_path_factory):
    with launch.pi_server(tmp_path_factory.mktemp("pi")) as options:
        yield options


@contextmanager
def relay(url, spoil):
    """`spoil` turns each frame from the server into the frames that the client gets."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.socket(socket.AF_UNIX) as server, server.makefile("rb") as frames:
                server.connect(url.removeprefix("unix:"))
                threading.Thread(target=self.forward, args=(server,), daemon=True).start()
                while header := frames.read(4):
                    for frame in spoil(cbor2.loads(frames.read(int.from_bytes(header)))):
                        data = cbor2.dumps(frame)
                        self.request.sendall(len(data).to_bytes(4) + data)

        def forward(self, server):
            with suppress(OSError):
                while data := self.request.recv(2**16):
                    server.sendall(data)
                server.shutdown(socket.SHUT_WR)

    with tempfile.TemporaryDirectory() as folder:
        listener = socketserver.ThreadingUnixStreamServer(f"{folder}/relay", Handler)
        listener.daemon_threads = True
        with listener:
            threading.Thread(target=listener.serve_forever, args=(0.02,), daemon=True).start()
            try:
                yield f"unix:{folder}/relay"
            finally:
                listener.shutdown()


def on(type, change):
    return lambda frame: change(frame) if frame["type"] == type else [frame]


def on_error(code, change):
    return lambda frame: change(frame) if frame.get("error", {}).get("code") == code else [frame]


def recode(frame):
    return [frame | {"error": {"code": "other", "message": ""}}]


def succeed(frame):
    return [{"type": "response", "id": frame["id"], "ok": True}]


FAULTS = {
    "shapes.events": on("hello", lambda frame: [frame | {"extra": 1}]),
    "replies.response.once": on("response", lambda frame: [frame, frame]),
    "connection.bad_fields": on("hello_error", lambda _: []),
    "connection.hello_once": on("hello_error", recode),
    "hello.same_server": on("hello", lambda frame: [frame | {"serverId": str(uuid.uuid4())}]),
    "request.wrong_server": on_error("wrong_server", recode),
    "request.bad_call": on_error("invalid_request", recode),
    "request.fenced": on_error("session_not_attached", succeed),
    "attachment.unknown_session": on_error("session_not_found", recode),
    "attachment.detached": on_error("session_not_attached", recode),
    "attachment.private": on_error("session_not_attached", succeed),
}


@pytest.mark.parametrize("rule", FAULTS)
def test_a_spoiled_frame_is_caught_by_its_rule(reach, rule):
    with relay(reach["url"], FAULTS[rule]) as url:
        report = check(load("pi"), Options(**reach | {"url": url}, rules=[rule], seed=1, plans=0))
    assert [result.id for result in report.having("failed")] == [rule]
