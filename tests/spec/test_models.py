"""Models in the reader, `lint`, `diff`, the docs and the site."""

import re

import pytest

from sessionwire.emit import docs, site
from sessionwire.spec.diff import diff
from sessionwire.spec.lint import CODES, lint
from tests.spec.writing import problems_of, spec_of, write_spec

SHAPES = """
commands:
  save: {fields: {id: string, name: string, text: string}}
  find: {fields: {id: string}}
  say: {fields: {text: string}}
events:
  saved: {fields: {id: string, ok: boolean}}
  found: {fields: {id: string, more: boolean, notes: {type: array, items: {fields: {name: string}}}}}
  note: {fields: {name: string, text: string, size: integer}}
  said: {fields: {text: string}}
contracts:
  drop: {http: "DELETE /{name}", params: {name: string}, responses: {204: empty, 404: empty}}
replies:
  saved: {to: save, by: saved, match: id}
  found: {to: find, by: found, match: id}
"""
NOTES = """
patience: 5s
remember: {mine: {save: "${frame.name}"}}
rules:
  notes:
    text: A note is what was saved.
    per: ${request.name}
    model:
      - set: saved to save where frame.ok
        value: ${request.text}
      - remove: http drop 204
      - report: note
        per: ${frame.name}
        value: ${frame.text}
      - list: found
        each: ${frame.notes}
        per: ${item.name}
      - due: saved
        per: ${mine}
  speech:
    text: What is said is repeated.
    model:
      - put: say
        value: ${frame.text}
      - take: said
        value: ${frame.text}
connection: {barrier: find}
"""
REPORT = "{report: note, value: '${frame.text}'}"
TAKE = "{take: said, value: '${frame.text}'}"


def model(clauses, more=""):
    return f"rules:\n  r: {{text: T., model: [{clauses}]{more}}}{SHAPES}"


@pytest.mark.parametrize(
    ("body", "code", "says"),
    [
        (model("{reprot: note}"), "unknown-key", "`report`"),
        (model("{report: note}"), "missing-key", "`value`"),
        (model("{report: note, value: 1, joined: x}"), "unknown-key", "`joined`"),
        (model("{set: note}"), "demands-nothing", "needs a `report`"),
        (model(TAKE), "missing-key", "both `put` and `take`"),
        (model(f"{REPORT}, {TAKE}"), "misplaced-key", "values or queues"),
        (model(f"{{put: say, value: 1}}, {TAKE}", ", initially: 1"), "misplaced-key", "no `initially`"),
        (model(f"{{set: note, per: a}}, {REPORT}"), "missing-key", "only some clauses"),
        (model("{report: save, value: 1}"), "wrong-side", "sent by the client"),
        (model(REPORT, ", binds: client"), "wrong-side", "binds the server"),
        (model(f"{{forget: close}}, {REPORT}"), "bad-pattern", "pattern for messages"),
        (model(f"{{due: http drop}}, {REPORT}"), "bad-pattern", "pattern for messages"),
        (model("{report: note, value: '${item}'}"), "unknown-variable", "`item`"),
        (model("{report: note, value: '${frame.txt}'}"), "unknown-field", "txt"),
        (model("{list: found, each: '${frame.notes}', per: '${item.nam}'}"), "unknown-field", "nam"),
        (model("{put: say, value: 1}, {take: said, value: 1, joined: ''}"), "wrong-type", "empty"),
    ],
)
def test_a_mistake_is_reported_on_its_line(tmp_path, body, code, says):
    (problem,) = problems_of(write_spec(tmp_path, body))
    assert (problem.at.line, problem.code) == (2, code)
    assert says in problem.message


@pytest.mark.parametrize(
    ("clauses", "code", "says"),
    [
        ("{set: note to save}", "dead-clause", "pairs"),
        ("{set: saved where frame.ok == 1}", "dead-clause", "is false"),
        ("{set: said, value: '${request.text}'}", "dead-clause", "reads `request`"),
        ("{set: said, each: '${frame.text}'}", "dead-clause", "not a list"),
        ("{set: saved}, {remove: saved where frame.ok}", "dead-clause", "`set: saved` comes first"),
        ("{set: note, value: '${frame.text}'}", "dead-clause", "just written"),
        ("{set: say}", "dead-clause", "no `barrier`"),
        ("{due: saved, until: note to save}", "dead-clause", "`until`"),
        ("{set: saved, value: '${frame.ok}'}", "clause-never-holds", "type string"),
        ("{set: save}", "ignores-refusal", "`saved to save where"),
        ("{remove: http drop}", "ignores-refusal", "`2xx`"),
    ],
)
def test_lint(tmp_path, clauses, code, says):
    found = lint(spec_of(tmp_path, model(f"{clauses}, {REPORT}")))
    (problem,) = [each for each in found if each.code != "no-reply"]
    assert problem.code == code in CODES
    assert says in problem.message


