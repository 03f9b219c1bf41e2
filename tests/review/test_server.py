"""Threads on the scripted agent, as a client sees them."""

import json

import pytest

from sessionwire_server import Settings, create_app
from tests.postgres import store_in
from tests.review.reviewer import Reviewer, statuses
from tests.server.running import run_app

PLAN = {"content": "# Plan\n\nRound each total **once**, after tax.", "meta": {"title": "Rounding"}}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    (folder / "root").mkdir()
    settings = Settings(root=folder / "root", store=store_in(folder), token=None)
    with run_app(create_app(settings), settings) as running:
        yield running


@pytest.fixture
def reviewer(server):
    return Reviewer(server, artifact=PLAN)


def test_a_turn_is_the_same_over_core_and_every_move_is_told(server, reviewer):
    assert reviewer.prompt("  Is it safe? ", context="once")["phase"] == {"kind": "running"}
    state = reviewer.settled()
    asked, answer = state["messages"]
    assert (asked["text"], answer["complete"], answer["submissionId"]) == ("Is it safe?", True, asked["id"])

    core = server.attach(sessionId=reviewer.thread["sessionId"])
    assert [(each["messageId"], each["text"]) for each in core.all("message")] == [
        (asked["id"], "Is it safe?\n\n> once"),
        (answer["id"], answer["text"]),
    ]
    if not reviewer.client.all("agent.turn", turn={"kind": "idle"}):
        reviewer.client.until("agent.turn", turn={"kind": "idle"})
    moves = [each for each in reviewer.client.events if each["type"] in ("agent.submission", "agent.turn")]
    told = [each.get("status") or f"turn {each['turn']['kind']}" for each in moves]
    assert told == ["queued", "running", "turn starting", "turn running", "completed", "turn idle"]


def test_annotations_comments_and_text_are_queued_in_order_and_replied_to(reviewer):
    answer = reviewer.turn("Hello")["messages"][1]
    reviewer.do("agent.comment", **reviewer.comment("c", answer["id"], "Hello"))
    reviewer.do("thread.annotate", **reviewer.annotation("a", "total once", target={"line": 3}))
    reviewer.do("thread.annotate", **reviewer.annotation("n", "tax", kind="note"))
    state = reviewer.turn("And you?")

    _, noted, said, typed = state["submissions"]
    assert statuses(state) == ["completed"] * 4
    assert [noted["commentId"], said["commentId"], typed["commentId"]] == ["a", "c", typed["id"]]
    assert json.loads(noted["context"]) == {
        "target": {"line": 3},
        "discussion": [{"id": "a", "body": "Why?"}],
    }
    comment, reply = state["comments"]
    assert (reply["author"], reply["replyTo"], reply["anchor"]) == ("embedded-agent", "c", comment["anchor"])
    assert reviewer.do("thread.get")["thread"]["annotations"][-1]["replyTo"] == "a"
    assert reviewer.turn() == state

    reviewer.do("agent.comment", **reviewer.comment("d", answer["id"], "Hello", replyTo=reply["id"]))
    state = reviewer.turn()
    discussion = json.loads(state["submissions"][-1]["context"])["discussion"]
    assert [each["id"] for each in discussion] == ["c", reply["id"], "d"]
    assert state["comments"][-1]["replyTo"] == "c"


def test_replies_cannot_form_a_ring_or_pose_as_the_agent(reviewer):
    message = reviewer.turn("Hello")["messages"][1]["id"]
    reviewer.do("agent.comment", **reviewer.comment("a", message, "Hello"))
    reviewer.do("agent.comment", **reviewer.comment("b", message, "Hello", replyTo="a"))
    assert (
        reviewer.refused("agent.comment", **reviewer.comment("a", message, "Hello", replyTo="b"))
        == "bad_reply"
    )
    posing = reviewer.comment("c", message, "Hello", author="embedded-agent")
    assert reviewer.refused("agent.comment", **posing) == "immutable"
    assert reviewer.do("agent.uncomment", commentId="a")["state"]["comments"] == []


def test_a_cancel_fails_one_submission_and_a_retry_keeps_its_place(reviewer):
    first = reviewer.prompt("/permission")["submissions"][0]["id"]
    reviewer.prompt("Next")
    reviewer.until(lambda state: state["phase"]["kind"] == "permission")
    reviewer.do("agent.cancel")
    state = reviewer.settled()
    assert statuses(state) == ["failed", "completed"]
    assert [tool["status"] for tool in state["tools"]] == ["cancelled"]

    reviewer.prompt(retry=first)
    request = reviewer.until(lambda state: state["phase"]["kind"] == "permission")["phase"]["permission"]
    assert reviewer.refused("agent.permission", requestId=request["id"], optionId="x") == "option_not_offered"
    reviewer.do("agent.permission", requestId=request["id"], optionId="allow")
    state = reviewer.settled()
    assert statuses(state) == ["completed", "completed"]
    assert [tool["status"] for tool in state["tools"]] == ["cancelled", "completed"]
    assert [each["complete"] for each in state["messages"] if each["role"] == "agent"] == [
        False,
        True,
        True,
        True,
    ]
    assert sum(each["role"] == "user" for each in state["messages"]) == 2


