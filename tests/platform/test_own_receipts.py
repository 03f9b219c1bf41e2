import asyncio
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import pytest
from pydantic import ValidationError

from sessionwire_server import Settings
from sessionwire_server.agents import Prompt
from sessionwire_server.journal import Event
from sessionwire_server.platform import Context
from sessionwire_server.platform.receipts import reporter
from sessionwire_server.platform.receipts.tally import Tally
from tests.platform.platform_api import serving

WHERE, RECEIPTS = "acme/widgets#7", "/repos/acme/widgets/pulls/7/sessions"
INTERVAL = 0.1


@pytest.fixture(autouse=True)
def short_interval(monkeypatch):
    monkeypatch.setattr(reporter, "INTERVAL_SECONDS", INTERVAL)


def found(api):
    api.made("/orgs", {"name": "acme"})
    api.repository("acme")
    api.made("/repos/acme/widgets/pulls", {"number": 7})


def say(api, *texts, session_id=None, waiting=True):
    async def talk():
        sessions = api.app.state.sessions
        session = await (sessions.get(session_id) if session_id else sessions.create())
        for text in texts:
            message = await session.begin(Prompt(text))
            if waiting:
                await session.run_ended(message)
        return session.id

    return api.client.portal.call(talk)


def receipt_once(api, is_ready, path=RECEIPTS):
    cursor = "0"
    while not (ready := list(filter(is_ready, api.get(path).json()))):
        page = api.get("/events", params={"since": cursor}).json()
        assert page["events"], "nothing more was reported"
        cursor = page["cursor"]
    return ready[0]


def is_idle_after(tools):
    return lambda receipt: receipt["state"]["status"] == "idle" and len(receipt["commands"]) >= tools


def tokens_out(api, session_id):
    read = api.app.state.sessions.journal.read
    entries = api.client.portal.call(lambda: read(session_id, types=["AGENT_MESSAGE_END"], limit=1000))
    return sum(event.payload["usage"]["output"] for _, event in entries)


def test_a_session_reports_its_work_no_faster_than_the_interval_and_none_of_its_words(tmp_path):
    with serving(tmp_path, report_receipts=WHERE) as api:
        found(api)
        session = say(api, "/tools A private matter.")
        receipt_once(api, is_idle_after(3))
        say(api, *["A private matter."] * 20, "/tools", session_id=session)
        receipt = receipt_once(api, is_idle_after(6))
        assert (receipt["agent"], receipt["notes"]) == ("owner/sessionwire", f"Session {session}")
        assert receipt["tokens_out"] == tokens_out(api, session) > 0
        assert sorted(command["exit_code"] for command in receipt["commands"]) == [0, 0, 0, 0, 1, 1]
        assert receipt["files"] == {"read": [], "written": ["greet.py"]}
        feed = api.get("/events", params={"since": "0"})
        assert "private" not in feed.text + api.get(RECEIPTS).text
        told = [event["payload"]["receipt"] for event in feed.json()["events"]]
        times = [datetime.fromisoformat(each["updated_at"]) for each in told]
        assert min(later - earlier for earlier, later in pairwise(times)).total_seconds() >= INTERVAL


def test_a_session_that_asks_permission_is_waiting(tmp_path):
    with serving(tmp_path, report_receipts=f"acme/widgets@{'AB' * 20}", drain=0) as api:
        found(api)
        say(api, "/permission", waiting=False)
        path = f"/repos/acme/widgets/commits/{'ab' * 20}/sessions"
        assert receipt_once(api, lambda each: each["state"]["status"] == "waiting", path)["state"]["tool"]


def test_it_is_off_by_default_and_counts_each_event_once_across_restarts(tmp_path):
    with serving(tmp_path) as api:
        found(api)
        _, session = say(api, "This one is never taken up again."), say(api, "/tools")
    with serving(tmp_path, report_receipts=WHERE) as api:
        say(api, "/tools", session_id=session)
        receipt_once(api, is_idle_after(6))
    with serving(tmp_path) as api:
        say(api, "/tools", session_id=session)
    with serving(tmp_path, report_receipts=WHERE) as api:
        receipt = receipt_once(api, is_idle_after(9))
        assert api.get(RECEIPTS).json() == [receipt]
        assert (len(receipt["commands"]), receipt["tokens_out"]) == (9, tokens_out(api, session))


def test_it_waits_for_its_repository_and_through_a_suspension(tmp_path):
    with serving(tmp_path, report_receipts=WHERE) as api:
        session = say(api, "/tools")
        found(api)
        receipt_once(api, is_idle_after(3))
        api.made("/repos/acme/widgets/agents/owner/sessionwire/suspend", None)
        say(api, "/tools", session_id=session)
        another = reporter.Reporter(Context(api.settings, api.app.state.sessions), WHERE)
        with pytest.raises(reporter.Paused, match="suspended"):
            api.client.portal.call(another.report)
        api.made("/repos/acme/widgets/agents/owner/sessionwire/resume", None)
        receipt_once(api, is_idle_after(6))


def test_of_two_reporters_on_one_store_one_writes(tmp_path, monkeypatch):
    monkeypatch.setattr(reporter, "INTERVAL_SECONDS", 0)
    with serving(tmp_path) as api:
        found(api)
        context = Context(api.settings, api.app.state.sessions)

        async def both():
            return await asyncio.gather(*(reporter.Reporter(context, WHERE).report() for _ in range(2)))

        api.client.portal.call(context.database.write, reporter.begin)
        say(api, "/tools")
        assert sorted(api.client.portal.call(both)) == [False, True]
        assert [each["version"] for each in api.get(RECEIPTS).json()] == [1]


def test_a_session_that_no_receipt_can_hold_stops_no_other(tmp_path, caplog):
    with serving(tmp_path, report_receipts=WHERE) as api:
        huge = {"usage": {"input": 2**60}}
        event = Event(type="AGENT_MESSAGE_END", payload=huge, actor_id="agent", thread_id=say(api, "Hello."))
        api.client.portal.call(api.app.state.sessions.journal.append, [event])
        say(api, "/tools")
        found(api)
        assert [receipt_once(api, is_idle_after(3))] == api.get(RECEIPTS).json()
    assert f"no receipt was reported for the session {event.thread_id}" in caplog.text


def test_a_tally_holds_only_what_a_receipt_may():
    tally = Tally()

    def add(type, **payload):
        tally.add(1, Event(type=type, payload=payload, actor_id="runtime"), "/top/src", Path("/top"))

    for path in ["a.py", "/top/b.py", "a.py", "../c.py", "/elsewhere/d.py", "../../e.py", "f\n", "g" * 1025]:
        add("FILE_MUTATION_APPLIED", path=path)
    add("INTENT_TOOL_CALL", tool_name="Run `ls`", requires_approval=True)
    for _ in range(201):
        add("TOOL_EXECUTION_END", tool_name="", is_error=False, duration_ms=1)
    assert (tally.written, len(tally.commands)) == (["src/a.py", "b.py", "c.py"], 200)
    assert tally.state() == {"status": "waiting", "tool": "Run__ls_"}


@pytest.mark.parametrize("where", ["acme/widgets", "acme#7", "acme/widgets#0", "acme/widgets@abc1234"])
def test_a_bad_target_is_refused_at_the_start(where):
    with pytest.raises(ValidationError, match="OWNER/REPO#PULL"):
        Settings(report_receipts=where)
