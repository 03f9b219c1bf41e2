"""How connections, processes and event streams end, and what goes out in one write."""

import asyncio
import http.server
import os
import shlex
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import cbor2
import pytest
from websockets.asyncio.server import serve as serve_websocket
from websockets.server import ServerProtocol

from sessionwire.spec import SpecError
from sessionwire.spec.judge import Judge
from sessionwire.spec.model import Transport
from sessionwire_conformance import Options, check
from sessionwire_conformance.drive.stage import Stage
from sessionwire_conformance.drive.venue import Venue
from sessionwire_conformance.monitor import Monitor
from sessionwire_conformance.monitor.endpoints import Monitors
from sessionwire_conformance.transport.channel import Closed, decode
from sessionwire_conformance.transport.target import Target
from sessionwire_conformance.transport.websocket import WebSocketChannel, dial
from tests.conformance.test_monitor import closed, judged, send
from tests.conformance.test_transports import wait_until
from tests.spec.writing import spec_of

LEAVING = """
patience: 60s
commands: {quit: {}, stay: {}}
events: {hi: {}}
"""
STDIO = f"transport: {{kind: stdio}}{LEAVING}"


def failures(spec, **options):
    report = check(spec, Options(seed=1, plans=0, **options))
    return {rule.id: rule.finding.message for rule in report.having("failed")}


def scenario(*steps):
    return f"rules: {{leaves: {{text: T., scenario: [{', '.join(steps)}]}}}}\n"


@pytest.mark.parametrize(
    ("gets", "code", "cause"),
    [
        ("close", 0, None),
        ("close", None, None),
        ("close", 1, "quit: crashed with status 1"),
        ("close 3", 3, None),
        ("close 3", 0, "quit: exited with status 0"),
        ("close 3", None, None),
        ("close where frame.code > 0", 139, None),
    ],
)
def test_a_crash_is_no_clean_close(tmp_path, gets, code, cause):
    spec = spec_of(tmp_path, f"{STDIO}connection: {{refusals: {{quits: {{when: quit, gets: {gets}}}}}}}")
    ledger = judged(spec, [send("quit"), closed(code)])
    assert [each.cause for each in ledger.violations if each.rule != "connection.commands"] == [cause][
        : bool(cause)
    ]


def test_an_exit_status_is_for_stdio_alone_and_fits_a_byte(tmp_path):
    for head, code in ((LEAVING, 0), (STDIO, 256)):
        with pytest.raises(SpecError, match=f"`{code}` is not"):
            spec_of(tmp_path, head + scenario("send: quit", f"expect: close {code}"))


@pytest.mark.parametrize(("status", "failed"), [(3, set()), (0, {"leaves"})])
def test_a_scenario_can_demand_an_exit_status(tmp_path, status, failed):
    lenient = "connection: {other_closes: allowed}\n"
    spec = spec_of(tmp_path, STDIO + lenient + scenario("send: quit", "expect: close 3"))
    run = f"""echo '{{"type": "hi"}}'; grep -q quit; exit {status}"""
    assert set(failures(spec, run=run, rules=["leaves"])) == failed


def test_a_close_that_a_scenario_expects_is_lawful_only_after_its_command(tmp_path):
    codes = "close_codes: {4000: {name: goodbye}}\n"
    spec = spec_of(tmp_path, LEAVING + codes + scenario("send: quit", "expect: close 4000"))
    assert not judged(spec, [send("quit"), closed(4000)]).violations
    assert judged(spec, [send("stay"), closed(4000)]).violations


TICKS = """
transport: {kind: stdio}
patience: 60s
contracts: {ticks: {http: GET /ticks, responses: {200: {stream: {type: integer}}}}}
"""


