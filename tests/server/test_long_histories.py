"""Long histories and stalled readers, on sockets that really push back."""

import asyncio
import json
import socket
import time
from functools import partial

import pytest
import uvicorn

from sessionwire.spec import load
from sessionwire_conformance import Options, check
from sessionwire_protocol.client import Client
from sessionwire_server.agents import Text, ToolCall, ToolResult
from sessionwire_server.sessions import projection
from sessionwire_server.surfaces import stalls
from sessionwire_server.surfaces.outbox import CAPACITY, Outbox
from tests.server.agents import FunctionAgent, view
from tests.server.running import TIMEOUT

PAGE_BYTES = 256 * 1024


async def writer(step):
    """The prompt is how many characters to write."""

    async def delegate(tool):
        for _ in range(3):
            await tool.subagent("200000")
        return ToolResult(view("done"))

    if step.prompt and step.prompt.text == "delegate":
        yield ToolCall(name="subagent", view=view("start"), run=delegate)
    elif step.prompt:
        yield Text("x" * int(step.prompt.text))


@pytest.fixture
def sockets(monkeypatch):
    """The server's end of each WebSocket, with little room in the system's buffer."""
    made = []

    class Narrow(stalls.DroppingProtocol):
        def connection_made(self, transport):
            transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 65536)
            made.append(self)
            super().connection_made(transport)

    monkeypatch.setattr(uvicorn, "Config", partial(uvicorn.Config, ws=Narrow, ws_ping_interval=None))
    return made


@pytest.fixture
def server(sockets, host):
    return host(FunctionAgent(writer))


def session_of(server, *sizes):
    client = server.connect(compression=None)
    client.attach()
    for size in sizes:
        client.turn(str(size))
    return client


