"""Freedoms that the spec leaves to any server."""

import json
import random
import re

from tests.detection.agents import Heedless, Instant, Slow
from tests.detection.change import spec
from tests.detection.tap import DURABLE
from tests.detection.variants.table import add, variant

STRIDE, OFFSET = 7, 3

add("reference")
add("instant_turns", agent=Instant)
add("slow_turns", agent=Slow)
stranger = add("stranger", agent=Heedless, options={"allow": ["spends", "disrupts"]})


@stranger.on(http=".well-known")
def _no_discovery(exchange):
    exchange.answer(404, "not found", "text/plain")


core_alone = add("core_alone")


@core_alone.on(http=".well-known")
def _offers_core_alone(exchange):
    exchange.answer(200, json.loads(exchange.body) | {"capabilities": ["core"], "endpoints": {"core": "/"}})


@core_alone.on(command="*")
def _knows_no_other_command(link, frame):
    command = spec().commands.get(frame["type"])
    if command and command.capability != "core":
        frame["type"] = "unknown"


no_journal = add("no_journal")


@no_journal.on(http=".well-known")
def _offers_no_journal(exchange):
    exchange.answer(200, json.loads(exchange.body) | {"capabilities": ["core", "rpc", "review"]})


@variant(command="attach watch_subagent", event="*")
def gaps_in_seq(link, frame):
    if isinstance(frame.get("fromSeq"), int) and frame["fromSeq"] > 0:
        frame["fromSeq"] = max(frame["fromSeq"] - OFFSET, 0) // STRIDE
    if frame["type"] == "attached" and frame["head"]:
        frame["head"] = frame["head"] * STRIDE + OFFSET
    for event in frame["events"] if frame["type"] == "subagent_events" else [frame]:
        if "seq" in event and event["type"] in DURABLE:  # A channel has no gaps.
            event["seq"] = event["seq"] * STRIDE + OFFSET


@variant(event="response")
def responses_out_of_order(link, frame):
    if "protocol version" in frame.get("error", ""):
        return None  # The close follows at once.
    link.soon(random.Random(len(link.commands)).choice([0, 0.01, 0.04]), link.emit, frame)
    return []


@variant(event="*")
def extra_fields(link, frame):
    for record in (frame, *(value for value in frame.values() if isinstance(value, dict))):
        record["x-trace"] = {"at": [random.random(), None]}


@variant(event="response error")
def other_words_for_errors(link, frame):
    for name in frame.keys() & {"error", "message"}:
        frame[name] = "".join(re.findall("^not_pending|^option_not_offered", frame[name])) or "no"


@variant(event="text_delta thinking_delta")
def no_deltas(link, frame):
    return []


@variant(event="replay")
def durable_events_sent_bare(link, frame):
    return None if link.replaying else frame["events"]
