"""Threads on agents other than the scripted one, and on a server that dies."""

import asyncio
from contextlib import contextmanager

import pytest

from sessionwire_server import Settings, create_app
from sessionwire_server.agents import Text, ToolCall, ToolResult
from sessionwire_server.journal import SqliteJournal
from sessionwire_server.review.store import Stale, ThreadStore
from sessionwire_server.sessions import Session
from tests.agents.conftest import Stage
from tests.postgres import store_in
from tests.review.reviewer import Reviewer, statuses
from tests.server.agents import FunctionAgent, view
from tests.server.running import run_app, start_server


@contextmanager
def serving(folder, step=None):
    (folder / "root").mkdir(exist_ok=True)
    settings = Settings(root=folder / "root", store=store_in(folder), token=None)
    with run_app(create_app(settings, agent=step and FunctionAgent(step)), settings) as server:
        yield server


def test_a_kill_fails_what_was_running_or_queued_and_runs_nothing_again(tmp_path):
    with start_server(tmp_path) as server:
        reviewer = Reviewer(server)
        answer = reviewer.turn("Hello")["messages"][1]["id"]
        reviewer.prompt("/permission")
        reviewer.prompt("Later")
        reviewer.do("agent.comment", **reviewer.comment("c", answer, "Hello"))
        before = reviewer.until(lambda state: state["phase"]["kind"] == "permission")

    with serving(tmp_path) as server:
        reviewer = Reviewer(server, reviewer.id)
        state = reviewer.state()
        assert "interrupted" in state["phase"]["error"]
        assert statuses(state) == ["completed", "failed", "failed"]
        assert [tool["status"] for tool in state["tools"]] == ["cancelled"]
        assert (state["messages"], state["comments"]) == (before["messages"], before["comments"])
        state = reviewer.turn(retry=state["submissions"][2]["id"])
        assert (statuses(state), state["phase"]) == (["completed", "failed", "completed"], {"kind": "idle"})
        assert server.attach(sessionId=reviewer.thread["sessionId"]).said == ["Hello", "/permission", "Later"]


def test_an_acp_agent_is_given_the_artifact_and_can_reply(tmp_path):
    stage = Stage(tmp_path)
    with stage.serve() as server:
        reviewer = Reviewer(server, artifact={"content": "Round ''' once"})
        # The quote that follows it ends the last string.
        script = r"!say('So.\n\n```rep'); say('ly\nAfter tax.\n```'); '''"
        reviewer.do("thread.annotate", **reviewer.annotation("a", "'''", script))
        assert statuses(reviewer.turn()) == ["completed"]
        reply = reviewer.do("thread.get")["thread"]["annotations"][1]
        assert (reply["body"], reply["replyTo"], reply["author"]) == ("After tax.", "a", "embedded-agent")
        context, said = (block["text"] for block in stage.last_prompt)
        assert said == f"{script}\n\n> '''"
        assert "Round ''' once" in context
        assert "`reply`" in context


def test_what_an_agent_overdoes_is_cut_or_stopped(tmp_path):
    prompts = []

    async def tool(_):
        return ToolResult(
            view("t" * 300), output="é" * 9000, changes={f"{n}" * 600: "create" for n in range(9)}
        )

    async def step(step):
        if step.prompt:
            prompts.append(step.prompt)
        if prompts[-1].text == "text":
            yield Text("```reply nobody\nHm.\n```\n\n" + "🙂" * 80_000)
        else:  # for ever
            for _ in range(43):
                yield ToolCall(name="edit", view=view("edit"), run=tool, read_only=True)

    with serving(tmp_path, step) as server:
        reviewer = Reviewer(server, artifact={"content": "a" * 32_768 + "§"})
        state = reviewer.turn("text")
        assert "a" * 32_768 in prompts[0].context
        assert "§" not in prompts[0].context
        text = state["messages"][1]["text"]
        assert 320_000 - 4 < len(text.encode()) <= 320_000
        assert (text[-1], state["comments"]) == ("🙂", [])
        assert "nobody" in reviewer.do("agent.diagnostics")["diagnostics"][0]["text"]

        reviewer.prompt("tools")
        reviewer.client.until("agent.submission", status="failed")
        state = reviewer.state()
        assert "128 tool calls" in state["phase"]["error"]
        first = state["tools"][0]
        assert (len(state["tools"]), len(first["title"]), len(first["output"])) == (128, 256, 8192)
        assert [len(each["path"]) for each in first["locations"]] == [512] * 8


def test_of_two_saves_of_one_version_the_second_changes_nothing(tmp_path):
    with serving(tmp_path) as server:
        thread_id = Reviewer(server).id

    async def race():
        journal = SqliteJournal(store_in(tmp_path))
        try:
            store = ThreadStore(journal.database)
            first, second = await store.load(thread_id), await store.load(thread_id)
            await store.save(first)
            second.thread.status = "resolved"
            with pytest.raises(Stale):
                await store.save(second)
            assert (await store.load(thread_id)).thread.status == "pending"
        finally:
            await journal.close()

    asyncio.run(race())


def test_a_turn_that_begins_as_another_server_cancels_its_submission_is_stopped(tmp_path, monkeypatch):
    begin = Session.begin

    async def overtaken(session, *given, **about):
        store = ThreadStore(session.host.journal.database)
        record = await store.load(about["review"]["thread_id"])
        record.stop()
        await store.save(record)
        return await begin(session, *given, **about)

    monkeypatch.setattr(Session, "begin", overtaken)
    with serving(tmp_path) as server:
        reviewer = Reviewer(server)
        assert statuses(reviewer.prompt("/permission")) == ["failed"]
        client = server.attach(sessionId=reviewer.thread["sessionId"])
        assert (client.said, client.refused("cancel")) == (["/permission"], "nothing to cancel")
