"""`sessionwire import`: what it writes, what it names as lost, and what it refuses."""

import json
import textwrap

import jsonschema_rs
import pytest
import yaml
from typer.testing import CliRunner

from sessionwire.cli import app
from sessionwire.spec import SpecError, load
from sessionwire.spec.importing import import_file
from sessionwire.spec.judge import Judge
from sessionwire.spec.shapes import Ref
from tests.manual import blocks
from tests.spec.test_json_schema_refs import BASE, PAIR, SCHEMAS, VALUES, tagged

VERSION_3 = """
asyncapi: 3.0.0
info: {title: Lift Contrôl, version: 2.10}
servers:
  main: {host: example.com, protocol: wss, pathname: /v2}
channels:
  lifts:
    address: lifts
    messages:
      call: {$ref: '#/components/messages/call'}
      outcome: {$ref: 'shared/messages.yaml#/outcome'}
operations:
  onCall:
    action: receive
    channel: {$ref: '#/channels/lifts'}
    messages: [{$ref: '#/channels/lifts/messages/call'}]
    reply:
      messages: [{$ref: '#/channels/lifts/messages/outcome'}]
components:
  messages:
    call:
      summary: Its own.
      traits: [{summary: From a trait., correlationId: {location: '$message.payload#/ref'}}]
      payload:
        type: object
        required: [op, ref]
        properties: {op: {const: call}, ref: {type: string}}
"""
SHARED = """
outcome:
  correlationId: {location: '$message.payload#/ref'}
  payload:
    type: object
    required: [op, ref]
    properties: {op: {enum: [coming, busy]}, ref: {type: string}}
"""


def imported(folder, source, name="in.yaml"):
    path = folder / name
    text = textwrap.dedent(source) if isinstance(source, str) else json.dumps(source, indent=1)
    path.write_text(text, encoding="utf-8")
    return import_file(path)


def run(*arguments):
    return CliRunner().invoke(app, ["import", *map(str, arguments)], catch_exceptions=False)


def accepted(result, name="X"):
    judge = Judge(result.spec)
    return [value for value in VALUES if judge.value(Ref(name=name), value) is None]


def test_the_manual_shows_what_is_written(tmp_path, monkeypatch):
    source, expected = blocks("exchange.md", "yaml")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lifts.yaml").write_text(source)
    assert run("lifts.yaml", "--out", "spec.yaml").output == blocks("exchange.md", "text")[0]
    assert (tmp_path / "spec.yaml").read_text() == expected


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\n")])
def test_the_way_a_file_is_saved_changes_nothing(tmp_path, encoding, newline):
    source, expected = blocks("exchange.md", "yaml")
    for name, text in (("a.yaml", source), ("a.json", json.dumps(yaml.safe_load(source), indent="\t"))):
        (tmp_path / name).write_text(text, encoding=encoding, newline=newline)
        assert import_file(tmp_path / name).text == expected


