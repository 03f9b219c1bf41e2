"""Bad settings, an absent Telegram, restarts, kills and a second server."""

import asyncio
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count

import pytest

from sessionwire_server import create_app, leases
from sessionwire_server.daemon.config import resolve
from sessionwire_server.journal import now_ms
from sessionwire_server.surfaces.telegram import bot, store
from sessionwire_server.surfaces.telegram.api import connect
from tests.manual import blocks
from tests.server.running import TIMEOUT, wait_until
from tests.telegram.bot_api import ALLOWED, ALSO_ALLOWED, SECRET, TOKEN, BotApi, Failure


def failing(failure, *methods):
    def interfere(method, fields):
        if not methods or method in methods:
            raise failure

    return interfere


def working(method, fields):
    pass


def tries(telegram, method):
    return sum(name == method for name, _ in telegram.calls)


def error_of(server):
    return server.get("/status").json()["surfaces"]["telegram"]["error"]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"telegram_token": " "}, "set SESSIONWIRE_TELEGRAM_TOKEN"),
        ({"telegram_token": SECRET}, "digits, a colon"),
        ({"telegram_token": f"1:{SECRET}"}, "Telegram refused the bot's token"),
        ({"telegram_users": "@name"}, "give numeric ids"),
    ],
)
def test_a_bad_setting_stops_this_surface_alone(serve, caplog, changes, reason):
    caplog.set_level("DEBUG")
    server = serve(**changes)
    assert reason in error_of(server)
    assert server.attach().turn("hello")
    assert SECRET not in caplog.text + server.get("/status").text


def test_the_token_is_never_shown(telegram, serve, settings, caplog):
    caplog.set_level("DEBUG")
    telegram.interfere = failing(Failure(502, f"no route for /bot{TOKEN}"), "sendmessage")
    server = serve()
    telegram.say(document=telegram.file(b"x"))
    telegram.until(lambda: tries(telegram, "sendmessage") > 1)
    telegram.token = "4242:replaced"
    wait_until(lambda: error_of(server))
    assert "refused the bot's token" in error_of(server)
    fields = [vars(record) for record in caplog.records]
    assert "no route for /bot4242:***" in str(fields)
    assert [each for each in fields if SECRET in str(each)] == []
    assert SECRET not in caplog.text + str(resolve(settings().model_dump()))


def test_a_webhook_is_reported_and_left_alone(telegram, serve):
    conflict = Failure(409, "Conflict: can't use getUpdates method while webhook is active")
    telegram.interfere = failing(conflict, "getupdates")
    server = serve()
    wait_until(lambda: "webhook is active" in (error_of(server) or ""))
    assert [method for method, _ in telegram.calls] == ["getme", "getupdates"]


def test_answers_outlast_an_outage_a_restart_and_new(telegram, serving, agent, monkeypatch):
    monkeypatch.setattr(bot, "GREETING_SECONDS", 0.01)
    telegram.interfere = failing(Failure(502, "Bad Gateway"), "sendmessage")
    agent.gate.set()
    with serving(agent) as server:
        telegram.say("hold")
        wait_until(lambda: agent.steps and not server.get("/status").json()["turns"])
        telegram.say("/new")
        telegram.confirmed()
    telegram.interfere = failing(Failure(502, "Bad Gateway"))
    with serving(agent) as server:
        assert error_of(server) is None
        telegram.interfere = working
        telegram.shown("a new session")
    assert telegram.texts() == ["so far, so good", "Your next message begins a new session."]


@pytest.mark.filterwarnings("ignore::telegram.warnings.PTBDeprecationWarning")
def test_retry_after_is_waited_out_while_other_chats_go_on(telegram, serve):
    def interfere(method, fields):
        if method == "sendmessage":
            telegram.interfere = working
            telegram.flood(ALLOWED, 1)

    telegram.interfere = interfere
    serve()
    telegram.say("one")
    telegram.until(lambda: tries(telegram, "sendmessage"))
    telegram.say("two", user=ALSO_ALLOWED)
    telegram.shown("two", ALSO_ALLOWED)
    telegram.shown("“one”.")  # the mock notes a breach if this came early


def test_a_deleted_draft_a_block_and_an_unreadable_update_are_got_past(telegram, serve, agent):
    serve(agent)
    telegram.push(message={"unheard_of": True})
    telegram.say("hold")
    telegram.shown("so far")
    telegram.chats[ALLOWED].clear()
    agent.gate.set()
    telegram.shown("so far, so good")
    before = tries(telegram, "sendmessage")
    telegram.interfere = failing(Failure(403, "Forbidden: bot was blocked by the user"), "sendmessage")
    telegram.say("/cancel")
    telegram.until(lambda: tries(telegram, "sendmessage") > before)
    telegram.interfere = working
    telegram.say("hello")
    telegram.shown("ok")
    assert telegram.texts() == ["so far, so good", "ok"]


