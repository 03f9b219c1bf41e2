import asyncio
import json
import re
import resource
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import httpx
import pytest

from sessionwire_server.agents import Text
from sessionwire_server.errors import StoreError
from sessionwire_server.journal import Event, SqliteJournal
from sessionwire_server.journal.sqlite_file import open_store
from tests.server.agents import FunctionAgent
from tests.server.running import TIMEOUT, Server, environment

GATED_SERVER = """
from sessionwire_server import Settings, serving
from tests.server.agents import GatedAgent
raise SystemExit(serving.serve(Settings(port=0, drain=0), GatedAgent()))
"""


@contextmanager
def gated_process(settings, repository):
    """A server whose held turns never end by themselves."""
    env = environment(SESSIONWIRE_ROOT=str(settings.root), SESSIONWIRE_STORE=str(settings.store))
    command = [sys.executable, "-c", GATED_SERVER]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env, cwd=repository) as process:
        try:
            port = int(re.search(r"ws://\S+:(\d+)/", process.stdout.readline())[1])
            yield Server(port, settings.root, settings.store, process)
        finally:
            process.kill()


def test_everything_is_the_same_after_a_kill(start_server):
    server = start_server()
    client, empty = server.attach(), server.attach()
    client.do("set_model", value="careful")
    client.turn("/tools")
    client.turn("/subagent")
    stored = httpx.post(f"{server.http}/upload?session={empty.session_id}", files={"file": b"x"}).json()
    rows = client.do("list_sessions")["sessions"]
    server.kill()

    server = start_server()
    again = server.attach(sessionId=client.session_id)
    assert again.history == client.history
    assert again.all("session_state")[0] == client.all("session_state")[-1]
    assert again.do("list_sessions")["sessions"] == rows
    call = client.all("tool_call")[-1]["callId"]
    again.do("watch_subagent", sessionId=client.session_id, callId=call, fromSeq=0)
    assert len(again.all("subagent_events")[0]["events"]) == 2
    revived = server.attach(sessionId=empty.session_id)
    revived.turn("hi", attachments=[{"id": stored["id"]}])
    assert revived.history[0]["attachments"][0]["url"] == stored["url"]
    assert revived.history[0]["seq"] > client.history[-1]["seq"]


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_an_interrupted_turn_is_closed_and_keeps_what_was_acknowledged(
    settings, pytestconfig, start_server, end
):
    with gated_process(settings, pytestconfig.rootpath) as server:
        writing, calling = server.attach(), server.attach()
        writing.say("hold")
        writing.until("text_delta", delta="far")
        writing.say("taken back")
        writing.do("dequeue")
        writing.say("one")
        writing.say("two")
        calling.say("hold tool")
        calling.until("tool_end")
        status = getattr(server, end)()
        closes = [client.until_closed() for client in (writing, calling)]
        if end == "stop":
            assert (status, closes[0].code) == (0, 1012)

    histories = []
    for _ in range(2):  # the second start must find nothing left to close
        server = start_server()
        if not histories and end == "kill":  # on a stop, the clients were still there to see the end
            listed = server.connect().do("list_sessions")["sessions"]
            assert [row.get("unread") for row in listed] == [True, True]
        wrote, called = (server.attach(sessionId=client.session_id) for client in (writing, calling))
        histories.append((wrote.history, called.history))
        server.kill()
    assert histories[0] == histories[1]
    assert wrote.said == ["hold", "one\n\ntwo"]
    assert [m["text"] for m in wrote.all("message", role="assistant")] == (
        ["so far"] if end == "stop" else []
    )
    assert [result["name"] for result in called.all("tool_result")] == ["slow", "quick"]
    for before, after in ((writing, wrote), (calling, called)):
        assert after.history[: len(before.history)] == before.history
        assert "interrupted" in after.history[-1]["text"]
        assert after.all("session_state")[-1]["status"] == "idle"


def test_a_turn_that_outgrows_the_store_stops_and_keeps_its_steering(host, monkeypatch):
    """SQLite's own limit on pages gives the very error that a full disk does."""
    connections, gate = [], threading.Event()

    def opening(path):
        connections.extend(opened := open_store(path))
        return opened

    async def step(step):
        if step.prompt.text == "write a lot":
            await asyncio.to_thread(gate.wait, TIMEOUT)
            yield Text("x" * 1_000_000)

    monkeypatch.setattr("sessionwire_server.journal.sqlite.open_store", opening)
    server = host(FunctionAgent(step))
    client, writer = server.attach(), connections[0]
    writer.execute("PRAGMA max_page_count = 100")
    client.say("write a lot")
    client.say("acknowledged")
    assert client.refused("user_message", text="y" * 1_000_000).endswith("database or disk is full")
    gate.set()
    assert client.until("error")["message"].endswith("database or disk is full")
    client.until_idle()
    writer.execute("PRAGMA max_page_count = 100000")
    client.turn("write a lot")
    assert client.said == ["write a lot", "acknowledged", "write a lot"]
    assert len(client.all("notice")) == 1
    assert server.attach(sessionId=client.session_id).history == client.history


