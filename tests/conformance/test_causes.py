"""What a finding says, what tells it from others, and what is reported as not judged."""

import tracemalloc
from random import Random

import pytest

from sessionwire.spec import load
from sessionwire.spec.expressions import Expr
from sessionwire.spec.judge import Judge
from sessionwire_conformance.monitor import Monitor
from sessionwire_conformance.monitor.conditions import explain
from sessionwire_conformance.monitor.ledger import Ledger
from sessionwire_conformance.plan.survey import Survey
from sessionwire_conformance.trace import Entry
from tests.conformance.test_monitor import (
    GARBAGE,
    TRACES,
    closed,
    follow,
    judged,
    line,
    login,
    note,
    ok,
    progress,
    recv,
    send,
)
from tests.spec.writing import spec_of

SHOP = """
patience: 1s
commands:
  buy: {fields: {id: string, cart?: {fields: {count: integer}}}}
  look: {fields: {id: string}}
events:
  done: {fields: {id: string}}
  stock: {fields: {shelves: "map<integer[]>", note?: {type: string, maxLength: 5}}}
close_codes: {4400: {name: bad}, 4500: {name: broken}}
replies: {done: {to: any, by: done, match: id}}
connection: {refusals: {bad: {when: malformed, gets: close 4400}}}
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return spec_of(tmp_path_factory.mktemp("shop"), SHOP)


def causes(ledger):
    return [violation.cause for violation in ledger.violations]


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([GARBAGE, closed(1006)], "not JSON: dropped"),
        ([GARBAGE, 2], "not JSON: not closed"),
        ([(1, "send", "frame", None), closed(4500)], "not an object: closed with 4500"),
        ([(1, "send", "frame", {}), closed(4500)], "type missing: closed with 4500"),
        ([send("made-up"), 2], "unknown type: not closed"),
        ([send("buy"), closed(1006)], "buy id missing: dropped"),
        ([send("buy", id=7), recv("done", id=7), 2], "buy id mistyped: answered with done"),
        ([send("buy", id="a", cart={"count": None}), 2], "buy cart.count null: not closed"),
        ([send("look", id="a1"), 2], "look"),
        ([send("buy", id="a1"), recv("done", id="a1"), recv("done", id="a1")], "buy answered twice"),
        ([recv("done", id="a1")], "done unasked"),
        ([recv("stock", shelves={"s41": [1, "2"]})], "stock shelves.*[] mistyped"),
        ([recv("stock", shelves={"a b": [None]})], "stock shelves.*[] null"),
        ([recv("stock", shelves={}, note="x" * 9)], "stock note must have a length of at most 5"),
        ([recv("sale")], "unknown type sale"),
        ([recv("sale#41")], "unknown type *"),
        ([closed(4500)], "closed with 4500"),
    ],
)
def test_a_cause_names_the_fault_and_no_value(shop, steps, cause):
    assert causes(judged(shop, steps))[-1] == cause


def test_every_violation_has_a_cause(jobs):
    assert all(all(causes(judged(jobs, steps))) for steps, _ in TRACES.values())
    assert causes(judged(jobs, TRACES["a frame after the end"][0]))[0].startswith("progress while ")


def test_an_invariant_sees_a_close_that_was_due(tmp_path):
    spec = spec_of(tmp_path, SHOP + "rules: {said: {text: T., on: close, assert: frame.reason != ''}}")
    assert causes(judged(spec, [GARBAGE, closed(4400)])) == ["not JSON", "close 4400"]


@pytest.mark.parametrize(("result", "found"), [("a", []), (1, ["result of get: mistyped"])])
def test_a_jsonrpc_request_may_have_a_null_id(tmp_path, result, found):
    spec = spec_of(tmp_path, "transport: {kind: stdio, envelope: jsonrpc}\ncommands: {get: {result: string}}")
    head = {"jsonrpc": "2.0", "id": None}
    steps = [(1, "send", "frame", head | {"method": "get"}), (1, "recv", "frame", head | {"result": result})]
    assert causes(judged(spec, steps)) == found


@pytest.mark.parametrize(("most", "found"), [(None, []), (1, ["stock"])])
def test_a_rule_is_judged_only_if_its_parameters_are_set(tmp_path, most, found):
    rule = "rules: {few: {text: T., needs: most, on: stock, assert: size(frame.shelves) == params.most}}"
    spec = spec_of(tmp_path, f"{SHOP}parameters: {{most: {{type: integer, description: D.}}}}\n{rule}")
    monitor = Monitor(spec, Judge(spec), {"most": most})
    monitor.feed(Entry(0, *recv("stock", shelves={})))
    assert (causes(monitor.ledger), monitor.conns[1].trusted) == (found, not found)


def test_the_monitor_knows_which_frames_risk_a_close(jobs):
    monitor, stop = Monitor(jobs, Judge(jobs), {"timeout": 5}), {"type": "stop", "id": "1", "job": "j"}
    risks = []
    for step in [note("open"), *login()]:
        monitor.feed(Entry(0, *step))
        risks.append(monitor.may_close(monitor.conns[1], stop))
    assert risks == [True, True, False]


def test_a_misshapen_value_is_shown_in_full(shop):
    text = "é" * 500
    (violation,) = judged(shop, [recv("stock", shelves={}, note=text)]).violations
    assert text in violation.message


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("n > 0 && n < 2", "n < 2"),
        ("s != '&& (' && (n < 2 && true) && false", "(n < 2 && true)"),
        ("n < 2 && true || false", ""),
        ("n > 0 && true ? false : true", ""),
        (f"true && s == '{'x' * 80}'", "condition 2"),
        ("n in [1, 2] && true", "n in [1, 2]"),
    ],
)
def test_the_cause_of_a_false_condition_is_its_first_false_part(source, cause):
    assert explain(Expr(source), {"n": 3, "s": "y"}).cause == cause


def test_long_strings_are_shown_whole_with_their_first_difference():
    sent, got = "a" * 200 + "é" + "z" * 50, "a" * 200 + "?" + "z" * 50
    message = explain(Expr("frame.text == sent"), {"frame": {"text": got}, "sent": sent}).message
    assert message.endswith(f'"{got}", sent is "{sent}"; they first differ at character 201: "?" against "é"')


def test_in_a_recording_one_fault_does_not_hide_the_next(jobs):
    steps = [*follow(1, 0, 1, 1), recv("surprise"), progress(9), progress(1), line(3), line(2), ok("x")]
    assert [(each.rule, each.cause) for each in judged(jobs, steps, recorded=True).violations] == [
        ("logs.output.order", "entry repeated"),
        ("shapes.events", "unknown type surprise"),
        ("progress.grows", "progress"),
        ("logs.output.order", "position went back"),
        ("replies.result.once", "result unasked"),
    ]


@pytest.mark.parametrize(
    ("steps", "rule", "words"),
    [
        ([*login(), recv("surprise"), progress(1)], "", "`shapes.events` failed"),
        ([*follow(1, 0), send("follow", id="g", job="j", after=0)], "logs.output.resume", "resumed twice"),
        ([send("ping", id="1"), send("ping", id="1"), ok("1")], "replies.result.arrives", "shared an id"),
        ([*login(), *(progress(1, f"j{n}") for n in range(1001))], "job.lifecycle", "1,000 keys"),
    ],
)
def test_whatever_stops_being_judged_is_counted(jobs, steps, rule, words):
    assert any(each == rule and words in reason for each, reason in judged(jobs, steps).unjudged)


def test_a_refusal_that_runs_its_course_leaves_nothing_unjudged(jobs):
    assert not judged(jobs, [*login(), GARBAGE, progress(1), closed(4400)]).unjudged


@pytest.mark.parametrize("condition", ["'buy' in pending", "size(pending) == 1000"])
def test_open_commands_take_linear_memory(tmp_path, condition):
    spec = spec_of(tmp_path, f'{SHOP}rules: {{busy: {{text: T., on: stock, assert: "{condition}"}}}}')
    steps = [*(send("buy", id=str(n)) for n in range(1000)), recv("stock", shelves={})]
    tracemalloc.start()
    try:
        ledger = judged(spec, steps)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (ledger.checks["busy"], ledger.violations) == (1, [])
    assert peak < 2500 * 1000  # A list of the names for each command would add 4,000 bytes.


def test_duties_fail_in_the_order_of_their_deadlines_however_those_moved(shop):
    random, ledger = Random(1), Ledger(shop.behaviour, {}, ())
    duties = []
    for number in range(500):
        duties.append(ledger.owe("r", number % 7, "", random.uniform(1, 100), cause=str(number)))
        random.choice(duties).due += random.uniform(0, 5)
        if random.random() < 0.8:
            ledger.release(duties.pop(random.randrange(len(duties))))
    ledger.release_all(3)
    ledger.advance(60)
    overdue = sorted((duty for duty in duties if duty.due < 60 and duty.conn != 3), key=lambda duty: duty.due)
    assert causes(ledger) == [duty.cause for duty in overdue] != []


ODD = [None, True, -1, 2**70, 1e999, "", "\ud800#\n", [], [[None]], {}, {"type": {}}, {"a: b": 1}]


def mangled(random, value):
    if isinstance(value, dict) and random.random() < 0.9:
        return {key: mangled(random, item) for key, item in value.items() if random.random() < 0.95}
    return random.choice(ODD) if random.random() < 0.15 else value


@pytest.mark.parametrize("name", ["sessionwire", "acp", "graphql-transport-ws"])
def test_no_frame_makes_the_monitor_raise_or_write_what_cannot_be_printed(name):
    spec, random = load(name), Random(1)
    examples = Survey(spec).examples
    frames = [
        (direction, examples.of(message.shape))
        for direction, messages in (("send", spec.commands), ("recv", spec.events))
        for message in messages.values()
    ]
    params = dict.fromkeys(spec.behaviour.parameters)
    monitor = Monitor(spec, Judge(spec), params, recorded=True)
    for number in range(3000):
        direction, frame = random.choice(frames)
        frame = mangled(random, frame) if direction == "recv" or number % 20 > 17 else frame
        monitor.feed(Entry(number / 10, number // 20, direction, "frame", frame))
    assert monitor.ledger.violations
    for violation in monitor.ledger.violations:
        assert (violation.message + violation.cause).isprintable()
        assert violation.cause
        assert "#" not in violation.cause
