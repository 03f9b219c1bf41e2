"""The JSON Schema files, as a validator that knows nothing of sessionwire reads them."""

import json

import jsonschema_rs
import pytest

from sessionwire.emit import render
from sessionwire.spec import load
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


def test_any_message_name_can_be_referred_to_and_an_empty_side_accepts_nothing(tmp_path):
    spec = spec_of(tmp_path, "events: {'a/b~c %é#': {}}")
    assert validator(spec, "events.json").is_valid({"type": "a/b~c %é#"})
    assert not validator(spec, "commands.json").is_valid({"type": "a/b~c %é#"})