def test_warnings_and_errors_are_diagnostics_and_no_messages(reviewer):
    assert len(reviewer.turn("/warn")["messages"]) == 2
    state = reviewer.turn("/fail")
    assert state["phase"] == {"kind": "failed", "error": "the scripted model failed, as it was asked to"}
    assert len(state["messages"]) == 3
    assert [each["severity"] for each in reviewer.do("agent.diagnostics")["diagnostics"]] == [
        "warning",
        "error",
    ]


def test_an_old_answer_of_a_long_session_can_be_commented_on(server):
    core = server.attach()
    for number in range(66):
        core.turn(f"Question {number}")
    reviewer = Reviewer(server, sessionId=core.session_id)
    assert Reviewer(server, sessionId=core.session_id).id == reviewer.id
    oldest = core.all("message", role="assistant")[0]["messageId"]
    shown = reviewer.state()["messages"]
    assert (len(shown), shown[0]["text"]) == (128, "Question 2")
    reviewer.do("agent.comment", **reviewer.comment("c", oldest, "Question 0"))
    assert [each["messageId"] for each in reviewer.turn()["comments"]] == [oldest, oldest]


def test_a_submission_waits_for_a_run_from_elsewhere_and_never_cancels_it(server):
    core = server.attach()
    core.do("watch_permissions", sessionId=core.session_id)
    core.say("/permission")
    request = core.until("permission_request")["permission"]["id"]
    reviewer = Reviewer(server, sessionId=core.session_id)
    assert reviewer.prompt("One")["turn"] == {"kind": "starting", "cancelled": False}
    reviewer.prompt("Two")
    assert statuses(reviewer.do("agent.cancel")["state"]) == ["failed", "running"]
    core.do("answer_permission", requestId=request, optionId="allow")
    assert statuses(reviewer.settled()) == ["failed", "completed"]
    assert server.attach(sessionId=core.session_id).said == ["/permission", "Two"]


def test_a_turn_that_cannot_begin_fails_with_the_reason(server):
    (folder := server.root / "brief").mkdir()
    reviewer = Reviewer(server, workspace={"repoRoot": "brief"})
    folder.rmdir()
    state = reviewer.turn("Hello")
    assert "does not exist" in state["phase"]["error"]
    folder.mkdir()
    assert statuses(reviewer.turn(retry=state["submissions"][0]["id"])) == ["completed"]


def test_revisions_settings_resolving_and_deleting(server, reviewer):
    reviewer.do("thread.revise", content="Round twice.\0")
    assert reviewer.do("thread.get", revision=1)["thread"]["artifact"] == PLAN
    assert reviewer.do("thread.get")["thread"]["artifact"]["content"] == "Round twice.\0"
    assert {each["revision"] for each in reviewer.turn("Hello")["messages"]} == {2}
    for setting, value in [("model", "scripted/careful"), ("thinking", "high"), ("model", "scripted/quick")]:
        options = reviewer.do("agent.configure", configId=setting, value=value)["state"]["configOptions"]
    assert [option["currentValue"] for option in options] == ["scripted/quick", "medium"]

    reviewer.prompt("/permission")
    reviewer.until(lambda state: state["phase"]["kind"] == "permission")
    assert reviewer.refused("thread.resolve") == "busy"
    reviewer.do("thread.delete")
    assert reviewer.ask("agent.get")["code"] == "not_found"
    core = server.attach(sessionId=reviewer.thread["sessionId"])
    assert core.all("session_state")[-1]["status"] == "idle"


def test_many_clients_prompting_at_once_get_one_turn_each(server, reviewer):
    clients = [server.connect() for _ in range(6)]
    sent = [
        each.send("agent.prompt", params={"id": reviewer.id, "text": f"{n}"})
        for n, each in enumerate(clients)
    ]
    for client, request in zip(clients, sent, strict=True):
        assert statuses(client.until("review.state", id=request)["state"]).count("running") <= 1
    state = reviewer.settled()
    assert statuses(state) == ["completed"] * 6
    core = server.attach(sessionId=reviewer.thread["sessionId"])
    assert core.said == [each["prompt"] for each in state["submissions"]]
