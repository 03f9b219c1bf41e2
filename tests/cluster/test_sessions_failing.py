"""Real processes that are killed, paused and stopped, and a database that restarts."""

import pytest

from sessionwire_server.sessions.recovery import INTERRUPTED
from tests.cluster.nodes import start_nodes
from tests.postgres import own_postgres


@pytest.fixture(scope="module")
def database():
    with own_postgres() as postgres:
        yield postgres


@pytest.fixture(scope="module")
def nodes(tmp_path_factory, database):
    flags = ("--lease", 2, "--surfaces", "core")
    with start_nodes(tmp_path_factory.mktemp("nodes"), database.database(), *flags, count=2) as started:
        yield started


def waiting(node):
    """A client whose run waits in a tool for as long as it is left to."""
    client = node.attach()
    client.say("/permission")
    client.until("message", role="assistant")
    return client


def test_a_killed_node_is_taken_over_with_or_without_a_client(nodes):
    watched, alone = waiting(nodes[0]), waiting(nodes[0])
    far, bystander = nodes[1].attach(sessionId=watched.session_id), nodes[1].attach()
    far.say("steering from afar")
    alone.say("steering")
    nodes[0].kill()

    far.say("sent to the dead")
    far.until("message", role="assistant")
    assert far.said == ["/permission", "steering from afar", "sent to the dead"]
    assert far.all("tool_result", isError=True)
    assert far.all("notice", text=INTERRUPTED)

    bystander.until("session_activity", sessionId=alone.session_id, status="idle")
    listed = {each["sessionId"]: each for each in bystander.do("list_sessions")["sessions"]}
    assert listed[alone.session_id]["unread"]
    assert "status" not in listed[alone.session_id]
    assert nodes[1].attach(sessionId=alone.session_id).said == ["/permission", "steering"]

    running = waiting(nodes[1])
    late = nodes.revive(0).attach(sessionId=running.session_id)
    assert late.all("tool_call")
    assert late.all("session_state")[-1]["status"] == "tool"
    late.do("cancel", sessionId=late.session_id)
    assert not late.all("notice")


def test_a_paused_node_cannot_write_and_its_clients_are_put_right(nodes):
    near = waiting(nodes[0])
    far = nodes[1].attach(sessionId=near.session_id)
    with nodes.paused(0):
        far.until_idle()
        far.turn("meanwhile")
        sent = near.send("user_message", sessionId=near.session_id, text="on waking")
    assert near.until("response", id=sent)["success"]
    far.until("message", text="on waking")
    far.until_idle()
    while near.history != far.history:
        near.receive()
    near.until("session_state", status="idle")
    assert far.said == ["/permission", "meanwhile", "on waking"]
    assert len(far.all("tool_result")) == len(far.all("notice")) == 1
    assert nodes[0].attach(sessionId=near.session_id).history == far.history


def test_a_run_goes_on_across_a_restart_of_the_database(nodes, database):
    near = waiting(nodes[0])
    far = nodes[1].attach(sessionId=near.session_id)
    database.restart()
    far.say("steering")
    assert far.do("cancel", sessionId=far.session_id)["restored"] == ["steering"]
    far.say("afterwards")
    for client in (near, far):
        client.until("message", text="afterwards")
        client.until_idle()
    assert near.history == far.history
    assert not far.all("notice")


def test_a_node_that_stops_in_order_leaves_nothing_to_wait_for(nodes):
    near = waiting(nodes[0])
    far = nodes[1].attach(sessionId=near.session_id)
    assert nodes[0].stop() == 0
    far.until("notice", text=INTERRUPTED)
    far.say("next")
    far.until("message", role="assistant")
