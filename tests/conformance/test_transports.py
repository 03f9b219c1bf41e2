"""The suite over every transport, and against targets that hang, flood, die or send too much."""

import asyncio
import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from sessionwire.spec import load
from sessionwire_conformance import CannotRun, Options, check
from sessionwire_conformance.transport.stream import open_socket

SERVER = Path(__file__).with_name("transport_server.py")
TOKEN = "open-sesame-4711"
PLAIN = """
commands:
  say: {fields: {id: string, text: string}}
events:
  said: {fields: {id: string, text: string}}
  noise: {fields: {text: string}}
  refused:
replies:
  said: {to: say, by: said, match: id}
connection:
  refusals:
    malformed: {when: malformed, gets: [refused, close]}
rules:
  repeats:
    text: The answer repeats the text.
    on: said to say
    assert: frame.text == request.text
"""
JSONRPC = """
commands:
  say:
    fields: {text: string}
    result: {fields: {text: string, confirmed: string}}
events:
  confirm:
    fields: {word: string}
    result: {fields: {word: string}}
replies:
  confirm:
    to: confirm
    by: response
    match: id
    suite_answers:
      confirm: {result: {word: "${frame.params.word}!"}}
rules:
  confirmed:
    text: The answer holds what the client answered.
    on: response to say
    assert: frame.result.confirmed == 'please!'
"""


class Bench:
    """Writes a spec, and says how to run the tiny server for it."""

    def __init__(self, folder):
        self.folder = folder
        self.spec = folder / "spec.yaml"

    def prepare(self, kind, manner="good", body=PLAIN, patience=60, **transport):
        transport["kind"] = "websocket" if kind in ("ws", "wss") else kind
        head = f"sessionwire: 1\nname: tiny\nversion: 1.0.0\npatience: {patience}\n"
        self.spec.write_text(f"{head}transport: {json.dumps(transport)}\n{body}")
        url = self._url(kind)
        wire = transport.get("encoding", "json"), transport.get("framing", "newline")
        return url, shlex.join(map(str, [sys.executable, SERVER, self.folder, manner, *wire, url or ""]))

    def _url(self, kind):
        if kind in ("stdio", "unix"):
            return None if kind == "stdio" else f"unix:{self.folder}/socket"
        with socket.create_server(("127.0.0.1", 0)) as free:
            return f"{kind}://127.0.0.1:{free.getsockname()[1]}"

    def check(self, target, **options):
        url, run = target
        return check(load(self.spec), Options(url=url, run=run, **{"seed": 1, "plans": 2} | options))

    def command(self, target, *flags):
        url, run = target
        program = [sys.executable, "-m", "sessionwire", "check", *([url] if url else [])]
        return [*program, "--spec", str(self.spec), "--run", run, "--seed", "1", *flags]

    def assert_nothing_is_left(self):
        started = [path.stem for path in self.folder.glob("*.pid")]
        assert started

        def running():
            states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(started)], capture_output=True)
            return [state for state in states.stdout.split() if not state.startswith(b"Z")]

        wait_until(lambda: not running())


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def having(report, status):
    return {rule.id for rule in report.having(status)}


@pytest.fixture
def bench():
    with tempfile.TemporaryDirectory() as folder:  # Short enough for a socket's path.
        yield Bench(Path(folder))


STREAMS = [
    (kind, {"encoding": encoding, "framing": framing})
    for kind in ("tcp", "unix", "stdio")
    for encoding, framing in (("json", "newline"), ("json", "length_prefix"), ("cbor", "length_prefix"))
]
WIRES = [
    pytest.param(kind, wire, id="-".join([kind, *wire.values()]))
    for kind, wire in [*STREAMS, ("ws", {"encoding": "json"}), ("ws", {"encoding": "cbor"})]
]


@pytest.mark.parametrize(("kind", "wire"), WIRES)
def test_a_good_server_passes_every_rule(bench, kind, wire):
    report = bench.check(bench.prepare(kind, **wire))
    assert having(report, "failed") == having(report, "not_exercised") == set()
    assert {"repeats", "connection.malformed", "replies.said.arrives"} <= having(report, "passed")


@pytest.mark.parametrize(("kind", "wire"), WIRES[::4])
def test_a_wrong_answer_is_found(bench, kind, wire):
    report = bench.check(bench.prepare(kind, "wrong", **wire), plans=0)
    [failed] = report.having("failed")
    assert failed.id == "repeats"
    assert [entry.data["type"] for entry in failed.finding.trace] == ["say", "said"]


@pytest.mark.parametrize("kind", ["stdio", "tcp"])
def test_a_long_line_is_read_whole(bench, kind):
    body = f"{PLAIN}links:\n  say.text: {'x' * 300_000}\n"
    report = bench.check(bench.prepare(kind, body=body), rules=["repeats"], plans=0)
    assert having(report, "passed") == {"repeats"}


@pytest.mark.parametrize("kind", ["unix", "tcp"])
def test_a_refusal_is_heard_although_the_rest_of_the_frame_could_not_be_written(bench, kind):
    body = PLAIN.replace("when: malformed", "when: malformed oversized")
    target = bench.prepare(kind, body=body, framing="length_prefix", max_frame_bytes=16 * 2**20)
    report = bench.check(target, plans=0)
    assert having(report, "failed") == set()
    assert "connection.malformed" in having(report, "passed")


