"""Generated Python, generated TypeScript and the schema files give one verdict, and lose nothing."""

import json
from pathlib import Path

import pytest

from sessionwire.spec.judge import MAX_DEPTH, Judge
from tests.emit.agreement.compare import case_of, compare, draw, edges
from tests.emit.agreement.planted import caught

pytestmark = pytest.mark.filterwarnings("error")

BUNDLED = sorted(path.name for path in (Path(__file__).parents[2] / "spec").iterdir())


def assert_agreement(cases, folder, least_share=0.3):
    tally = compare(cases, folder)
    assert ascii(tally.disagreements[:5]) == "[]"
    assert least_share < tally.counts["valid"] / tally.counts["frames"] < 1 - least_share


@pytest.mark.parametrize("sources", [range(6), range(6, 12), BUNDLED], ids=["first", "second", "bundled"])
def test_random_frames(tmp_path, sources):
    assert_agreement([draw(source, 300, tmp_path) for source in sources], tmp_path)


def test_a_bug_planted_in_each_target_is_caught(tmp_path):
    bugs = ["Python drops unknown fields", "TypeScript reads inherited fields", "the schema forgets strict"]
    assert all(caught(bugs, [draw(seed, 400, tmp_path) for seed in range(2)], tmp_path).values())


def test_every_limit_on_every_text_and_number(tmp_path):
    assert_agreement([edges(tmp_path)], tmp_path, 0.2)


def test_a_check_sees_the_same_type_of_number_everywhere(tmp_path):
    types = {"Loose": {"fields": {"a": "number"}}, "Closer": {"fields": {"a": "integer", "b?": "any"}}}
    scalars = ["any", "integer", "number", "number | integer", "integer | number", "1 | number | null"]
    objects = ["any", "map<number>", "Loose | Closer", "Closer | Loose"]
    shapes = [{"type": one, "checks": ["type(self) == int"]} for one in scalars]
    shapes += [{"type": one, "checks": ["type(self.a) == int"]} for one in objects]
    numbers = ["1", "3.0", "0.5", "1e18", "1e19", str(2**63)]
    values = [*numbers, *(f'{{"a": {number}, "b": 1}}' for number in numbers)]
    assert_agreement([case_of(tmp_path, shapes, values, types)], tmp_path, 0.05)


def test_a_frame_nests_to_the_same_depth_everywhere(tmp_path):
    types = {"Json": "null | Json[] | map<Json>", "Node": {"fields": {"a?": "Link"}}, "Link": "Node | Link[]"}
    depths = [MAX_DEPTH - 2, MAX_DEPTH - 1, 300]
    case = case_of(tmp_path, ["any", "Json", "Node"], ['{"a":' * n + "{}" + "}" * n for n in depths], types)
    assert_agreement([case], tmp_path)
    verdicts = [Judge(case.spec).frame(side, json.loads(text)) for side, text in case.frames]
    assert verdicts == [None, *["nests more than 100 levels deep"] * 2] * 3


def test_a_tag_that_extends_replaces_no_longer_picks_the_member(tmp_path):
    types = {
        "A": {
            "discriminator": "k",
            "variants": {"x": {"fields": {"a": "any"}}, "y": {"fields": {"b": "any"}}},
        },
        "B": {"discriminator": "k", "variants": {"x": {}, "z": {}}},
    }
    shapes = [{"extends": ["A", "B"]}, {"extends": "A", "fields": {"k": "string"}}]
    values = [json.dumps({"k": tag} | dict.fromkeys(keys)) for tag in "xyz" for keys in ("", "a", "b", "ab")]
    assert_agreement([case_of(tmp_path, shapes, values, types)], tmp_path)


def test_half_a_surrogate_pair_in_a_key_is_not_confused_with_another_key(tmp_path):
    shapes = [{"type": "map<integer>", "maxProperties": 1}, {"type": "any", "checks": ["size(self) == 2"]}]
    assert_agreement([case_of(tmp_path, shapes, [r'{"\ud800": 1, "\ue000": 2}', r'{"\ud800": 1}'])], tmp_path)
