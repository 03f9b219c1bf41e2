"""The journal as a client meets it. The spec's rules cover the rest."""

import asyncio
import json
import sqlite3
from contextlib import closing
from typing import get_args

import pytest
from pydantic import TypeAdapter

import sessionwire_protocol as wire
from sessionwire_protocol.client import Client
from sessionwire_server.journal import queries
from tests.journal.user import note
from tests.manual import blocks

MIB = 1024 * 1024


def nested(levels):
    return json.loads("[" * levels + "]" * levels)


def test_there_are_44_known_types():
    assert len(get_args(get_args(wire.JournalTypedEvent)[0])) == 44


@pytest.mark.parametrize(
    "payload",
    [None, "", [], {"ns": 1798185508429000001, "big": 1e300, "half": "\ud83d", "nul": "\0"}, nested(64)],
)
def test_a_payload_comes_back_as_it_was_sent(user, payload):
    [stored] = user.append(note(payload))
    assert stored["payload"] == payload
    assert user.call("get", event_id=stored["event_id"])["events"] == [stored]
    assert stored.keys().isdisjoint({"caused_by", "correlation_id", "thread_id", "idempotency_key"})


@pytest.mark.parametrize(
    ("code", "events", "index", "says"),
    [
        ("invalid_payload", [note({"content": 1}, type="USER_MESSAGE")], 1, "USER_MESSAGE: payload.content"),
        ("invalid_payload", [note(None, type="RUNTIME_ERROR")], 1, "RUNTIME_ERROR: payload"),
        ("invalid_payload", [note(nested(65))], 1, "64 levels"),
        ("too_large", [note("x" * (MIB - 1))], 1, "1048576 bytes"),
        ("too_large", [note("x" * (MIB - 2))] * 4, None, "4194304 bytes"),
        ("duplicate_event", [note(event_id="twice")] * 2, 2, "twice"),
    ],
)
def test_a_refused_batch_names_its_fault_and_stores_nothing(user, code, events, index, says):
    size = user.size()
    error = user.call("append_batch", events=[note(), *events])
    assert (error["code"], error.get("index")) == (code, index)
    assert says in error["message"]
    assert user.size() == size


@pytest.mark.parametrize(
    "fields", [{"sequence": 1}, {"causedby": "x"}, {"thread_id": ""}, {"type": "a\0"}, {"timestamp": 2**63}]
)
def test_an_event_of_the_wrong_shape_gets_a_failed_response_that_names_the_field(user, fields):
    size = user.size()
    assert f"event.{next(iter(fields))}" in user.refused("journal.append", event=note(**fields))
    assert user.size() == size


@pytest.mark.parametrize("payload", ["1e999", "9" * 5000, "[" * 900 + "]" * 900])
def test_a_payload_that_json_readers_cannot_hold_is_refused(user, payload):
    size = user.size()
    user.socket.send(
        json.dumps({"type": "journal.append", "id": "x", "event": note("@")}).replace('"@"', payload)
    )
    refusal = user.until("response", id="x")
    assert not refusal["success"]
    assert "internal" not in refusal["error"]
    assert user.size() == size


def test_known_keys_cannot_ask_for_an_answer_of_any_size(user):
    user.append(note("x" * (MIB - 2), idempotency_key="large"))
    size = user.size()
    assert (
        user.call("append_batch", events=[note(), *[note(idempotency_key="large")] * 9])["code"]
        == "too_large"
    )
    assert user.size() == size


def test_the_events_of_a_subagent_cannot_be_forged(user):
    user.attach()
    user.turn("/subagent")
    [call] = user.all("tool_result")
    thread = f"{user.session_id}.{call['callId']}"
    real = user.call("query", thread_id=thread)["events"][-1]["event_id"]
    size = user.size()
    for field, value in ("thread_id", thread), ("thread_id", f"{thread}.x"), ("caused_by", real):
        error = user.call("append", event=note(**{field: value}))
        assert (error["code"], field in error["message"]) == ("session_owned", True)
    assert user.size() == size
    assert user.append(note(thread_id=f"{user.session_id}-notes"))


