import asyncio
import hashlib

import httpx
import pytest

from sessionwire_server.agents import ScriptedAgent, Text, ToolCall, ToolResult, Usage
from tests.server.agents import FunctionAgent, view

PROMPTS = ScriptedAgent.info.parameters
BLOCKS = "text markdown spans section code diff file list kv link attachment image notice"


def joined(client, type):
    return "".join(event["delta"] for event in client.all(type))


def kinds_in(value):
    if isinstance(value, dict):
        return {value.get("kind")} | kinds_in(list(value.values()))
    return set().union(*map(kinds_in, value)) if isinstance(value, list) else set()


def test_a_plain_turn_in_order(scripted):
    client = scripted.attach()
    events = client.turn(" \n hello \ufeff")
    skipped = ("text_delta", "thinking_delta", "sessions_changed")
    assert [(e["type"], e.get("status") or e.get("role")) for e in events if e["type"] not in skipped] == [
        ("response", None),
        ("session_activity", "thinking"),
        ("session_state", "thinking"),
        ("message", "user"),
        ("message_start", "assistant"),
        ("session_activity", "streaming"),
        ("session_state", "streaming"),
        ("message", "assistant"),
        ("message_retire", None),
        ("turn_end", None),
        ("session_activity", "idle"),
        ("session_state", "idle"),
    ]
    user, assistant = client.history
    assert user["text"] == "hello"
    assert isinstance(user["timestamp"], int)
    assert assistant["text"] == joined(client, "text_delta") == "You said: “hello”."
    assert assistant["thinking"] == joined(client, "thinking_delta")
    retire = {"type": "message_retire", "messageId": client.all("message_start")[0]["messageId"]}
    assert {"type": "replay", "events": [assistant, retire]} in client.frames
    assert not any("seq" in frame for frame in client.frames)
    assert events[-1]["contextPercent"] > 0


def test_the_tool_script_shows_every_block_and_one_failure(scripted):
    client = scripted.attach()
    client.turn(PROMPTS["tool_prompt"] + " and /fail is only text here")
    results = client.all("tool_result")
    asked = client.all("message", role="assistant")[0]["toolCalls"]
    assert [result["callId"] for result in results] == [call["callId"] for call in asked]
    assert [result["isError"] for result in results] == [False, False, True]
    assert kinds_in(results) >= set(BLOCKS.split())
    assert client.all("tool_update")
    assert len(client.all("turn_end")) == 2
    assert client.all("picker_invalidate", scope="files")
    assert list(scripted.root.iterdir()) == []
    [file] = [block for block in results[1]["view"]["body"] if block["kind"] == "attachment"]
    assert "hello" in httpx.get(scripted.http + file["url"]).text


def test_an_image_block_names_what_is_served(scripted):
    client = scripted.attach()
    client.turn(PROMPTS["image_prompt"])
    [block] = client.all("tool_result")[0]["view"]["body"]
    url = f"{scripted.http}/image/{block['sha256']}.png"
    image = httpx.get(url)
    assert (hashlib.sha256(image.content).hexdigest(), len(image.content)) == (
        block["sha256"],
        block["bytes"],
    )
    assert image.headers["content-type"] == httpx.head(url).headers["content-type"] == "image/png"
    assert httpx.delete(url).status_code == 405
    for wrong in (url[:-3] + "jpg", url[:-3] + "svg", url[:-5] + ".png", url + "/x", url + "%00"):
        assert httpx.get(wrong).status_code == 404


def test_a_failed_model_call_is_in_the_history_and_the_next_turn_runs(scripted):
    client = scripted.attach()
    client.turn(PROMPTS["failing_prompt"])
    client.turn(PROMPTS["long_prompt"])
    failed, fine = client.all("message", role="assistant")
    assert "failed" in failed["error"]
    assert "error" not in fine
    assert fine["text"].endswith("Part 30 of 30.\n")


def test_steering_becomes_one_message_before_the_next_step(gated, agent):
    client = gated.attach()
    for text in ("hold", "one", "two"):
        client.say(text)
    agent.gate.set()
    client.until_idle()
    assert [event["text"] for event in client.history] == ["hold", "so far, so good", "one\n\ntwo", "ok"]
    assert [step.prompt.text for step in agent.steps] == ["hold", "one\n\ntwo"]


