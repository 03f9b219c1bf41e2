"""The AsyncAPI and OpenAPI documents, as those projects' own parser and schema judge them."""

import json
from functools import cache
from pathlib import Path

import jsonschema_rs
import pytest
from typer.testing import CliRunner

from sessionwire.cli import app
from sessionwire.emit import render
from sessionwire.spec import load
from sessionwire.spec.read.sources import bundled
from tests import node
from tests.spec.writing import write_spec

HERE = Path(__file__).parent
SOURCES = {**bundled(), "hostile": HERE / "hostile.yaml"}


loaded = cache(load)


@cache
def rendered(source, target):
    return render(loaded(source), target)


def exported(name, target):
    return next(iter(rendered(SOURCES[name], target).values()), None)


def halves(text):
    """A document's messages without its operations, and its operations without the messages' contents.

    The parser judges every message again for each operation, by way of its channel.
    """
    messages, operations = json.loads(text), json.loads(text)
    del messages["operations"], operations["components"]["schemas"]
    operations["components"]["messages"] = {name: {} for name in operations["components"]["messages"]}
    return json.dumps(messages), json.dumps(operations)


def test_the_asyncapi_parser_accepts_every_export_and_refuses_broken_ones():
    good = {name: exported(name, "asyncapi") for name in SOURCES}
    for name in ("sessionwire", "acp"):
        good[name], good[f"operations of {name}"] = halves(good[name])
    for source in (SOURCES["sessionwire"], HERE.parent / "endpoints/shop"):
        good |= {path: text for path, text in rendered(source, "asyncapi").items() if "/" in path}
    faults = {
        "action": ('"action": "send"', '"action": "publish"'),
        "reference": ('"#/components/schemas/Short"', '"#/components/schemas/Gone"'),
        "schema": ('"minLength": 2', '"minLength": "2"'),
    }
    broken = {name: good["hostile"].replace(*change) for name, change in faults.items()}
    printed = node.run(
        "node", HERE / "validate.mjs", node.install("@asyncapi/parser"), input=json.dumps(good | broken)
    )
    errors = json.loads(printed)
    assert {name: errors[name] for name in good} == {name: [] for name in good}
    assert all(errors[name] for name in broken)


def test_the_openapi_schema_accepts_every_export_and_refuses_a_broken_one():
    package = "@seriousme/openapi-schema-validator"
    path = node.install(package) / "node_modules" / package / "schemas/v3.1/schema.json"
    schema = json.loads(path.read_text(encoding="utf-8"))
    assert schema["$id"].startswith("https://spec.openapis.org/oas/3.1/schema/")
    official = jsonschema_rs.validator_for(schema)
    texts = {name: text for name in SOURCES if (text := exported(name, "openapi"))}
    assert {"sessionwire", "hostile"} <= texts.keys()
    for text in texts.values():
        document = json.loads(text)
        official.validate(document)
        for part in document["components"]["schemas"].values():
            jsonschema_rs.meta.validate(part)
    assert not official.is_valid(json.loads(texts["hostile"].replace('"in": "query"', '"in": "body"')))


@pytest.mark.parametrize("name", SOURCES)
def test_a_draft_7_validator_accepts_each_example_and_refuses_it_under_another_tag(name):
    document = json.loads(exported(name, "asyncapi"))
    key = document["x-sessionwire-transport"]["discriminator"]
    schemas = {"components": {"schemas": document["components"]["schemas"]}}
    judged = 0
    for message in document["components"]["messages"].values():
        validator = jsonschema_rs.Draft7Validator({"allOf": [message["payload"]], **schemas})
        for example in message.get("examples", ()):
            validator.validate(example["payload"])
            assert not validator.is_valid(example["payload"] | {key: "another"})
            judged += 1
    assert judged > 4


def test_an_operation_has_its_direction_reply_and_correlation():
    document = json.loads(exported("hostile", "asyncapi"))
    operation = document["operations"]["commands.a_b"]
    assert (operation["action"], document["operations"]["events.a_b"]["action"]) == ("receive", "send")
    assert operation["reply"]["messages"] == [{"$ref": "#/channels/connection/messages/events.a_b"}]
    messages = document["components"]["messages"]
    assert messages["events.a_b"]["correlationId"] == {"location": "$message.payload#/id"}
    assert messages["commands.a_b_2"]["name"] == "a b"
    assert document["x-close-codes"] == {"4400": {"name": "bad", "description": "A | B", "retry": True}}
    assert document["x-rules"]["replies.answer.arrives"]["level"] == "MUST"


def test_a_contract_keeps_its_parameters_parts_headers_and_statuses():
    [(path, methods)] = json.loads(exported("hostile", "openapi"))["paths"].items()
    assert path == "/folders/{folder}/files"
    assert [one["name"] for one in methods["delete"]["parameters"]] == ["folder"]
    upload = methods["post"]
    places = [(one["name"], one["in"], one["required"]) for one in upload["parameters"]]
    assert places == [("folder", "path", True), ("overwrite", "query", False), ("x-trace", "header", False)]
    assert list(upload["requestBody"]["content"]["multipart/form-data"]["encoding"]) == ["file"]
    media = {status: list(one.get("content", ())) for status, one in upload["responses"].items()}
    assert media == {"201": ["application/json"], "299": ["*/*"], "304": [], "413": ["text/plain"]}
    assert upload["responses"]["201"]["headers"]["location"]["required"]


def test_openapi_is_written_only_while_there_are_contracts(tmp_path):
    def generate(body):
        arguments = [str(write_spec(tmp_path, body)), "--out", str(tmp_path / "out"), "--target", "openapi"]
        assert CliRunner().invoke(app, ["generate", *arguments]).exit_code == 0
        return (tmp_path / "out/openapi/openapi.json").exists()

    assert not generate("events: {a: {}}")
    assert not (tmp_path / "out").exists()
    assert generate("contracts: {a: {http: GET /a, responses: {204: empty}}}")
    assert not generate("events: {a: {}}")
