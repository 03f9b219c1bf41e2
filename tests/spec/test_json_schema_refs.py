"""A type taken from a JSON Schema accepts what the schema accepts."""

import json

import jsonschema_rs
import pytest

from sessionwire.spec.judge import Judge
from sessionwire.spec.shapes import Ref
from tests.spec.writing import problems_of, spec_of, write_spec

BODY = "types:\n  T: {$ref: 'other.json#/$defs/X'}"
BASE = {"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"]}
PAIR = [{"type": "string"}, {"type": "integer"}]


def tagged(tag, **more):
    return {"type": "object", "properties": {"k": {"const": tag}}, "required": ["k"], **more}


SCHEMAS = [
    {"type": ["string", "null"], "maxLength": 1},
    {"enum": ["a", 1, None]},
    {"minimum": 1},
    {"type": "object", "allOf": [{"properties": {"a": {"type": "string"}}}]},
    {"type": "object", "additionalProperties": {"type": "integer"}},
    {"type": "object", "properties": {"a": True, "k": False}, "additionalProperties": False},
    {"type": "array", "prefixItems": PAIR, "items": False, "minItems": 2},
    {"type": "array", "items": {"$ref": "#/$defs/X"}, "maxItems": 1},
    {"$ref": "#/$defs/Base", "required": ["k"]},
    {"allOf": [{"type": "number", "minimum": 0}, {"type": "integer", "minimum": 1}]},
    {"oneOf": [tagged("x", allOf=[{"$ref": "#/$defs/Base"}]), tagged("y")]},
    {"oneOf": [{"type": "string"}, {"type": "array"}]},
    {"oneOf": [{"const": "a"}, {"const": "ab"}]},
    {"not": {"enum": ["a", "x"]}},
    {"type": "object", "not": {"anyOf": [tagged("x"), tagged("z")]}},
    {"allOf": [BASE, {"properties": {"k": {"const": "x"}}}], "unevaluatedProperties": False},
    {"type": "object", "propertyNames": {"type": "string"}, "additionalProperties": {"enum": [1, 2]}},
    {"allOf": [{"oneOf": [tagged("x"), tagged("y")]}, tagged("y")]},
    {**BASE, "anyOf": [tagged("x"), {"properties": {"a": {"minimum": 2}}}]},
]
VALUES = [
    *(None, True, 0, 1, 1.5, "a", "ab", [], [[]], [[], []], [[1]], ["a", 1], ["a", 1, 2], {}, {"b": "c"}),
    *({"a": 1}, {"a": 2}, {"a": "1"}, {"k": "x"}, {"k": "y"}, {"k": "x", "a": 1}, {"k": "z", "a": 1}),
]


def save(folder, schema):
    document = {"$defs": {"X": schema, "Base": BASE}, "$ref": "#/$defs/X"}
    (folder / "other.json").write_text(json.dumps(document, indent="\t"))
    return document


@pytest.mark.parametrize("schema", SCHEMAS, ids=json.dumps)
def test_same_verdicts(tmp_path, schema):
    validator = jsonschema_rs.Draft202012Validator(save(tmp_path, schema))
    judge = Judge(spec_of(tmp_path, BODY))
    expected = [value for value in VALUES if validator.is_valid(value)]
    assert [value for value in VALUES if judge.value(Ref(name="T"), value) is None] == expected
    assert 0 < len(expected) < len(VALUES)


def test_names_and_descriptions_carry_over(tmp_path):
    save(tmp_path, {"description": "Hi 🙂", "type": "array", "items": {"$ref": "#/$defs/Base"}})
    spec = spec_of(tmp_path, BODY + "\n  Base: string\nevents:\n  e: {$ref: 'other.json#/$defs/Base'}")
    assert list(spec.types) == ["T", "Base", "Base2"]
    assert spec.types["T"].description == "Hi 🙂"
    assert [field.name for field in spec.events["e"].shape.fields] == ["type", "a"]


@pytest.mark.parametrize(
    ("schema", "code"),
    [
        ({"not": {"type": "string"}}, "unsupported-keyword"),
        ({"type": "array", "prefixItems": PAIR}, "unsupported-keyword"),
        ({**BASE, "additionalProperties": {"type": "string"}}, "unsupported-keyword"),
        ({"$ref": "#/$defs/Gone"}, "bad-ref"),
        ({"$ref": "#/$defs/X"}, "type-cycle"),
    ],
)
def test_what_cannot_be_carried_is_reported_in_the_schema_file(tmp_path, schema, code):
    save(tmp_path, schema)
    [problem] = problems_of(write_spec(tmp_path, BODY))
    assert (problem.code, problem.at.file) == (code, str(tmp_path / "other.json"))
    assert problem.at.line > 1
