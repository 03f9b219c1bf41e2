"""What the spec leaves to a server: the policy, the journal, and crashes. Its rules cover the rest."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from sessionwire_server import Settings
from sessionwire_server.agents import Choice, ScriptedAgent, ToolCall, ToolResult
from sessionwire_server.errors import StoreError
from sessionwire_server.files import FileStore
from sessionwire_server.journal import SqliteJournal
from sessionwire_server.sessions import NotPending, OptionNotOffered, Sessions
from sessionwire_server.workspace import Workspace
from tests.manual import blocks
from tests.server.agents import FunctionAgent, view
from tests.server.running import TIMEOUT

ENDINGS = ("USER_APPROVAL", "USER_REJECTION")


def tool_agent(run):
    async def step(step):
        if step.prompt:
            yield ToolCall(name="tool", view=view("start"), run=run)

    return FunctionAgent(step)


@asynccontextmanager
async def sessions_of(settings, agent=None, **changes):
    """The sessions alone, as a surface with no socket has them."""
    journal, files = SqliteJournal(settings.store), FileStore(settings.store.with_name("files"))
    settings = settings.model_copy(update=changes)
    sessions = Sessions(journal, files, Workspace(settings.root), agent or ScriptedAgent(), settings)
    try:
        async with asyncio.timeout(TIMEOUT):
            await sessions.recover()
            yield sessions
    finally:
        await sessions.close()


async def asked(sessions, prompt="/permission"):
    session, heard = await sessions.create(), asyncio.Queue()
    sessions.permissions.watch(lambda notice: heard.put_nowait(notice.event), session.id)
    await session.send(prompt)
    return session, await heard.get(), heard


async def journal_of(session):
    if session.run:
        await session.run.ended()
    return [entry.event for entry in await session.host.journal.read(session.id, limit=1000)]


def of_type(events, *types):
    return [event for event in events if event.type in types]


@pytest.mark.parametrize(
    ("option", "recorded"),
    [("allow", "USER_APPROVAL"), ("always", "USER_APPROVAL"), ("reject", "USER_REJECTION")],
)
def test_the_first_answer_is_recorded_with_its_causes(settings, option, recorded):
    async def play():
        async with sessions_of(settings) as sessions:
            session, request, _ = await asked(sessions)
            stored = await sessions.journal.get(request.permission.id)
            with pytest.raises(OptionNotOffered):
                await sessions.permissions.answer(request.permission.id, "maybe")
            first, second = await asyncio.gather(
                sessions.permissions.answer(request.permission.id, option, actor="chat:7"),
                sessions.permissions.answer(request.permission.id, "allow"),
                return_exceptions=True,
            )
            assert (first, type(second)) == (None, NotPending)
            return stored.event, await journal_of(session)

    intent, events = asyncio.run(play())
    [start], [end] = of_type(events, "TOOL_EXECUTION_START"), of_type(events, "TOOL_EXECUTION_END")
    [ending] = of_type(events, *ENDINGS)
    assert (intent.type, intent.caused_by) == ("INTENT_TOOL_CALL", start.event_id)
    assert intent.payload["requires_approval"] is True
    assert (ending.type, ending.actor_id, ending.caused_by) == (recorded, "chat:7", intent.event_id)
    assert ending.payload == {"intent_event_id": intent.event_id, "reason": "answered", "option_id": option}
    assert end.payload["is_error"] is (recorded == "USER_REJECTION")


@pytest.mark.parametrize(
    ("changes", "recorded", "reason"),
    [
        ({"permission_timeout": 0.01}, "USER_REJECTION", "expired"),
        ({"permission_policy": "deny"}, "USER_REJECTION", "policy"),
        ({"permission_policy": "allow"}, "USER_APPROVAL", "policy"),
    ],
)
def test_with_nobody_to_ask(settings, changes, recorded, reason):
    async def play():
        async with sessions_of(settings, **changes) as sessions:
            session, other = await sessions.create(), await sessions.create()
            sessions.permissions.watch(pytest.fail, other.id)
            sessions.permissions.watch(pytest.fail)()
            await session.send("/permission")
            return await journal_of(session)

    events = asyncio.run(play())
    [ending], [end] = of_type(events, *ENDINGS), of_type(events, "TOOL_EXECUTION_END")
    assert (ending.type, ending.actor_id, ending.payload["reason"]) == (recorded, "runtime", reason)
    assert end.payload["is_error"] is (recorded == "USER_REJECTION")


def test_a_request_that_was_shown_is_never_granted_by_the_policy(settings):
    async def play():
        async with sessions_of(settings, permission_policy="allow", permission_timeout=0.01) as sessions:
            session, _, heard = await asked(sessions)
            assert (await heard.get()).outcome == "expired"
            assert not of_type(await journal_of(session), "USER_APPROVAL")

    asyncio.run(play())


def test_an_answer_that_cannot_be_stored_grants_nothing(settings, monkeypatch):
    async def full(*_):
        raise StoreError("the disk is full")

    async def play():
        async with sessions_of(settings) as sessions:
            _, request, heard = await asked(sessions)
            with monkeypatch.context() as patch:
                patch.setattr(sessions.journal, "append", full)
                with pytest.raises(StoreError):
                    await sessions.permissions.answer(request.permission.id, "allow")
            assert sessions.permissions.pending() == [request]
            assert heard.empty()

    asyncio.run(play())


@pytest.mark.parametrize("prompt", ["/permission", "/delegate-permission"])
def test_an_answer_just_behind_a_cancel_is_too_late(settings, prompt):
    async def play():
        async with sessions_of(settings) as sessions:
            session, request, heard = await asked(sessions, prompt)
            cancelled, late = await asyncio.gather(
                session.cancel(),
                sessions.permissions.answer(request.permission.id, "allow"),
                return_exceptions=True,
            )
            assert (cancelled, type(late)) == ([], NotPending)
            assert (await heard.get()).outcome == "withdrawn"
            assert sessions.permissions.pending() == []

    asyncio.run(play())


def test_requests_that_a_tool_leaves_behind_are_withdrawn_before_its_result(settings):
    may_end, left = asyncio.Event(), []

    async def run(tool):
        left.extend(asyncio.create_task(tool.ask(title)) for title in ("one", "x" * 10_000))
        await may_end.wait()
        return ToolResult(view("done"))

    async def play():
        async with sessions_of(settings, tool_agent(run)) as sessions:
            session, _, heard = await asked(sessions)
            assert len((await heard.get()).permission.title) == 4096
            may_end.set()
            assert await asyncio.gather(*left) == [None, None]
            return of_type(await journal_of(session), *ENDINGS, "TOOL_EXECUTION_END")

    assert [event.type for event in asyncio.run(play())] == [*["USER_REJECTION"] * 2, "TOOL_EXECUTION_END"]


@pytest.mark.parametrize(
    ("ids", "words"),
    [("", "1 to 32 options"), (map(str, range(33)), "not 33"), ("aa", "of its own"), ([""], "of its own")],
)
def test_options_that_cannot_be_shown_fail_the_tool(settings, ids, words):
    async def run(tool):
        await tool.ask("May I?", [Choice(each, "Yes", "allow_once") for each in ids])

    async def play():
        async with sessions_of(settings, tool_agent(run)) as sessions:
            session = await sessions.create()
            await session.send("go")
            return of_type(await journal_of(session), "TOOL_EXECUTION_END")

    assert words in asyncio.run(play())[0].payload["result"][0]["text"]


def test_by_default_a_request_waits_for_somebody_to_connect(scripted):
    plain = scripted.attach()
    plain.say("/permission")
    call = plain.until("tool_call")
    later = scripted.connect()
    later.send("watch_permissions")
    request = later.until("permission_request", callId=call["callId"])
    assert "unknown session" in later.refused("watch_permissions", sessionId="nope")
    later.do("answer_permission", requestId=request["permission"]["id"], optionId="allow")
    assert later.all("permission_resolved", optionId="allow")
    assert plain.until("tool_result")["isError"] is False
    assert not [event for event in plain.events if event["type"].startswith("permission")]


def test_requests_pending_at_a_crash_are_closed(start_server):
    server, pending = start_server(), []
    for prompt in ("/permission", "/delegate-permission"):
        client = server.attach()
        client.do("watch_permissions", sessionId=client.session_id)
        client.send("user_message", text=prompt)
        pending.append(client.until("permission_request")["permission"]["id"])
    server.kill()

    async def endings():
        async with sessions_of(Settings(root=server.root, store=server.store)) as sessions:
            assert sessions.permissions.pending() == []
            for request_id in pending:
                with pytest.raises(NotPending):
                    await sessions.permissions.answer(request_id, "allow")
                thread = (await sessions.journal.get(request_id)).event.thread_id
                [(_, ending)] = await sessions.journal.read(thread, types=ENDINGS, limit=10)
                assert (ending.type, ending.caused_by) == ("USER_REJECTION", request_id)
                assert ending.payload["reason"] == "interrupted"

    asyncio.run(endings())


def test_the_client_in_the_manual(scripted):
    example = {}
    exec(blocks("permissions.md", "python")[0], example)
    client = scripted.attach()
    client.say("/permission")
    answering = asyncio.wait_for(example["reject_the_next_request"](scripted.url), TIMEOUT)
    assert asyncio.run(answering).success
    assert client.until("tool_result")["isError"] is True
