"""One holder for each session."""

import asyncio

from sessionwire_server import leases
from sessionwire_server.journal import SqliteJournal, now_ms
from tests.server.running import wait_until


def test_of_many_rivals_one_creates_and_one_holds(rpc):
    clients = [rpc.connect() for _ in range(8)]
    for call, code in [
        (("create", {"id": "prize", "cwd": "."}), "invalid_request"),
        (("attach", "prize"), "session_in_use"),
    ]:
        for client in clients:
            client.start(*call)
        responses = [client.receive() for client in clients]
        assert [each["error"]["code"] for each in responses if not each["ok"]] == [code] * 7


def test_a_holder_that_leaves_mid_run_holds_until_the_run_is_over(gated):
    holder, rival = gated.connect("websocket"), gated.connect()
    session = holder.hold_new()
    holder.start("prompt", session, ["hold"])
    wait_until(lambda: gated.agent.steps)
    holder.close()
    assert rival.refused("attach", session) == "session_in_use"
    gated.agent.gate.set()
    wait_until(lambda: rival.ask("attach", session)["ok"])
    assert gated.server.attach(sessionId=session).all("message")[-1]["text"] == "so far, so good"


def test_moving_on_waits_for_the_run_and_holds_up_no_list(gated):
    client = gated.connect()
    other, session = client.create(), client.hold_new()
    waiting = {client.start("prompt", session, ["hold"]), client.start("attach", other)}
    wait_until(lambda: gated.agent.steps)
    assert len(client.do("list")) == 2
    assert gated.connect().refused("attach", session) == "session_in_use"
    gated.agent.gate.set()
    assert {each["id"] for each in (client.receive(), client.receive()) if each["ok"]} == waiting
    assert gated.connect().do("attach", session)


def test_a_holder_whose_lease_went_to_another_may_not_prompt(serve, monkeypatch):
    rpc = serve()
    holder = rpc.connect()
    session, later = holder.hold_new(), now_ms() + 60_000
    monkeypatch.setattr(leases, "clock_ms", lambda _: later)
    assert rpc.connect().do("attach", session)
    assert holder.refused("prompt", session, ["hi"]) == "session_not_attached"


def test_a_lease_binds_another_server_for_as_long_as_it_is_renewed(tmp_path, monkeypatch):
    now = [0]
    monkeypatch.setattr(leases, "clock_ms", lambda _: now[0])

    async def story():
        journal = SqliteJournal(tmp_path / "journal.db")
        database = journal.database
        one, other = (leases.Leases(database, "rpc", 0.03) for _ in range(2))
        assert await one.take("s", "a")
        now[0] = 1000
        renewed = "SELECT 1 FROM leases WHERE expires_at > 1000"
        async with asyncio.timeout(60):
            while not await database.read(lambda sql: sql.execute(renewed).fetchall()):
                pass
        assert not await other.take("s", "b")
        await one.close()
        assert await other.take("s", "b")
        assert not await one.take("s", "a")
        now[0] = 1030
        assert await one.take("s", "a")
        await other.close()
        assert not await other.take("s", "b")
        await one.close()
        await journal.close()

    asyncio.run(story())
