"""Refusals, limits and the log, over the WebSocket."""

import json
from typing import get_args

import pytest

import sessionwire_protocol as wire
from sessionwire_server.channel import store
from tests.channel.room import MEMBERS, Room, ask

AGENT = {"name": "bot", "can": "speak"}


def line_size(message):
    return len(json.dumps(message, ensure_ascii=False, separators=(",", ":")).encode()) + 1


def state(room):
    return room.ask("channel.get") | {"id": ""}, ask(room.client, "journal.head")["size"]


def test_every_error_changes_nothing(server, monkeypatch):
    room = Room(server, [*MEMBERS, AGENT | {"session": server.attach().session_id}], maxBytes=400)
    others = [ask(room.client, "channel.open", org="t", members=MEMBERS)["channel"] for _ in range(16)]
    for other in others[:15]:
        room.ask("channel.follow", channel=other, after=0)
    before, big = state(room), "😀" * 16384 + "."
    answers = {
        "duplicate_member": ask(room.client, "channel.open", org="t", members=[AGENT, AGENT]),
        "unknown_session": ask(room.client, "channel.open", org="t", members=[AGENT | {"session": "no"}]),
        "too_many_followed": room.ask("channel.follow", channel=others[15], after=0),
        "unknown_channel": room.post(big, "nobody", channel="t.channel.ch-0"),
        "not_member": room.post(big, "nobody"),
        "listen_only": room.post(big, "cy"),
        "session_owned": room.post(big, "bot"),
        "message_too_large": room.post(big),
        "channel_full": room.post(big[:-1]),
    }
    append = store.append
    monkeypatch.setattr(store, "append", lambda sql, *rest: (append(sql, *rest), sql.execute("broken")))
    answers["store_failed"] = room.post("hello")
    assert [answer["code"] for answer in answers.values()] == list(answers)
    assert set(answers) == set(get_args(wire.ChannelErrorCode))
    assert state(room) == before
    assert room.ask("channel.follow", after=0)["type"] == "channel.following"


@pytest.mark.parametrize(
    ("command", "fields", "cause"),
    [
        ("channel.open", {"org": "a/b", "members": MEMBERS}, "org"),
        ("channel.open", {"org": "t\n", "members": MEMBERS}, "org"),
        ("channel.open", {"org": "t", "members": []}, "members"),
        ("channel.open", {"org": "t", "members": [AGENT] * 101}, "members"),
        ("channel.open", {"org": "t", "members": [AGENT | {"unverified": False}]}, "unverified"),
        ("channel.open", {"org": "t", "members": [MEMBERS[2] | {"session": "s"}]}, "able to speak"),
        ("channel.open", {"org": "t", "members": MEMBERS, "maxBytes": 2**26 + 1}, "maxBytes"),
        ("channel.post", {"from": "ana", "text": "", "reserved": True}, "only a note"),
        ("channel.post", {"from": "ana", "text": "", "answers": "x" * 65}, "answers"),
        ("channel.follow", {"after": -1}, "after"),
    ],
)
def test_a_bad_shape_is_named_and_changes_nothing(room, command, fields, cause):
    before = state(room)
    assert cause in room.ask(command, **fields)["error"]
    assert state(room) == before


def test_capacity_and_reserve_are_exact_to_the_byte(server, room):
    overhead = line_size(room.post("", note=True)["message"])
    small = Room(server, maxBytes=8000)
    text = "é\n" * 100 + "x" * (7000 - 400 - overhead)
    assert small.post(text + "x", note=True)["code"] == "channel_full"
    small.say(text, note=True)
    assert small.post("")["code"] == "channel_full"
    assert small.post("x" * (1001 - overhead), note=True, reserved=True)["code"] == "channel_full"
    small.say("x" * (1000 - overhead), note=True, reserved=True)
    assert small.ask("channel.get")["keptBytes"] == sum(map(line_size, small.messages)) == 8000


def test_the_journal_has_the_messages_and_its_clients_cannot_add_one(room):
    room.say("real \x00")
    [stored] = ask(room.client, "journal.query", thread_id=room.id, types=["CHANNEL_MESSAGE"])["events"]
    assert [stored["payload"]] == room.messages
    forged = {name: stored[name] for name in ("type", "actor_id", "thread_id", "payload")}
    ask(room.client, "journal.append", event=forged)
    room.say("next")
    assert [message["text"] for message in room.messages] == ["real \x00", "next"]


def test_writers_at_once_give_every_reader_one_order(server, room):
    writers = [server.connect(), server.connect()]
    for number in range(40):
        fields = {"channel": room.id, "from": "ana", "text": f"{number} " * 5000}
        writers[number % 2].send("channel.post", **fields)
    late = Room(server, channel=room.id)
    assert late.through(40) == room.through(40)
    assert [event["seq"] for event in late.client.all("channel.message")] == list(range(1, 41))
