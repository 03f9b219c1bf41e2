"""The judge's verdicts, and its wording of them."""

import pytest

from sessionwire.spec.judge import Judge
from tests.spec.writing import spec_of

SPEC = """
types:
  Block:
    discriminator: kind
    variants:
      text: {fields: {text: {type: string, maxBytes: 4}}}
      list: {strict: true, fields: {items: "Block[]"}}
  Either: {fields: {next?: Either | Or, a: 1}}
  Or: {fields: {next?: Either | Or, a: integer}}
events:
  show:
    fields:
      block?: Block
      count?: {type: integer, minimum: 0}
      ratio?: {type: number, checks: [{expr: self * 2.0 < 3.0, message: too high}]}
      step?: {type: integer, checks: [self + 1 > 1]}
      letter?: {type: string, maxLength: 1}
      name?: {type: string, checks: [{expr: "size(self) == 1 || self == 'size(x)'", message: one letter}]}
      note?: string | null
      pair?: "[string, integer]"
      scores?: map<integer>
      set?: {type: "any[]", uniqueItems: true}
      chain?: Either | Or
"""


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    return Judge(spec_of(tmp_path_factory.mktemp("spec"), SPEC))


def nested(depth, wrap, value):
    for _ in range(depth):
        value = wrap(value)
    return value


def in_list(block):
    return {"kind": "list", "items": [block]}


TEXT = {"kind": "text", "text": "a"}
DEEP_LIST = nested(100_000, lambda inner: [inner], [])

VERDICTS = [
    ({"unknown": 1, "count": 1.0, "note": None}, None),
    ({"count": True}, "count: must be an integer, not true"),
    ({"count": None}, "count: must be an integer, not null"),
    ({"count": -1}, "count: must be at least 0; found -1"),
    ({"note": 1}, "note: must be a string or null, not 1"),
    ({"pair": ["a"]}, "pair: must have a length of 2, not 1"),
    ({"scores": {"a b": "1"}}, 'scores["a b"]: must be an integer, not "1"'),
    ({"set": [1, True]}, None),
    ({"set": [1, 1.0]}, "set: must not repeat an item; found [1, 1.0]"),
    ({"block": {}}, "block.kind: is required"),
    ({"block": {"kind": []}}, 'block.kind: must be one of ["text", "list"], not []'),
    ({"block": in_list({"kind": "text"})}, "block.items[0].text: is required"),
    ({"block": in_list(TEXT) | {"x": 1}}, "block.x: is not a known field"),
    ({"block": TEXT | {"text": "éé"}}, None),
    ({"block": TEXT | {"text": "ééa"}}, 'block.text: must have a length in bytes of at most 4; found "ééa"'),
    # CEL sees a number by its declared type, and counts code points.
    ({"ratio": 1, "step": 1.0, "name": "é"}, None),
    ({"name": "size(x)"}, None),
    ({"ratio": 2}, "ratio: too high"),
    ({"step": 0}, "step: must satisfy self + 1 > 1"),
    # What would make a validator raise, or crash.
    ({"letter": "\ud800", "name": "\udc00", "scores": {"\ud800": 1}, "set": ["\ud800", "\ud801"]}, None),
    ({"letter": "\ud800a"}, 'letter: must have a length of at most 1; found "\\ud800a"'),
    ({"note": b"a"}, "note: must be a string or null, not bytes"),
    ({"ratio": float("nan")}, "ratio: must be a number, not NaN"),
    ({"count": 10**300}, None),
    ({"count": 10**5000}, "holds a number that is too large for a double"),
    ({"count": -(10**400)}, "count: must be at least 0; found -1" + "0" * 57 + "…"),
    ({"note": 10**5000}, "note: must be a string or null, not an integer"),
    ({"unknown": DEEP_LIST}, "nests more than 100 levels deep"),
    ({"count": DEEP_LIST}, "count: must be an integer, not an array"),
    ({"set": [DEEP_LIST, DEEP_LIST]}, "nests more than 100 levels deep"),
    ({"block": nested(40, in_list, TEXT)}, None),
    ({"block": nested(50_000, in_list, TEXT)}, "nests more than 100 levels deep"),
    (
        {"chain": nested(60, lambda inner: {"a": 1, "next": inner}, {})},
        "chain" + ".next" * 60 + ".a: is required",
    ),
]


@pytest.mark.parametrize("case", range(len(VERDICTS)))
def test_verdicts(judge, case):
    fields, verdict = VERDICTS[case]
    assert judge.frame("server", {"type": "show", **fields}) == verdict


@pytest.mark.parametrize(
    ("sender", "frame", "verdict"),
    [
        ("server", [], "a frame must be an object, not []"),
        ("server", {}, "type: is required"),
        ("server", {"type": "shoe"}, 'type: "shoe" is not an event; did you mean `show`?'),
        ("client", {"type": "show"}, 'type: "show" is not a command'),
        ("client", {"type": "\x1b[2J"}, 'type: "\\u001b[2J" is not a command'),
    ],
)
def test_tags(judge, sender, frame, verdict):
    assert judge.frame(sender, frame) == verdict


def test_a_jsonrpc_response_has_a_result_or_an_error(tmp_path):
    judge = Judge(spec_of(tmp_path, "transport: {envelope: jsonrpc}\ncommands: {ask: {result: any}}"))
    head, error = {"jsonrpc": "2.0", "id": 1}, {"code": 1, "message": "no"}
    assert judge.frame("server", head | {"result": None}) is None
    assert judge.frame("server", head | {"id": None, "error": error}) is None
    assert judge.frame("server", head | {"error": {"code": 1}}) == "error.message: is required"
    assert judge.frame("server", head | {"result": 1, "error": error})
    assert judge.frame("client", {"jsonrpc": "2.0", "method": "ask"}) == "id: is required"