def wait_for(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def narrow_client(server):
    """It reads only when the test does."""
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
    narrow.connect(("127.0.0.1", server.port))
    return server.connect(sock=narrow, max_queue=1, compression=None, ping_interval=None)


def stall(server, sockets, session_id):
    """A client that asks for a session's history and does not read it, and the server's end of its socket."""
    client = narrow_client(server)
    client.send("attach", protocolVersion=1, fromSeq=0, sessionId=session_id)
    wait_for(lambda: not sockets[-1].writable.is_set())
    return client, sockets[-1]


def test_a_replay_is_cut_by_count_and_by_size_and_the_response_comes_last(server, monkeypatch):
    monkeypatch.setattr(projection, "_PAGE", 4)
    first = session_of(server, 1, 1, 1, 1, 100_000, 200_000, 1_000_000, 1_000_000, 1)
    late = server.attach(sessionId=first.session_id)
    assert late.history == first.history
    frames = [frame for frame in late.frames if frame["type"] in ("attached", "replay", "response")]
    attached, *replays, response = frames
    assert (attached["type"], response["type"]) == ("attached", "response")
    assert [sum("seq" in event for event in frame["events"]) for frame in replays] == [4, 4, 3, 2, 1, 1, 1, 2]
    assert all(len(json.dumps(frame)) < PAGE_BYTES or len(frame["events"]) == 1 for frame in replays)
    assert [frame["events"][-1]["type"] == "session_state" for frame in replays] == [False] * 7 + [True]
    middle = first.history[6]["seq"]
    assert server.attach(sessionId=first.session_id, fromSeq=middle).history == first.history[7:]


def test_a_subagent_transcript_comes_in_pages_before_the_response(server):
    client = session_of(server, "delegate")
    client.do(
        "watch_subagent", sessionId=client.session_id, callId=client.all("tool_call")[0]["callId"], fromSeq=0
    )
    pages = [frame["events"] for frame in client.all("subagent_events")]
    assert len(pages) == 3
    assert [len(event["text"]) for page in pages for event in page] == [6, 200_000] * 3


def test_an_agent_reads_the_history_a_page_at_a_time(host, monkeypatch):
    reads, page = [], projection.page
    monkeypatch.setattr(projection, "_PAGE", 1)
    monkeypatch.setattr(projection, "page", lambda *arguments: reads.append(1) or page(*arguments))

    async def step(step):
        reads.clear()
        yield Text(str([len(reads) async for _ in step.events()]))

    assert session_of(host(FunctionAgent(step)), "one", "two").history[-1]["text"] == "[1, 2, 3]"


def test_a_replay_is_read_as_it_is_taken_and_live_frames_wait_behind_it(server, sockets, monkeypatch):
    quick = session_of(server, *[200_000] * 30)
    reads, page = [], projection.page
    monkeypatch.setattr(projection, "page", lambda *arguments: reads.append(1) or page(*arguments))
    stalled, end = stall(server, sockets, quick.session_id)
    live = quick.turn("5") + quick.turn("6")
    assert len(reads) < 15  # of 30
    assert end.transport.get_write_buffer_size() < 2 * PAGE_BYTES
    stalled.until("response")
    stalled.barrier()
    assert stalled.history == quick.history

    def flow(events):
        return [event for event in events if event["type"] not in ("response", "sessions_changed")]

    assert flow(stalled.events)[-len(flow(live)) :] == flow(live)


def test_a_replay_finishes_though_the_session_outruns_the_outbox(server, sockets):
    quick = session_of(server, *[200_000] * 15)
    stalled, _ = stall(server, sockets, quick.session_id)
    for _ in range(CAPACITY // 200_000):  # each is sent twice: as a delta, and as a message
        quick.turn("200000")
    assert stalled.until("response")["success"]
    assert stalled.history == quick.history
    assert stalled.turn("7")[-1]["status"] == "idle"
    quick.until_idle()
    assert stalled.history == quick.history


def test_a_stalled_reader_costs_one_frame_beyond_its_outbox(server, sockets):
    quick = session_of(server, 1)
    stalled = narrow_client(server)
    stalled.attach(sessionId=quick.session_id)
    for _ in range(CAPACITY // 200_000):
        quick.turn("200000")
        assert sockets[-1].transport.get_write_buffer_size() < 65536 + 201_000
    assert stalled.until_closed().code == 4002
    assert len(json.dumps(stalled.frames)) < CAPACITY // 4  # what the outbox held was let go
    rest = server.attach(sessionId=quick.session_id, fromSeq=stalled.history[-1]["seq"])
    assert stalled.history + rest.history == quick.history


def test_a_socket_that_is_never_read_again_is_dropped(server, sockets, monkeypatch):
    monkeypatch.setattr(stalls, "LINGER_SECONDS", 0.02)
    _, end = stall(server, sockets, session_of(server, *[1_000_000] * 5).session_id)
    end.loop.call_soon_threadsafe(end.keepalive_timeout)  # as when a ping goes unanswered
    wait_for(lambda: end.disconnected)


def test_pongs_do_not_pile_up_for_a_client_that_pings_and_never_reads(server, sockets, monkeypatch):
    monkeypatch.setattr(stalls, "MAX_UNREAD_PONGS", 0)
    client, end = stall(server, sockets, session_of(server, *[1_000_000] * 5).session_id)
    ping = b"\x89\x80\0\0\0\0"
    wait_for(lambda: end.disconnected or (client.socket.socket.send(ping) and False))


def test_an_outbox_does_not_keep_sixteen_huge_frames():
    overflows = []
    outbox, frame = Outbox(lambda: overflows.append(1)), "x" * 2 * CAPACITY
    for _ in range(5):
        outbox.put(frame)
    assert overflows == [1]


def test_the_generated_client_takes_a_replay_in_several_frames(server):
    first = session_of(server, *[200_000] * 8)

    async def read():
        async with Client(server.url) as client:
            await client.attach(session_id=first.session_id, from_seq=0)
            numbers = []
            async for event in client:
                if event.type == "session_state":
                    break
                numbers += [event.seq] if hasattr(event, "seq") else []
            return numbers

    assert asyncio.run(asyncio.wait_for(read(), TIMEOUT)) == [event["seq"] for event in first.history]


def test_the_suite_accepts_a_frame_for_each_event(scripted, monkeypatch):
    monkeypatch.setattr(projection, "_PAGE", 1)
    rules = ["core.attach.head", "core.subagent.watch"]
    patience = {"reply_timeout": 30, "turn_timeout": 60}
    report = check(
        load("sessionwire"), Options(url=scripted.url, seed=1, plans=0, rules=rules, params=patience)
    )
    assert report.having("failed") == []
    assert {rule.id for rule in report.having("passed")} >= set(rules)
