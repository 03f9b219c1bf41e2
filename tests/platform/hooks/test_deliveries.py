"""Hooks through the API, delivered to receivers on loopback."""

from contextlib import ExitStack

import pytest

from sessionwire_server.platform.hooks import courier
from tests.platform.hooks.receiving import receiving, silence
from tests.platform.platform_api import serving
from tests.server.running import wait_until

IDLE = {"config": {"url": "https://hook.invalid/", "secret": "hush"}, "active": False}


@pytest.fixture
def allowing(tmp_path):
    with serving(tmp_path, allow_webhook="127.0.0.1", webhook_retry=0.00001, webhook_timeout=100) as api:
        yield api


def hook(api, repo, receiver):
    made = api.made(f"/repos/{repo}/hooks", {"config": {"url": receiver.url, "secret": "hush"}})
    return f"/repos/{repo}/hooks/{made['id']}"


def push(api, repo, n, **options):
    api.made(f"/repos/{repo}/events", {"event": "push", "payload": {"n": n, "action": "é"}}, **options)


def statuses(api, path):
    return [each["status"] for each in api.get(f"{path}/deliveries?per_page=100").json()]


def test_a_plain_server_refuses_loopback_and_changes_nothing(api):
    repo = api.repository()
    made, before = api.made(f"/repos/{repo}/hooks", IDLE), api.everything()
    with receiving() as receiver:
        body = {"config": {"url": receiver.url, "secret": "hush"}}
        for method, path in (("POST", ""), ("PATCH", f"/{made['id']}")):
            reply = api.request(method, f"/repos/{repo}/hooks{path}", json=body)
            assert (reply.status_code, reply.json()["errors"][0]["field"]) == (422, "config.url")
    assert api.everything() == before


def test_hooks_are_for_admins_and_are_limited_in_number(api):
    org = api.organization()
    others = [api.member(org, "member"), api.token(holder="owner/agent", scopes=["hooks"])]
    for path in (f"/orgs/{org}/hooks", f"/repos/{api.repository(org)}/hooks"):
        assert [api.get(path, token=token).status_code for token in others] == [403, 403]
    assert [api.post(path, json=IDLE).status_code for _ in range(21)] == [201] * 20 + [422]


def test_a_delivery_is_recorded_as_it_went_and_a_repeated_request_adds_none(allowing):
    repo = allowing.repository()
    with receiving() as receiver:
        path = hook(allowing, repo, receiver)
        for _ in range(2):
            push(allowing, repo, 1, headers={"idempotency-key": "once"})
        wait_until(lambda: statuses(allowing, path) == ["success"] * 2)
        _, got = receiver.next(), receiver.next()
    reply = allowing.get(f"{path}/deliveries")
    shown = reply.json()[0]
    assert shown["request"]["wire"].encode() == got.body
    assert shown["request"]["headers"].items() <= got.headers.items()
    assert (shown["action"], shown["status_code"], shown["response"]["payload"]) == ("é", 200, "thanks")
    assert "hush" not in reply.text


def test_a_failing_hook_is_switched_off_and_can_be_revived(allowing):
    repo = allowing.repository()
    with receiving(500) as receiver:
        path = hook(allowing, repo, receiver)
        wait_until(lambda: statuses(allowing, path) == ["failed"])
        push(allowing, repo, 1)
        wait_until(lambda: not allowing.get(path).json()["active"])
        assert len([receiver.next() for _ in range(receiver.requests.qsize())]) == 10
        last = allowing.get("/events").json()["events"][-1]
        assert (last["event"], last["repository"]) == ("webhook_disabled", repo)

        receiver.answer = 200
        assert allowing.patch(path, json={"active": True}).json()["disabled_reason"] is None
        lost = allowing.get(f"{path}/deliveries").json()[0]
        again = allowing.made(f"{path}/deliveries/{lost['id']}/attempts", None)
        got = receiver.next()
        assert (got.headers["x-gild-delivery"], got.payload["n"]) == (again["guid"], 1)


def test_a_silent_receiver_delays_no_other_and_two_couriers_send_each_event_once_in_order(allowing):
    repo, database = allowing.repository(), allowing.app.state.sessions.journal.database
    with ExitStack() as stack:
        silent, quick = stack.enter_context(receiving(silence)), stack.enter_context(receiving())
        second = courier.running(database, allowing.settings)
        stack.enter_context(allowing.client.portal.wrap_async_context_manager(second))
        stuck, path = hook(allowing, repo, silent), hook(allowing, repo, quick)
        for n in range(20):
            push(allowing, repo, n)
        wait_until(lambda: statuses(allowing, path) == ["success"] * 21)
        assert [quick.next().payload.get("n") for _ in range(quick.requests.qsize())] == [None, *range(20)]
        assert statuses(allowing, stuck) == ["pending"] * 20 + ["sending"]


def test_an_attempt_that_a_stop_breaks_off_is_made_again_without_waiting_for_its_lease(tmp_path):
    with receiving(silence) as receiver:
        with serving(tmp_path, allow_webhook="127.0.0.1", webhook_timeout=3600) as api:
            hook(api, api.repository(), receiver)
            first = receiver.next()
        with serving(tmp_path, allow_webhook="127.0.0.1"):
            assert receiver.next().headers["x-gild-delivery"] == first.headers["x-gild-delivery"]