def test_asyncapi_3_with_a_reply_traits_and_a_second_file(tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/messages.yaml").write_text(SHARED)
    result = imported(tmp_path, VERSION_3)
    spec = result.spec
    assert result.notes == ()
    assert (spec.name, spec.version) == ("lift-control", "2.10")
    assert (spec.transport.path, spec.transport.discriminator) == ("/v2/lifts", "op")
    assert (list(spec.commands), list(spec.events)) == (["call"], ["coming", "busy"])
    assert spec.commands["call"].description == "Its own."
    [reply] = spec.behaviour.replies
    assert (reply.to.names, reply.by.names, reply.match) == ({"call"}, {"coming", "busy"}, "ref")


def test_in_asyncapi_2_a_trait_wins_and_a_message_without_a_tag_is_named(tmp_path):
    message = {
        "name": "hello",
        "summary": "Its own.",
        "traits": [{"summary": "From a trait."}],
        "payload": BASE,
    }
    channels = {
        "/": {"publish": {"message": message}, "subscribe": {"message": {"payload": {"type": "string"}}}}
    }
    result = imported(tmp_path, {"asyncapi": "2.6.0", "channels": channels})
    assert result.spec.commands["hello"].description == "From a trait."
    assert [note.code for note in result.notes] == ["tag-added", "not-a-message"]
    assert len(result.spec.types) == 1


@pytest.mark.parametrize("schema", SCHEMAS, ids=json.dumps)
def test_a_schema_keeps_its_verdicts(tmp_path, schema):
    document = {"$defs": {"X": schema, "Base": BASE}}
    result = imported(tmp_path, document)
    validator = jsonschema_rs.Draft202012Validator(document | {"$ref": "#/$defs/X"})
    assert accepted(result) == list(filter(validator.is_valid, VALUES))
    assert result.notes == ()


@pytest.mark.parametrize(
    ("draft", "schema"),
    [
        ("draft-04", {"type": "number", "minimum": 1, "exclusiveMinimum": True}),
        ("draft-04", {"type": "number", "maximum": 1, "exclusiveMaximum": False}),
        ("draft-06", {"type": "array", "items": PAIR, "additionalItems": False, "minItems": 2}),
        ("draft-07", {"$ref": "#/definitions/Base", "required": ["k"]}),
    ],
)
def test_an_older_draft_is_read_by_its_own_rules(tmp_path, draft, schema):
    document = {
        "$schema": f"http://json-schema.org/{draft}/schema#",
        "definitions": {"X": schema, "Base": BASE},
    }
    validator = jsonschema_rs.validator_for(document | {"allOf": [{"$ref": "#/definitions/X"}]})
    assert accepted(imported(tmp_path, document)) == list(filter(validator.is_valid, VALUES))


@pytest.mark.parametrize(
    ("schema", "code"),
    [
        ({"oneOf": [{"type": "integer"}, {"type": "number"}]}, "loose-one-of"),
        ({"type": "string", "not": {"maxLength": 1}}, "unsupported-keyword"),
        ({"type": "array", "prefixItems": PAIR}, "unsupported-keyword"),
        ({**BASE, "patternProperties": {"^k": {}}, "additionalProperties": False}, "unsupported-keyword"),
        ({"type": "string", "allOf": [{"pattern": "a"}, {"pattern": "b"}]}, "unsupported-keyword"),
        ({"type": "integer", "default": "one"}, "bad-default"),
        ({"type": "integer", "examples": [1, "one"]}, "bad-example"),
    ],
)
def test_what_is_lost_is_named_at_its_place_and_no_valid_value_is_refused(tmp_path, schema, code):
    result = imported(tmp_path, {"$defs": {"X": schema}})
    [note] = result.notes
    assert (note.code, note.at.file) == (code, str(tmp_path / "in.yaml"))
    assert note.at.line > 2
    assert all(
        value in accepted(result) for value in filter(jsonschema_rs.validator_for(schema).is_valid, VALUES)
    )
    assert len(accepted(result)) < len(VALUES)


@pytest.mark.parametrize(
    ("schema", "code"),
    [
        ({"$ref": "https://example.invalid/x.json"}, "bad-ref"),
        ({"$ref": "gone.json"}, "bad-ref"),
        ({"anyOf": [{"$ref": "#/$defs/X"}, {"type": "null"}]}, "type-cycle"),
        ({"type": "file"}, "unknown-value"),
        (["not", "a", "schema"], "wrong-kind"),
    ],
)
def test_a_schema_that_cannot_be_read_becomes_any(tmp_path, schema, code):
    result = imported(tmp_path, {"$defs": {"X": schema}})
    assert [note.code for note in result.notes] == [code]
    assert accepted(result) == VALUES


def test_all_of_is_written_as_extends_and_a_tagged_choice_as_variants(tmp_path):
    base = {"$ref": "#/$defs/Base"}
    meanings = {"oneOf": [{"const": "a", "description": "First."}, {"const": "b"}]}
    choice = {"oneOf": [tagged("x", allOf=[base]), tagged("y")]}
    more = {"allOf": [base, {"properties": {"b": {"type": ["string", "null"]}}}]}
    text = imported(
        tmp_path, {"$defs": {"Base": BASE, "More": more, "Choice": choice, "Letter": meanings}}
    ).text
    assert yaml.safe_load(text)["types"] == {
        "Base": {"fields": {"a": "integer"}},
        "More": {"extends": "Base", "fields": {"b?": "string | null"}},
        "Choice": {"discriminator": "k", "variants": {"x": "Base", "y": {}}},
        "Letter": {"description": "- `a`: First.", "enum": ["a", "b"]},
    }


def test_a_tagged_union_named_for_a_side_gives_its_messages(tmp_path):
    unions = {
        "ClientMessage": {"oneOf": [tagged("x"), tagged("y")]},
        "ServerMessage": {"anyOf": [tagged("y"), tagged("z")]},
    }
    spec = imported(tmp_path, {"$defs": unions}).spec
    assert (spec.transport.discriminator, list(spec.commands), list(spec.events)) == (
        "k",
        ["x", "y"],
        ["y", "z"],
    )


def test_a_method_table_becomes_json_rpc(tmp_path):
    definitions = {
        "AddResponse": {"type": "integer", "x-method": "add", "x-side": "calculator"},
        "AddRequest": {**BASE, "x-method": "add", "x-side": "calculator"},
        "Progress": {**BASE, "x-method": "progress", "x-side": "client"},
        "Cancel": {**BASE, "x-method": "$/cancel", "x-side": "protocol"},
        "AnyRequest": {"type": "object", "properties": {"params": {"$ref": "#/$defs/AddRequest"}}},
    }
    spec = imported(tmp_path, {"$defs": definitions}).spec
    assert set(spec.commands) == {"add", "$/cancel"}
    assert set(spec.events) == {"progress", "$/cancel", "response"}
    assert list(spec.types) == ["AddResponse", "Cancel"]
    judge, request = Judge(spec), {"jsonrpc": "2.0", "id": 1, "method": "add", "params": {"a": 1}}
    assert judge.frame("client", request) is None
    assert judge.frame("client", request | {"params": {}}) == "params.a: is required"
    assert judge.value(spec.commands["add"].result, "1")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "expected AsyncAPI"),
        ("openapi: 3.1.0", "this is OpenAPI"),
        ("asyncapi: 1.2.0", "only AsyncAPI 2 and 3"),
        ("a: [", "not valid YAML"),
        ("[" * 500, "levels deep"),
    ],
    ids=lambda text: text[:20],
)
def test_a_file_of_another_kind_gets_one_error_and_no_output(tmp_path, content, said):
    (tmp_path / "in.yaml").write_text(content)
    result = run(tmp_path / "in.yaml", "--out", tmp_path / "spec.yaml")
    assert (result.exit_code, said in result.output) == (2, True)
    assert not (tmp_path / "spec.yaml").exists()


