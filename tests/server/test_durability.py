import asyncio
import json
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import httpx
import pytest

from sessionwire_server.errors import StoreError
from sessionwire_server.journal import Event, SqliteJournal
from tests.server.running import TIMEOUT, Server, environment

GATED_SERVER = """
from sessionwire_server import Settings, serving
from tests.server.agents import GatedAgent
raise SystemExit(serving.serve(Settings(port=0), GatedAgent()))
"""


@contextmanager
def gated_process(settings, repository):
    """A server whose held turns never end by themselves."""
    env = environment(SESSIONWIRE_ROOT=str(settings.root), SESSIONWIRE_STORE=str(settings.store))
    command = [sys.executable, "-c", GATED_SERVER]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env, cwd=repository) as process:
        try:
            port = int(process.stdout.readline().rpartition(":")[2].strip("/\n"))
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
        if not histories:
            assert [row.get("unread") for row in server.connect().do("list_sessions")["sessions"]] == [
                True
            ] * 2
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


def test_a_kill_under_load_loses_no_acknowledged_prompt(start_server):
    server = start_server()
    clients = [server.attach() for _ in range(4)]
    sent = {}
    for number in range(60):
        for client in clients:
            sent[client, client.send("user_message", text=f"/tools {number}")] = f"/tools {number}"
    clients[0].until("response", id="c20")
    server.kill()
    server = start_server()
    for client in clients:
        client.until_closed()
        acknowledged = {sent[client, response["id"]] for response in client.all("response")[1:]}
        after = server.attach(sessionId=client.session_id)
        parts = "\n\n".join(after.said).split("\n\n")
        assert len(parts) == len(set(parts))
        assert acknowledged <= set(parts)
        assert after.history[: len(client.history)] == client.history
        after.turn("usable at once")


@contextmanager
def failing_writes(store):
    with closing(sqlite3.connect(store, isolation_level=None, timeout=TIMEOUT)) as database:
        database.execute(
            "CREATE TRIGGER full BEFORE INSERT ON events BEGIN SELECT raise(FAIL, 'disk full'); END"
        )
        yield
        database.execute("DROP TRIGGER full")


def test_a_store_that_cannot_be_written_refuses_and_later_recovers(gated, agent):
    client = gated.attach()
    client.say("hold")
    client.say("acknowledged")
    with failing_writes(gated.store):
        assert client.refused("user_message", text="refused") == "the store cannot be written: disk full"
        agent.gate.set()
        assert "disk full" in client.until("error")["message"]
        client.until_idle()
        assert "disk full" in client.refused("set_thinking", value="low")
        assert gated.attach(sessionId=client.session_id).said == ["hold"]
    client.turn("later")
    assert client.said == ["hold", "acknowledged", "later"]
    assert len(client.all("notice")) == 1
    assert gated.attach(sessionId=client.session_id).history == client.history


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


def test_a_history_longer_than_a_page_is_replayed_whole(scripted, monkeypatch):
    monkeypatch.setattr("sessionwire_server.sessions.projection._PAGE", 2)
    client = scripted.attach()
    client.turn("/tools")
    assert len(client.history) == 6
    assert scripted.attach(sessionId=client.session_id).history == client.history
