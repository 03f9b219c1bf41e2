"""Leases, retries and switching off, on a clock that the test holds."""

import sqlite3

import pytest

from sessionwire_server.journal.base import now_ms
from sessionwire_server.journal.formats import migrate
from sessionwire_server.platform import OWNER
from sessionwire_server.platform.feed import store as feed
from sessionwire_server.platform.feed.emitting import emit
from sessionwire_server.platform.hooks import outbox, store

LATER = now_ms() + 10**9


@pytest.fixture
def sql():
    sql = sqlite3.connect(":memory:")
    migrate(sql, 0)
    store.save_hook(sql, store.Hook(1, OWNER.id, events="push"))
    yield sql
    sql.close()


def push(sql, times=1):
    for _ in range(times):
        emit(sql, "push", {}, owner=OWNER.name)


def claim(sql, now=LATER, lease="a"):
    return [each.delivery for each in outbox.claim(sql, now, lease, now + 100, 10)]


def attempt(sql, error, now=LATER):
    [claimed] = claim(sql, now)
    outbox.settle(sql, claimed, "{}", error, now, 5)
    return store.delivery(sql, claimed.id)


def test_a_lease_keeps_others_from_the_hook_until_it_ends_and_then_its_holder_has_no_say(sql):
    push(sql, 2)
    [first] = claim(sql)
    assert claim(sql, LATER + 99, "b") == []
    [second] = claim(sql, LATER + 100, "b")
    assert second.guid == first.guid
    outbox.settle(sql, first, "{}", "late", LATER + 101, 5)
    outbox.release(sql, first, LATER + 101)
    assert (store.delivery(sql, first.id), store.hook(sql, 1).failures) == (second, 0)


def test_eight_attempts_with_growing_delays(sql):
    push(sql)
    now, delays = LATER, []
    while (tried := attempt(sql, "no", now)).due_at:
        assert claim(sql, tried.due_at - 1) == []
        delays.append((tried.due_at - now) / 1000)
        now = tried.due_at
    assert delays == [5, 20, 80, 320, 1280, 5120, 20480]
    assert (tried.status, tried.attempts) == ("failed", 8)


def test_ten_failures_in_a_row_switch_a_hook_off_and_a_success_starts_the_count_again(sql):
    push(sql, 21)
    for error in [*["no"] * 9, None, *["no"] * 9]:
        attempt(sql, error)
    assert store.hook(sql, 1).active
    attempt(sql, "no")
    assert store.hook(sql, 1).disabled_reason == "switched off after 10 failed attempts in a row: no"
    last = feed.get(sql, feed.head(sql))
    assert (last.event, last.payload["hook_id"]) == ("webhook_disabled", 1)
    push(sql)
    assert sorted(each.status for each in store.deliveries_of(sql, 1, 99, 0)) == ["disabled"] * 20 + [
        "success"
    ]


def test_a_hook_switched_off_or_deleted_during_an_attempt_is_not_tried_again(sql):
    for end in (lambda: store.save_hook(sql, hook._replace(active=0)), lambda: store.delete_hook(sql, 1)):
        store.save_hook(sql, hook := store.Hook(1, OWNER.id, events="push"))
        push(sql)
        [claimed] = claim(sql)
        end()
        outbox.settle(sql, claimed, "{}", "no", LATER, 5)
        assert store.next_deliveries(sql, 1) == []


def test_only_deliveries_that_have_ended_are_forgotten(sql, monkeypatch):
    monkeypatch.setattr(store, "DELIVERIES_KEPT", 2)
    push(sql, 6)
    for error in ("no", None, None, None, None):
        attempt(sql, error)
    assert [each.id for each in store.deliveries_of(sql, 1, 99, 0)] == [6, 5, 4, 1]
