"""Every limit of a field is broken by some damaged frame, and met exactly by some valid one."""

from sessionwire_conformance.plan.damage import damaged, damages
from sessionwire_conformance.plan.survey import Survey
from sessionwire_conformance.plan.values import Values
from tests.spec.writing import spec_of

SPEC = """
commands:
  put:
    fields:
      n: {type: integer, minimum: 1, maximum: 9}
      tags: {type: "string[]", minItems: 1, maxItems: 2}
      key: {type: string, maxLength: 3}
"""
VALID = {"type": "put", "n": 5, "tags": ["a"], "key": "k"}


def test_each_limit_is_broken(tmp_path):
    survey = Survey(spec_of(tmp_path, SPEC))
    (record,) = survey.variants("put")
    frames = [damaged(survey.spec, record, VALID, *each) for each in damages(survey, "put", record)]
    assert all(survey.judge.frame("client", frame) for frame in frames)
    for wrong in ({"n": 0}, {"n": 10}, {"tags": []}, {"tags": ["a"] * 3}, {"tags": [7]}, {"key": "aaaa"}):
        assert VALID | wrong in frames


def test_a_length_is_met_in_characters_of_several_bytes(tmp_path):
    survey = Survey(spec_of(tmp_path, SPEC))
    assert "😀" * 3 in Values(survey).edges(survey.variants("put")[0].field("key").shape)