@contextmanager
def answering(head):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(head.encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield {"http": f"http://127.0.0.1:{server.server_port}", "run": "cat >/dev/null"}
        finally:
            server.shutdown()


def streaming(*events):
    return answering(
        "HTTP/1.0 200 OK\r\ncontent-type: text/event-stream\r\n\r\n"
        + "".join(f"data: {each}\n\n" for each in events)
    )


def test_the_events_of_a_stream_that_no_scenario_reads_are_judged(tmp_path):
    with streaming(1, "true") as target:
        assert "must be an integer" in failures(spec_of(tmp_path, TICKS), **target)["contracts.ticks"]


@pytest.mark.parametrize(("events", "failed"), [((1, 2), set()), ((1,), {"leaves"})])
def test_a_stream_that_ends_too_soon_fails_the_step(tmp_path, events, failed):
    steps = scenario("{call: ticks, stream: true, as: s}", "{next: s, where: reply.body == 2}")
    with streaming(*events) as target:
        assert set(failures(spec_of(tmp_path, TICKS + steps), **target)) == failed


@pytest.mark.parametrize("location", ["http://xn--/", "http://[", "https:x", "//\x7f"])
def test_a_broken_redirect_is_a_finding(tmp_path, location):
    with answering(f"HTTP/1.0 302 Found\r\nlocation: {location}\r\n\r\n") as target:
        assert set(failures(spec_of(tmp_path, TICKS), **target)) == {"contracts.ticks"}


def test_a_stream_has_no_body(tmp_path):
    with pytest.raises(SpecError, match="no field `body`"):
        spec_of(tmp_path, TICKS + "rules: {r: {text: T., on: http ticks 200, assert: reply.body > 0}}")


def test_cbor_that_would_swamp_the_suite_is_no_frame():
    doubled = []
    for _ in range(60):
        doubled = [doubled, doubled]
    for payload in (cbor2.dumps(doubled, value_sharing=True), cbor2.dumps(10**5000)):
        assert decode(Transport(encoding="cbor"), payload, 0, 1, "recv").kind == "raw"


async def shake_hands(reader, writer):
    protocol = ServerProtocol()
    protocol.receive_data(await reader.readuntil(b"\r\n\r\n"))
    protocol.send_response(protocol.accept(protocol.events_received()[0]))
    writer.write(b"".join(protocol.data_to_send()))


def test_a_websocket_that_is_half_closed_during_a_long_write_can_still_be_used():
    async def serve(reader, writer):
        await shake_hands(reader, writer)
        await reader.read(1)
        writer.write_eof()
        await reader.read()
        writer.close()

    async def main():
        async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
            url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            channel = await Target(Transport(), url, None).connect()
            await channel.send("x" * 2**24)
            assert await channel.receive() == Closed(1006)
            await channel.send("x")
            await channel.close(abruptly=True)

    asyncio.run(main())


def test_a_websocket_with_unread_messages_finishes_its_closing_handshake():
    async def chatter(peer):
        for _ in range(50):
            await peer.send("x")
        await peer.wait_closed()

    async def main():
        async with serve_websocket(chatter, "127.0.0.1", 0) as server:
            client = await dial(f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}", [], [], None)
            client.close_timeout = 30
            while client.transport.is_reading():  # noqa: ASYNC110
                await asyncio.sleep(0.001)
            await WebSocketChannel(client).close(abruptly=False)
            assert client.close_code == 1000

    asyncio.run(main())


@pytest.mark.parametrize("scheme", ["ws", "tcp"])
def test_what_is_sent_while_corked_is_one_write(tmp_path, monkeypatch, scheme):
    spec, writes, plain_send = spec_of(tmp_path, LEAVING), [], socket.socket.send

    async def serve(reader, writer):
        if scheme == "ws":
            await shake_hands(reader, writer)
        await reader.read()
        writer.close()

    async def main():
        async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
            target = Target(
                spec.transport, f"{scheme}://127.0.0.1:{server.sockets[0].getsockname()[1]}", None
            )
            scope = SimpleNamespace(
                survey=SimpleNamespace(spec=spec), circumstances=SimpleNamespace(failover=None)
            )
            venue = Venue(scope, [target])
            stage = Stage(venue, Monitors(None, lambda _: Monitor(spec, Judge(spec), {})), lambda _: False)
            line = await stage.connect(venue, None)
            monkeypatch.setattr(
                socket.socket, "send", lambda *args: writes.append(len(args[1])) or plain_send(*args)
            )
            await stage.send(line, {"type": "stay"})
            async with stage.corked(line):
                for count in (2, 3):
                    await stage.until(lambda: False, 0.001)
                    for _ in range(count):
                        await stage.send(line, {"type": "stay"})
            assert writes == [writes[0] * count for count in (1, 2, 3)]
            await stage.close(abruptly=True)

    asyncio.run(main())


def test_a_started_process_and_its_children_end_when_check_is_killed(tmp_path):
    (tmp_path / "spec.yaml").write_text(
        f"sessionwire: 1\nname: x\nversion: 1.0.0\n{STDIO}" + scenario("send: quit", "expect: hi")
    )
    os.mkfifo(fifo := tmp_path / "alive")
    # The pipe ends when the last process that holds it has gone.
    run = f"trap '' TERM; grep -q quit; exec 3>{shlex.quote(str(fifo))}; sleep 300 & echo >&3; wait"
    command = [
        sys.executable,
        "-m",
        "sessionwire",
        "check",
        "--spec",
        "spec.yaml",
        "--rule",
        "leaves",
        "--run",
        run,
    ]
    with subprocess.Popen(command, cwd=tmp_path) as suite, fifo.open("rb", buffering=0) as alive:
        alive.read(1)
        suite.kill()
        os.set_blocking(alive.fileno(), False)
        wait_until(lambda: alive.read(100) == b"")
