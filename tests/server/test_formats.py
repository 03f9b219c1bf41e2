"""Stores of older and newer formats."""

import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from sessionwire_server import StartupError, create_app
from sessionwire_server.journal import formats
from sessionwire_server.journal.sqlite_file import open_store

STORES = Path(__file__).with_name("stores")
LATEST = len(formats.STEPS)


@pytest.fixture
def old_store(settings):
    dump = (STORES / "format-1.sql").read_text(encoding="utf-8")
    with closing(sqlite3.connect(settings.store)) as database:
        database.executescript(dump.replace("/project", settings.root.as_posix()))
    return settings.store


def query(store, sql):
    with closing(sqlite3.connect(store)) as database:
        return database.execute(sql).fetchall()


def layout(store):
    return query(store, "PRAGMA user_version"), query(store, "SELECT sql FROM sqlite_master ORDER BY name")


def upgrade(store):
    open_store(store)[2].close()


def run_until_killed(script, store):
    code = f"import os, sqlite3, sys\nstore = sys.argv[1]\ndef die(): os.kill(os.getpid(), 9)\n{script}"
    assert subprocess.run([sys.executable, "-c", code, store], timeout=60).returncode == -signal.SIGKILL


def test_a_store_of_format_1_is_read_whole_and_goes_on(old_store, host):
    told = json.loads((STORES / "format-1.json").read_text(encoding="utf-8"))
    events = query(old_store, "SELECT * FROM events")
    server = host()
    finished, interrupted = (server.attach(sessionId=told[name]) for name in ("finished", "interrupted"))
    assert finished.history == told["history"]
    assert finished.all("session_state")[0]["model"] == "scripted/careful"
    finished.do("watch_subagent", sessionId=told["finished"], callId=told["call"], fromSeq=0)
    assert finished.all("subagent_events")[0]["events"] == told["subagent"]
    assert len(finished.do("list_sessions")["sessions"]) == 2
    assert "interrupted" in interrupted.history[-1]["text"]
    interrupted.turn("go on")
    assert interrupted.said == ["/long", "steering that was waiting", "go on"]
    assert query(old_store, "SELECT * FROM events")[: len(events)] == events


def test_an_upgraded_store_is_laid_out_as_a_new_one(old_store, tmp_path):
    upgrade(tmp_path / "new.db")
    with open_store(old_store)[2]:
        assert int.from_bytes(old_store.read_bytes()[60:64]) == LATEST  # where an older server looks
    assert layout(old_store) == layout(tmp_path / "new.db")
    for column in ("caused_by", "type", "idempotency_key"):
        plan = query(old_store, f"EXPLAIN QUERY PLAN SELECT * FROM events WHERE {column} = 'x'")
        assert "USING INDEX" in plan[0][-1]
    with pytest.raises(sqlite3.IntegrityError):
        query(old_store, "UPDATE events SET idempotency_key = 'same'")


def test_a_step_that_fails_changes_nothing(old_store, monkeypatch):
    upgrade(old_store)
    before = layout(old_store), query(old_store, "SELECT * FROM events")
    steps = [*formats.STEPS, "CREATE TABLE added (x); DELETE FROM events; SELECT * FROM absent"]
    for module in ("formats", "sqlite_file"):
        monkeypatch.setattr(f"sessionwire_server.journal.{module}.STEPS", steps)
    with pytest.raises(StartupError, match=f"from format {LATEST} to {LATEST + 1}: no such table: absent"):
        upgrade(old_store)
    assert (layout(old_store), query(old_store, "SELECT * FROM events")) == before


def test_a_kill_in_the_middle_of_a_step_loses_nothing(old_store):
    before = layout(old_store), query(old_store, "SELECT * FROM events")
    script = f"""
import runpy
database = sqlite3.connect(store, isolation_level=None)
database.execute("PRAGMA cache_size = 1")  # so that the half-done step reaches the disk
database.set_trace_callback(lambda sql: "user_version" in sql and die())
runpy.run_path({formats.__file__!r})["migrate"](database, 1)
"""
    run_until_killed(script, old_store)
    assert Path(f"{old_store}-wal").stat().st_size > 0
    assert (layout(old_store), query(old_store, "SELECT * FROM events")) == before
    upgrade(old_store)
    assert query(old_store, "PRAGMA user_version") == [(LATEST,)]


def test_a_newer_mark_that_is_only_in_the_log_is_refused_untouched(old_store, settings):
    script = "database = sqlite3.connect(store); database.execute('PRAGMA user_version = 999'); die()"
    run_until_killed(script, old_store)
    assert int.from_bytes(old_store.read_bytes()[60:64]) == 1

    def files():
        return {
            path: (path.read_bytes(), path.stat().st_mode) for path in old_store.parent.glob("journal.db*")
        }

    before = files()
    with pytest.raises(StartupError, match="has format 999"):
        create_app(settings)
    assert files() == before


def test_a_newer_mark_that_was_never_committed_does_not_count(old_store):
    script = """
database = sqlite3.connect(store, isolation_level=None)
database.executescript("BEGIN; PRAGMA user_version = 999; CREATE TABLE added (x); COMMIT"); die()
"""
    run_until_killed(script, old_store)
    log = Path(f"{old_store}-wal")
    log.write_bytes(log.read_bytes()[: -(24 + 4096)])  # the last frame, which is the one that commits
    upgrade(old_store)
    assert query(old_store, "PRAGMA user_version") == [(LATEST,)]