def test_dequeue_hands_the_queue_to_whoever_asks_and_the_run_goes_on(gated, agent):
    client = gated.attach()
    assert client.do("dequeue")["restored"] == []
    for text in ("hold", "one", "two"):
        client.say(text)
    assert gated.attach(sessionId=client.session_id).do("dequeue")["restored"] == ["one\n\ntwo"]
    agent.gate.set()
    client.until_idle()
    assert [event["text"] for event in client.history] == ["hold", "so far, so good"]


def test_cancel_keeps_the_partial_message_and_spares_the_next_turn(gated):
    client = gated.attach()
    assert client.refused("cancel") == "nothing to cancel"
    client.say("hold")
    client.until("text_delta", delta="far")
    client.say("never mind")
    assert client.do("cancel")["restored"] == ["never mind"]
    assert len(client.all("turn_end")) == 1
    assert client.refused("cancel") == "nothing to cancel"
    client.turn("next")
    assert [event["text"] for event in client.history] == ["hold", "so far", "next", "ok"]
    assert not any("error" in event for event in client.history)


def test_cancel_gives_every_open_call_a_result(gated):
    client = gated.attach()
    client.say("hold tool")
    client.until("tool_end")
    client.do("cancel")
    assert [(r["name"], r["isError"]) for r in client.all("tool_result")] == [
        ("slow", True),
        ("quick", False),
    ]
    assert len(client.all("tool_end")) == 2


def test_a_burst_of_prompts_and_cancels_accounts_for_every_prompt(scripted):
    client = scripted.attach()
    for number in range(40):
        client.send("user_message", text=f"/tools {number}")
        if number % 3 == 0:
            client.send("cancel" if number % 2 else "dequeue")
    client.ask("cancel")
    restored = [text for response in client.all("response") for text in response.get("restored", [])]
    parts = "\n\n".join(client.said + restored).split("\n\n")
    assert sorted(parts) == sorted(f"/tools {number}" for number in range(40))


def test_a_late_client_gets_the_message_so_far(gated, agent):
    first = gated.attach()
    first.say("hold")
    first.until("text_delta", delta="far")
    late = gated.attach(sessionId=first.session_id)
    assert [(event["type"], event.get("delta")) for event in late.frames[1]["events"]] == [
        ("message", None),
        ("message_start", None),
        ("thinking_delta", "hmm"),
        ("text_delta", "so far"),
        ("session_state", None),
    ]
    assert "turnElapsedMs" in late.all("session_state")[0]
    first.close()
    agent.gate.set()
    late.until_idle()
    assert joined(late, "text_delta") == late.history[-1]["text"] == "so far, so good"


def test_a_late_client_gets_the_open_calls(gated, agent):
    first = gated.attach()
    first.say("hold tool")
    first.until("tool_end")
    late = gated.attach(sessionId=first.session_id, fromSeq=first.history[-1]["seq"])
    snapshot = late.frames[1]["events"]
    types = ["message_start", "tool_call", "tool_call", "tool_end", "session_state"]
    assert [event["type"] for event in snapshot] == types
    assert snapshot[1]["view"]["title"][0]["text"] == "waiting"
    agent.gate.set()
    late.until_idle()
    assert [result["name"] for result in late.all("tool_result")] == ["slow", "quick"]
    assert agent.steps[-1].results[0][1].output == "secret"
    assert "secret" not in str(late.frames)


def test_a_watch_follows_a_subagent_from_before_it_answers(gated, agent):
    client = gated.attach()
    client.say("hold subagent")
    call = client.until("tool_call")["callId"]
    watch = {"sessionId": client.session_id, "callId": call}
    client.do("watch_subagent", **watch, fromSeq=0)
    quitter = gated.attach(sessionId=client.session_id)
    quitter.do("watch_subagent", **watch, fromSeq=0)
    quitter.do("unwatch_subagent", callId=call)
    client.do("unwatch_subagent", callId="another")
    agent.gate.set()
    client.until_idle()

    def watched(watcher):
        return [event for frame in watcher.all("subagent_events", callId=call) for event in frame["events"]]

    child = watched(client)
    assert [event["text"] for event in child] == ["hold", "so far, so good"]
    assert client.said == ["hold subagent"]
    quitter.barrier()
    assert child[1] not in watched(quitter)
    later = gated.attach(sessionId=client.session_id)
    later.do("watch_subagent", **watch, fromSeq=child[0]["seq"])
    assert watched(later) == child[1:]
    assert len(client.do("list_sessions")["sessions"]) == 1
    assert {event["sessionId"] for event in client.all("session_activity")} == {client.session_id}


