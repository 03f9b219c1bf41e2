"""A finding is a rule and a cause, and shows what a reader needs."""

import io
import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from rich.console import Console

from sessionwire_conformance import CannotRun, Options, Report, check, verify
from sessionwire_conformance.known import Fault, KnownFailures
from sessionwire_conformance.report import html, junit, terminal
from sessionwire_conformance.report import json as json_report
from sessionwire_conformance.report.conversation import conversation
from sessionwire_conformance.results import Finding, RuleResult, Unjudged
from sessionwire_conformance.trace import Entry
from tests.conformance.shop_server import SHOP, shop_server
from tests.spec.writing import spec_of

TWO_FAULTS = {"price": {"cents": "many"}, "stock": {"count": "few"}}


def findings_of(report):
    (rule,) = (rule for rule in json.loads(json_report.render(report))["rules"] if "findings" in rule)
    assert (rule["message"], rule["trace"]) == (rule["findings"][0]["message"], rule["findings"][0]["trace"])
    return rule["status"], rule["findings"]


def test_a_known_cause_does_not_hide_another(tmp_path):
    spec = spec_of(tmp_path, f"{SHOP}patience: 30s")
    with shop_server(**TWO_FAULTS) as url:
        options = Options(url=url, plans=0, seed=1, rules=["shapes.events"], failures_dir=tmp_path / "saved")
        _, findings = findings_of(check(spec, options))
        last = [each["trace"][-1]["frame"] for each in findings]
        assert sorted(frame.get("cents") or frame["count"] for frame in last) == ["few", "many"]
        assert len(list(tmp_path.glob("saved/demo/*"))) == 2
        lines = [each["known_failures_line"] for each in findings]
        for known, code, status, flags in [
            (lines[:1], 1, "failed", [False, True]),
            (lines, 0, "known_failure", [True, True]),
            (["shapes.events"], 0, "known_failure", [True, True]),
        ]:
            report = check(spec, replace(options, known_failures=known))
            assert (report.exit_code, findings_of(report)[0]) == (code, status)
            assert [each["known"] for each in findings_of(report)[1]] == flags


def test_a_plan_that_was_saved_with_no_cause_is_played(tmp_path):
    saved = tmp_path / "demo/shapes.events.json"
    saved.parent.mkdir()
    plan = [{"step": "send", "command": "stock"}]
    saved.write_text(json.dumps({"format": 1, "rule": "shapes.events", "plan": plan}))
    seen = []
    with shop_server(**TWO_FAULTS) as url:
        check(spec_of(tmp_path, SHOP), Options(url=url, plans=0, failures_dir=tmp_path), seen.append)
    assert (seen[0].plans, seen[0].failed) == (1, 1)
    assert not saved.exists()


def test_a_recording_gives_each_cause_once_and_says_what_it_left_open(tmp_path):
    lines = []
    for n, fields in enumerate([{"cents": "many"}, {"count": "few"}, {"cents": "more"}, None]):
        lines.append({"t": 0, "dir": "send", "frame": {"type": "price", "id": str(n)}})
        lines += (
            [{"t": 0, "dir": "recv", "frame": {"type": "answer", "id": str(n), **fields}}] if fields else []
        )
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, lines)))
    report = verify(spec_of(tmp_path, SHOP), tmp_path / "t.jsonl")
    assert [each["message"][:7] for each in findings_of(report)[1]] == ["line 2:", "line 4:"]
    assert ("replies.answer.arrives", 1) in [(each.rule, each.times) for each in report.unjudged]


@pytest.mark.parametrize("cause", ["", "a.b: type", 'a "#" and a \\', "é\n\x1b"])
def test_the_line_that_is_shown_names_its_cause_and_no_other(cause):
    known = KnownFailures(["format: 1", f'  {Fault("a.rule", cause)}  # "why"\r\n'])
    assert Fault("a.rule", cause) in known
    assert Fault("a.rule", "other") not in known


@pytest.mark.parametrize(
    ("line", "says"),
    [('a "open', "line 2 "), ('"alone"', "line 2 "), ('a "\\q"', "line 2 "), ("format: 2", "format 2")],
)
def test_a_bad_line_is_refused(line, says):
    with pytest.raises(CannotRun, match=says):
        KnownFailures(["", line])


def frame(direction, kind, **fields):
    return Entry(0, 1, direction, "frame", {"type": kind, **fields})


def report_of(*findings, **fields):
    rule = RuleResult(
        id="a.rule",
        level="MUST",
        text="It holds.",
        binds="server",
        status="failed",
        checks=1,
        findings=findings,
    )
    return Report(spec="demo", spec_version="1", target="t", seed=1, rules=[rule], coverage={}, **fields)


def in_terminal(report):
    terminal.show(report, Console(file=(out := io.StringIO()), soft_wrap=True, markup=False))
    return out.getvalue()


@pytest.mark.parametrize("render", [in_terminal, html.render, junit.render, json_report.render])
def test_every_format_has_the_values_in_full_and_what_was_not_judged(render):
    wrong, right = "x" * 300 + "WRONG" + "x" * 300, "y" * 300 + "RIGHT" + "y" * 300
    finding = Finding(
        message="they differ",
        trace=[frame("send", "get"), frame("recv", "got", value=wrong)],
        related=(frame("send", "set", value=right),),
    )
    text = render(report_of(finding, unjudged=[Unjudged(None, "its state was lost", 2)]))
    assert [each in text for each in (wrong, right, "its state was lost")] == [True] * 3


def test_every_file_is_dated():
    report = report_of(Finding(message="m", trace=[]))
    assert json.loads(json_report.render(report))["date"] == report.date.isoformat()
    assert report.date.isoformat() in html.render(report)
    assert ElementTree.fromstring(junit.render(report))[0].get("timestamp") == report.date.isoformat()[:19]


def test_dozens_of_causes_take_about_a_line_each():
    trace = [frame("send", "get"), frame("recv", "got")] * 5
    text = in_terminal(
        report_of(*(Finding(message="m" * 500, trace=trace, cause=f"c{n}") for n in range(40)))
    )
    assert all(f'a.rule "c{n}"' in text for n in range(40))
    assert len(text.splitlines()) < 100


def test_a_long_trace_is_folded_around_the_frames_that_matter():
    trace = [
        each for n in range(300) for each in (frame("send", "add", text=f"item {n}"), frame("recv", "ok"))
    ]
    trace[200:200] = [frame("send", "rename"), frame("recv", "ok")]
    trace += [frame("send", "list"), frame("recv", "items")]
    lines = [turn.text for turn in conversation(Finding(message='"item 217" is missing', trace=trace))]
    assert len(lines) < 20
    assert all(any(each in line for line in lines) for each in ('"item 217"', '"rename"', '"items"'))
    assert "99 more from the client: add (99); 99 more from the server: ok (99)" in lines