@contextmanager
def no_room(server):
    """The system refuses every write to a file by this process, as it would on a full disk."""
    soft, hard = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, hard))
    yield
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (soft, hard))


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="only Linux can limit another process")
def test_a_full_disk_refuses_and_the_server_goes_on_once_there_is_room(settings, pytestconfig, host):
    with gated_process(settings, pytestconfig.rootpath) as server:
        idle, busy = server.attach(), server.attach()
        idle.turn("first")
        busy.say("hold")
        busy.say("acknowledged")

        def upload(size):
            return httpx.post(f"{server.http}/upload?session={idle.session_id}", files={"file": b"x" * size})

        with no_room(server):
            for client, command, fields in [
                (idle, "user_message", {"text": "refused prompt"}),
                (idle, "set_thinking", {"value": "low"}),
                (busy, "user_message", {"text": "refused steering"}),
                (busy, "dequeue", {}),
                (server.connect(), "attach", {"protocolVersion": 1, "fromSeq": 0}),
                (busy, "cancel", {}),  # it still stops the agent, whose message then cannot be stored
            ]:
                assert client.refused(command, **fields).startswith("the store cannot be written")
            assert "cannot be written" in busy.until("error")["message"]
            busy.until_idle()
            for response in (upload(10), upload(2_000_000)):  # the larger is spooled to disk as it arrives
                assert (response.is_error, "cannot be stored" in response.text) == (True, True)
            assert not [path for path in settings.store.parent.glob("*.files/**/*") if path.is_file()]
            assert server.attach(sessionId=idle.session_id).history == idle.history

        assert server.attach(sessionId=busy.session_id).said == ["hold", "acknowledged"]
        idle.turn("second", attachments=[{"id": upload(10).json()["id"]}])
        busy.turn("later")
        server.kill()

    after = host()
    assert (idle.said, busy.said) == (["first", "second"], ["hold", "acknowledged", "later"])
    assert len(busy.all("notice")) == 1
    for client in (idle, busy):
        assert after.attach(sessionId=client.session_id).history == client.history


def test_a_changed_file_can_be_traced_to_the_message_that_caused_it(gated, agent):
    agent.gate.set()
    gated.attach().turn("hold tool")
    with closing(sqlite3.connect(gated.store)) as database:
        rows = database.execute("SELECT event_id, type, caused_by, payload_json FROM events").fetchall()
    events = {id_: (type_, cause, json.loads(payload)) for id_, type_, cause, payload in rows}
    assert all(cause is None or cause in events for _, cause, _ in events.values())
    chain = [event for event in events.values() if event[0] == "FILE_MUTATION_APPLIED"]
    while chain[-1][1]:
        chain.append(events[chain[-1][1]])
    assert [event[0] for event in reversed(chain)] == [
        "USER_MESSAGE",
        "AGENT_TURN_REQUESTED",
        "AGENT_MESSAGE_START",
        "AGENT_MESSAGE_END",
        "INTENT_TOOL_CALL",
        "TOOL_EXECUTION_START",
        "TOOL_EXECUTION_END",
        "FILE_MUTATION_APPLIED",
    ]
    assert (chain[0][2]["path"], chain[-1][2]["content"]) == ("notes.txt", "hold tool")


def test_a_bad_append_is_undone_whole_and_spares_those_committed_with_it(tmp_path):
    def event(name, **fields):
        return Event(type=name, payload={}, actor_id="user", thread_id="t", **fields)

    async def scenario():
        journal = SqliteJournal(tmp_path / "journal.db")
        batches = [
            [event("A")],
            [event("B", event_id="x"), event("C", event_id="x")],
            [event("D"), event("E")],
        ]
        results = await asyncio.gather(*map(journal.append, batches), return_exceptions=True)
        stored = await journal.read("t", limit=10)
        await journal.close()
        return results, stored

    (first, second, third), stored = asyncio.run(scenario())
    assert isinstance(second, StoreError)
    assert stored == first + third
    assert [(sequence, event.type) for sequence, event in stored] == [(1, "A"), (2, "D"), (3, "E")]


def test_another_table_shares_the_commits_and_its_own_errors_reach_it(tmp_path):
    def insert(value):
        def work(connection):
            connection.execute("INSERT INTO notes VALUES (?)", (value,))
            return 6 // value

        return work

    async def scenario():
        database = SqliteJournal(tmp_path / "journal.db").database
        await database.write(lambda connection: connection.execute("CREATE TABLE notes (x)").close())
        results = await asyncio.gather(
            *(database.write(insert(x)) for x in (1, 0, 2)), return_exceptions=True
        )
        stored = await database.read(lambda connection: connection.execute("SELECT x FROM notes").fetchall())
        await database.close()
        return results, stored

    (first, second, third), stored = asyncio.run(scenario())
    assert (first, type(second), third, stored) == (6, ZeroDivisionError, 3, [(1,), (2,)])
