"""Both clients on each socket transport, against a server that misbehaves on request."""

import asyncio
import json

import pytest
from pydantic import ValidationError

from tests.clients import relay
from tests.clients.building import python_package, run, script, typescript_package


@pytest.fixture(scope="module", params=relay.TRANSPORTS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def wire(kind, tmp_path_factory):
    return python_package(relay.spec_for(kind), tmp_path_factory.mktemp("relay"))


@pytest.fixture
def address(kind, wire):
    with relay.serving(kind, wire) as address:
        yield address


@pytest.fixture
def play(wire, address):
    async def play(scenario, **options):
        async with wire.client.Client(address, **{"reconnect": lambda attempt: 0} | options) as client:
            await scenario(client)

    return lambda *scenario, **options: run(play(*scenario, **options))


async def lines(client, count):
    return [f"{(line := await anext(client)).job}{line.n}" for _ in range(count)]


def test_typescript(kind, address, tmp_path):
    place = {"host": address[0], "port": address[1]} if kind == "tcp" else address
    package = typescript_package(relay.spec_for(kind), tmp_path)
    assert script(package, "relay.mjs", json.dumps(place)) == "done\n"


def test_each_stream_is_resumed_after_the_handshake_and_nothing_is_sent_twice(wire, play):
    async def scenario(client):
        for job in "abc":
            await client.print(job=job, text="x")
            await client.follow(job=job, after=0)
        await client.print(job="b", text="x")
        assert not (await client.follow(job="unknown", after=0)).ok
        client.forget_stream("output", "c")
        await client.history()
        with pytest.raises(wire.client.ConnectionLost, match="not sent again") as lost:
            await client.drop(code=4000)
        assert lost.value.sent
        sent = (await client.history()).commands
        assert [(one["type"], one.get("job"), one.get("after")) for one in sent] == [
            ("drop", None, None),
            ("login", None, None),
            ("follow", "a", 10),
            ("follow", "b", 20),
        ]
        assert await lines(client, 5) == ["a10", "b10", "c10", "b20", "a20"]
        assert (await anext(client)).type == "result"
        assert await lines(client, 1) == ["b30"]

    play(scenario, handshake=lambda client: client.login())


def test_a_refused_resume_is_raised_in_its_turn(wire, play):
    async def scenario(client):
        await client.print(job="a", text="x")
        await client.follow(job="a", after=0)
        await client.erase(job="a")
        with pytest.raises(wire.client.ConnectionLost):
            await client.drop(code=4000)
        assert await lines(client, 1) == ["a10"]
        with pytest.raises(wire.client.ClientError, match="refused to resume `output`"):
            await anext(client)
        assert (await client.login()).ok

    play(scenario)


def test_a_late_reply_is_not_taken_for_the_next(play):
    async def scenario(client):
        with pytest.raises(TimeoutError, match="`take` got no reply"):
            await client.take(value="late", timeout=0.02)
        assert await client.take(value="unanswered", silent=True) is None
        value = {"long": "é😀" * 50_000, "numbers": [0, -1, 2**40, 1.5, 0.1], "none": None}
        assert (await client.take(value=value)).value == value

    play(scenario)


def test_the_servers_requests_are_answered(wire, play):
    async def answer(request):
        if request.question == "bad":
            raise KeyError("no idea")
        return wire.AnswerCommand(question="", text="yes")

    async def scenario(client):
        await client.echo(frames=[{"type": "question", "question": "q"}, {"type": "ping"}])
        assert [(await anext(client)).value for _ in range(2)] == ["q: yes", "pong"]
        await client.echo(frames=[{"type": "question", "question": "bad"}])
        with pytest.raises(KeyError, match="no idea"):
            await anext(client)

    play(scenario, answers={"question": answer})


def test_bad_frames_are_raised_and_unknown_ones_skipped(play):
    async def scenario(client):
        good = {"type": "question", "question": "q"}
        await client.echo(frames=[{"type": "lines", "items": [{"type": "new"}, {"type": "line"}, good]}, 7])
        with pytest.raises(ValidationError, match="job"):
            await anext(client)
        assert (await anext(client)).question == "q"
        with pytest.raises(ValidationError):
            await anext(client)
        with pytest.raises(ValidationError, match="ok"):
            await client.echo(id=99, frames=[{"type": "result", "id": 99}])

    play(scenario)


def test_giving_up_ends_the_client(wire, play):
    async def scenario(client):
        for _ in range(3):
            with pytest.raises(wire.client.ConnectionLost):
                await client.drop(code=4000)
        with pytest.raises(wire.client.ConnectionLost):
            await anext(client)

    attempts = []
    play(scenario, reconnect=lambda attempt: attempts.append(attempt) or (0 if len(attempts) < 3 else None))
    assert len(attempts) == 3


def test_closing_fails_what_is_in_flight_and_ends_the_events(wire, play):
    async def scenario(client):
        waiting = asyncio.create_task(client.take(value=1))
        await asyncio.sleep(0)
        await client.login()
        await client.close()
        with pytest.raises(wire.client.ConnectionLost, match="the client is closed"):
            await waiting
        assert [event async for event in client] == []

    play(scenario)


def test_a_failed_handshake_is_raised_by_connect(play):
    async def handshake(client):
        raise PermissionError("wrong password")

    with pytest.raises(PermissionError, match="wrong password"):
        play(None, handshake=handshake)
