"""What each form of the language becomes in the model."""

import pytest

from sessionwire.spec.shapes import Array, Map, Record, Ref, Scalar, Tuple, Union
from tests.spec.writing import spec_of

STRING, INTEGER, NULL = Scalar(kind="string"), Scalar(kind="integer"), Scalar(kind="null")


def outline(record):
    return [field.name + "?" * (not field.required) for field in record.fields]


@pytest.mark.parametrize(
    ("written", "shape"),
    [
        ("string | integer[]", Union(members=(STRING, Array(items=INTEGER)))),
        ("(string | null)[][]", Array(items=Array(items=Union(members=(STRING, NULL))))),
        ("map<A[]>", Map(values=Array(items=Ref(name="A")))),
        ('"[string, integer]"', Tuple(items=(STRING, INTEGER))),
        ("[string, integer]", Tuple(items=(STRING, INTEGER))),
        ("null", NULL),
        ("1", Scalar(kind="integer", keywords={"const": 1})),
        ("true", Scalar(kind="boolean", keywords={"const": True})),
        ("\"'a b'\"", Scalar(kind="string", keywords={"const": "a b"})),
        ("\"'a' | 'b|c'\"", Scalar(kind="string", keywords={"enum": ["a", "b|c"]})),
        ("{enum: [1, 2.5]}", Scalar(kind="number", keywords={"enum": [1, 2.5]})),
        ("{enum: [a, null]}", Scalar(kind="any", keywords={"enum": ["a", None]})),
        ("{type: string, deprecated: true}", Scalar(kind="string", deprecated="")),
        ("{type: string, deprecated: Use B.}", Scalar(kind="string", deprecated="Use B.")),
    ],
)
def test_forms(tmp_path, written, shape):
    assert spec_of(tmp_path, f"types:\n  A: {written}").types["A"].shape == shape


def test_a_doubled_question_mark_is_part_of_the_name(tmp_path):
    record = spec_of(tmp_path, "types: {A: {fields: {a??: string, b???: string}}}").types["A"].shape
    assert [(field.name, field.required) for field in record.fields] == [("a?", True), ("b?", False)]


def test_extends_takes_fields_checks_and_strictness_but_not_prose(tmp_path):
    spec = spec_of(
        tmp_path,
        """
        types:
          C: {extends: [A, B], fields: {c: string, a: integer}}
          Lax: {extends: A, strict: false}
          A: {description: B., strict: true, fields: {a?: string}, checks: [has(self.a)], examples: [{a: x}]}
          B: {fields: {b: string}}
        """,
    )
    child = spec.types["C"].shape
    assert (outline(child), child.field("a").shape) == (["a", "b", "c"], INTEGER)
    assert (child.strict, len(child.checks), child.description, child.examples) == (True, 1, "", ())
    assert not spec.types["Lax"].shape.strict


def test_variants_of_a_message_carry_both_tags_and_the_shared_fields(tmp_path):
    spec = spec_of(
        tmp_path,
        """
        events:
          done:
            strict: true
            discriminator: ok
            fields: {id: string}
            variants:
              true: {description: It worked., examples: [{id: a}, {type: done, id: b}]}
              false: {fields: {error: string}}
        """,
    )
    union = spec.events["done"].shape
    success, failure = union.members
    assert union.discriminator == "ok"
    assert (outline(success), outline(failure)) == (["type", "ok", "id"], ["type", "ok", "id", "error"])
    assert failure.field("ok").shape.keywords["const"] is False
    assert success.description == "It worked."
    assert success.examples == (
        {"type": "done", "ok": True, "id": "a"},
        {"type": "done", "ok": True, "id": "b"},
    )


def test_a_discriminator_is_detected_only_where_constants_tell_members_apart(tmp_path):
    spec = spec_of(
        tmp_path,
        """
        types:
          One: {fields: {v: 1, k: 1}}
          Yes: {fields: {v: 1, k: true}}
          Maybe: {fields: {k?: 2}}
          Tagged: One | Yes
          Untagged: One | Maybe
          Nullable: One | Yes | null
          Stream: events.a | events.batch
        events:
          a:
          batch: {unpack: items, fields: {items: "Stream[]"}}
        """,
    )
    found = [spec.types[name].shape.discriminator for name in ("Tagged", "Untagged", "Nullable", "Stream")]
    assert found == ["k", None, None, "type"]
    assert spec.resolve(Ref(name="events.batch")) is spec.events["batch"].shape


def test_jsonrpc_messages_become_whole_frames(tmp_path):
    spec = spec_of(
        tmp_path,
        """
        transport: {kind: stdio, envelope: jsonrpc}
        commands:
          session/new: {fields: {cwd: string}, result: string, examples: [{cwd: /}]}
          cancel:
        events:
          update: {type: "string[]"}
        """,
    )
    request = spec.commands["session/new"]
    assert (outline(request.shape), request.result) == (["jsonrpc", "id", "method", "params"], STRING)
    assert request.shape.examples == (
        {"jsonrpc": "2.0", "id": 1, "method": "session/new", "params": {"cwd": "/"}},
    )
    assert outline(spec.commands["cancel"].shape) == ["jsonrpc", "method", "params?"]
    assert (list(spec.events), "response" in spec.commands) == (["update", "response"], False)


def test_contracts(tmp_path):
    contract = spec_of(
        tmp_path,
        """
        contracts:
          drop:
            http: DELETE /files/{id}
            params: {id: string, force?: boolean}
            body: {media: multipart, fields: {file: {type: bytes, maxBytes: 9}}}
            responses:
              200: string[]
              201: {media: bytes, headers: {ETag?: string}}
              204: empty
              304: {description: Unchanged.}
              "400": {media: text}
        """,
    ).contracts["drop"]
    assert (contract.method, contract.path, contract.effect) == ("DELETE", "/files/{id}", "disrupts")
    assert isinstance(contract.body.shape, Record)
    assert {status: (body.media, body.shape) for status, body in contract.responses.items()} == {
        200: ("json", Array(items=STRING)),
        201: ("bytes", Scalar(kind="bytes")),
        204: ("json", None),
        304: ("json", None),
        400: ("text", STRING),
    }
    assert [(header.name, header.required) for header in contract.responses[201].headers] == [("etag", False)]


def test_a_quoted_merge_mark_is_a_name(tmp_path):
    spec = spec_of(tmp_path, 'types: {T: {fields: {"<<": {type: string}}}}')
    assert [field.name for field in spec.types["T"].shape.fields] == ["<<"]
