"""`sessionwire generate`, and what it does to the folder that it is given."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sessionwire.cli import app
from sessionwire.emit.output import MANIFEST
from tests.spec.writing import write_spec

ROOT = Path(__file__).parents[2]
PLAIN = "events: {tick: {fields: {name: string}}}"
WITH_PATTERN = "events: {tick: {fields: {name: {type: string, pattern: a}}}}"
PACKAGE = Path("python/demo_protocol")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def generate(tmp_path, out):
    def run(body, *options):
        arguments = [str(write_spec(tmp_path, body)), "--out", str(out), "--target=python", "--target=schema"]
        return CliRunner().invoke(app, ["generate", *arguments, *options], catch_exceptions=False)

    return run


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_check_names_what_differs_and_writes_nothing(generate, out):
    assert generate(PLAIN, "--check").exit_code == 1
    assert not out.exists()
    assert generate(WITH_PATTERN).exit_code == generate(WITH_PATTERN, "--check").exit_code == 0
    (out / "schema/commands.json").unlink()
    before = contents(out)
    result = generate(PLAIN, "--check")
    assert result.exit_code == 1
    assert result.output.splitlines()[:-1] == [
        f"left over: {out / PACKAGE / '_patterns.py'}",
        f"stale: {out / PACKAGE / 'models.py'}",
        f"missing: {out / 'schema/commands.json'}",
        f"stale: {out / 'schema/events.json'}",
    ]
    assert contents(out) == before


def test_a_checkout_with_crlf_is_current(generate, out):
    generate(PLAIN)
    for name, content in contents(out).items():
        (out / name).write_bytes(content.replace(b"\n", b"\r\n"))
    assert generate(PLAIN, "--check").exit_code == 0


def test_only_its_own_untouched_files_are_deleted(generate, out):
    generate(WITH_PATTERN.replace("pattern: a", "pattern: a, checks: [self != '']"))
    (out / PACKAGE / "mine.py").write_text("mine")
    (out / PACKAGE / "_checks.py").write_text("edited")
    assert generate(PLAIN).exit_code == 0
    assert not (out / PACKAGE / "_patterns.py").exists()
    assert [(out / PACKAGE / name).read_text() for name in ("mine.py", "_checks.py")] == ["mine", "edited"]
    assert generate(PLAIN, "--check").exit_code == 0


def test_a_manifest_cannot_reach_outside_its_folder(generate, out):
    generate(PLAIN)
    manifest = json.loads((out / "schema" / MANIFEST).read_text())
    (out / "copy.json").write_bytes((out / "schema/events.json").read_bytes())
    for name in ("../copy.json", str(out / "copy.json")):
        manifest["files"][name] = manifest["files"]["events.json"]
    (out / "schema" / MANIFEST).write_text(json.dumps(manifest))
    assert generate(PLAIN).exit_code == 0
    assert (out / "copy.json").exists()


def test_someone_elses_file_is_not_overwritten(generate, out):
    (out / "schema").mkdir(parents=True)
    (out / "schema/events.json").write_text("{}")
    result = generate(PLAIN)
    assert (result.exit_code, contents(out)) == (2, {Path("schema/events.json"): b"{}"})
    assert "events.json was not written by sessionwire" in result.output


def test_a_bad_spec_leaves_the_output_whole(generate, out):
    generate(PLAIN)
    before = contents(out)
    result = generate(PLAIN.replace("string", "strng"))
    assert (result.exit_code, contents(out)) == (2, before)
    assert "spec.yaml:1:32: unknown type `strng`" in result.output


@pytest.mark.parametrize(("old", "new"), [(PLAIN, WITH_PATTERN), (WITH_PATTERN, PLAIN)])
def test_a_write_that_fails_part_way_is_undone(generate, out, monkeypatch, old, new):
    generate(old)
    before = contents(out)
    replace = os.replace

    def disk_fills(source, destination):
        if destination.name == "events.json":
            raise OSError(28, "No space left on device", str(destination))
        replace(source, destination)

    monkeypatch.setattr(os, "replace", disk_fills)
    result = generate(new)
    assert (result.exit_code, contents(out)) == (2, before)
    assert "events.json: No space left on device" in result.output


def test_other_ways_to_fail(generate, out):
    assert "did you mean `python`?" in generate(PLAIN, "--target", "pyton").output
    out.write_text("a file")
    assert "Not a directory" in generate(PLAIN).output
    out.unlink()
    generate(PLAIN)
    (out / "schema" / MANIFEST).write_text("<<<<<<< HEAD")
    result = generate(PLAIN)
    assert (result.exit_code, "is damaged" in result.output) == (2, True)


def test_the_committed_output_is_made_again_in_another_folder_with_another_hash_seed(tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        "[tool.ruff]\nline-length = 40\n[tool.black]\nline-length = 40\n"
    )
    command, environment = (
        [sys.executable, "-m", "sessionwire", "generate"],
        os.environ | {"PYTHONHASHSEED": "1"},
    )
    subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True)
    made = [path.relative_to(tmp_path) for path in tmp_path.glob("generated/**/*") if path.is_file()]
    assert Path("generated/schema", MANIFEST) in made
    assert [path for path in made if (ROOT / path).read_bytes() != (tmp_path / path).read_bytes()] == []


def test_help_loads_no_generator():
    code = "import sys, sessionwire.cli; print([m for m in sys.modules if m.startswith('sessionwire.emit')])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
