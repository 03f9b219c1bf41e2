"""Hand-made traces of the manual's `jobs` protocol, and exactly which rules each breaks."""

import pytest

from sessionwire.spec.judge import Judge
from sessionwire_conformance.monitor import Monitor
from sessionwire_conformance.trace import Entry
from tests.spec.writing import spec_of


def send(type, conn=1, **fields):
    return conn, "send", "frame", {"type": type, **fields}


def recv(type, conn=1, **fields):
    return conn, "recv", "frame", {"type": type, **fields}


def closed(code, conn=1):
    return conn, "recv", "close", {"code": code, "reason": ""}


def note(what, conn=1):
    return conn, "send", "note", what


def ok(id, conn=1, **fields):
    return recv("result", conn, id=id, ok=True, **fields)


def login(conn=1):
    return [send("login", conn, id="in", token="t"), ok("in", conn)]


def line(n, conn=1, text="x", job="j"):
    return recv("line", conn, job=job, n=n, text=text)


def follow(conn, after, *positions):
    lines = [line(n, conn) for n in positions]
    return [*login(conn), send("follow", conn, id="f", job="j", after=after), *lines, ok("f", conn)]


def progress(percent, job="j"):
    return recv("progress", job=job, percent=percent)


GARBAGE = (1, "send", "raw", "{")
EARLY = send("stop", id="1", job="j")
REFUSED = recv("result", id="1", ok=False)

# A number in a trace is that many seconds passing.
TRACES = {
    "a plain exchange": ([*login(), send("ping", id="1"), ok("1")], []),
    "replies out of order": ([send("ping", id="1"), send("ping", id="2"), ok("2"), ok("1")], []),
    "an id used again": ([send("ping", id="1"), ok("1"), send("ping", id="1"), ok("1")], []),
    "unknown fields": ([send("ping", id="1"), ok("1", mood="good")], []),
    "a mistyped field": ([send("ping", id="1"), recv("result", id="1", ok=1)], ["shapes.events"]),
    "an unknown event": ([*login(), recv("surprise")], ["shapes.events"]),
    "answered twice": ([send("ping", id="1"), ok("1"), ok("1")], ["replies.result.once"]),
    "answered unasked": ([ok("1")], ["replies.result.once"]),
    "never answered": ([*login(), send("ping", id="1"), 6], ["replies.result.arrives"]),
    "a slow command's own deadline": ([*login(), EARLY, 29, ok("1")], []),
    "past that deadline": ([*login(), EARLY, 31, ok("1")], ["replies.result.arrives"]),
    "a recording that ends before the deadline": ([*login(), send("ping", id="1"), 4], []),
    "a stalled reader is owed nothing": (
        [*login(), send("ping", id="1"), note("stall"), 60, closed(1006)],
        [],
    ),
    "an event that the state forbids": ([recv("done", job="j")], ["connection.events"]),
    "garbage refused": ([GARBAGE, closed(4400)], ["shapes.commands"]),
    "garbage, wrong code": ([GARBAGE, closed(4401)], ["shapes.commands", "connection.bad_frame"]),
    "garbage ignored": ([GARBAGE, 6], ["shapes.commands", "connection.bad_frame"]),
    "refused in full": ([EARLY, REFUSED, closed(4401)], ["connection.commands"]),
    "refused with no reply": ([EARLY, closed(4401)], ["connection.commands", "connection.too_early"]),
    "accepted too early": ([EARLY, ok("1")], ["connection.commands", "connection.too_early"]),
    "a race, lost": ([login()[0], EARLY, closed(4401)], []),
    "a race, won": ([login()[0], EARLY, login()[1], ok("1")], []),
    "closed for nothing": ([*login(), closed(4401)], ["connection.stays_open"]),
    "dropped": ([*login(), closed(1006)], ["connection.stays_open"]),
    "timed out": ([note("open"), 10, closed(4408)], []),
    "never timed out": ([note("open"), 16], ["connection.new.timeout"]),
    "timed out with the wrong code": ([note("open"), 10, closed(4400)], ["connection.new.timeout"]),
    "timed out at once": ([note("open"), 1, closed(4408)], ["connection.stays_open"]),
    "timed out as the login was sent": ([note("open"), 10, login()[0], closed(4408)], []),
    "a log with gaps": ([*follow(1, 0, 2, 5, 9), *follow(2, 2, 5, 9)], []),
    "an entry repeated": ([*follow(1, 0, 1, 2), line(2)], ["logs.output.order"]),
    "an entry from before the cursor": (follow(1, 2, 2), ["logs.output.resume"]),
    "an entry skipped on resume": ([*follow(1, 0, 1, 2, 3), *follow(2, 0, 1, 3)], ["logs.output.resume"]),
    "a resume cut short": ([*follow(1, 0, 1, 2), *follow(2, 0, 1)], ["logs.output.resume"]),
    "a skip that only a later reader reveals": (
        [*follow(1, 0), line(1), line(3), *follow(2, 0, 1, 2, 3)],
        ["logs.output.live"],
    ),
    "a reader left behind": ([*follow(1, 0), *follow(2, 0), line(1), 6], ["logs.output.live"]),
    "a reader that is only slower": ([*follow(1, 0), *follow(2, 0), line(1), 4, line(1, 2), 6], []),
    "an entry that changed": ([*follow(1, 0, 1), *follow(2, 0)[:-1], line(1, 2, "y")], ["logs.output.same"]),
    "two streams on one connection": (
        [*follow(1, 0, 5), send("follow", id="g", job="k", after=0), line(1, job="k"), ok("g"), line(6)],
        [],
    ),
    "a refused reader is owed nothing": (
        [*follow(1, 0)[:-1], recv("result", id="f", ok=False), *follow(2, 0, 1), 6],
        [],
    ),
    "nor is one that has left": ([*follow(1, 0), EARLY, ok("1"), *follow(2, 0, 1), 6], []),
    "but leaving one stream keeps the other": (
        [*follow(1, 0), send("stop", id="1", job="k"), ok("1"), *follow(2, 0, 1), 6],
        ["logs.output.live"],
    ),
    "resuming twice leaves only that stream in doubt": (
        [*follow(1, 0, 1), send("follow", id="g", job="j", after=0), line(1), ok("g"), ok("g")],
        ["replies.result.once"],
    ),
    "lost in a restart": ([*follow(1, 0, 1), note("restart"), *follow(2, 0)], ["logs.output.restart"]),
    "an invariant broken": ([*login(), send("start", id="1", script=""), ok("1")], ["start.names_job"]),
    "memory for each key": ([*login(), progress(50), progress(10, "k"), progress(40)], ["progress.grows"]),
    "a frame after the end": ([*login(), recv("done", job="j"), progress(1)], ["job.lifecycle"]),
    "a flow that hangs": ([*login(), progress(1), 59, progress(2), 61], ["job.lifecycle"]),
    "one fault, one finding": (
        [*login(), recv("done", job="j"), progress(9), progress(1), ok("x")],
        ["job.lifecycle"],
    ),
}