def test_a_user_who_is_taken_off_the_list_is_sent_no_more(telegram, serving, agent):
    with serving(agent):
        telegram.say("hello")
        telegram.shown("ok")
    with serving(agent, telegram_users=(ALSO_ALLOWED,)) as server:
        server.attach(sessionId=agent.steps[0].session_id).turn("private")
        telegram.say("hello", user=ALSO_ALLOWED)
        telegram.shown("ok", ALSO_ALLOWED)
    assert not any("private" in text for text in telegram.texts())


def test_after_a_quiet_week_lower_ids_are_not_lost(telegram, serving, monkeypatch):
    with serving():
        telegram.say("before")
        telegram.confirmed()
    in_a_week = now_ms() + 7 * 24 * 3600 * 1000
    monkeypatch.setattr(store, "clock_ms", lambda _: in_a_week)
    telegram.update_ids = count(5)
    telegram.say("after")
    with serving():
        telegram.shown("“after”")
        telegram.confirmed()


def test_one_server_polls_and_another_takes_over_when_the_lease_runs_out(
    telegram, settings, monkeypatch, caplog
):
    clock = [0]
    monkeypatch.setattr(leases, "clock_ms", lambda _: clock[0])
    monkeypatch.setattr(leases.Leases, "_extend", lambda *_: asyncio.sleep(0))  # only `take` renews
    attempts, take = [], store.TelegramStore.take

    async def counted(self):
        attempts.append(await take(self))
        return attempts[-1]

    async def scenario():
        sessions = create_app(settings(lease=1)).state.sessions
        other = store.TelegramStore(sessions.journal.database, 4242, 1)
        assert await other.take()
        monkeypatch.setattr(store.TelegramStore, "take", counted)
        async with connect(TOKEN, telegram.url) as api:
            standby = asyncio.create_task(bot.Bot(sessions, api, 4242, {ALLOWED}).run())
            telegram.say("hello")
            await asyncio.to_thread(wait_until, lambda: len(attempts) > 1)
            assert not any(attempts)
            assert not tries(telegram, "getupdates")
            clock[0] += 1000
            await asyncio.to_thread(telegram.shown, "“hello”")
            with pytest.raises(store.LeaseLost):
                await other.handled(9999)
            assert not await other.take()
            while not await other.take():  # the standby may renew first
                clock[0] += 1000
            await asyncio.to_thread(wait_until, lambda: "stopped polling" in caplog.text)
            unread = telegram.say("for the other")
            seen = len(attempts)
            await asyncio.to_thread(wait_until, lambda: len(attempts) > seen + 1)
            assert unread in telegram.updates
            await other.release()
            await asyncio.to_thread(telegram.shown, "“for the other”")
            standby.cancel()
            await asyncio.wait([standby])
        assert await other.take()
        await sessions.close()

    asyncio.run(scenario())


def test_the_manuals_command_loses_and_repeats_nothing_across_a_kill(start_server):
    """At Telegram's own pace."""
    _install, variable, command = blocks("telegram.md", "sh")[0].splitlines()
    name = variable.removeprefix("export ").partition("=")[0]
    with BotApi() as telegram:
        flags = [*shlex.split(command)[2:], "--telegram-api", telegram.url, "--log-level", "debug"]
        server = start_server(*flags, env={name: TOKEN})
        update = telegram.say("/permission")
        question = telegram.shown("Fix the typo")
        telegram.say("/help")
        telegram.shown("This chat's session")  # so the question's message is in the store
        server.kill()
        # As if the kill had come after the message was stored, and before its offset was.
        with closing(sqlite3.connect(server.store)) as database, database:
            database.execute("UPDATE telegram_bots SET next_update = ?", (update["update_id"],))
        telegram.updates[:] = [update]
        telegram.say("/recall")
        server = start_server(*flags, env={name: TOKEN})
        assert telegram.shown("Messages before")["text"].endswith("\n\n• /permission")
        closed = telegram.shown("Fix the typo")
        assert (closed["message_id"], closed["buttons"]) == (question["message_id"], {})
        assert sum("I will use my tools." in text for text in telegram.texts()) == 1
        assert server.stop() == 0
        assert telegram.breaches == []
    assert SECRET not in server.log.read_text()


def test_the_library_is_loaded_only_for_its_surface(tmp_path):
    program = (
        "import sys; from sessionwire_server import leases, Settings, create_app;"
        "create_app(Settings(store='journal.db')); sys.exit('telegram' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path, timeout=TIMEOUT).returncode == 0
