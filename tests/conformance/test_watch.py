"""`sessionwire watch`, between real clients and servers."""

import json
import re
import signal
import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import contextmanager

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.conformance.command_line import having, rules_in, sessionwire
from tests.conformance.jobs_server import jobs_server
from tests.spec.writing import write_spec


@contextmanager
def watching(folder, url, *flags):
    command = [sys.executable, "-m", "sessionwire", "watch", url, "--port", "0", *map(str, flags)]
    command += ["--record", "trace.jsonl", "--report", "json:r.json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as process:
        try:
            process.url = re.search(r"\w+://\S+", process.stdout.readline())[0]
            yield process
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=60)[0]
        finally:
            process.kill()


def test_a_session_and_its_http_pass_through_and_are_judged(tmp_path, start_server):
    server = start_server("--token", "opensesame")
    token = {"Authorization": "Bearer opensesame"}
    with watching(tmp_path, server.url) as proxy:
        with pytest.raises(InvalidStatus) as refusal:
            connect(proxy.url)
        assert refusal.value.response.status_code == 401
        http = proxy.url.replace("ws:", "http:")
        with pytest.raises(InvalidStatus):
            connect(proxy.url, additional_headers=token, origin="https://elsewhere.example")
        with connect(proxy.url, additional_headers=token, origin=http) as client:
            client.send(json.dumps({"type": "attach", "id": "1", "protocolVersion": 1, "fromSeq": 0}))
            session = json.loads(client.recv())["sessionId"]
            next(text for text in client if '"response"' in text)
            client.send(json.dumps({"type": "user_message", "id": "2", "sessionId": session, "text": "hi"}))
            next(text for text in client if '"turn_end"' in text)
        upload = httpx.post(
            f"{http}/upload?session=s", files={"file": ("a b.txt", b"hello")}, headers=token
        ).json()
        assert httpx.get(http + upload["url"], headers=token).content == b"hello"
        assert httpx.get(f"{http}/health", headers={"host": "elsewhere.example"}).status_code == 403
    assert proxy.returncode == 0
    passed = having(rules_in(tmp_path / "r.json"), "passed")
    assert passed >= {
        "core.attach.alone",
        "core.attach.order",
        "core.logs.history.order",
        "core.contracts.upload",
    }
    assert "opensesame" not in (tmp_path / "trace.jsonl").read_text()
    assert (tmp_path / "trace.jsonl").stat().st_mode & 0o077 == 0
    assert sessionwire("verify", "trace.jsonl", "--report", "json:v.json", cwd=tmp_path).returncode == 0
    assert having(rules_in(tmp_path / "v.json"), "passed") == passed


def test_each_side_is_blamed_for_its_own_fault_as_it_happens(tmp_path, jobs_folder):
    with jobs_server({"wrong code"}) as url, watching(tmp_path, url, "--spec", jobs_folder) as proxy:
        with connect(proxy.url) as client:
            client.send('{"type": "login", "id": "1", "token": "hunter22"}')
            client.recv()
            client.send("{")
            with pytest.raises(ConnectionClosed) as closed:
                client.recv()
        assert closed.value.rcvd.code == 1011
        assert proxy.stdout.readline().startswith("broken  shapes.commands")
        assert proxy.stdout.readline().startswith("broken  connection.bad_frame")
    assert proxy.returncode == 1
    assert "hunter22" not in (tmp_path / "trace.jsonl").read_text()


def test_a_server_that_dies_drops_the_client(tmp_path, server):
    with watching(tmp_path, server.url) as proxy, connect(proxy.url) as client:
        client.send('{"type": "list_models", "id": "1"}')
        client.recv()
        server.kill()
        with pytest.raises(ConnectionClosed) as closed:
            client.recv()
        assert closed.value.rcvd is None
    assert proxy.returncode == 0


def test_a_tcp_server_that_stays_silent_is_found_late(tmp_path):
    class Silent(socketserver.StreamRequestHandler):
        def handle(self):
            self.rfile.read()

    spec = write_spec(
        tmp_path,
        """
        transport: {kind: tcp}
        commands: {ping: }
        events: {pong: }
        replies: {pong: {to: ping, by: pong, within: 100ms}}
        """,
    )
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Silent) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"tcp://127.0.0.1:{server.server_address[1]}"
        with (
            watching(tmp_path, url, "--spec", spec) as proxy,
            socket.create_connection(("127.0.0.1", int(proxy.url.rpartition(":")[2]))) as client,
        ):
            client.sendall(b'{"type": "ping"}\n')
            assert proxy.stdout.readline().startswith("broken  replies.pong.arrives")
        server.shutdown()
    assert sessionwire("verify", "trace.jsonl", "--spec", spec, cwd=tmp_path).returncode == 1


def test_a_port_in_use_or_a_dead_server_leaves_an_old_recording_alone(tmp_path, server):
    (tmp_path / "old.jsonl").write_text("kept")
    busy = sessionwire("watch", server.url, "--port", server.port, "--record", "old.jsonl", cwd=tmp_path)
    server.kill()
    dead = sessionwire("watch", server.url, "--port", 0, "--record", "old.jsonl", cwd=tmp_path)
    assert (busy.returncode, dead.returncode) == (2, 2)
    assert "Address already in use" in busy.stderr
    assert "cannot connect" in dead.stderr
    assert (tmp_path / "old.jsonl").read_text() == "kept"
