"""Frames that take the shortcut past ASGI arrive as the others do: whole, in order, and before a close."""

import asyncio
import json
from contextlib import asynccontextmanager
from unittest.mock import Mock

import pytest
import uvicorn
from uvicorn.server import ServerState
from websockets.client import ClientProtocol
from websockets.datastructures import Headers
from websockets.frames import Close as CloseFrame
from websockets.frames import Opcode
from websockets.uri import parse_uri

from sessionwire_protocol import TextDeltaEvent
from sessionwire_server import create_app
from sessionwire_server.sessions import projection
from sessionwire_server.surfaces import direct
from sessionwire_server.surfaces.outbox import CAPACITY


class Peer:
    """A client on a transport that keeps each write, and reads them with another implementation."""

    def __init__(self, app):
        self.client = ClientProtocol(parse_uri("ws://127.0.0.1/"), max_size=None)
        self.writes, self.frames, self.close = [], [], None
        self._written = asyncio.Event()
        self.transport = Mock(write=self._write, is_closing=lambda: False, get_extra_info={}.get)
        config = uvicorn.Config(app, log_config=None, ws_ping_interval=None, proxy_headers=False)
        self.server = direct.DirectProtocol(config, ServerState(), {})
        self.server.connection_made(self.transport)
        request = self.client.connect()
        request.headers = Headers(request.headers.items())  # in lower case, as uvicorn hands them over
        self.client.send_request(request)
        self.deliver()

    def _write(self, data):
        self.writes.append(data)
        self.client.receive_data(data)
        for event in self.client.events_received():
            match getattr(event, "opcode", None):
                case Opcode.TEXT:
                    self.frames.append(json.loads(event.data))
                case Opcode.CLOSE:
                    self.close = CloseFrame.parse(event.data).code
        self._written.set()

    def deliver(self):
        self.server.data_received(b"".join(self.client.data_to_send()))

    def write(self, type, id="a", **fields):
        self.client.send_text(json.dumps({"id": id, "type": type, **fields}, ensure_ascii=False).encode())

    async def until(self, condition):
        while not condition():
            self._written.clear()
            await self._written.wait()

    async def attach(self, session):
        await self.until(lambda: self.writes)
        assert self.client.handshake_exc is None, self.writes
        self.write("attach", protocolVersion=1, sessionId=session.id, fromSeq=0)
        self.deliver()
        await self.until(lambda: self.all("response", "id"))

    def all(self, type, field):
        return [frame[field] for frame in self.frames if frame["type"] == type]


@asynccontextmanager
async def attached(settings, count=1):
    app = create_app(settings)
    async with asyncio.timeout(30), app.router.lifespan_context(app):
        session = await app.state.sessions.create()
        peers = [Peer(app) for _ in range(count)]
        await asyncio.gather(*(peer.attach(session) for peer in peers))
        yield session, *peers


def say(session, *deltas):
    for delta in deltas:
        session.feed.publish(TextDeltaEvent(message_id="m", delta=delta))


def test_listeners_share_one_write_of_what_gathered(settings):
    async def run():
        async with attached(settings, 3) as (session, *peers):
            say(session, *"abcdé")
            for peer in peers:
                await peer.until(lambda peer=peer: peer.all("text_delta", "delta"))
                assert peer.all("text_delta", "delta") == list("abcdé")
            assert len({id(peer.writes[-1]) for peer in peers}) == 1

    asyncio.run(run())


def test_each_form_of_a_frames_length(settings):
    async def run():
        async with attached(settings) as (session, peer):
            deltas = ["é" + "x" * size for size in (*range(60, 90), *range(65_470, 65_500))]
            say(session, *deltas)
            assert peer.all("text_delta", "delta") == deltas  # so much is not left to gather

    asyncio.run(run())


def test_order_holds_when_a_reader_falls_behind_and_catches_up(settings):
    async def run():
        async with attached(settings) as (session, peer):
            say(session, "a")
            peer.server.pause_writing()
            say(session, "b")
            await peer.until(lambda: peer.all("text_delta", "delta"))
            assert peer.all("text_delta", "delta") == ["a"]
            peer.server.resume_writing()
            say(session, "c")  # "b" has left the outbox, but not yet the server
            await peer.until(lambda: len(peer.all("text_delta", "delta")) == 3)
            assert peer.all("text_delta", "delta") == ["a", "b", "c"]

    asyncio.run(run())


@pytest.mark.parametrize("code", [1012, 4002])
def test_what_has_gathered_leaves_before_a_close_and_nothing_after(settings, code):
    async def run():
        async with attached(settings) as (session, peer):
            say(session, "a")
            if code == 1012:
                peer.server.shutdown()
            else:
                peer.server.pause_writing()
                say(session, *["x" * (CAPACITY // 16)] * 17)
                peer.server.resume_writing()
            say(session, "b")
            await peer.until(lambda: peer.close)
            peer.server.flush()
            assert (peer.all("text_delta", "delta"), peer.close) == (["a"], code)
            assert peer.writes[-1].startswith(b"\x88")

    asyncio.run(run())


def test_commands_that_come_in_a_burst_stop_the_reading_and_keep_their_order(settings):
    async def run():
        async with attached(settings) as (_, peer):
            peer.transport.reset_mock()
            for name in ("b", "ç", "d"):
                peer.write("list_models", name)
            peer.deliver()
            peer.transport.pause_reading.assert_called_once()
            await peer.until(lambda: len(peer.all("response", "id")) == 4)
            assert peer.all("response", "id") == ["a", "b", "ç", "d"]
            peer.transport.resume_reading.assert_called_once()

    asyncio.run(run())


def test_clients_that_resume_together_share_a_reading(settings, monkeypatch):
    reads, page = [], projection.page
    monkeypatch.setattr(projection, "page", lambda *arguments: reads.append(arguments[2]) or page(*arguments))

    async def run():
        async with attached(settings) as (session, first):
            await session.send("hello")
            await first.until(lambda: "idle" in first.all("session_activity", "status"))
            reads.clear()
            peers = [Peer(first.server.app) for _ in range(5)]
            await asyncio.gather(*(peer.attach(session) for peer in peers))
            for peer in peers:
                events = peer.all("replay", "events")[0]
                assert [event["role"] for event in events if "seq" in event] == ["user", "assistant"]
            assert reads == [0]

    asyncio.run(run())
