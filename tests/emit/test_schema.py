"""The JSON Schema files, as a validator that knows nothing of sessionwire reads them."""

import json
import random

import jsonschema_rs
import pytest
import yaml

from sessionwire.emit import render
from sessionwire.spec import load
from sessionwire.spec.judge import Judge
from tests.emit.python_harness import random_spec, random_value
from tests.spec.writing import spec_of


def validator(spec, name):
    schema = json.loads(render(spec, "schema")[name])
    assert jsonschema_rs.meta.is_valid(schema)
    return jsonschema_rs.validator_for(schema)


@pytest.mark.parametrize(("side", "name"), [("client", "commands.json"), ("server", "events.json")])
def test_each_file_validates_the_examples_of_its_side(side, name):
    spec = load("sessionwire")
    frames = validator(spec, name)
    examples = [example for message in spec.messages(side).values() for example in message.shape.examples]
    assert examples
    for example in examples:
        assert frames.is_valid(example)
        assert not frames.is_valid(example | {"type": "other"})


def without(value, keys):
    if not isinstance(value, dict):
        return value
    return {key: without(item, keys) for key, item in value.items() if key not in keys}


@pytest.mark.parametrize("seed", range(10))
def test_the_schema_agrees_with_the_judge_where_json_schema_can_say_it(tmp_path, seed):
    rng = random.Random(seed)
    data = without(random_spec(rng), {"checks", "minBytes", "maxBytes"})
    (tmp_path / "spec.yaml").write_text(yaml.safe_dump(data, sort_keys=False))
    spec = load(tmp_path / "spec.yaml")
    frames, judge = validator(spec, "events.json"), Judge(spec)
    verdicts = set()
    for _ in range(300):
        frame = random_value(rng, spec, rng.choice(list(spec.events.values())).shape)
        if "\\ud" not in json.dumps(frame):  # The validator cannot take a lone surrogate.
            verdicts.add((frames.is_valid(frame), judge.frame("server", frame) is None))
    assert verdicts == {(True, True), (False, False)}


def test_any_message_name_can_be_referred_to_and_an_empty_side_accepts_nothing(tmp_path):
    spec = spec_of(tmp_path, "events: {'a/b~c %é#': {}}")
    assert validator(spec, "events.json").is_valid({"type": "a/b~c %é#"})
    assert not validator(spec, "commands.json").is_valid({"type": "a/b~c %é#"})
