"""Prompts, and what they give."""

import base64
from pathlib import Path

import pytest

from sessionwire_server.agents import ToolCall
from sessionwire_server.errors import StoreError
from tests.server.agents import FunctionAgent, view
from tests.server.running import wait_until

IMAGE = {"type": "image", "data": base64.b64encode(b"pixels").decode(), "mimeType": "image/png"}


def user(content):
    return {"role": "user", "content": content, "timestamp": 0}


@pytest.mark.parametrize("over", ["unix", "websocket"])
def test_a_result_names_the_messages_that_core_shows(rpc, over):
    client = rpc.connect(over)
    session = client.hold_new()
    value = client.do("prompt", session, ["/tools é 🙂"])["value"]
    asked, *_, answered = rpc.server.attach(sessionId=session).all("message")
    assert (asked["messageId"], asked["text"]) == (value["runId"], "/tools é 🙂")
    assert answered["messageId"] == value["finalEntryId"] == value["leafId"]
    assert value["finalMessage"]["content"] == [{"type": "text", "text": answered["text"]}]
    assert value["kind"] == "completed"


def test_each_form_of_prompt_reaches_the_agent(gated):
    client = gated.connect()
    session = client.hold_new()
    forms = [["a"], ["a", [IMAGE]], [user([{"type": "text", "text": "a"}, IMAGE])], [[user("a"), user("b")]]]
    for form in forms:
        assert client.do("prompt", session, form)["ok"]
    prompts = [step.prompt for step in gated.agent.steps]
    got = [(each.text, [Path(file.path).read_bytes() for file in each.attachments]) for each in prompts]
    assert got == [("a", []), ("a", [b"pixels"]), ("a", [b"pixels"]), ("a\n\nb", [])]


@pytest.mark.parametrize(
    ("form", "reason"),
    [
        ([" \n"], "empty"),
        ([[]], "empty"),
        ([{"role": "branchSummary", "summary": "s", "fromId": "f", "timestamp": 0}], "unsupported_role"),
        (["a", [IMAGE, IMAGE | {"data": "é!"}]], "invalid_image"),
        (["a", [IMAGE | {"mimeType": "text/html"}]], "invalid_image"),
        (["a", [IMAGE] * 33], "too_many_images"),
    ],
)
def test_a_prompt_that_cannot_be_used_changes_nothing(rpc, form, reason):
    client = rpc.connect()
    session = client.hold_new()
    with rpc.unchanged():
        error = client.do("prompt", session, form)["error"]
    assert (error["_tag"], error["reason"]) == ("InvalidMessage", reason)


def test_a_failed_run(rpc):
    client = rpc.connect()
    value = client.do("prompt", client.hold_new(), ["/fail"])["value"]
    assert (value["kind"], value["finalMessage"]["stopReason"]) == ("failed", "error")
    assert "the scripted model failed" in value["error"]["message"]


def test_a_run_begun_over_core_makes_the_lane_busy(gated):
    person, client = gated.server.attach(), gated.connect()
    person.say("hold")
    person.until("text_delta")
    client.do("attach", person.session_id)
    with gated.unchanged():
        error = client.do("prompt", person.session_id, ["a", [IMAGE]])["error"]
    assert (error["_tag"], error["operationId"]) == ("LaneBusy", person.all("message")[0]["messageId"])


def test_a_run_cancelled_over_core_is_aborted_and_keeps_its_text(gated):
    person, client = gated.server.attach(), gated.connect()
    client.do("attach", person.session_id)
    client.start("prompt", person.session_id, ["hold"])
    person.until("text_delta", delta="far")
    person.do("cancel")
    value = client.receive()["result"]["value"]
    assert (value["kind"], value["finalMessage"]["content"][-1]["text"]) == ("aborted", "so far")


def test_tool_arguments_that_a_frame_cannot_carry_are_left_out(serve):
    async def step(step):
        async def run(tool):
            await tool.ask("Go on?")

        for arguments in ({"n": 2**53 - 1}, {"n": 2**53}):
            yield ToolCall(name="t", view=view("t"), run=run, arguments=arguments)

    rpc = serve(agent=FunctionAgent(step))
    person, client = rpc.server.attach(), rpc.connect()
    client.do("attach", person.session_id)
    client.start("prompt", person.session_id, ["go"])
    person.until("message", role="assistant")
    person.do("cancel")
    message = client.receive()["result"]["value"]["finalMessage"]
    assert message["stopReason"] == "toolUse"
    assert [call["arguments"] for call in message["content"]] == [{"n": 2**53 - 1}, {}]


def test_an_id_in_flight_is_refused_and_the_first_request_goes_on(gated):
    client = gated.connect()
    running = client.start("prompt", client.hold_new(), ["hold"])
    wait_until(lambda: gated.agent.steps)
    with gated.unchanged():
        assert client.refused("create", {"cwd": "."}, id=running) == "invalid_request"
    gated.agent.gate.set()
    assert client.receive()["result"]["ok"]


def test_a_fork_is_listed_with_its_parent_and_a_subagent_is_not_listed(serve):
    rpc = serve()
    client, person = rpc.connect(), rpc.server.connect()
    session = client.hold_new()
    client.do("prompt", session, ["/subagent"])
    person.send("journal.fork", session_id=session)
    fork = person.until("journal.forked")["session_id"]
    assert {each["id"]: each.get("parentSessionId") for each in client.do("list")} == {
        session: None,
        fork: session,
    }
    client.do("attach", fork)
    assert client.do("prompt", fork, ["hi"])["value"]["kind"] == "completed"


def test_a_run_that_the_store_breaks_off_has_failed(gated, monkeypatch):
    client = gated.connect()
    client.start("prompt", client.hold_new(), ["hold"])
    wait_until(lambda: gated.agent.steps)

    async def full(*_, **__):
        raise StoreError("the disk is full")

    monkeypatch.setattr(gated.sessions.journal, "append", full)
    gated.agent.gate.set()
    value = client.receive()["result"]["value"]
    assert (value["kind"], value["error"]["code"], value["leafId"]) == (
        "failed",
        "interrupted",
        value["runId"],
    )
    assert client.refused("create", {"id": "more", "cwd": "."}) == "internal_error"
