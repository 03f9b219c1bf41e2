"""Our framing and CBOR, against the codec of the published pi-protocol package."""

import json
import random
from pathlib import Path

import cbor2
import pytest

from sessionwire_server.agents import Text, Usage
from sessionwire_server.errors import Refusal
from sessionwire_server.surfaces.rpc.codec import loads
from tests import node
from tests.rpc.serving import serving
from tests.server.agents import FunctionAgent

EDGES = """
1b001fffffffffffff 1b0020000000000000 3b001ffffffffffffe 3b001fffffffffffff 1b0000000000000001
f93c00 fa3f800000 fb3ff8000000000000 fb7ff8000000000000 fb7ff0000000000000 fb8000000000000000
fb433fffffffffffff fb4340000000000000 c11a00000001 c24101 d9d9f7a0 9fff bfff 7fff 4100 0000 f818
62c328 63eda080 63efbbbf a2616101616102 a10101 a1f601 a18001 9b00000000ffffffff 7b00000000ffffffff
"""


def payloads():
    chance = random.Random(1)
    whole = cbor2.dumps({"type": "request", "é": [1, -300, 1.5, None, True, {"a": [], "b": {}}, 2**40]})
    yield from map(bytes.fromhex, EDGES.split())
    yield from (bytes([byte]) for byte in range(256))
    yield from (whole[:length] for length in range(len(whole) + 1))
    for depth in (63, 64, 65):
        yield from (outer * depth + inner for outer in (b"\x81", b"\xa1\x60") for inner in (b"\x00", b"\x80"))
    for _ in range(3000):
        at = chance.randrange(len(whole))
        yield whole[:at] + chance.randbytes(1) + whole[at + chance.randrange(2) :]


def verdict(payload):
    try:
        return {"value": loads(payload)}
    except Refusal:
        return None


async def step(step):
    yield Text(step.prompt.text)
    yield Usage(input_tokens=70_000, output_tokens=300, cost_usd=0.5)


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    entry = (
        node.install("@earendil-works/pi-server") / "node_modules/@earendil-works/pi-protocol/dist/index.js"
    )
    given = json.dumps([payload.hex() for payload in payloads()])
    with serving(tmp_path_factory.mktemp("rpc"), FunctionAgent(step)) as rpc:
        return json.loads(
            node.run("node", Path(__file__).with_name("codec.mjs"), entry, rpc.path, input=given)
        )


def test_both_accept_the_same_payloads_and_read_them_alike(theirs):
    pairs = list(zip(payloads(), theirs["verdicts"], strict=True))
    assert [payload.hex() for payload, expected in pairs if verdict(payload) != expected] == []
    assert 300 < sum(expected is not None for _, expected in pairs) < len(pairs) - 300


def test_their_codec_holds_a_conversation_and_would_have_written_the_same_bytes(theirs):
    _, created, _, prompted, listed, refused = (each["frame"] for each in theirs["heard"])
    assert all(each["sameBytes"] for each in theirs["heard"])
    message = prompted["result"]["value"]["finalMessage"]
    assert (message["content"][0]["text"], message["usage"]["cost"]["total"]) == ("é 🙂", 0.5)
    assert listed["result"] == [created["result"]]
    assert refused["error"]["code"] == "session_not_found"
