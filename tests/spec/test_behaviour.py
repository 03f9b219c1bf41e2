"""Mistakes in behaviour, and the values that expressions and holes give."""

import pytest

from sessionwire.spec.expressions import EvaluationError, Expr, Template
from tests.spec.writing import problems_of, spec_of, write_spec

SHAPES = """
transport: {kind: websocket}
commands:
  ask: {fields: {id: string}, effect: spends}
  ping:
events:
  answer: {fields: {id: string, n: integer}}
  ping:
close_codes:
  4400: {name: bad}
"""


def rule(body):
    return "rules:\n  r:\n    text: T.\n" + "".join(f"    {line}\n" for line in body.split("\n"))


MISTAKES = [
    (
        "logs:\n  l: {entries: answer, position: id, resume: ask, after: id}",
        "2:34",
        "wrong-kind",
        "are numbers",
    ),
    (rule("on: answr\nassert: 'true'"), "4:9", "unknown-name", "did you mean `answer`?"),
    (rule("on: ping\nassert: 'true'"), "4:9", "bad-pattern", "begin with `client` or `server`"),
    (rule("on: ask | answer\nassert: 'true'"), "4:9", "bad-pattern", "not both"),
    (rule("on: answer ask\nassert: 'true'"), "4:9", "bad-pattern", "cannot read"),
    (rule("on: answer to asc\nassert: 'true'"), "4:9", "unknown-name", "did you mean `ask`?"),
    (rule("on: answer where\nassert: 'true'"), "4:9", "bad-expression", "is not CEL"),
    (rule("on: answer\nassert: frame.n >"), "5:13", "bad-expression", "is not CEL"),
    (rule("on: answer\nassert: fram.n > 1"), "5:13", "unknown-variable", "did you mean `frame`?"),
    (rule("on: answer\nassert: sise(frame.id) > 1"), "5:13", "unknown-function", "did you mean `size`?"),
    (rule("on: answer\nassert: frame.n < params.most"), "5:13", "unknown-variable", "no `params.most`"),
    (rule("on: answer\nasert: 'true'"), "5:5", "unknown-key", "did you mean `assert`?"),
    (rule("on: answer\nassert: 'true'\nbinds: client"), "6:12", "wrong-side", "sent by the server"),
    (rule("on: answer\nassert: 'true'\nlevel: must"), "6:12", "unknown-value", "did you mean `MUST`?"),
    (rule("flow:\n  a: {answer: c}"), "5:19", "unknown-name", "no state `c`"),
    (rule("flow:\n  a: {within: soon}"), "5:19", "bad-duration", "500ms"),
    (rule("per: '${frame.id'\nflow: {a: }"), "4:10", "bad-expression", "never closed"),
    (rule("scenario:\n  - send: ask"), "5:7", "demands-nothing", "needs an `expect`"),
    (rule("scenario:\n  - expct: answer"), "5:9", "unknown-key", "did you mean `expect`?"),
    (rule("scenario:\n  - {send: ask, with: {di: x}}"), "5:28", "unknown-field", "no field `di`"),
    (rule("scenario:\n  - {expect: answer, since: x}"), "5:9", "unknown-name", "as: x"),
    (rule("scenario:\n  - assert: later == 1\n  - let: {later: 1}"), "5:17", "unknown-variable", "`later`"),
    ("routines:\n  a: [{do: a}]\n" + rule("scenario: [{do: a}]"), "2:7", "cycle", "calls itself"),
    ("replies:\n  r: {to: ask, by: answer, match: key}", "2:35", "unknown-field", "no field `key`"),
    ("connection:\n  refusals:\n    x: {when: malformed, gets: close 4401}", "3:32", "unknown-name", "4400"),
    ("connection:\n  refusals:\n    x: {when: ask}", "3:5", "missing-key", "`gets` or `may_get`"),
    ("links:\n  ask.idd: x", "2:3", "unknown-field", "did you mean `id`?"),
    ("remember:\n  frame: {answer: 1}", "2:3", "bad-name", "already means something"),
    ("parameters:\n  most: {type: integer, default: x}", "2:34", "bad-default", "must be an integer"),
    (
        "logs:\n  l: {entries: answer, position: seq, resume: ask, after: id}",
        "2:34",
        "unknown-field",
        "`seq`",
    ),
]


@pytest.mark.parametrize(("body", "place", "code", "says"), MISTAKES, ids=[each[3] for each in MISTAKES])
def test_a_mistake_has_one_message_with_its_place(tmp_path, body, place, code, says):
    (problem,) = problems_of(write_spec(tmp_path, body + SHAPES))
    assert (f"{problem.at.line}:{problem.at.column}", problem.code) == (place, code)
    assert says in problem.message


def test_a_scenario_needs_the_effects_and_parameters_of_its_routines(tmp_path):
    body = "parameters: {name: }\nroutines:\n  begin: [{send: ask, with: {id: '${params.name}'}}]\n"
    spec = spec_of(tmp_path, body + rule("scenario: [{do: begin}, {expect: answer}]") + SHAPES)
    assert (spec.behaviour.rules["r"].effects, spec.behaviour.rules["r"].parameters) == ({"spends"}, {"name"})


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("${n}", 2),
        ("n is ${n + 1}.", "n is 3."),
        ("$${n}", "${n}"),
        ("${{'a': '}'}}", {"a": "}"}),
        ({"kept": None, "dropped": "${nothing}", "list": ["${n}"]}, {"kept": None, "list": [2]}),
        ("<${half}>", "<\ud83d>"),
        ("${size(half + 'é😀')}", 3),
        ("${injected}", "${n}"),
    ],
)
def test_holes(written, value):
    assert Template(written).fill({"n": 2, "nothing": None, "half": "\ud83d", "injected": "${n}"}) == value


@pytest.mark.parametrize("source", ["frame.absent", "frame.absent == 1", "frame.n / 0 == 1", "[1][3] == 1"])
def test_an_expression_without_a_value_does_not_hold(source):
    with pytest.raises(EvaluationError):
        Expr(source).evaluate({"frame": {"n": 1}})
    assert not Expr(source).holds({"frame": {"n": 1}})


def test_mistakes_in_shapes_and_in_behaviour_come_in_one_run_without_their_consequences(tmp_path):
    body = rule("on: answr\nassert: 'true'") + "replies:\n  r: {to: ask, by: answer, match: id}"
    path = write_spec(
        tmp_path, body + SHAPES.replace("ask: {fields", "ask: {feilds").replace("integer", "int")
    )
    assert [(problem.at.line, problem.code) for problem in problems_of(path)] == [
        (4, "unknown-name"),
        (10, "unknown-key"),
        (13, "unknown-type"),
    ]
