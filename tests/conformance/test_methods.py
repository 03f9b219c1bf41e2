"""A `call` with another method than its contract's."""

import pytest

from sessionwire_conformance import Options, check
from tests.spec.writing import problems_of, spec_of, write_spec

SPEC = """
transport: {kind: websocket}
contracts:
  health: {http: GET /health, responses: {200: {media: text}}}
  image: {http: "GET /image/{name}", params: {name: string}, responses: {404: {media: text}}}
rules:
"""


def rule(name, step):
    return f"  {name}: {{text: T., scenario: [{{{step}}}]}}\n"


@pytest.mark.parametrize(
    ("more", "says"), [("method: GET", "call it by name"), ("method: PUT, raw: x", "has no `raw`")]
)
def test_mistakes(tmp_path, more, says):
    (problem,) = problems_of(write_spec(tmp_path, SPEC + rule("r", f"call: health, gets: 200, {more}")))
    assert says in problem.message


def test_only_the_step_judges_and_no_record_of_others_is_touched(server, tmp_path):
    steps = {
        "refused": "call: image, method: PUT, with: {name: '${tag}'}, gets: 405",
        "wrong": "call: image, method: PUT, with: {name: '${tag}'}, gets: 201",
        "guessed": "call: image, method: DELETE, gets: 405",
        "whole": "call: health, method: DELETE, gets: 405",
    }
    spec = spec_of(tmp_path, SPEC + "".join(rule(name, step) for name, step in steps.items()))
    report = check(spec, Options(url=server.url, rules=[*steps, "contracts.image"], plans=0, seed=1))
    assert {each.id: each.status for each in report.rules if each.status != "skipped"} == {
        "contracts.image": "passed",  # It lists no 405, so it would fail if it judged the PUT.
        "refused": "passed",
        "wrong": "failed",
        "guessed": "not_exercised",
        "whole": "not_exercised",
    }
