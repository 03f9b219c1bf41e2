"""The speed benchmark at a tiny size. Nothing here depends on how long anything takes."""

import json
import sys

import pytest

from benchmarks.speed import __main__ as speed
from benchmarks.speed import report
from benchmarks.speed.processes import WS, Client, start
from benchmarks.speed.rows import Measure, Run, Unsound

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads Linux's process clocks")


def test_all_three_servers_deliver_every_delta_to_the_same_client():
    result = speed.measure("fanout", rounds=2, scale=0.01, nodes=0)
    assert result["failure"] is None
    assert result["notes"] == ["3 clients get 5 deltas 10 ms apart, and then 6 with no pause."]
    assert len(result["rounds"]) == 2
    table = speed.table("Tiny", {"fanout": result})
    assert all(f"| {measure.label} |" in table for measure in speed.row("fanout").MEASURES)


def test_a_delta_that_is_not_as_asked_stops_the_row(tmp_path):
    run = Run(tmp_path)
    with start(run, WS) as server, Client(run) as client:
        client.open("two", server, 2, [client.session(server)])
        assert client.turn("two", 7)["deltas"] == 14
        with pytest.raises(Unsound, match="a delta is lost, repeated or changed"):
            client.turn("two", 1, size=2)  # too short to hold its number and its time


@pytest.mark.parametrize(
    ("measure", "cells"),
    [
        (Measure("A", "s", "a", "b", at_most=2), "4 | 1 | 2 (1 to 9) | at most 2: met"),
        (Measure("A", "s", "a", "b", at_least=3), "4 | 1 | 2 (1 to 9) | at least 3: **missed**"),
        (Measure("A", "s", "a", at_most=3), "4 (1 to 9) |  |  | at most 3: **missed**"),
        (Measure("A", "s", "a"), "4 (1 to 9) |  |  | "),
    ],
)
def test_a_target_is_about_the_median_of_each_rounds_own_ratio(measure, cells):
    rounds = [{"a": 1, "b": 1}, {"a": 4, "b": 2}, {"a": 9, "b": 1}]
    assert report.line(measure, rounds) == f"| A | s | {cells} |"


def test_a_row_that_fails_loses_no_other_and_is_alone_run_again(tmp_path, monkeypatch, capsys):
    started = []

    def quick(run):
        started.append("commands")
        yield {"ours": 2, "python-socketio": 1, "ws": 4}

    def failing(run):
        started.append("memory")
        raise Unsound("no room")

    monkeypatch.setattr(speed.row("commands"), "rounds", quick)
    monkeypatch.setattr(speed.row("memory"), "rounds", failing)
    monkeypatch.setattr(sys, "argv", ["speed", "memory", "commands", "--keep", str(tmp_path / "kept.json")])
    assert [speed.main(), speed.main()] == [1, 1]
    assert started == ["memory", "commands", "memory"]
    printed = capsys.readouterr().out
    assert printed.count("at least 1.5: met") == printed.count("**Failed:** Unsound: no room") == 2
    assert list(json.loads((tmp_path / "kept.json").read_text())["SQLite"]) == ["memory", "commands"]