def test_watches_that_are_refused(scripted):
    client, other = scripted.attach(), scripted.attach()
    client.turn(PROMPTS["subagent_prompt"])
    call = client.all("tool_call", name=PROMPTS["subagent_tool"])[0]["callId"]
    for watcher, session, call_id, error in [
        (other, client, call, "not attached to session"),
        (other, other, call, "no subagent log"),
        (client, client, "../x", "malformed call id"),
    ]:
        refusal = watcher.refused("watch_subagent", sessionId=session.session_id, callId=call_id, fromSeq=0)
        assert refusal.startswith(error)
    child = f"{client.session_id}.{call}"
    assert other.refused("attach", protocolVersion=1, fromSeq=0, sessionId=child).startswith(
        "unknown session"
    )


def test_cancel_reaches_a_subagent(gated):
    client = gated.attach()
    client.say("hold subagent")
    call = client.until("tool_call")["callId"]
    client.do("watch_subagent", sessionId=client.session_id, callId=call, fromSeq=0)
    if not client.all("subagent_events"):
        client.until("subagent_events")
    client.do("cancel")
    if len(client.all("subagent_events")) == 1:
        client.until("subagent_events")
    assert client.all("subagent_events")[-1]["events"][-1]["role"] == "assistant"
    assert client.all("tool_result")[0]["isError"]


async def yields_nonsense(step):
    yield "just a string"


async def yields_bytes(step):
    yield Text(b"bytes")


async def cancels_itself(step):
    yield Text("a")
    raise asyncio.CancelledError


async def has_unstorable_arguments(step):
    yield ToolCall(name="t", view=view("v"), run=None, arguments={"x": object()})


def is_not_a_generator(step):
    raise ValueError("half a pair: \ud800")


@pytest.mark.parametrize(
    "step", [yields_nonsense, yields_bytes, cancels_itself, has_unstorable_arguments, is_not_a_generator]
)
def test_a_broken_agent_fails_its_turn_and_nothing_else(host, step):
    server = host(FunctionAgent(step))
    client = server.attach()
    client.turn("one")
    client.turn("two")
    assert [bool(event.get("error")) for event in client.history] == [False, True, False, True]
    assert server.attach(sessionId=client.session_id).history == client.history


def test_awkward_output_from_an_agent_is_made_safe(host):
    async def tool(context):
        return ToolResult(view("x").model_copy(update={"label": "\udc00"}), output="\udc00", is_error=1)

    async def step(step):
        yield Text("\ud800\0")
        yield Usage(cost_usd=float("nan"))
        if step.prompt:
            yield ToolCall(name="\ud800", view=view("v"), run=tool, arguments={"a": "\ud800"})

    server = host(FunctionAgent(step))
    client = server.attach()
    client.turn("go")
    assert client.history[1]["text"] == "\ufffd\0"
    assert client.history[2]["view"]["label"] == "\ufffd"
    assert server.attach(sessionId=client.session_id).history == client.history


def test_an_agent_that_ignores_a_cancel_is_left_behind(host, monkeypatch):
    monkeypatch.setattr("sessionwire_server.sessions.run.GRACE_SECONDS", 0.01)

    async def step(step):
        yield Text(step.prompt.text)
        if step.prompt.text == "stubborn":
            try:
                await asyncio.Event().wait()
            except asyncio.CancelledError:
                await released.wait()
            yield Text("too late")
        released.set()
        await asyncio.sleep(0)

    released = asyncio.Event()
    client = host(FunctionAgent(step)).attach()
    client.say("stubborn")
    client.until("text_delta")
    client.do("cancel")
    client.turn("next")
    assert joined(client, "text_delta") == "stubbornnext"