def test_a_session_cannot_take_over_a_clients_thread(user, monkeypatch):
    user.append(note(thread_id="taken"))
    size = user.size()
    monkeypatch.setattr("sessionwire_server.sessions.registry.new_id", lambda: "taken")
    assert "already has a thread taken" in user.refused("attach", protocolVersion=1)
    assert "unknown session" in user.refused("attach", protocolVersion=1, sessionId="taken")
    assert user.size() == size


def test_too_many_descendants(user, monkeypatch):
    monkeypatch.setattr(queries, "MAX_DESCENDANTS", 2)
    stored = user.append(note(event_id="busy"), *[note(caused_by="busy")] * 3)
    assert user.call("query", caused_by="busy")["code"] == "too_many_descendants"
    assert (
        user.call("query", caused_by="busy", before_sequence=stored[3]["sequence"])["events"] == stored[1:3]
    )


def test_a_refused_subscription_leaves_the_others_as_they_were(user):
    assert user.call("subscribe", after="nothing")["code"] == "unknown_event"
    ids = [user.call("subscribe", thread_id="many")["id"] for _ in range(16)]
    assert user.call("subscribe")["code"] == "too_many_subscriptions"
    user.send("journal.subscribe", id=ids[0], thread_id="other")
    assert user.until("journal.error")["code"] == "already_subscribed"
    stored = user.append(note(thread_id="many"))
    while not all(map(user.delivered, ids)):
        user.receive()
    assert [user.delivered(each) for each in ids] == [stored] * 16


def test_a_store_that_fails_says_so_and_keeps_nothing(server, user):
    size = user.size()
    with closing(sqlite3.connect(server.store, isolation_level=None)) as store:
        store.execute(
            "CREATE TRIGGER disk_full BEFORE INSERT ON events WHEN new.type = 'LAST' "
            "BEGIN SELECT raise(FAIL, 'disk full'); END"
        )
    assert user.call("append_batch", events=[note(), note(type="LAST")])["code"] == "store_failed"
    assert user.size() == size


def test_every_read_is_cut_by_bytes(user):
    big = [
        note("x" * 400_000, event_id=f"big{n}", caused_by=f"big{n - 1}", thread_id="big") for n in range(3)
    ]
    stored = user.append(*big)
    for name, fields, wanted in (
        ("query", {"thread_id": "big"}, stored[:2]),
        ("latest", {"count": 3}, stored[1:]),
        ("causal_chain", {"event_id": "big2"}, stored[1:]),
    ):
        page = user.call(name, **fields)
        assert (page["events"], page["more"]) == (wanted, True)


def test_a_query_without_a_limit_gets_a_whole_page(user):
    stored = user.append(*[note(thread_id="long")] * 1000) + user.append(note(thread_id="long"))
    page = user.call("query", thread_id="long")
    assert (page["events"], page["more"]) == (stored[:1000], True)


def test_the_generated_client_hears_of_a_refusal_by_core(server, monkeypatch):
    monkeypatch.setattr("sessionwire_server.surfaces.core.decoding.MAX_DEPTH", 1)

    async def ask():
        async with Client(server.url) as client:
            return await client.journal_append(event=wire.JournalInput(**note()))

    assert asyncio.run(ask()).success is False


def test_an_event_that_was_read_can_be_given_its_type(user):
    [stored] = user.append(note({"intent_event_id": "i", "extra": 1}, type="USER_APPROVAL"))
    typed = TypeAdapter(wire.JournalTypedEvent).validate_python(wire.JournalEvent(**stored).model_dump())
    assert (typed.payload.intent_event_id, typed.payload.model_extra) == ("i", {"extra": 1})


def test_the_manuals_example(server, capsys):
    [example] = blocks("journal.md", "python")
    scope = {}
    exec(example, scope)
    asyncio.run(asyncio.wait_for(scope["why"](server.url), 60))
    assert capsys.readouterr().out == blocks("journal.md", "text")[0]
