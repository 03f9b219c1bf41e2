"""Forks, checkpoints and compaction, beyond what the spec's rules show."""

import asyncio
from dataclasses import replace

import pytest

from sessionwire_server.agents import ScriptedAgent, Text
from sessionwire_server.sessions import lineage
from tests.agents.conftest import Stage
from tests.lineage.serving import answer, ask, exported, serve


def recalled(client):
    return [line[2:] for line in answer(client, "/recall")["text"].splitlines() if line.startswith("- ")]


def fork(server, client, **fields):
    return server.attach(sessionId=ask(client, "fork", **fields)["session_id"])


def test_a_fork_of_a_fork_inherits_from_both_and_resumes_anywhere(server, client):
    client.turn("one")
    child = fork(server, client, name="Plan B")
    client.turn("only in the source")
    child.turn("two")
    grandchild = fork(server, child)
    child.turn("only in the child")

    assert recalled(grandchild) == ["one", "two"]
    whole = grandchild.history
    for index, event in enumerate(whole):
        assert (
            server.attach(sessionId=grandchild.session_id, fromSeq=event["seq"]).history == whole[index + 1 :]
        )
    assert recalled(fork(server, grandchild, at_event_id=whole[1]["messageId"])) == ["one"]
    titles = {each["sessionId"]: each["title"] for each in client.do("list_sessions")["sessions"]}
    assert (titles[client.session_id], titles[child.session_id]) == ("one", "Plan B")
    too_late = client.history[-1]["messageId"]
    assert ask(child, "fork", at_event_id=too_late)["code"] == "unknown_event"


def test_a_fork_shows_the_subagents_that_it_inherits(server, client):
    client.turn("/subagent")
    child = fork(server, client)
    child.do("watch_subagent", sessionId=child.session_id, callId=child.all("tool_result")[0]["callId"])
    assert child.all("subagent_events")[0]["events"][0]["text"] == "Look into this, and report back."


def test_restores_and_compactions_stack(server, client):
    client.turn("one")
    first = ask(client, "checkpoint", label="First")["event_id"]
    client.turn("two")
    ask(client, "compact")
    client.turn("three")
    second = ask(client, "checkpoint")["event_id"]

    ask(client, "restore", checkpoint_id=first)
    assert recalled(client) == ["one"]
    child = fork(server, client)
    ask(child, "restore", checkpoint_id=second)
    assert recalled(child) == ["A summary of the conversation so far:", "three"]
    assert child.said == ["one", "two", "three", "/recall", "/recall"]
    compacted, restored, _ = child.all("notice")
    assert compacted["text"].endswith("Messages before this one: 4.")
    assert "“First”" in restored["text"]


def test_a_refusal_changes_nothing(server, client, monkeypatch):
    def refused(name, **fields):
        before = exported(server.store)
        code = ask(client, name, **fields)["code"]
        assert exported(server.store) == before
        return code

    assert refused("compact") == "nothing_to_compact"
    assert refused("checkpoint", session_id="nobody") == "unknown_session"
    done = answer(client, "one")["messageId"]
    assert refused("restore", checkpoint_id=done) == "unknown_event"
    mark = ask(client, "checkpoint")["event_id"]

    client.do("watch_permissions", sessionId=client.session_id)
    client.say("/permission")
    client.until("permission_request")
    assert [refused(name) for name in ("fork", "checkpoint", "compact")] == ["busy"] * 3
    assert refused("restore", checkpoint_id=mark) == "busy"
    assert refused("fork", at_event_id=client.history[-1]["messageId"]) == "open_tool_calls"
    assert fork(server, client, at_event_id=done).said == ["one"]
    client.do("cancel")

    monkeypatch.setattr(lineage, "MAX_GENERATIONS", 1)
    assert refused("fork", session_id=ask(client, "fork")["session_id"]) == "too_deep"


def test_a_store_that_fails_is_named(server, client, monkeypatch):
    monkeypatch.setattr("sessionwire_server.journal.rows._EVENT_MARKS", "(nowhere)")
    assert [ask(client, name)["code"] for name in ("fork", "checkpoint")] == ["store_failed"] * 2


def test_an_agent_that_cannot_is_refused(tmp_path):
    agent = ScriptedAgent()
    agent.info = replace(agent.info, follows_history=False)
    with serve(tmp_path, agent) as server:
        client = server.attach()
        client.turn("one")
        mark = ask(client, "checkpoint")["event_id"]
        for name in ("fork", "restore", "compact"):
            assert ask(client, name, checkpoint_id=mark, summary="Short.")["code"] == "unsupported"

        agent.info = replace(agent.info, follows_history=True, summary_prompt=None)
        assert ask(client, "compact")["code"] == "unsupported"
        for prompt, reason in [("/fail", "model failed"), ("/tools", "called a tool")]:
            agent.info = replace(agent.info, summary_prompt=prompt)
            refusal = ask(client, "compact")
            assert (refusal["code"], reason in refusal["message"]) == ("agent_failed", True)
            assert exported(server.store)[-1]["type"] == "COMPACTION_ABORTED"
        assert recalled(client) == ["one"]


def test_a_summary_that_was_overtaken_is_not_used(tmp_path):
    class Slow(ScriptedAgent):
        async def step(self, step):
            if step.prompt.text == "/summary":
                await asyncio.to_thread(other.turn, "meanwhile")
                yield Text("Stale.")
            else:
                async for output in super().step(step):
                    yield output

    with serve(tmp_path, Slow()) as server:
        client = server.attach()
        client.turn("one")
        other = server.attach(sessionId=client.session_id)
        assert ask(client, "compact")["code"] == "busy"
        assert recalled(client) == ["one", "meanwhile"]


@pytest.mark.parametrize("traits", [("fork",), ()])
def test_an_acp_agent_forks_its_own_session_or_is_quoted_to(tmp_path, traits):
    def quoted():
        return "".join(block["text"] for block in stage.last_prompt[:-1])

    stage = Stage(tmp_path)
    with stage.serve(*traits) as server:
        client = server.attach()
        client.turn("one")
        early, late = fork(server, client), fork(server, client)
        early.turn("two")
        assert len(stage.heard("session/fork")) == len(traits)
        assert ("user: one" in quoted()) == (not traits)
        sessions = [message["params"]["sessionId"] for message in stage.heard("session/prompt")]
        assert len(set(sessions)) == 2

        client.turn("moved on")
        late.turn("three")
        assert len(stage.heard("session/fork")) == len(traits)
        assert "user: one" in quoted()
        assert "moved on" not in quoted()

        assert ask(client, "compact")["type"] == "journal.marked"
        assert ("moved on" in quoted()) == (not traits)
        client.turn("four")
        assert "small low: Summarise" in quoted()
        assert "moved on" not in quoted()
        assert stage.heard("session/prompt")[-1]["params"]["sessionId"] not in sessions
