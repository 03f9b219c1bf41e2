"""Runners and their groups."""

import pytest

from sessionwire_server.platform.runners import operations
from tests.platform.records_help import api, later, refused  # noqa: F401

# ruff: noqa: F811

RUNNER = {"name": "builder", "os": "linux", "arch": "x64"}


@pytest.fixture
def org(api):
    return api.organization()


@pytest.fixture
def pool(org):
    return f"/orgs/{org}/actions"


def test_a_runner_is_online_for_a_minute_after_its_heartbeat(api, pool, later):
    token = api.made(f"{pool}/runners", RUNNER | {"labels": ["gpu", "gpu"]})["token"]

    def seen():
        (runner,) = api.get(f"{pool}/runners").json()["runners"]
        assert runner["labels"] == [{"id": 1, "name": "gpu", "type": "custom"}]
        return runner["status"], runner["busy"]

    assert seen() == ("offline", False)
    api.made("/runner/heartbeat", {"busy": True}, token=token)
    later(seconds=59)
    assert seen() == ("online", True)
    later(seconds=1)
    assert seen() == ("offline", False)


def test_a_runners_token_is_good_for_its_heartbeat_alone(api, org, pool):
    repository, token = api.repository(org), api.made(f"{pool}/runners", RUNNER)["token"]
    for path in (f"{pool}/runners", f"/repos/{repository}/agents/children", f"/orgs/{org}/orchestrators"):
        refused(api, 403, "GET", path, token=token)
    refused(api, 403, "POST", "/runner/heartbeat", {})


def test_coming_and_going_are_in_the_feed_and_a_number_is_not_reused(api, org, pool):
    since = api.get("/events?wait=0&since=0").json()["cursor"]
    api.delete(f"{pool}/runners/{api.made(f'{pool}/runners', RUNNER)['id']}")
    api.made(f"{pool}/runners", RUNNER)
    events = [event["payload"] for event in api.get(f"/events?wait=0&since={since}").json()["events"]]
    assert [event["action"] for event in events] == ["registered", "removed", "registered"]
    assert events[0]["runner"]["id"] == events[1]["runner"]["id"] != events[2]["runner"]["id"]


def test_whom_a_group_serves(api, org, pool):
    names = [api.repository(org, "a"), api.repository(org, "b"), api.repository(org, "open", private=False)]
    api.made(f"{pool}/runners", RUNNER)

    def served(**changes):
        assert api.patch(f"{pool}/runner-groups/default", json=changes).status_code == 200
        return [api.get(f"/repos/{name}/actions/runners").json()["total_count"] for name in names]

    assert served() == [1, 1, 0]
    assert served(visibility="selected", repositories=[names[0].upper(), names[2]]) == [1, 0, 0]
    assert served(allow_public_repositories=True) == [1, 0, 1]
    assert served(repositories=[]) == [0, 0, 0]


def test_refusals(api, org, pool, monkeypatch):
    runners, groups = f"{pool}/runners", f"{pool}/runner-groups"
    group = api.made(groups, {"name": " " + "x" * 64})["id"]
    runner = api.made(runners, RUNNER | {"group": group})["id"]
    elsewhere = f"/orgs/{api.organization()}/actions"
    for status, method, path, body in [
        (409, "POST", runners, RUNNER | {"name": "BUILDER"}),
        (422, "POST", runners, RUNNER | {"name": "b", "group": "none"}),
        (422, "POST", runners, RUNNER | {"name": "b", "labels": ["a b"]}),
        (422, "POST", runners, RUNNER | {"name": "b", "os": "plan9"}),
        (422, "POST", f"{elsewhere}/runners", RUNNER | {"group": group}),
        (404, "DELETE", f"{elsewhere}/runners/{runner}", None),
        (404, "PATCH", f"{elsewhere}/runner-groups/{group}", {}),
        (404, "DELETE", f"{groups}/none", None),
        (409, "POST", groups, {"name": " default "}),
        (422, "POST", groups, {"name": "  "}),
        (422, "POST", groups, {}),
        (422, "POST", groups, {"name": "g", "repositories": [f"{org}/none"]}),
        (422, "POST", groups, {"name": "g", "repositories": [api.repository()]}),
        (409, "PATCH", f"{groups}/{group}", {"name": "DEFAULT"}),
        (409, "DELETE", f"{groups}/default", None),
        (409, "DELETE", f"{groups}/{group}", None),
    ]:
        refused(api, status, method, path, body)
    monkeypatch.setattr(operations, "MAX_RUNNERS", 1)
    monkeypatch.setattr(operations, "MAX_GROUPS", 2)
    assert "at most" in refused(api, 409, "POST", runners, RUNNER | {"name": "b"})
    assert "at most" in refused(api, 409, "POST", groups, {"name": "g"})


def test_members_read_admins_write_and_strangers_do_neither(api, org, pool):
    member, stranger = api.member(org, "member"), api.token(holder="stranger")
    runner, public = api.made(f"{pool}/runners", RUNNER)["id"], api.repository(org, private=False)
    for path in (f"{pool}/runners", f"{pool}/runner-groups/default", f"/repos/{public}/actions/runners"):
        assert api.get(path, token=member).status_code == 200
        refused(api, 403, "GET", path, token=stranger)
    for method, path, body in [
        ("POST", "/runners", RUNNER),
        ("DELETE", f"/runners/{runner}", None),
        ("POST", "/runner-groups", {"name": "g"}),
        ("PATCH", "/runner-groups/default", {}),
        ("DELETE", "/runner-groups/default", None),
    ]:
        refused(api, 403, method, pool + path, body, token=member)
        refused(api, 403, method, "/users/member/actions" + path, body, token=stranger)
