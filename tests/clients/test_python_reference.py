"""The generated Python client, against the reference server."""

import asyncio
import subprocess
import sys

import pytest
from pydantic import ValidationError
from websockets.asyncio.client import ClientConnection

import sessionwire_protocol as wire
from sessionwire_protocol.client import Client, ConnectionLost, File, HttpClient, StatusError
from tests.clients.building import run
from tests.server.running import start_server as start

DURABLE = wire.MessageEvent | wire.ToolResultEvent | wire.NoticeEvent


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with start(tmp_path_factory.mktemp("server"), "--token", "sesame") as server:
        yield server.url, {"authorization": "Bearer sesame"}


async def until(client, wanted, history=None):
    async for event in client:
        if history is not None and isinstance(event, DURABLE):
            history.append(event)
        if wanted(event):
            return event
    raise AssertionError("the events ended")


async def begin(client):
    assert (await client.attach(from_seq=0)).success
    return (await until(client, lambda event: event.type == "attached")).session_id


def answers(text):
    return lambda event: event.type == "message" and event.role == "assistant" and text in event.text


async def replay(url, session, last, **options):
    async with Client(url, **options) as fresh:
        await fresh.attach(session_id=session, from_seq=0)
        await until(fresh, lambda event: event == last, history := [])
    return history


def test_history_survives_a_kill_in_the_middle_of_a_turn(start_server):
    server = start_server()

    async def scenario():
        history, handshakes = [], []

        async def handshake(client):
            handshakes.append((await client.list_models()).success)

        async with Client(server.url, handshake=handshake, reconnect=lambda attempt: 0.05) as client:
            session = await begin(client)
            await client.user_message(session_id=session, text="first")
            await until(client, answers("first"), history)
            await client.user_message(session_id=session, text="/long")
            await until(client, lambda event: event.type == "text_delta", history)
            server.kill()
            await asyncio.to_thread(start_server, "--port", server.port)
            await until(client, lambda event: event.type == "attached", history)
            await client.user_message(session_id=session, text="last")
            last = await until(client, answers("last"), history)
        assert handshakes == [True, True]
        assert [event.text for event in history if getattr(event, "role", "") == "user"] == [
            "first",
            "/long",
            "last",
        ]
        assert history == await replay(server.url, session, last)

    run(scenario())


def test_a_protocol_mismatch_is_not_retried(shared, monkeypatch):
    url, headers = shared
    retries = []

    send = ClientConnection.send

    def from_the_future(socket, frame):
        return send(socket, frame.replace('"protocolVersion":1', '"protocolVersion":2'))

    monkeypatch.setattr(ClientConnection, "send", from_the_future)

    async def scenario():
        async with Client(
            url, headers=headers, reconnect=lambda attempt: retries.append(attempt) or 0
        ) as client:
            assert not (await client.attach(from_seq=0)).success
            with pytest.raises(ConnectionLost) as lost:
                await until(client, lambda event: False)
            with pytest.raises(ConnectionLost, match="4001") as later:
                await client.list_models()
        assert (lost.value.code, later.value.sent, retries) == (4001, False, [])

    run(scenario())


def test_a_reader_that_falls_behind_is_disconnected_and_loses_nothing(shared):
    url, headers = shared

    async def scenario():
        async with (
            Client(url, headers=headers) as talker,
            Client(url, headers=headers, max_buffer=2000, reconnect=lambda attempt: 0) as slow,
        ):
            session = await begin(talker)
            await slow.attach(session_id=session, from_seq=0)
            for text, more in ("the start", "x" * 2000), ("the end", ""):
                await talker.user_message(session_id=session, text=text + more)
                last = await until(talker, answers(text))
            with pytest.raises(ConnectionLost, match="2000 bytes of events are unread"):
                await slow.list_models()
            await until(slow, lambda event: event == last, history := [])
        assert history == await replay(url, session, last, headers=headers)

    run(scenario())


def test_a_command_that_the_spec_refuses_is_not_sent(shared):
    async def scenario():
        async with Client(shared[0], headers=shared[1]) as client:
            with pytest.raises(ValidationError, match="fromSeq"):
                await client.attach(from_seq=-1)
            with pytest.raises(ValueError, match="the protocol allows 16777216"):
                await client.user_message(session_id="s", text="x" * 2**24)
            assert (await client.list_models(id="mine")).id == "mine"

    run(scenario())


def test_a_refused_token_is_a_clear_error(shared):
    with pytest.raises(StatusError, match=r"401.*Bearer"):
        run(Client(shared[0]).connect())


def test_contracts(shared):
    async def scenario():
        async with HttpClient(shared[0], headers=shared[1]) as http, HttpClient(shared[0]) as stranger:
            upload = await http.upload(session="s-1", file=File("a b.txt", b"\0\xff", "text/plain"))
            assert (upload.status, upload.body.mime_type) == (200, "text/plain")
            fetched = await http.attachment(session="s-1", id=upload.body.id)
            assert fetched.body == b"\0\xff"
            assert "cache-control" in fetched.headers
            assert (await http.attachment(session="s-1", id="no?such#file")).status == 404
            assert isinstance((await stranger.discovery()).body, wire.HttpError)
            with pytest.raises(ValueError, match="part of a path"):
                await http.attachment(session="..", id="health")
            with pytest.raises(ValidationError, match="name"):
                await http.image(name="cat.png")
        async with HttpClient(f"{shared[0]}elsewhere", headers=shared[1]) as http:
            with pytest.raises(StatusError, match="404"):
                await http.health()

    run(scenario())


def test_models_and_handler_load_nothing_of_the_client():
    script = "import sys, sessionwire_protocol.handler; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "sessionwire_protocol.models" in loaded
    assert not loaded & {"httpx", "websockets", "cbor2", "sessionwire", "sessionwire_protocol._client"}