@pytest.mark.parametrize(
    "clauses",
    ["{list: found, each: '${frame.notes}', per: a}", "{due: saved}, {report: found to find, value: 1}"],
)
def test_lint_finds_what_no_server_can_keep(tmp_path, clauses):
    assert "clause-never-holds" in [problem.code for problem in lint(spec_of(tmp_path, model(clauses)))]


def test_a_sound_model_is_clean(tmp_path):
    assert lint(spec_of(tmp_path, NOTES + SHAPES)) == []


CLIENTS, SERVERS, BOTH = ("client",), ("server",), ("client", "server")
DUE, LISTED = "      - due: saved\n", "per: ${item.name}\n"


def changes(tmp_path, old, new):
    return diff(*(spec_of(tmp_path, text + SHAPES) for text in (old, new)))


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        (DUE, "      - {report: said, per: a, value: 1}\n" + DUE, SERVERS),
        (DUE, "      - {forget: said, per: a}\n" + DUE, CLIENTS),
        (DUE, "      - {set: said, per: a}\n" + DUE, BOTH),
        (DUE, DUE + "        within: 1s\n", SERVERS),
        (DUE, DUE + "        until: found\n", CLIENTS),
        (DUE, "      - due: saved | found\n", SERVERS),
        ("    per: ${request.name}\n", "    per: ${request.name}\n    initially: null\n", SERVERS),
        ("report: note\n", "report: note where frame.size > 0\n", CLIENTS),
        ("report: note\n", "report: note\n        fresh: true\n", SERVERS),
        (LISTED, LISTED + "        complete: '!frame.more'\n", CLIENTS),
        (LISTED, LISTED + "        value: 1\n", SERVERS),
        (LISTED, LISTED + "        filter: key != ''\n", BOTH),
        (" where frame.ok", "", BOTH),
        ("${request.text}", "${request.id}", BOTH),
        ("take: said\n", "take: said\n        joined: ' '\n", CLIENTS),
        ('save: "${frame.name}"', 'save: "${frame.id}"', BOTH),
    ],
)
def test_diff_says_whom_a_change_breaks_and_whom_its_reverse_does(tmp_path, old, new, breaks):
    changed = NOTES.replace(old, new)
    assert [change.breaks for change in changes(tmp_path, NOTES, changed)] == [breaks]
    reverse = {CLIENTS: SERVERS, SERVERS: CLIENTS, BOTH: BOTH}[breaks]
    assert [change.breaks for change in changes(tmp_path, changed, NOTES)] == [reverse]


def test_diff_passes_over_wording_order_and_grouping(tmp_path):
    one = model("{set: saved where frame.ok}, {report: note | said, value: '${frame.text}'}")
    other = model(f"{{report: said, value: '${{ frame.text }}'}}, {REPORT}, {{set: saved where (frame.ok)}}")
    assert diff(spec_of(tmp_path, one), spec_of(tmp_path, other)) == []


def test_diff_minds_the_order_of_two_writes_for_one_frame(tmp_path):
    writes = ["{set: saved where frame.ok}", "{remove: saved where frame.id != ''}"]
    one, other = (spec_of(tmp_path, model(", ".join([*each, REPORT]))) for each in (writes, writes[::-1]))
    assert [change.breaks for change in diff(one, other)] == [BOTH]


def test_the_docs_have_a_row_for_each_clause_and_the_rule_under_each_message(tmp_path):
    page = docs.emit(spec_of(tmp_path, NOTES + SHAPES))["index.md"]
    sections = dict(re.findall(r'### <a id="(.*?)">(.*?)(?=\n#)', page, re.DOTALL))
    assert sections["rule-notes"].count("\n| ") == 2 + 5
    assert "`frame.text` **must** be the value." in sections["rule-notes"]
    for anchor in ("command-save", "event-saved", "event-note", "contract-drop"):
        assert "(#rule-notes)" in sections[anchor]


def test_the_site_draws_writers_above_the_state_and_readers_below(tmp_path):
    page = site.build(spec_of(tmp_path, NOTES + SHAPES))["index.html"]
    drawn = re.findall(r'aria-label="Model diagram".*?</svg>', page)
    assert [re.findall(r'<rect class="(\w+)"', each) for each in drawn] == [
        ["writer", "writer", "state", "compared", "compared", "aside"],
        ["writer", "state", "compared"],
    ]
