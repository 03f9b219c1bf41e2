"""Messages and holds that are lost at a chosen moment."""

import threading
from contextlib import contextmanager

import pytest

from sessionwire_server.cluster import store
from tests.cluster import in_process as fixtures
from tests.cluster.in_process import do, on_loop, pair
from tests.server.running import TIMEOUT, wait_until

cluster, gate, servers, state_home = fixtures.cluster, fixtures.gate, fixtures.servers, fixtures.state_home


def test_a_mirror_that_misses_messages_is_put_right(servers, gate, monkeypatch):
    near, far = pair(servers)
    post = servers[0].sessions.node.post
    send = post.send

    def lossy(*fields, body="", to=None):
        if fields[0] != "stream" or "frame" not in fields or '"so "' not in body:
            send(*fields, body=body, to=to)

    monkeypatch.setattr(post, "send", lossy)
    near.say("hold")
    assert far.until("text_delta")["delta"] == "so far"
    gate.set()
    for client in (near, far):
        client.until_idle()
    assert far.history == near.history


def test_a_command_whose_answer_is_lost_is_done_once(servers, gate, monkeypatch):
    near, far = pair(servers)
    near.say("hold")
    post, lost = servers[0].sessions.node.post, []
    send = post.send

    def lossy(kind, *fields, **rest):
        if kind == "answer" and not lost:
            lost.append(fields)
        else:
            send(kind, *fields, **rest)

    monkeypatch.setattr(post, "send", lossy)
    far.say("once")
    assert lost
    assert do(far, "dequeue")["restored"] == ["once"]


@contextmanager
def unaware(servers):
    """The first node stops beating. The function that is given has the others count it as dead."""
    node, other = servers[0].sessions.node, servers[1].sessions.node

    async def skip():
        skipped.set()

    skipped = threading.Event()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(node, "_beat", skip)
        assert skipped.wait(TIMEOUT)
        yield lambda: on_loop(servers[1], other.database.write(lambda sql: store.remove(sql, node.id)))
    wait_until(lambda: not node.held and node.id in other.members)


def test_the_store_refuses_a_holder_that_does_not_know_it_was_replaced(servers, gate):
    near, far = pair(servers)
    near.say("hold")
    near.until("text_delta", delta="far")
    with unaware(servers) as replace:
        replace()
        far.until_idle()
        gate.set()
        near.until("session_state", status="idle")
    assert [event["type"] for event in near.history] == ["message", "notice"]
    assert near.history == far.history == servers[2].attach(sessionId=near.session_id).history


def test_a_command_is_not_done_again_when_its_holder_is_lost_before_answering(servers, monkeypatch):
    near, far = pair(servers)
    near.say("hold")
    near.until("text_delta", delta="far")
    with unaware(servers) as replace, monkeypatch.context() as patch:
        patch.setattr(servers[0].sessions.node.post, "send", lambda *fields, **rest: None)
        sent = far.send("user_message", sessionId=far.session_id, text="once")
        session = servers[0].sessions.node.held[near.session_id].session
        wait_until(lambda: session.queue)
        replace()
        assert far.until("response", id=sent)["success"]
    assert servers[2].attach(sessionId=near.session_id).said == ["hold", "once"]
