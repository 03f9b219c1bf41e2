"""One session, used through several nodes that are all well."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from sessionwire_server.agents import Prompt
from sessionwire_server.errors import Busy
from sessionwire_server.files import NewFile
from tests.agents.conftest import Stage
from tests.cluster import in_process as fixtures
from tests.cluster.in_process import do, in_process, on_loop, pair, stream
from tests.lineage.serving import ask
from tests.server.running import wait_until

cluster, gate, servers, state_home = fixtures.cluster, fixtures.gate, fixtures.servers, fixtures.state_home


def test_every_node_shows_the_same_stream_whichever_is_prompted(servers, gate):
    gate.set()
    first = servers[0].attach()
    clients = [first, *(server.attach(sessionId=first.session_id) for server in servers[1:])]
    for sender, text in zip(clients, ("hold", "hold tool", "x" * 20_000), strict=True):
        response = sender.send("user_message", sessionId=sender.session_id, text=text)
        assert sender.until("response")["id"] == response
        assert text not in sender.said
        for client in clients:
            client.until_idle()
    assert first.all("text_delta")
    assert first.all("tool_update")
    assert stream(clients[1].events) == stream(clients[2].events) == stream(first.events)
    assert clients[1].all("session_activity") == first.all("session_activity")


@pytest.mark.parametrize(("text", "last"), [("hold", {"delta": "far"}), ("hold tool", {"isError": False})])
def test_a_late_comer_is_given_the_same_snapshot_on_every_node(servers, text, last):
    near, far = pair(servers)
    near.say(text)
    far.until("text_delta" if text == "hold" else "tool_end", **last)
    snapshots = [stream(server.attach(sessionId=near.session_id).events) for server in servers]
    assert snapshots[0] == snapshots[1] == snapshots[2]
    assert any(event["type"] == "message_start" for event in snapshots[0])


def test_steering_dequeue_and_cancel_reach_the_holder(servers):
    near, far = pair(servers)
    assert far.refused("cancel", sessionId=far.session_id) == "nothing to cancel"
    near.say("hold")
    far.say("one")
    near.say("two")
    assert do(far, "dequeue")["restored"] == ["one\n\ntwo"]
    far.say("three")
    assert do(far, "cancel")["restored"] == ["three"]
    assert far.all("session_state")[-1]["status"] == "idle"
    assert far.said == ["hold"]


def test_settings_change_for_all(servers):
    near, far = pair(servers)
    (servers[0].root / "sub").mkdir()
    do(far, "set_cwd", value="sub")
    do(far, "set_thinking", value="off")
    assert near.until("session_state", thinking="off")["cwd"].endswith("sub")
    assert far.all("session_state")[-1] == near.all("session_state")[-1]
    assert "nonsense" in far.refused("set_model", sessionId=far.session_id, value="nonsense")


def test_messages_sent_at_once_to_all_nodes_each_enter_once(servers, gate):
    first = servers[0].attach()
    clients = [first, *(server.attach(sessionId=first.session_id) for server in servers[1:])]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda n: [clients[n].say(f"{n}-{each}") for each in range(5)], range(3)))
    wait_until(lambda: not any(server.sessions.busy() for server in servers))
    said = "\n\n".join(servers[2].attach(sessionId=first.session_id).said).split("\n\n")
    assert sorted(said) == [f"{n}-{each}" for n in range(3) for each in range(5)]


def test_a_subagent_is_watched_from_another_node(servers, gate):
    near, far = pair(servers)
    near.say("hold subagent")
    call = far.until("tool_call")["callId"]
    do(far, "watch_subagent", callId=call, fromSeq=0)
    gate.set()
    far.until_idle()
    watched = [event["text"] for frame in far.all("subagent_events") for event in frame["events"]]
    assert watched == ["hold", "so far, so good"]


def test_lineage_is_changed_from_another_node(servers, gate):
    near, far = pair(servers)
    near.turn("first")
    mark = ask(far, "checkpoint")["event_id"]
    near.say("hold")
    assert ask(far, "restore", checkpoint_id=mark)["code"] == "busy"
    gate.set()
    near.until_idle()
    ask(far, "restore", checkpoint_id=mark)
    ask(far, "compact", summary="in short")
    assert "went back" in near.until("notice")["text"]
    assert "in short" in near.until("notice")["text"]
    fork = ask(far, "fork")["session_id"]
    assert servers[2].attach(sessionId=fork).said == ["first", "hold"]


def test_status_unread_marks_and_reload_take_all_nodes_into_account(servers, gate):
    near, far = pair(servers)
    session, other = near.session_id, servers[2].connect()

    def listed():
        return next(each for each in other.do("list_sessions")["sessions"] if each["sessionId"] == session)

    def unheard():
        return not servers[0].sessions.presence.elsewhere(f"heard:{session}")

    near.say("hold")
    other.until("session_activity", sessionId=session, status="streaming")
    assert listed()["status"] == "streaming"
    assert session in other.refused("reload")
    about = servers[0].get("/status").json()["cluster"]
    assert about["node"] in about["nodes"]
    assert about["held"] > 0
    near.attach()
    gate.set()
    other.until("session_activity", sessionId=session, status="idle")
    assert listed().keys().isdisjoint({"status", "unread"})

    gate.clear()
    far.say("hold")
    far.attach()
    wait_until(unheard)
    gate.set()
    other.until("session_activity", sessionId=session, status="idle")
    assert listed()["unread"]
    far.attach(sessionId=session)
    other.until("session_read", sessionId=session)
    assert "unread" not in listed()


def test_a_draining_holder_hands_the_session_on(servers):
    near, far = pair(servers)
    servers[0].sessions.draining = True
    try:
        far.say("hold")
        assert servers[1].sessions.busy() == [far.session_id]
        near.until("text_delta", delta="far")
    finally:
        servers[0].sessions.draining = False


def test_any_text_and_any_file_reach_the_holder_whole(servers, gate):
    near, far = pair(servers)
    far.turn("a\0b \ud800 \U0001f600\n")
    session = on_loop(servers[1], servers[1].sessions.get(far.session_id))
    content = bytes(range(256)) * 100
    begun = on_loop(
        servers[1], session.begin(Prompt("hold"), files=[NewFile("a.bin", "a/b", content)], n=[1])
    )
    assert begun.payload["n"] == [1]
    with pytest.raises(Busy) as busy:
        on_loop(servers[1], session.begin(Prompt("more")))
    assert busy.value.run_id == begun.event_id
    assert servers[2].get(near.until("message", text="hold")["attachments"][0]["url"]).content == content
    gate.set()
    on_loop(servers[1], session.run_ended(begun))
    assert session.row.open_run is None
    assert near.said[0] == "a\0b \ufffd \U0001f600"


def test_an_agent_process_is_not_used_again_once_its_session_has_been_elsewhere(tmp_path, database_url):
    stage = Stage(tmp_path)
    with in_process(tmp_path / "root", database_url, 2, agent=stage.command("load"), lease=2) as servers:
        near = servers[0].attach()
        far = servers[1].attach(sessionId=near.session_id)
        pids = []
        for client, leaving in ((near, None), (near, None), (far, 0), (near, 1)):
            for index, server in enumerate(servers):
                server.sessions.draining = index == leaving
            client.say(json.dumps(len(pids)))
            near.until_idle()
            far.until_idle()
            pids.append(stage.last_pid)
    assert pids[0] == pids[1]
    assert len(set(pids)) == 3
    assert len(stage.heard("session/load")) == 2
    assert len({prompt["params"]["sessionId"] for prompt in stage.heard("session/prompt")}) == 1
