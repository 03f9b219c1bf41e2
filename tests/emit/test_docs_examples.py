import pytest

from sessionwire.emit import docs
from sessionwire.spec.examples import Examples, NoExampleError
from sessionwire.spec.judge import Judge
from tests.emit.typescript_corpus import CASES, TYPES
from tests.emit.typescript_harness import spec_from

SHAPES = {
    **{
        name: shape
        for name, (shape, _, _) in CASES.items()
        if not name.startswith(("cel ", "field ", "type "))
    },
    "hash": {"type": "string", "pattern": r"^[0-9a-f]{64}\.(png|jpg)$"},
    "padded": {"type": "string", "pattern": "^id_[A-Z]+$", "minLength": 40, "maxLength": 40},
    "narrow": {"type": "number", "exclusiveMinimum": 0.1, "exclusiveMaximum": 0.2},
    "negative": {"type": "integer", "maximum": -10, "multipleOf": 7},
    "distinct": {"type": "string[]", "minItems": 20, "uniqueItems": True},
    "ordered": {"fields": {"low": "integer", "high": "integer"}, "checks": ["self.low < self.high"]},
    "either": {"fields": {"a?": "string", "b?": "string"}, "checks": ["has(self.a) != has(self.b)"]},
}


def example_of(shape, folder, **types):
    spec = spec_from(folder, types={**TYPES, **types, "It": shape}, events={"pong": {"fields": {}}})
    value = Examples(spec).of(spec.types["It"].shape)
    assert Judge(spec).value(spec.types["It"].shape, value) is None
    return value


@pytest.mark.parametrize("name", SHAPES)
def test_an_example_is_valid_and_the_same_each_time(name, tmp_path):
    assert example_of(SHAPES[name], tmp_path) == example_of(SHAPES[name], tmp_path)


def test_declared_examples_come_first_at_any_depth(tmp_path):
    shape = {"fields": {"city": "City", "n?": {"type": "integer", "default": 7}}}
    assert example_of(shape, tmp_path, City={"type": "string", "examples": ["Oslo"]}) == {
        "city": "Oslo",
        "n": 7,
    }


def test_types_that_all_refer_to_each_other_stay_small(tmp_path):
    names = [f"T{number}" for number in range(25)]
    types = {name: {"fields": {f"{other}?": other for other in names}} for name in names}
    assert len(str(example_of("T0", tmp_path, **types))) < 5000


def test_no_example_is_better_than_a_wrong_one(tmp_path):
    spec = spec_from(tmp_path, types={"It": {"type": "integer", "checks": ["self == 987654321"]}})
    with pytest.raises(NoExampleError, match=r"probe\.yaml:\d+"):
        Examples(spec).of(spec.types["It"].shape)
    assert "No example could be made up" in docs.emit(spec)["index.md"]