def test_schemas_that_double_at_each_step_are_refused(tmp_path):
    definitions = {"T0": BASE}
    for n in range(1, 30):
        narrowed = {"allOf": [{"$ref": f"#/$defs/T{n - 1}"}, {"required": ["x"]}]}
        definitions[f"T{n}"] = {
            "type": "object",
            "minProperties": 1,
            "properties": {"a": narrowed, "b": narrowed},
        }
    with pytest.raises(SpecError, match="over 50,000 parts"):
        imported(tmp_path, {"$defs": definitions})


def test_json_that_yaml_would_misread_keeps_its_text_and_places(tmp_path):
    text = (
        '{"$defs": {"X": {"description": "a \u2028 \\ud83d\\ude42 \\\\ud83d",\n"type": "string", "if": {}}}}'
    )
    (tmp_path / "in.json").write_text(text, encoding="utf-8")
    result = import_file(tmp_path / "in.json")
    assert result.spec.types["X"].description == json.loads(text)["$defs"]["X"]["description"]
    assert [note.at.line for note in result.notes] == [2]


def test_no_file_is_ever_overwritten(tmp_path):
    (tmp_path / "in.json").write_text(json.dumps(BASE))
    out = tmp_path / "new" / "spec.yaml"
    assert run(tmp_path / "in.json", "--out", out).exit_code == 0
    assert list(load(out).types) == ["In"]
    out.write_text("mine")
    result = run(tmp_path / "in.json", "--out", out)
    assert (result.exit_code, "already exists" in result.output, out.read_text()) == (2, True, "mine")
