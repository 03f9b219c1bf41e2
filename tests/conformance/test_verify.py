"""`sessionwire verify`: traces as people save them, and ones that cannot be read."""

import json

import pytest

from sessionwire.spec import load
from sessionwire_conformance import CannotRun, verify
from tests.conformance.command_line import sessionwire
from tests.manual import blocks
from tests.spec.writing import spec_of

LOGIN = '{"t": 0, "dir": "send", "frame": {"type": "login", "id": "é", "token": "hunter22"}}'
RESULT = '{"t": 1, "dir": "recv", "frame": {"type": "result", "id": "é", "ok": true}}'
CLOSE = '{"t": 2, "dir": "send", "close": {"code": 1000, "reason": ""}}'
CLEAN = f"{LOGIN}\n{RESULT}\n{RESULT}\n"


def judged(spec, tmp_path, content):
    path = tmp_path / "trace.jsonl"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return verify(spec, path)


def failures(report):
    return {rule.id: rule.message for rule in report.having("failed")}


def test_the_manuals_trace(tmp_path):
    (tmp_path / "trace.jsonl").write_text(blocks("recordings.md", "json")[0])
    done = sessionwire("verify", "trace.jsonl", cwd=tmp_path)
    assert done.returncode == 0
    assert "passed  core.models.listed" in done.stdout
    assert any(
        line.startswith("not exercised") and "history.order" in line for line in done.stdout.splitlines()
    )


def test_a_finding_is_shown_where_the_output_cannot_hold_its_text(tmp_path):
    lines = blocks("recordings.md", "json")[0].replace("c1", "\\u00e9").splitlines()
    (tmp_path / "trace.jsonl").write_text("\n".join([*lines[:2], lines[1]]))
    done = sessionwire("verify", "trace.jsonl", cwd=tmp_path, PYTHONIOENCODING="ascii")
    assert done.returncode == 1
    assert 'with id "\\xe9" answers a request that was already answered' in done.stdout


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "  \n").rstrip().encode(),
        (CLEAN + "\n\n").encode(),
        CLEAN.replace('"t": ', '"conn": 7, "by": "me", "t": 179818550').encode(),
    ],
)
def test_however_it_was_saved_the_verdict_is_the_same(jobs, tmp_path, saved):
    message = 'line 3: `result` with id "é" answers a request that was already answered'
    assert failures(judged(jobs, tmp_path, saved)) == {"replies.result.once": message}


def test_the_client_is_judged_too(jobs, tmp_path):
    report = judged(
        jobs, tmp_path, '{"t": 0, "dir": "send", "frame": {"type": "stop", "id": "1", "job": "j"}}'
    )
    assert [(rule.id, rule.binds) for rule in report.having("failed")] == [("connection.commands", "client")]
    assert report.exit_code == 1


def test_raw_text_is_decoded_and_a_send_after_a_close_is_a_new_connection(jobs, tmp_path):
    raw = json.dumps({"t": 3, "dir": "send", "raw": json.dumps(json.loads(LOGIN)["frame"])})
    report = judged(jobs, tmp_path, "\n".join([LOGIN, RESULT, CLOSE, raw, RESULT]))
    assert report.ok
    assert {rule.id: rule.checks for rule in report.rules}["replies.result.arrives"] == 2


def test_a_field_that_is_linked_to_a_secret_is_masked(jobs, tmp_path):
    (rule,) = judged(jobs, tmp_path, CLEAN).having("failed")
    assert rule.finding.trace[0].data["token"] == "***"


def test_a_trace_that_exercises_nothing_does_not_pass(tmp_path):
    assert judged(load("sessionwire"), tmp_path, CLOSE).exit_code == 2


@pytest.mark.parametrize(
    ("line", "says"),
    [
        (LOGIN[:-9], ":2:72: this is not JSON"),
        (f"[{LOGIN}]", ":2: expected an object"),
        (LOGIN.replace('"send"', '"out"'), ":2: `dir` must be `send` or `recv`"),
        (LOGIN.replace('"t": 0', '"t": "0"'), ":2: `t` must be a number"),
        (LOGIN.replace('"t": 0', '"t": 1e999'), ":2: `t` must be a number"),
        (LOGIN.replace('"t": 0', '"t": 0, "conn": "a"'), ":2: `conn` must be a whole number"),
        (LOGIN.replace('"frame"', '"message"'), ":2: expected exactly one of"),
        (CLOSE.replace("1000", '"1000"'), ":2: `close` must be like"),
        ('{"t": 0, "dir": "recv", "http": {"status": "ok"}}', ":2: `http` must be"),
        ("[" * 100_000, ":2: this line nests too deeply"),
        (LOGIN.encode("latin-1"), ":2: this is not UTF-8"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_bad_line_is_named(jobs, tmp_path, line, says):
    with pytest.raises(CannotRun) as error:
        judged(jobs, tmp_path, f"{RESULT}\n".encode() + (line if isinstance(line, bytes) else line.encode()))
    assert f"trace.jsonl{says}" in str(error.value)


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["missing.jsonl"], "cannot read missing.jsonl"),
        (["."], "cannot read ."),
        (["empty.jsonl"], "it is empty"),
        (["empty.jsonl", "--report", "json:./empty.jsonl"], "would overwrite the trace"),
    ],
)
def test_a_file_that_is_no_trace(tmp_path, args, says):
    (tmp_path / "empty.jsonl").touch()
    done = sessionwire("verify", *args, cwd=tmp_path)
    assert (done.returncode, says in done.stderr) == (2, True)


def test_a_real_turn_may_take_any_time(tmp_path):
    state = {
        "type": "session_state",
        "cwd": "/",
        "model": "a/b",
        "thinking": "off",
        "cost": 0,
        "writable": True,
    }
    attached = {"type": "attached", "protocolVersion": 1, "sessionId": "s", "cwd": "/", "head": 0}
    frames = [
        (0, "send", {"type": "attach", "id": "1", "protocolVersion": 1, "sessionId": "s", "fromSeq": 0}),
        (0, "recv", {**attached, "pimVersion": "1", "piVersion": "1"}),
        (0, "recv", {"type": "replay", "events": [{**state, "status": "tool"}]}),
        (0, "recv", {"type": "response", "id": "1", "success": True}),
        (9000, "recv", {**state, "status": "idle"}),
    ]
    lines = [json.dumps({"t": t, "dir": direction, "frame": frame}) for t, direction, frame in frames]
    assert judged(load("sessionwire"), tmp_path, "\n".join(lines)).exit_code == 0


def test_a_recorded_frame_over_the_size_limit_is_oversized(tmp_path):
    spec = spec_of(
        tmp_path,
        """
        transport: {kind: websocket, max_frame_bytes: 100}
        commands: {say: {fields: {text: string}}}
        close_codes: {4413: {name: big}}
        connection: {refusals: {big: {when: malformed oversized, gets: close 4413}}}
        """,
    )
    said = {"t": 0, "dir": "send", "frame": {"type": "say", "text": "é" * 50}}
    closed = {"t": 1, "dir": "recv", "close": {"code": 4413}}
    report = judged(spec, tmp_path, f"{json.dumps(said)}\n{json.dumps(closed)}")
    assert list(failures(report)) == ["shapes.commands"]
    assert "connection.big" in [rule.id for rule in report.having("passed")]
