"""The graphql-transport-ws spec against recordings: lawful races pass, and each fault breaks its own rule."""

import json

import pytest

from sessionwire.spec import load
from sessionwire_conformance import Options, verify
from tests.peers.launch import GRAPHQL

QUERY, SLOW, COUNT, ENDLESS = (GRAPHQL[name] for name in ("query", "slow_query", "subscription", "endless"))
INVALID = "{ noSuchField_ }"
PROBE = "{ mark_1x: __typename }"
WITH_VARIABLES = (
    "query ($show: Boolean = false) { mark_1x: __typename shown: __typename @include(if: $show) }"
)
WITH_NAMES = "query First { mark_1x: __typename First: __typename } query Second { mark_1x: a Second: a }"
HELLO, TICK, MARK = {"hello": "world"}, {"forever": 1}, {"mark_1x": "Query"}
ERRORS = [{"message": "No."}]


def start(query, id="1", **payload):
    return {"dir": "send", "frame": {"type": "subscribe", "id": id, "payload": {"query": query, **payload}}}


def stop(id="1"):
    return {"dir": "send", "frame": {"type": "complete", "id": id}}


def result(data, id="1"):
    return {"dir": "recv", "frame": {"type": "next", "id": id, "payload": {"data": data}}}


def done(id="1"):
    return {"dir": "recv", "frame": {"type": "complete", "id": id}}


def error(errors=ERRORS):
    return {"dir": "recv", "frame": {"type": "error", "id": "1", "payload": errors}}


def close(code, reason=""):
    return {"dir": "recv", "close": {"code": code, "reason": reason}}


def counted(*numbers):
    return [start(COUNT), *(result({"count": number}) for number in numbers), done()]


OPENING = [
    {"dir": "send", "frame": {"type": "connection_init"}},
    {"dir": "recv", "frame": {"type": "connection_ack"}},
]
PING, PONG = {"dir": "send", "frame": {"type": "ping"}}, {"dir": "recv", "frame": {"type": "pong"}}
ANOTHER_QUERY = [start(QUERY, "2"), result(HELLO, "2"), done("2")]
CROWD = [start(ENDLESS, f"other {number}") for number in range(10)]
EXISTS = close(4409, "Subscriber for 1 already exists")
REFUSED_IN_A_RESULT = {"dir": "recv", "frame": {"type": "next", "id": "1", "payload": {"errors": ERRORS}}}

LAWFUL = {
    "results in flight": [start(ENDLESS), stop(), result(TICK), result(TICK), done()],
    "a heartbeat proves nothing": [start(ENDLESS), stop(), PING, PONG, result(TICK), result(TICK)],
    "one result slips out": [start(ENDLESS), stop(), *ANOTHER_QUERY, result(TICK)],
    "reuse with an ending in flight": [
        *(start(QUERY), stop(), start(PROBE)),
        *(result(HELLO), done(), result(MARK), done()),
    ],
    "a stale ending frees no id": [start(QUERY), stop(), start(SLOW), done(), start(QUERY), EXISTS],
    "a stale ending ends no stream": [start(QUERY), stop(), start(ENDLESS), done(), result(TICK)],
    "reuse just after the end": [start(QUERY), start(QUERY), *[result(HELLO), done()] * 2],
    "a probe is refused": [start(PROBE), error()],
    "a probe is refused after reuse": [start(QUERY), stop(), start(PROBE), REFUSED_IN_A_RESULT, done()],
    "errors in a result": [start(INVALID), REFUSED_IN_A_RESULT, done()],
    "a stream stopped while it owes a result": [start(ENDLESS), PING, PONG, stop()],
    "a limit on operations": [
        *CROWD,
        *(entry for query in (QUERY, SLOW, COUNT, ENDLESS) for entry in (start(query), error())),
    ],
    "results in order": counted(1, 2, 3) * 2,
}
FAULTY = [
    ("operation.single_result", [start(QUERY), result(HELLO), result(HELLO), done()]),
    ("operation.single_result", [start(QUERY), result(HELLO)]),
    ("operation.single_result", [start(QUERY), error()]),
    ("operation.single_result", [start(ENDLESS), stop(), *ANOTHER_QUERY, start(QUERY), done()]),
    ("operation.slow_result", [start(SLOW), done()]),
    ("operation.stream_ends", counted(1, 2, 3)[:-1]),
    ("operation.stream_yields operation.results_in_order", counted()),
    ("operation.results_in_order", counted(1, 3, 2)),
    ("operation.invalid", [start(INVALID), done()]),
    ("operation.error_says_why", [start(INVALID), error([])]),
    ("operation.lifecycle", [start(INVALID), error(), done()]),
    ("operation.lifecycle", [start(QUERY), stop(), start(PROBE), result(MARK), done(), done()]),
    ("operation.reused_id_runs", [start(QUERY), stop(), start(PROBE), result(HELLO), done()]),
    ("operation.own_results", [start(QUERY), result(TICK), done()]),
    ("operation.has_data", [start(QUERY), result({}), done()]),
    ("operation.variables", [start(WITH_VARIABLES, variables={"show": True}), result(MARK), done()]),
    ("operation.variables", [start(WITH_VARIABLES), result(MARK | {"shown": "Query"}), done()]),
    ("operation.name", [start(WITH_NAMES, operationName="Second"), result(MARK | {"First": "Q"}), done()]),
    ("operation.not_cut_short", [start(ENDLESS), result(TICK), done()]),
    ("operation.not_cut_short", [*CROWD, start(ENDLESS), result(TICK), error()]),
    ("operation.keeps_yielding", [start(ENDLESS), start(ENDLESS, "2"), PING, PONG, result(TICK)]),
    ("operation.stays_stopped", [start(ENDLESS), stop(), *ANOTHER_QUERY, result(TICK), result(TICK)]),
    ("connection.stays_open", [start(ENDLESS), stop(), start(QUERY), EXISTS]),
    ("connection.close_reasons", [start(QUERY), start(QUERY), close(4409, "Taken")]),
]


@pytest.fixture(scope="module")
def spec():
    return load("graphql-transport-ws")


def failed(spec, folder, entries):
    lines = [{"t": place / 1000, **entry} for place, entry in enumerate(OPENING + entries)]
    if "close" not in entries[-1]:
        lines.append({"t": 60, "dir": "send", "close": {"code": 1000, "reason": ""}})
    (folder / "trace.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    report = verify(spec, folder / "trace.jsonl", Options(params=GRAPHQL))
    return sorted(rule.id for rule in report.having("failed"))


@pytest.mark.parametrize("name", LAWFUL)
def test_a_lawful_race_passes(spec, tmp_path, name):
    assert failed(spec, tmp_path, LAWFUL[name]) == []


@pytest.mark.parametrize(("rules", "entries"), FAULTY)
def test_a_fault_breaks_its_rule_and_no_other(spec, tmp_path, rules, entries):
    assert failed(spec, tmp_path, entries) == sorted(rules.split())
