"""A session's agent as a member."""

import asyncio

import pytest

from sessionwire_server.agents import ScriptedAgent, Text
from sessionwire_server.channel.answering import CUT_MARK
from tests.channel.room import MEMBERS, Room
from tests.review.obedient import serving
from tests.server.running import start_server, wait_until


class Member:
    """The last line of a prompt says what to do."""

    info = ScriptedAgent.info

    def __init__(self):
        self.prompts = []

    async def step(self, step):
        self.prompts.append(step.prompt.text)
        order = step.prompt.text.splitlines()[-1]
        if order == "fail":
            raise RuntimeError("no model")
        yield Text("é" * 40_000 if order == "ramble" else f"re {order}")
        if order == "hold":
            await asyncio.Future()


AGENT = Member()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("agents"), AGENT) as running:
        yield running


def with_agents(server, *names, **fields):
    clients = [server.attach() for _ in names]
    seats = [
        {"name": n, "can": "speak", "session": c.session_id} for n, c in zip(names, clients, strict=True)
    ]
    return Room(server, [*MEMBERS, *seats], **fields), clients[0]


def test_every_way_that_a_turn_ends_finishes_its_message(server):
    room, session = with_agents(server, "bot")
    asked = [room.say(text) for text in ("/plain", "fail", "ramble", "hold")]
    session.until("text_delta", delta="re hold")
    session.do("cancel", sessionId=session.session_id)
    room.through(8)
    texts, notes, answers = zip(*room.said_by("bot"), strict=True)
    assert (list(answers), notes) == (asked, (False, True, False, True))
    assert texts[:2] == ("re /plain", "the agent's turn failed: no model")
    assert texts[2] == "é" * ((65536 - len(CUT_MARK)) // 2) + CUT_MARK
    assert texts[3] == "the agent's turn was cancelled"
    assert session.said[0] == 'From "ana" (unverified):\n/plain'


def test_it_waits_for_a_busy_session_and_posts_nothing_of_that_turn(server):
    room, session = with_agents(server, "bot")
    session.say("hold")
    asked = room.say("hello", "bo")
    assert session.do("cancel", sessionId=session.session_id)["restored"] == []
    room.through(2)
    assert room.said_by("bot") == [("re hello", False, asked)]


def test_an_answer_that_does_not_fit_becomes_a_reserved_note(server):
    room, _ = with_agents(server, "bot", maxBytes=4000)
    asked = room.say("ramble")
    room.through(2)
    assert room.said_by("bot") == [("the agent's answer could not be kept", True, asked)]


def test_two_agents_stop_until_a_person_speaks(server):
    room, _ = with_agents(server, "one", "two")
    room.say("go")
    room.through(11)  # each answers the person, and each of 8 answers is answered
    asked = room.say("stop")
    for name in ("one", "two"):  # they answer in order, so nothing earlier is still to come
        wait_until(lambda name=name: asked in [answers for *_, answers in room.said_by(name)])
    earlier = {message["id"] for message in room.messages[:11]}
    assert len([message for message in room.messages if message.get("answers") in earlier]) == 10


def test_each_message_is_answered_once_across_a_kill(tmp_path):
    with start_server(tmp_path) as first:
        room, session = with_agents(first, "bot")
        asked = [room.say("one")]
        room.through(2)
        session.until_idle()
        session.do("watch_permissions", sessionId=session.session_id)
        session.say("/permission This keeps the session busy.")
        session.until("permission_request")
        asked += [room.say("two"), room.say("three")]
    with serving(tmp_path, agent := Member()) as second:
        room = Room(second, channel=room.id)
        room.through(6)
        asked += [room.say("hold"), room.say("four")]
        wait_until(lambda: len(agent.prompts) == 3)
    with serving(tmp_path, agent) as third:
        room = Room(third, channel=room.id)
        room.through(10)
        said = room.said_by("bot")
    assert [answers for *_, answers in said] == asked
    assert said[3][:2] == ("the agent's turn was interrupted", True)
    assert [prompt.splitlines()[-1] for prompt in agent.prompts] == ["two", "three", "hold", "four"]
