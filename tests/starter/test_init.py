import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sessionwire.cli import app
from sessionwire.spec import load
from sessionwire.starter.editor import editor_schema


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def tree():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("arguments", "file", "name"),
    [
        ([], "protocol.yaml", "protocol"),
        (["api/ticker.yml"], "api/ticker.yml", "ticker"),
        (["ticker"], "ticker/ticker.yaml", "ticker"),
        (["2 my: wire #1.YAML"], "2 my: wire #1.YAML", "my-wire-1"),
        (["null.yaml"], "null.yaml", "null"),
        (["聊天"], "聊天/protocol.yaml", "protocol"),
    ],
)
def test_the_path_names_the_protocol_and_the_first_line_finds_the_schema(arguments, file, name):
    assert run("init", *arguments).exit_code == 0
    spec = Path(file)
    assert load(spec).name == load(spec.parent).name == name
    schema = re.match(r"# yaml-language-server: \$schema=(.*)", spec.read_text(encoding="utf-8"))[1]
    assert json.loads((spec.parent / schema).read_bytes()) == editor_schema()
    assert len(tree()) == 2


def test_the_starter_has_behaviour_and_nothing_to_lint():
    run("init")
    assert "post.delivered" in load("protocol.yaml").behaviour.rules
    linted = run("lint", "protocol.yaml")
    assert linted.exit_code == 0
    assert "0 errors, 0 warnings" in linted.output


@pytest.mark.parametrize(
    ("path", "says"),
    [
        ("mine.yaml", "already exists"),
        (".", "already holds dangling.yaml"),
        ("notes.txt", "not a folder"),
        ("notes.txt/new.yaml", "cannot write notes.txt"),
        ("dangling.yaml", "already exists"),
        ("x" * 300 + ".yaml", "too long"),
    ],
    ids=lambda value: value[:20],
)
def test_nothing_is_overwritten(path, says):
    Path("mine.yaml").write_text("mine")
    Path("notes.txt").write_text("notes")
    Path("dangling.yaml").symlink_to("elsewhere")
    before = tree()
    done = run("init", path)
    assert (done.exit_code, tree()) == (2, before)
    assert says in done.stderr


def test_a_schema_that_is_there_is_kept():
    Path("sessionwire.schema.json").write_text("{}")
    assert "kept sessionwire.schema.json" in run("init").output
    assert Path("sessionwire.schema.json").read_text() == "{}"


def test_the_schema_can_be_printed():
    assert json.loads(run("init", "--schema").stdout) == editor_schema()
    assert not tree()