def judged(spec, steps, **options):
    monitor, now = Monitor(spec, Judge(spec), {"timeout": 5}, **options), 0
    for step in [*steps, note("end")]:
        if isinstance(step, int):
            now += step
        else:
            monitor.feed(Entry(now, *step))
    return monitor.ledger


@pytest.mark.parametrize("name", TRACES)
def test_trace(jobs, name):
    steps, broken = TRACES[name]
    assert [violation.rule for violation in judged(jobs, steps).violations] == broken


def test_a_rule_that_never_fired_has_no_checks(jobs):
    checks = judged(jobs, login()).checks
    assert set(checks) == {
        *("shapes.events", "shapes.commands", "connection.commands"),
        *("replies.result.arrives", "replies.result.once"),
    }


def test_a_recording_may_end_with_a_lost_connection_but_not_with_an_uncalled_for_code(jobs):
    assert not judged(jobs, [*login(), closed(1006)], recorded=True).violations
    assert judged(jobs, [*login(), closed(4401)], recorded=True).violations


def test_a_broken_invariant_shows_the_values_that_it_read(jobs):
    (violation,) = judged(jobs, [*login(), progress(50), progress(40)]).violations
    assert (
        violation.message
        == "on `progress`, `frame.percent >= last` is false: frame.percent is 40, last is 50"
    )


def test_a_refusal_takes_its_place_among_replies_that_come_in_order(tmp_path):
    spec = spec_of(
        tmp_path,
        """
        patience: 1s
        commands: {size: }
        events: {ok: , err: }
        replies: {r: {to: any, by: ok | err}}
        connection: {refusals: {bad: {when: malformed unknown, gets: err}}}
        rules: {sized: {text: T., on: ok | err to size, assert: frame.type == 'ok'}}
        """,
    )
    ledger = judged(spec, [send("nope"), send("size"), recv("err"), recv("ok"), 2])
    assert [violation.rule for violation in ledger.violations] == ["shapes.commands"]
    assert ledger.checks["connection.bad"] == ledger.checks["sized"] == 1


@pytest.mark.parametrize(("extra", "broken"), [({}, []), ({"id": 1}, ["connection.bad"])])
def test_a_jsonrpc_notification_is_never_owed_a_response(tmp_path, extra, broken):
    spec = spec_of(
        tmp_path,
        """
        transport: {kind: stdio, envelope: jsonrpc}
        patience: 1s
        commands: {get: {fields: {key: string}, result: string}}
        connection: {refusals: {bad: {when: malformed fields, gets: response}}}
        """,
    )
    ledger = judged(spec, [(1, "send", "frame", {"jsonrpc": "2.0", "method": "get", **extra}), 2])
    assert [violation.rule for violation in ledger.violations] == ["shapes.commands", *broken]
