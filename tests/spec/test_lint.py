"""One small spec for each thing that `lint` finds."""

import pytest

from sessionwire.spec import load
from sessionwire.spec.lint import CODES, lint
from sessionwire.spec.read.sources import bundled
from tests.conformance.command_line import sessionwire
from tests.spec.writing import problems_of, spec_of, write_spec

CLEAN = """
commands:
  ask: {fields: {id: string}}
events:
  answer: {fields: {id: string, side: {enum: [bid, ask]}, rows: {type: "Row[]"}}}
  hello: {extends: Base}
replies:
  answer: {to: ask, by: answer, match: id}
close_codes:
  4400: {name: bad}
"""
TYPES = "types:\n  Row: {fields: {n: integer}}\n  Base: {fields: {inner: Inner}}\n  Inner: string\n"
REFUSALS = "connection:\n  refusals:\n    all: {when: malformed, gets: close 4400}\n"


def rule(body):
    return f"rules:\n  r: {{text: T., {body}}}\n{TYPES}"


FINDINGS = [
    (TYPES + "  Spare: {fields: {next?: Spare}}", "5:3", "unused-type", "`Spare`"),
    (TYPES + "  Spare: {extends: Base}", "5:3", "unused-type", "`Spare`"),
    ("parameters: {token: }\n" + TYPES, "1:14", "unused-name", "parameter `token`"),
    ("remember: {id: {answer: '${frame.id}'}}\n" + TYPES, "1:12", "unused-name", "remembered value `id`"),
    ("routines: {go: [{send: ask}]}\n" + TYPES, "1:17", "unused-name", "routine `go`"),
    ("connection:\n  states:\n    a:\n    b: {on: {ask: a}}\n" + TYPES, "4:5", "unreachable-state", "to `b`"),
    (rule("flow: {a: {hello: a, answer where false: b}, b: }"), "2:62", "unreachable-state", "to `b`"),
    (
        rule("on: answer where frame.side == 'buy', assert: frame.id != ''"),
        "2:3",
        "rule-never-fires",
        "is false",
    ),
    (
        rule("on: answer where frame.id == 1 && frame.id != '', assert: 'false'"),
        "2:3",
        "rule-never-fires",
        "is false",
    ),
    (
        rule("on: hello to ask, assert: frame.inner != ''"),
        "2:3",
        "rule-never-fires",
        "nothing under `replies`",
    ),
    (rule("flow: {a: {ask: b}, b: }"), "2:3", "rule-never-fires", "names nothing that the server sends"),
    (rule("scenario: [{await: hello to ask}, {expect: answer}]"), "2:3", "rule-never-fires", "pairs"),
    (
        rule("on: hello, assert: frame.inner != ''") + "connection: {states: {a: {events: answer}}}",
        *("2:3", "rule-never-fires", "no state of the connection allows `hello`"),
    ),
    (
        REFUSALS + "    some: {when: malformed syntax, gets: close}\n" + TYPES,
        "4:5",
        "rule-never-fires",
        "`all` comes",
    ),
    (
        REFUSALS + "    big: {when: malformed oversized, gets: close}\n" + TYPES,
        "4:5",
        "rule-never-fires",
        "transport",
    ),
    (
        rule("on: answer, assert: frame.side != 'buy'"),
        "2:3",
        "rule-never-fails",
        "true for every valid frame",
    ),
]


@pytest.mark.parametrize(("body", "place", "code", "says"), FINDINGS, ids=[each[3] for each in FINDINGS])
def test_finding(tmp_path, body, place, code, says):
    (problem,) = lint(spec_of(tmp_path, body + CLEAN))
    assert (f"{problem.at.line}:{problem.at.column}", problem.code) == (place, code)
    assert says in problem.message
    assert code in CODES


@pytest.mark.parametrize("name", bundled())
def test_bundled_specs_are_clean(name):
    assert [problem.code for problem in lint(load(name))] == ["no-reply"] * (
        name == "pi"
    )  # Its `cancel` has none.


@pytest.mark.parametrize(
    "body",
    [
        rule("on: answer, assert: frame.sied == 'bid'"),
        rule("on: answer where has(request.sid), assert: 'false'"),
        rule("on: answer, assert: 'frame.rows.all(row, row.m > 0)'"),
        rule("on: answer, assert: 'frame.rows[0].m > 0'"),
        rule("per: '${frame.di}', flow: {a: {answer: a}}"),
        rule("scenario: [{send: ask}, {assert: reply.ok}]"),
        rule("scenario: [{expect: hello, as: h}, {assert: h.id == ''}]"),
        rule("scenario: [{assert: 'received.exists(e, e.kind == 1)'}]"),
        "remember: {x: {hello: '${frame.id}'}}\n" + TYPES,
        TYPES + "  T: {fields: {row: Row}, checks: [self.row.m > 0]}",
    ],
)
def test_a_field_that_no_shape_declares_is_a_mistake_on_loading(tmp_path, body):
    assert [problem.code for problem in problems_of(write_spec(tmp_path, body + CLEAN))] == ["unknown-field"]


def test_an_undeclared_field_can_be_read_by_index(tmp_path):
    assert lint(spec_of(tmp_path, rule("on: answer, assert: \"frame['extra'] == 1\"") + CLEAN)) == []


@pytest.mark.parametrize(
    ("body", "flags", "status", "says"),
    [
        (TYPES + CLEAN, [], 0, "0 errors, 0 warnings"),
        ("commands: {watch: }", [], 0, "spec.yaml:1:12: warning: "),
        ("commands: {watch: }", ["--strict"], 1, "[no-reply]"),
        ("types: {T: string}", [], 1, "spec.yaml:1:9: error: "),
        ("types: {T: string}", ["--ignore", "unused-type"], 0, "0 errors"),
        ("types: {T: string}", ["--ignore", "unused-types"], 2, "did you mean `unused-type`?"),
        ("events: {e: {fields: {n: integer}, examples: [{n: x}]}}", [], 1, "[bad-example]"),
        ("types: [", [], 2, "[yaml-syntax]"),
    ],
)
def test_exit_status(tmp_path, body, flags, status, says):
    write_spec(tmp_path, body)
    done = sessionwire("lint", "spec.yaml", *flags, cwd=tmp_path)
    assert done.returncode == status
    assert says in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("condition", "warns"),
    [
        ("frame.last", True),
        ("frame.id != '' && !frame.last", True),
        ("frame.type == 'page'", True),
        ("frame.type == 'failure' || frame.last", False),
        ("!has(frame.last) || frame.last", False),
        ("frame.id != ''", False),
    ],
)
def test_a_condition_that_one_of_its_names_cannot_meet(tmp_path, condition, warns):
    body = f"""
    commands: {{ask: {{fields: {{id: string}}}}}}
    events:
      page: {{fields: {{id: string, last: boolean}}}}
      failure: {{fields: {{id: string}}}}
    replies:
      end: {{to: ask, by: "failure | page where {condition}", match: id}}
    """
    found = [(problem.code, "no `failure`" in problem.message) for problem in lint(spec_of(tmp_path, body))]
    assert found == [("unmatched-name", True)] * warns