def test_a_unix_socket_with_a_full_backlog_is_waited_for():
    async def greet(path):
        _, writer = await open_socket(path)
        writer.write(b"hi")
        writer.close()
        await writer.wait_closed()

    async def crowd(listener):
        loop = asyncio.get_running_loop()
        greetings = asyncio.gather(*(greet(listener.getsockname()) for _ in range(6)))
        heard = []
        for _ in range(6):
            with (await loop.sock_accept(listener))[0] as accepted:
                heard.append(await loop.sock_recv(accepted, 2))
        await greetings
        return heard

    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/socket")
        listener.listen(1)
        listener.setblocking(False)
        assert asyncio.run(asyncio.wait_for(crowd(listener), 20)) == [b"hi"] * 6


@pytest.mark.parametrize("kind", ["stdio", "tcp", "ws"])
def test_jsonrpc_requests_go_both_ways_under_the_same_id(bench, kind):
    report = bench.check(bench.prepare(kind, "jsonrpc", JSONRPC, envelope="jsonrpc"))
    assert having(report, "failed") == having(report, "not_exercised") == set()
    assert {"confirmed", "replies.client_requests.once"} <= having(report, "passed")


def test_a_jsonrpc_result_is_judged_by_its_request(bench):
    report = bench.check(bench.prepare("tcp", "jsonrpc-wrong", JSONRPC, envelope="jsonrpc"), plans=0)
    [failed] = report.having("failed")
    assert failed.id == "shapes.events"
    assert "the result of `say`" in failed.message


def test_tls_needs_a_trusted_certificate(bench):
    subject = ["-subj", "/CN=tiny", "-addext", "subjectAltName=IP:127.0.0.1"]
    make = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-keyout",
        "key.pem",
        "-out",
        "cert.pem",
    ]
    subprocess.run([*make, *subject], cwd=bench.folder, check=True, capture_output=True)
    with pytest.raises(CannotRun, match=r"certificate is not trusted .* see --ca"):
        bench.check(bench.prepare("wss"))
    report = bench.check(bench.prepare("wss"), ca=str(bench.folder / "cert.pem"))
    assert having(report, "failed") == having(report, "not_exercised") == set()


def test_a_server_that_declines_the_subprotocol_is_not_checked(bench):
    with pytest.raises(CannotRun, match="did not agree to the subprotocol `tiny-1`"):
        bench.check(bench.prepare("ws", subprotocol="tiny-1"))


def test_a_refused_handshake_points_to_headers(bench):
    with pytest.raises(CannotRun, match=r"HTTP 401.*--header"):
        bench.check(bench.prepare("ws", "leaky"))


def test_a_secret_header_reaches_the_server_and_no_report(bench):
    reports = [f"--report={kind}:out/report.{kind}" for kind in ("json", "junit", "html")]
    flags = ["--header", "Authorization: Bearer ${env:TINY_TOKEN}", "--failures-dir", "out", "--plans", "0"]
    (bench.folder / "out").mkdir()
    done = subprocess.run(
        bench.command(bench.prepare("ws", "leaky"), *flags, *reports),
        cwd=bench.folder,
        env=os.environ | {"TINY_TOKEN": TOKEN},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stderr  # The server sends the header back, which breaks `repeats`.
    written = [path.read_text() for path in (bench.folder / "out").rglob("*") if path.is_file()]
    assert len(written) >= 4
    assert "***" in done.stdout
    assert not any(TOKEN in text for text in (done.stdout, done.stderr, *written))


@pytest.mark.parametrize("kind", ["ws", "stdio"])
@pytest.mark.parametrize(
    ("manner", "patience", "rule", "words"),
    [
        ("hang", 1, "replies.said.arrives", "`say` got no `said`"),
        ("flood", 1, "replies.said.arrives", "`say` got no `said`"),
        ("die", 60, "connection.stays_open", "the server"),
        ("huge", 60, "shapes.events", "is too long"),
    ],
)
def test_a_broken_target_fails_and_is_cleaned_up(bench, kind, manner, patience, rule, words):
    body = PLAIN.replace("gets: [refused, close]", "may_get: close")
    report = bench.check(bench.prepare(kind, manner, body, patience), plans=0, jobs=2)
    assert {result.id: words in result.message for result in report.having("failed")} == {rule: True}
    bench.assert_nothing_is_left()


@pytest.mark.parametrize("kind", ["ws", "stdio"])
@pytest.mark.parametrize("manner", ["hang", "flood"])
def test_max_time_ends_a_run_that_no_deadline_would(bench, kind, manner):
    report = bench.check(bench.prepare(kind, manner, patience=3600), max_time=8, jobs=1)
    assert report.exit_code == 2
    assert "replies.said.arrives" in having(report, "not_exercised")
    bench.assert_nothing_is_left()


def test_a_program_that_dies_at_once_has_its_last_words_shown(bench):
    bench.prepare("stdio")
    with pytest.raises(CannotRun, match=r"(?s)exited with status 3.*out of cheese"):
        bench.check((None, "echo out of cheese >&2; exit 3"))


@pytest.mark.parametrize("kind", ["ws", "stdio"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["sigterm", "ctrl-c"])
def test_a_signal_leaves_no_process_behind(bench, kind, number):
    command = bench.command(bench.prepare(kind, "hang", patience=3600), "--max-time", "600")
    with subprocess.Popen(
        command,
        cwd=bench.folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
    ) as suite:
        try:
            wait_until((bench.folder / "hanging").exists)
        finally:
            suite.send_signal(number)
        errors = suite.communicate(timeout=60)[1]
    assert suite.returncode != 0
    assert "Traceback" not in errors
    bench.assert_nothing_is_left()
