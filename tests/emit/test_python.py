"""The generated Python package as its user meets it."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from sessionwire.emit import render
from sessionwire.emit.python.annotations import needs_regress
from sessionwire.spec import SpecError, load
from tests.emit.agreement.specs import random_spec, save
from tests.emit.python_harness import import_package, write_package
from tests.spec.writing import spec_of, write_spec

ROOT = Path(__file__).parents[2]

SPEC = r"""
types:
  Field: {fields: {name: string}}
  price: {enum: [low, high]}
  my-type: {fields: {price?: price}}
  Json: string | number | boolean | null | Json[] | map<Json>
  Nothing: null
  Block:
    discriminator: kind
    variants:
      text: {fields: {text: string}}
      list: {fields: {list: "Block[]"}}
commands:
  user_message:
    fields:
      sessionId: string
      from?: integer | null
      limit?: {type: integer, default: 20}
      data?: Json
      none?: Nothing | null
      options?: {strict: true, fields: {dryRun: boolean}}
events:
  done:
    discriminator: ok
    variants:
      true: {fields: {block: Block}}
      false: {fields: {error: string}}
close_codes:
  4400: {name: bad-frame, description: 'Say "no" \'}
  1012: {name: restarting, retry: true}
contracts:
  history:
    http: POST /history
    params: {limit?: integer}
    body: {media: multipart, fields: {file: bytes}}
    responses: {200: {fields: {total: integer}}}
"""

USE = """
from typing import assert_never

import demo_protocol as p


def describe(event: p.ServerEvent) -> str:
    match event:
        case p.DoneOkEvent():
            return event.block.kind
        case p.DoneNotOkEvent():
            return event.error
        case _:
            assert_never(event)


command = p.UserMessageCommand(session_id="s", from_=None)
limit: int = 20 if command.limit is p.MISSING else command.limit
p.UserMessageCommand(session_id="s", limit=None)  # type: ignore[arg-type]
p.UserMessageCommand()  # type: ignore[call-arg]
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    return import_package(spec_of(folder, SPEC), folder)


def message(**fields):
    return json.dumps({"type": "user_message", "sessionId": "s", **fields})


def test_names(package):
    assert set(package.__all__) == {
        *("Block", "BlockList", "BlockText", "Field_", "Json", "MyType", "Nothing", "price"),
        *("Command", "UserMessageCommand", "UserMessageCommandOptions"),
        *("ServerEvent", "DoneEvent", "DoneOkEvent", "DoneNotOkEvent"),
        *("HistoryBody", "HistoryParams", "HistoryResponse200"),
        *("CloseCode", "MISSING", "WireModel", "encode", "parse_command", "parse_event"),
    }
    codes = [(code.name, code, code.retry) for code in package.CloseCode]
    assert codes == [("RESTARTING", 1012, True), ("BAD_FRAME", 4400, False)]


def test_a_model_is_built_by_attribute_name_and_sent_by_wire_name(package):
    command = package.UserMessageCommand(session_id="é", from_=None)
    assert package.encode(command) == '{"type":"user_message","sessionId":"é","from":null}'
    assert package.parse_command(package.encode(command).encode()) == command
    assert command.limit is package.MISSING


def test_the_wire_needs_wire_names_and_the_tag(package):
    for data in ({"type": "user_message", "session_id": "s"}, {"sessionId": "s"}):
        with pytest.raises(ValidationError):
            package.parse_command(json.dumps(data))
        with pytest.raises(ValidationError):
            package.UserMessageCommand.model_validate(data)


def test_an_unknown_field_is_kept_apart_from_the_attribute_of_that_name(package):
    command = package.parse_command(message(session_id=1, from_=2))
    assert (command.session_id, command.from_) == ("s", package.MISSING)
    assert json.loads(package.encode(command)) == json.loads(message(session_id=1, from_=2))


def test_a_subclass_may_add_defaults_of_its_own(package):
    class Tracked(package.UserMessageCommand):
        attempt: int = 1

    assert json.loads(package.encode(Tracked(session_id="s"))) == json.loads(message(attempt=1))


@pytest.mark.parametrize(
    "text",
    [
        *("", "{", "[]", "null", b"\xff", '{"type": []}', '{"type": "\\ud800"}', "[" * 100_000),
        *(message(limit=None), message(limit=True), message(options={"dryRun": 1})),
        message(options={"dryRun": True, "dry_run": True}),
        message(x=float("nan")),
        message(limit=0).replace("0", "9" * 5000),
        message(data=0).replace("0", "[" * 400 + "]" * 400),
    ],
    ids=lambda text: ascii(text[-40:]),
)
def test_whatever_is_wrong_raises_a_validation_error(package, text):
    with pytest.raises(ValidationError) as caught:
        package.parse_command(text)
    assert caught.value.errors()


def test_a_union_says_which_field_is_wrong(package):
    with pytest.raises(ValidationError) as caught:
        package.parse_event('{"type": "done", "ok": true, "block": {"kind": "text"}}')
    assert [(error["type"], error["loc"][-1]) for error in caught.value.errors()] == [("missing", "text")]


def test_jsonrpc(tmp_path):
    body = "transport: {envelope: jsonrpc}\ncommands: {session/new: {result: {fields: {id: string}}}}"
    package = import_package(spec_of(tmp_path, body), tmp_path)
    request = package.SessionNewCommand(id=1)
    assert package.encode(request) == '{"jsonrpc":"2.0","id":1,"method":"session/new"}'
    response = package.parse_event('{"jsonrpc": "2.0", "id": 1, "result": {"id": "a"}}')
    assert isinstance(response, package.ResponseResultEvent)
    assert package.SessionNewResult.model_validate(response.result).id == "a"


def test_cel_is_needed_only_by_a_spec_with_checks(tmp_path):
    for body, needed in (
        ("types: {A: string}", False),
        ("types: {A: {type: integer, checks: [self > 0]}}", True),
    ):
        files = render(spec_of(tmp_path, body), "python")
        assert any("/_cel/" in path for path in files) is needed
        assert not any("from sessionwire" in text for text in files.values())
        assert 'dependencies = ["pydantic>=2.14"]' in files["pyproject.toml"]


@pytest.mark.parametrize(("pattern", "needed"), [("^[a-z]'$", False), (r"^\p{Script=Greek}", True)])
def test_regress_is_needed_only_by_a_pattern_that_re_cannot_run(tmp_path, pattern, needed):
    body = f"types: {{A: {{type: string, pattern: {json.dumps(pattern)}}}}}"
    assert needs_regress(render(spec_of(tmp_path, body), "python")["demo_protocol/models.py"]) is needed


def test_a_pattern_that_no_engine_can_run_is_refused_with_its_place(tmp_path):
    with pytest.raises(SpecError, match=r"spec.yaml:2:\d+: Python cannot run .*\[unportable-pattern\]"):
        render(spec_of(tmp_path, "types:\n  A: {type: string, pattern: '\\p{Greek}'}"), "python")


@pytest.mark.parametrize("number", ["1", "1.0", "-0.5", "1766651400000", "9007199254740993", "1e+300"])
def test_a_number_is_written_back_as_it_was_written(package, number):
    text = f'{{"type":"user_message","sessionId":"s","data":[{number}]}}'
    assert package.encode(package.parse_command(text)) == text


def test_output_passes_mypy_strict_and_ruff(tmp_path):
    out = tmp_path / "out"
    write_package(load(write_spec(tmp_path, SPEC)), out)
    for seed in range(4):
        data, _ = random_spec(random.Random(seed), tmp_path / "random")
        write_package(save(data | {"name": f"random-{seed}"}, tmp_path / "random"), out)
    packages = sorted(path.name for path in out.glob("*_protocol"))
    (out / "use.py").write_text(USE)
    for command in (
        ["mypy", "--strict", "--cache-dir", str(tmp_path / "cache"), "use.py", *packages],
        ["ruff", "check", "--no-cache", "--config", str(ROOT / "pyproject.toml"), *packages],
    ):
        done = subprocess.run([sys.executable, "-m", *command], cwd=out, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(("pattern", "needed"), [("^a", False), ("\\p{Script=Greek}", True)])
def test_a_package_depends_on_regress_only_if_a_pattern_needs_it(tmp_path, pattern, needed):
    spec = spec_of(tmp_path, f"events: {{e: {{fields: {{x: {{type: string, pattern: '{pattern}'}}}}}}}}")
    assert ("regress" in render(spec, "python")["pyproject.toml"]) == needed
