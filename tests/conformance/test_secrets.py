"""No secret is shown or saved, and masking one spoils nothing else."""

import json
import random
import string
from urllib.parse import quote, quote_plus, unquote, unquote_plus

import pytest
from typer.testing import CliRunner

from sessionwire.cli import app
from sessionwire_conformance import Options, verify
from sessionwire_conformance.report.conversation import as_text
from sessionwire_conformance.secrets import Redactor
from sessionwire_conformance.trace import Entry
from tests.conformance.shop_server import shop_server
from tests.spec.writing import spec_of, write_spec

BANK = """
parameters:
  token: {secret: true}
  pin: {type: integer, secret: true}
patience: 30s
commands:
  price: {fields: {id: string, token: string, pin: integer}}
events:
  answer: {fields: {id: string, cents?: integer, role?: {enum: [user, assistant]}, text?: string}}
replies:
  answer: {to: price, by: answer, match: id}
links:
  price.token: ${params['token']}
  price.pin: ${params.pin}
"""
PLACES = [
    "ws://host/?token={}",
    "ws://host/?role=user&x={}&y=1",
    "ws://host/?{}",
    "ws://me:{}@host:80/",
    "me:{}@host:80",
    "http://{}@host/",
    "ws://host:port/?t={}",
]


def lower_case_escapes(secret):
    return "".join(
        f"%{byte:02x}" if not chr(byte).isalnum() or byte > 127 else chr(byte) for byte in secret.encode()
    )


@pytest.mark.parametrize("place", PLACES)
def test_a_secret_in_a_url_is_masked_however_it_is_written_or_repeated(place):
    draw = random.Random(place)
    for _ in range(60):
        halves = ["".join(draw.choices(string.ascii_uppercase + string.digits, k=5)) for _ in "ab"]
        secret = "".join(draw.choices('+/ %"\\é😀=&#?:@.', k=draw.randrange(4))).join(halves)
        typed = draw.choice([lambda s: quote(s, safe="+"), quote_plus, lower_case_escapes])(secret)
        redact = Redactor()
        redact.add_url(url := place.format(typed))
        assert redact(f"cannot connect to {url}: refused").startswith("cannot connect to ")
        readings = [typed, unquote(typed), unquote_plus(typed)]
        echoes = [write(each) for each in readings for write in (str, repr, json.dumps, quote, quote_plus)]
        shown = json.dumps(redact([url, {"error": echoes}, json.dumps(readings[1])[:-3] + "…"]))
        assert not any(half in shown for half in halves), (url, shown)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("ws://h/?k=a&v=1", "ws://h/?k=***&v=***"),
        ("ws://h/?ab", "ws://h/?***"),
        ("ws://h/?YQ==", "ws://h/?***"),
        ("ws://me:p@h/", "ws://me:***@h/"),
        ("ws://me:p/w@h/", "ws://me:***@h/"),
        ("ws://h:80/a@b", "ws://h:80/a@b"),
        ("ws://[::1]:80/", "ws://[::1]:80/"),
    ],
)
def test_in_its_url_even_a_short_one_is_masked(url, shown):
    redact = Redactor()
    redact.add_url(url)
    assert redact(url) == shown


@pytest.mark.parametrize(
    "query", ["role=user", "role=assistant", "mode=text", "v=1000", "token=answer", "debug"]
)
def test_an_ordinary_query_value_is_left_alone_in_frames(tmp_path, query):
    redact = Redactor(spec=spec_of(tmp_path, BANK))
    redact.add_url(f"ws://host/?{query}")
    redact.add_header("X-Role", "user")
    frame = {"type": "answer", "role": "assistant", "cents": 1000, "text": "a user, role=user, debug 1000"}
    assert redact.entry(Entry(0, 1, "recv", "frame", frame)).data == frame


def test_a_binary_frame_does_not_give_a_secret_away():
    assert b"hunter22".hex() not in Redactor(["hunter22"])(b'{"token": "hunter22"}'.hex())


@pytest.mark.parametrize(("token", "pin"), [("k9", 73), ("Zebra+9/x", 804_271)])
def test_a_masked_trace_hides_linked_fields_and_keeps_its_shapes(tmp_path, token, pin):
    spec, path = spec_of(tmp_path, BANK), tmp_path / "trace.jsonl"
    frames = [{"type": "price", "id": "a", "token": token, "pin": pin}, *[{"type": "answer", "id": "a"}] * 2]
    lines = [{"t": 0, "dir": "recv" if n else "send", "frame": each} for n, each in enumerate(frames)]
    for _ in ("as recorded", "as masked"):
        path.write_text("\n".join(map(json.dumps, lines)))
        report = verify(spec, path, Options())
        (rule,) = report.having("failed")
        assert rule.id == "replies.answer.once"
        assert token not in as_text(rule, report)
        assert str(pin) not in as_text(rule, report)
        lines = [entry.to_json() for entry in rule.finding.trace]


def test_a_run_shows_and_saves_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_spec(tmp_path / "spec", BANK)
    flags = ["--set", "token=MAPLE7", "--set", "pin=804271", "--http", "http://me:CEDAR+9@127.0.0.1:1"]
    flags += [f"--report={each}:out/r.{each}" for each in ("json", "junit", "html")]
    flags += ["--spec", "spec", "--plans", "0", "--failures-dir", "out", "--rule", "shapes.events"]
    with shop_server(price=lambda frame: {"cents": f"{frame} BIRCH 1/x"}) as url:
        done = CliRunner().invoke(app, ["check", f"{url}?key=BIRCH+1%2fx&ASPEN", *flags])
    assert done.exit_code == 1, done.output
    everything = done.output + "".join(path.read_text() for path in tmp_path.glob("out/**/*.*"))
    assert [each for each in ("MAPLE", "804271", "CEDAR", "BIRCH", "ASPEN") if each in everything] == []
