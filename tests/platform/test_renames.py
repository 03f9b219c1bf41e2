"""Profiles, and what follows a rename."""

import pytest

from tests.platform.records_help import api, refused  # noqa: F401

# ruff: noqa: F811

SHA = "a" * 40


def test_a_profile_is_changed_field_by_field(api):
    path = f"/orgs/{api.organization()}/profile"
    first = {
        "displayName": "<b>É</b>",
        "publicEmail": "a@mail.invalid",
        "socialLinks": ["https://a.invalid", ""],
    }
    api.patch(path, json=first | {"url": "http://a.invalid"})
    api.patch(path, json={"url": ""})
    assert api.get(path).json() == first | {"url": "", "description": "", "location": "", "picture": None}
    assert api.get("/user/profile").json()["displayName"] == ""
    for body in (
        {"picture": "x"},
        {"url": "javascript:alert(1)"},
        {"publicEmail": "nobody"},
        {"socialLinks": [""] * 5},
        {"displayName": "x" * 101},
        {"description": None},
    ):
        refused(api, 422, "PATCH", path, body | {"location": "There"})


@pytest.mark.parametrize("what", ["repository", "organisation"])
def test_everything_follows_a_rename_and_nothing_passes_to_the_old_name(api, what):
    org = api.organization()
    old = api.made(f"/orgs/{org}/imports", {"url": "widgets"})["repository"]
    listed, agent = api.token(repos=[old]), api.token(holder=f"owner/{org}", grants=["pr"])
    worker = api.made(f"/repos/{old}/import/claim", None)["token"]
    hook = {"config": {"url": "https://hook.invalid/x", "secret": "s"}, "active": False}
    api.made(f"/repos/{old}/hooks", hook)
    api.made(f"/repos/{old}/orchestrators", {"agent": f"owner/{org}"})
    receipt = {"model": "m", "started_at": "2026-01-02T03:04:05Z"}
    api.made(f"/repos/{old}/commits/{SHA}/sessions", receipt, token=agent)
    api.patch(f"/orgs/{org}/actions/runner-groups/default", json={"repositories": [old]})

    if what == "repository":
        new = f"{org}/gadgets"
        api.made(f"/repos/{old}/rename", {"name": "gadgets"})
        job = api.get(f"/repos/{new}/rename").json()["job"]
    else:
        new = f"{org}-new/widgets"
        api.made(f"/orgs/{org}/rename", {"name": f"{org}-new"})
        job = api.get(f"/orgs/{org}-new/rename").json()["job"]
        api.made("/orgs", {"name": org})
    assert job["repos"] == [{"from": old, "to": new, "id": api.get(f"/repos/{new}").json()["id"]}]
    assert (job["org"], job["orgOwner"], job["phase"]) == (what == "organisation", True, "complete")
    refused(api, 404, "GET", f"/repos/{old}")
    assert api.repository(org) == old

    def held(name):
        return {
            "hooks": len(api.get(f"/repos/{name}/hooks").json()),
            "grants": len(api.get(f"/repos/{name}/orchestrators").json()["orchestrators"]),
            "receipts": [r["repository"] for r in api.get(f"/repos/{name}/commits/{SHA}/sessions").json()],
            "events": {
                e["repository"] for e in api.get(f"/events?since=0&wait=0&repos={name}").json()["events"]
            },
            "token": api.get(f"/repos/{name}", token=listed).is_success,
            "claim": api.post(f"/repos/{name}/import/heartbeat", json={}, token=worker).is_success,
        }

    assert held(new) == {"hooks": 1, "grants": 1, "receipts": [new], "events": {new}, "token": 1, "claim": 1}
    assert not any(held(old).values())
    assert api.get("/token", token=listed).json()["repos"] == [new]
    assert api.get(f"/orgs/{new.split('/')[0]}/actions/runner-groups/default").json()["repositories"] == [new]


def test_refusals(api):
    org, other = api.organization(), api.organization()
    repository, member = f"/repos/{api.repository(org)}/rename", api.member(org, "member")
    api.repository(org, "taken")
    for status, path, name in [
        (409, repository, "Taken"),
        (422, repository, "widgets"),
        (422, repository, f"{other}/widgets"),
        (422, repository, ".."),
        (409, f"/orgs/{org}/rename", other.upper()),
        (409, f"/orgs/{org}/rename", "member"),
        (422, f"/orgs/{org}/rename", org),
        (404, "/orgs/member/rename", "someone"),
    ]:
        refused(api, status, "POST", path, {"name": name})
    for path in (repository, f"/orgs/{org}/rename"):
        refused(api, 403, "POST", path, {"name": "mine"}, token=member)
        refused(api, 403, "GET", path, token=member)
    refused(api, 403, "GET", f"/orgs/{org}/profile", token=member)
    refused(api, 403, "PATCH", f"/orgs/{org}/profile", {}, token=member)
    assert api.made(repository, {"name": "Widgets"}) == {"ok": True, "name": "Widgets"}
