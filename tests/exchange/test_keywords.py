"""A JSON Schema keyword written straight on a field means what it means to a validator."""

import json

import jsonschema_rs
import pytest

from sessionwire.spec.judge import Judge
from sessionwire.spec.shapes import Ref
from tests.spec.test_json_schema_refs import BASE, PAIR, VALUES, tagged
from tests.spec.writing import problems_of, spec_of, write_spec

STRINGS = {"type": "array", "items": {"type": "string"}}
SCHEMAS = [
    {"type": "array"},
    {"type": "object", "minProperties": 1},
    {"type": "array", "items": {"type": "array", "items": False}},
    {"type": "array", "items": {"maxLength": 0}},
    {"type": "array", "prefixItems": PAIR, "items": False, "minItems": 2},
    {"type": "object", "additionalProperties": {"type": "integer"}},
    {**BASE, "additionalProperties": False},
    {"type": "object", "required": ["k"]},
    {"anyOf": [{"type": "string", "maxLength": 1}, {"type": "null"}]},
    {"type": "number", "anyOf": [{"maximum": 0}, {"minimum": 1.5}]},
    {"oneOf": [tagged("x"), tagged("y")]},
    {"allOf": [BASE, {"properties": {"a": {"minimum": 2}}}]},
]
MIXED = [
    ("{fields: {a: integer}, additionalProperties: false}", {**BASE, "additionalProperties": False}),
    ("{fields: {'a?': integer}, required: [a]}", BASE),
    ("{type: 'any[] | null', items: string}", {**STRINGS, "type": ["array", "null"]}),
    ("{type: array, items: T}", {"type": "array", "items": {"$ref": "#"}}),
    ("{items: {oneOf: [T, string]}}", {"type": "array", "items": {"oneOf": [{"$ref": "#"}, PAIR[0]]}}),
    ("{allOf: [{fields: {a: integer}, checks: self.a > 1}, {required: [a]}]}", {"const": {"a": 2}}),
]


@pytest.mark.parametrize(
    ("written", "schema"), [*((json.dumps(one), one) for one in SCHEMAS), *MIXED], ids=str
)
def test_same_verdicts(tmp_path, written, schema):
    judge = Judge(spec_of(tmp_path, f"types:\n  T: {written}"))
    expected = list(filter(jsonschema_rs.Draft202012Validator(schema).is_valid, VALUES))
    assert [value for value in VALUES if judge.value(Ref(name="T"), value) is None] == expected
    assert 0 < len(expected) < len(VALUES)


def test_a_message_may_be_written_with_properties(tmp_path):
    judge = Judge(spec_of(tmp_path, "events:\n  e: " + json.dumps({**BASE, "additionalProperties": False})))
    assert judge.frame("server", {"type": "e", "a": 1}) is None
    assert judge.frame("server", {"type": "e", "a": 1, "b": 2})


@pytest.mark.parametrize(
    ("written", "code"),
    [
        ("{oneOf: [integer, number]}", "unsupported-keyword"),
        ("{prefixItems: [string]}", "unsupported-keyword"),
        ("{fields: {a: string}, additionalProperties: string}", "unsupported-keyword"),
        ("{type: string, required: true}", "unsupported-keyword"),
        ("{type: string, items: string}", "misplaced-keyword"),
        ("{type: [string, integer]}", "ambiguous-type"),
        ("{allOf: [string, integer]}", "conflicting-keys"),
        ("{type: array, items: {maxLenght: 1}}", "unknown-key"),
        ("{type: array, items: Gone}", "unknown-type"),
    ],
)
def test_what_would_mean_something_else_is_refused(tmp_path, written, code):
    assert [problem.code for problem in problems_of(write_spec(tmp_path, f"types:\n  T: {written}"))] == [
        code
    ]
