"""`cleanup` in the reader, `lint`, `diff` and the docs."""

import pytest

from sessionwire.emit import docs
from sessionwire.spec.diff import diff
from sessionwire.spec.lint import CODES, lint
from tests.spec.test_models import SHAPES
from tests.spec.writing import problems_of, spec_of, write_spec

MADE = "made: saved to save where frame.ok"
DROP = "call: drop, with: {name: '${request.name}'}"
SAVE = "send: save, with: {name: '${request.name}', text: ''}"


def cleanup(body):
    return f"cleanup:\n  notes: {{{body}}}{SHAPES}"


@pytest.mark.parametrize(
    ("body", "code", "says"),
    [
        ("made: note", "bad-pattern", "only an answer"),
        ("made: save", "bad-pattern", "only an answer"),
        (f"{MADE}, undo: {{with: {{}}}}", "missing-key", "`send: COMMAND` or `call: CONTRACT`"),
        (f"{MADE}, undo: {{call: dorp}}", "unknown-name", "`drop`"),
        (f"{MADE}, undo: {{call: drop}}", "missing-key", "must give `name`"),
        (f"{MADE}, undo: {{send: save, with: {{name: a}}, done: reply.ok}}", "missing-key", "give `text`"),
        (f"{MADE}, undo: {{{SAVE}}}", "missing-key", "`done` must say"),
        (f"{MADE}, undo: {{{SAVE}, done: reply.okay}}", "unknown-field", "okay"),
        (f"{MADE}, undo: {{send: say, with: {{text: a}}, done: true}}", "misplaced-key", "no reply"),
        (f"{MADE}, undo: {{call: drop, with: {{name: '${{frame.name}}'}}}}", "unknown-field", "name"),
        (f"{MADE}, undo: {{call: drop, with: {{name: '${{reply.name}}'}}}}", "unknown-variable", "`reply`"),
        (f"{MADE}, moved: {{found to find: {{name: a}}}}", "misplaced-key", "of an `undo`"),
        (f"{MADE}, undo: {{{DROP}}}, moved: {{found to find: {{nam: a}}}}", "unknown-field", "`name`"),
    ],
)
def test_a_mistake_is_reported_on_its_line(tmp_path, body, code, says):
    (problem,) = problems_of(write_spec(tmp_path, cleanup(body)))
    assert (problem.at.line, problem.code) == (2, code)
    assert says in problem.message


@pytest.mark.parametrize(
    ("body", "codes"),
    [
        (cleanup(f"{MADE}, undo: {{{DROP}}}"), []),
        (cleanup("made: note to save"), ["dead-cleanup"]),
        (cleanup("made: http drop"), ["ignores-refusal"]),
        (
            cleanup(f"{MADE}, undo: {{send: say, with: {{text: a}}}}")
            + "connection: {states: {open: {commands: save | find}}}",
            ["dead-cleanup"],
        ),
    ],
)
def test_lint(tmp_path, body, codes):
    assert [each.code for each in lint(spec_of(tmp_path, body)) if each.code != "no-reply"] == codes
    assert set(codes) <= set(CODES)


def test_a_change_is_listed_and_breaks_nobody(tmp_path):
    kept, undone = (spec_of(tmp_path, cleanup(each)) for each in (MADE, f"{MADE}, undo: {{{DROP}}}"))
    assert [(change.breaks, change.code) for change in diff(kept, undone)] == [((), "cleanup-changed")]
    assert diff(kept, spec_of(tmp_path, cleanup(f"{MADE}, description: Reworded."))) == []


def test_the_docs_say_how_a_thing_is_undone_or_that_it_stays(tmp_path):
    kept, undone = (
        docs.emit(spec_of(tmp_path, cleanup(each)))["index.md"]
        for each in (MADE, f"{MADE}, undo: {{{DROP}}}")
    )
    assert "they stay" in kept
    assert "[`drop`](#contract-drop) with `name` = `request.name`." in undone
