"""What a run leaves on disk is its own, and its owner's alone."""

import json

import pytest
from typer.testing import CliRunner

from sessionwire.cli import app
from sessionwire_conformance.monitor import Monitor
from sessionwire_conformance.private import open_private
from tests.conformance.shop_server import SHOP
from tests.spec.writing import write_spec

GREEN = '{"ok": true}'
VERIFY = ["verify", "t.jsonl", "--spec", "spec.yaml"]


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_spec(tmp_path, SHOP)
    (tmp_path / "t.jsonl").write_text('{"t": 0, "dir": "send", "frame": {"type": "price", "id": "1"}}')
    (path := tmp_path / "r.json").write_text(GREEN)
    path.chmod(0o666)
    return path


@pytest.mark.parametrize(
    "args",
    [
        ["check", "--no-such-flag"],
        ["check", "--plans", "many"],
        ["check", "--allow", "everything"],
        ["check", "--spec", "missing.yaml"],
        ["check", "--spec", "spec.yaml"],
        ["verify"],
        [*VERIFY, "--report", "pdf:r.pdf"],
        [*VERIFY, "--known-failures", "missing.txt"],
        ["watch", "ftp://127.0.0.1", "--port", "0", "--spec", "spec.yaml"],
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("flag", [["--report", "json:r.json"], ["--report=json:r.json"]], ids=len)
def test_an_earlier_report_does_not_survive_a_failed_run(report, args, flag):
    assert CliRunner().invoke(app, [*args, *flag]).exit_code == 2
    assert not report.exists() or json.loads(report.read_text())["ok"] is False


def test_it_is_gone_before_the_run_begins_so_a_kill_leaves_none(report, monkeypatch):
    there = []
    monkeypatch.setattr(Monitor, "feed", lambda *_: there.append(report.exists()))
    CliRunner().invoke(app, [*VERIFY, "--report", "json:r.json"])
    assert there == [False]


@pytest.mark.parametrize("args", [["verify", "./r.json"], ["check", "--help"], ["check", "--spec=r.json"]])
def test_an_input_is_not_removed_and_help_removes_nothing(report, args):
    CliRunner().invoke(app, [*args, "--report", "json:r.json"])
    assert report.read_text() == GREEN


def test_an_error_in_the_monitor_is_exit_2_with_a_report(report, monkeypatch):
    monkeypatch.setattr(Monitor, "feed", lambda *_: 1 / 0)
    assert CliRunner().invoke(app, [*VERIFY, "--report", "json:r.json"]).exit_code == 2
    assert "line 1: internal error" in json.loads(report.read_text())["notes"][0]
    assert report.stat().st_mode & 0o077 == 0


def test_a_file_that_others_could_read_becomes_private(report):
    with open_private(report) as file:
        assert (report.stat().st_mode & 0o777, report.read_text()) == (0o600, "")
        file.write("new")
