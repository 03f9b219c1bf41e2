"""Where settings come from, and what is printed and logged of them."""

import json
import logging
import os
import re
import subprocess
import sys

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st
from typer.testing import CliRunner

from sessionwire.cli import app
from sessionwire_server import Settings
from sessionwire_server.daemon import env_file
from sessionwire_server.daemon.logs import Formatter
from sessionwire_server.daemon.secrets import mask
from tests.server.running import environment


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    monkeypatch.setattr(os, "environ", environment())


def print_config(*flags, **variables):
    return CliRunner().invoke(app, ["serve", "--print-config", *map(str, flags)], env=variables)


def rows(result):
    assert result.exit_code == 0, result.output
    lines = (re.split("  +", line) for line in result.output.splitlines())
    return {name: [value, source] for name, source, value in lines}


def test_help_does_not_load_the_server():
    command = [sys.executable, "-X", "importtime", "-m", "sessionwire", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "install" in done.stdout
    assert "sessionwire_server" not in done.stderr


def test_print_config_says_where_each_value_came_from(tmp_path):
    file = tmp_path / "vars"
    file.write_text("SESSIONWIRE_PORT=1\nSESSIONWIRE_DRAIN=2\nSESSIONWIRE_TOKEN=-sesame\nOTHER=kept\n")
    flags = ["--port", 5, "--allow-host", "a.test,b.test", "--allow-host", "c.test", "--no-supervised"]
    flags += ["--env-file", file, "--store", tmp_path / "j.db", "--agent", "run --db pg://me:p@ss@db/x"]
    shown = rows(
        print_config(*flags, SESSIONWIRE_PORT="3", SESSIONWIRE_DRAIN="4.5", SESSIONWIRE_SUPERVISED="1")
    )
    assert shown["port"] == ["5", "--port"]
    assert shown["supervised"] == ["false", "--supervised"]
    assert shown["drain"] == ["4.5", "SESSIONWIRE_DRAIN"]
    assert shown["token"] == ["********", f"SESSIONWIRE_TOKEN in {file}"]
    assert shown["host"] == ["127.0.0.1", "default"]
    assert shown["allow-host"][0] == "a.test,b.test,c.test"
    assert shown["agent"][0] == "run --db pg://me:********@db/x"
    assert os.environ["OTHER"] == "kept"
    assert "SESSIONWIRE_TOKEN" not in os.environ
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--surfaces", "core,telegraph"], "--surfaces: there is no surface 'telegraph'; choose from"),
        (["--surfaces", ""], "--surfaces: name at least one"),
        (["--drain", "nan"], "--drain: "),
        (["--log-level", "loud"], "--log-level: Input should be 'debug'"),
        (["--allow-origin", "not an origin"], "--allow-origin: "),
        (["--env-file", "no-such-file"], "cannot read no-such-file"),
    ],
)
def test_a_bad_flag_is_named(flags, message):
    result = print_config(*flags)
    assert result.exit_code == 2
    assert message in result.output


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_variables_as_people_save_it(tmp_path, encoding):
    text = "export SESSIONWIRE_PORT = 7 # lucky\r\n\r\n# a comment\r\nSESSIONWIRE_AGENT='é $HOME'"
    (tmp_path / "vars").write_bytes(text.encode(encoding))
    shown = rows(print_config("--env-file", tmp_path / "vars"))
    assert (shown["port"][0], shown["agent"][0]) == ("7", "é $HOME")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"A=1\n\nhunter2\n", "vars:3: expected NAME=value"),
        (b'A="hunter2\n', "vars:1: expected NAME=value"),
        (b"SESSIONWIRE_TOKN=hunter2", "SESSIONWIRE_TOKN is not a setting; is it SESSIONWIRE_TOKEN?"),
        (b"SESSIONWIRE_TOKEN=hunter2 x", "SESSIONWIRE_TOKEN in "),
        (b"A=\xe9", "save it as UTF-8"),
    ],
)
def test_a_bad_file_of_variables_is_named_without_its_values(tmp_path, content, message):
    (tmp_path / "vars").write_bytes(content)
    result = print_config("--env-file", tmp_path / "vars")
    assert (result.exit_code, message in result.output, "hunter2" in result.output) == (2, True, False)


@seed(1)
@given(st.text("a \\\"'$#=n\n\r{}é"))
def test_any_value_survives_the_file(tmp_path_factory, value):
    file = tmp_path_factory.getbasetemp() / "round-trip"
    file.write_text(env_file.render({"A": value, "B": value}), encoding="utf-8")
    assert env_file.read(file) == {"A": value, "B": value}


@pytest.mark.parametrize(
    "shape",
    [
        "https://me:{}@host/a",
        "https://{}@host/a",
        "redis://:{}@host",
        "https://host/?password={}&b=1",
        "env OPENAI_API_KEY={} agent",
        "agent --api-key {} --fast",
        "agent --token={}",
        "agent -H 'Authorization: Bearer {}'",
    ],
)
def test_secrets_are_masked_by_their_place(shape):
    assert mask(shape.format("hunter2")).rstrip("'") == shape.format("********").rstrip("'")


@pytest.mark.parametrize(
    "text", ["http://host:80/a", "npx @scope/agent@1 --max-tokens 5", "set --token or X"]
)
def test_other_text_is_left_alone(text):
    assert mask(text) == text


def logged(level="info", form="text"):
    try:
        raise KeyError("".join(["a", " prompt"]))
    except KeyError:
        fields = {
            "msg": "a\nb\x1b[2J open-sesame",
            "levelname": "ERROR",
            "who": 'x "y"\u2028\x9b',
            "count": 2,
        }
        record = logging.makeLogRecord({**fields, "exc_info": sys.exc_info()})
    return Formatter(Settings(token="open-sesame", log_level=level, log_format=form)).format(record)


def test_a_line_of_text_is_escaped_and_masked():
    first, *trace = logged().splitlines()
    assert first.partition("Z ")[2] == r'ERROR a\nb\x1b[2J ******** who="x \"y\"\u2028\x9b" count=2'
    assert (trace[0], trace[-1]) == ("    Traceback (most recent call last):", "    KeyError")
    assert logged("debug").endswith("KeyError: 'a prompt'")


def test_a_line_of_json_is_one_object():
    [line] = logged(form="json").splitlines()
    record = json.loads(line)
    assert (record["level"], record["message"], record["count"]) == ("error", "a\nb\x1b[2J ********", 2)
    assert record["traceback"].endswith("\nKeyError")
