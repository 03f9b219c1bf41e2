"""An import's states, its claim, and its records."""

import pytest

from sessionwire_server.platform.imports import source
from tests.platform.records_help import api, later, refused  # noqa: F401

# ruff: noqa: F811

AT = "2026-01-02T03:04:05Z"
PROGRESS = {"phase": "metadata", "completed": 1, "message": "Issues", "checkpoint": "page-2"}
ORIGIN = {"forge": "github", "url": "https://source.invalid/1", "author": "a", "id": "1", "updatedAt": AT}
THREAD = {"number": 7, "title": "T", "body": "", "createdAt": AT, "imported": ORIGIN, "state": "open"}
REMARK = {"number": 7, "target": "pr", "id": "c1", "body": "é", "createdAt": AT, "imported": ORIGIN}
PART = {"number": 7, "target": "pr", "record": "pull", "createdAt": AT, "version": AT, "parts": 2, "text": ""}
RECORDS = [
    {"kind": "issue", **THREAD, "labels": ["bug"]},
    {"kind": "pull", **THREAD, "head": "fix", "base": "main", "sourceRef": "refs/pull/7/head"},
    {"kind": "comment", **REMARK},
    {"kind": "comment", **REMARK, "target": "issue"},
    {"kind": "review", **REMARK, "verdict": "approve", "headOid": None},
    {"kind": "label", "id": "bug", "name": "bug", "color": "d73a4a", "description": ""},
    {"kind": "body", **PART, "part": 0},
    {"kind": "body", **PART, "part": 1},
    {"kind": "patch", "number": 7, "part": 0, "text": "+x"},
]
WORK = {
    "credentials": None,
    "heartbeat": {},
    "batch": {"records": RECORDS, "progress": PROGRESS},
    "workflow": {"file": "ci.yml", "text": ""},
    "finish": {"warnings": []},
}


def queued(api, **fields):
    body = {"url": "https://source.invalid/widgets.git", **fields}
    return f"/repos/{api.made(f'/orgs/{api.organization()}/imports', body)['repository']}/import"


def claim(api, path, **options):
    return api.made(f"{path}/claim", None, **options)


def work(api, path, claimed, action, **changes):
    return api.made(f"{path}/{action}", (WORK[action] or {}) | changes, token=claimed["token"])


def reach(api, state):
    path = queued(api, mirror=state in ("mirroring", "cutover"))
    if state != "queued":
        claimed = claim(api, path)
        if state != "running":
            work(api, path, claimed, "finish", **({"error": "no"} if state == "failed" else {}))
    if state == "cutover":
        api.made(f"{path}/cutover", None)
    assert api.get(path).json()["state"] == state
    return path


@pytest.mark.parametrize("state", ["queued", "running", "complete", "mirroring", "failed", "cutover"])
def test_every_move_that_a_state_does_not_allow_is_refused(api, state):
    path = reach(api, state)
    moves = WORK | {"retry": {}, "cutover": None}
    moves.pop({"failed": "retry", "mirroring": "cutover"}.get(state), None)
    for action, body in moves.items():
        refused(api, 409, "POST", f"{path}/{action}", body)
    assert (claim(api, path) is not None) == (state == "queued")


def test_records_come_back_as_sent_and_once(api):
    path = queued(api)
    claimed = claim(api, path)
    work(api, path, claimed, "batch")
    edited = RECORDS[0] | {"title": "Edited"}
    work(api, path, claimed, "batch", records=[*RECORDS[:0:-1], edited | {"unknown": 1}])
    assert api.get(f"{path}/records").json() == [edited, *RECORDS[1:]]
    assert api.get(f"{path}/records?per_page=2&page=2").json() == RECORDS[2:4]
    assert api.post(path.replace("/import", "/pulls"), json={}).json()["number"] == 8


def test_one_bad_record_refuses_the_batch(api):
    path = queued(api)
    token = claim(api, path)["token"]
    for records in (
        [*RECORDS, {"kind": "tag"}],
        [*RECORDS, RECORDS[0] | {"createdAt": "yesterday"}],
        [*RECORDS, RECORDS[0] | {"number": 0}],
        RECORDS[:1] * 41,
    ):
        refused(api, 422, "POST", f"{path}/batch", {"records": records, "progress": PROGRESS}, token=token)


def test_a_claim_lasts_while_it_is_used_and_a_stale_worker_is_fenced_out(api, later):
    path = queued(api)
    first = claim(api, path)
    for action in ("batch", "heartbeat", "workflow", "credentials"):
        later(seconds=119)
        work(api, path, first, action)
        assert claim(api, path) is None
    later(seconds=120)
    assert api.get(path).json()["state"] == "queued"
    refused(api, 401, "POST", f"{path}/heartbeat", {}, token=first["token"])
    second = claim(api, path)
    assert second["checkpoint"] == "page-2"
    later(minutes=-3)  # as on a second server, whose clock is behind
    for action, body in WORK.items():
        refused(api, 401, "POST", f"{path}/{action}", body, token=first["token"])
    assert work(api, path, second, "finish")["state"] == "complete"


def test_claims_that_keep_lapsing_fail_the_import(api, later):
    path = queued(api)
    for _ in range(5):
        assert claim(api, path, params={"lease_ms": 100})
        later(milliseconds=100)
    assert api.get(path).json()["error"] == "5 claims in a row lapsed"
    assert claim(api, path) is None
    api.made(f"{path}/retry", {})
    claim(api, path)
    later(hours=1)
    assert api.get(path).json()["state"] == "queued"


def test_a_mirror_is_due_again_until_it_is_cut_over(api, later):
    path = reach(api, "mirroring")
    later(seconds=299)
    assert claim(api, path) is None
    later(seconds=1)
    assert work(api, path, claim(api, path), "finish")["state"] == "mirroring"
    api.made(f"{path}/cutover", None)
    later(days=1)
    assert claim(api, path) is None


def test_a_claims_token_does_that_work_alone(api):
    path, other = queued(api), reach(api, "running")
    claimed = claim(api, path)
    refused(api, 403, "POST", f"{other}/heartbeat", {}, token=claimed["token"])
    work(api, path, claimed, "finish", error="no")
    for action in ("claim", "retry", "cutover"):
        refused(api, 403, "POST", f"{path}/{action}", {}, token=claimed["token"])
    refused(api, 409, "POST", f"{path}/finish", {"warnings": []}, token=claimed["token"])


def test_a_claims_token_ends_with_the_one_that_claimed(api, later):
    path, other, maker = queued(api), queued(api), api.made("/tokens", {})
    revoked = claim(api, path, token=maker["token"])
    api.delete(f"/tokens/{maker['id']}")
    refused(api, 401, "POST", f"{path}/heartbeat", {}, token=revoked["token"])
    brief = claim(api, other, token=api.token(expires_in=60))
    later(seconds=50)
    work(api, other, brief, "heartbeat")
    later(seconds=50)
    refused(api, 401, "POST", f"{other}/heartbeat", {}, token=brief["token"])


def test_secrets_are_not_kept_longer_than_they_are_needed(api):
    path, key = queued(api, source_token="first-secret"), {"idempotency-key": "claim"}
    claimed = claim(api, path, headers=key)
    assert claimed["source_token"] == "first-secret"
    refused(api, 409, "POST", f"{path}/claim", headers=key)
    work(api, path, claimed, "finish", error="denied")
    api.made(f"{path}/retry", {"source_token": "second-secret"})
    claimed = claim(api, path)
    assert (
        api.made(f"{path}/credentials", None, token=claimed["token"], headers=key)["token"] == "second-secret"
    )
    work(api, path, claimed, "finish")
    stored = str(api.everything())
    assert "-secret" not in stored
    assert claimed["token"] not in stored


def test_what_cannot_be_imported(api):
    org, stranger = api.organization(), api.token(holder="stranger")
    plain, path = api.repository(org), f"/orgs/{org}/imports"
    refused(api, 409, "POST", path, {"url": "https://source.invalid/WIDGETS"})
    refused(api, 403, "POST", path, {"url": "x"}, token=stranger)
    refused(api, 403, "POST", path, {"url": "x"}, token=api.token(repos=[plain]))
    assert "name" in refused(api, 422, "POST", path, {"url": "https://source.invalid/.."})
    for url in (
        "https://a:b@source.invalid/x",
        "https://b@source.invalid/x",
        "--upload-pack=x",
        "a\nb",
        " x",
    ):
        assert refused(api, 422, "POST", path, {"url": url, "name": "x"}).startswith("url: ")
    for tail in ("", "/records", "/workflows"):
        refused(api, 404, "GET", f"/repos/{plain}/import{tail}")
    refused(api, 404, "POST", f"/repos/{plain}/import/claim")
    public = queued(api, private=False, source_token="s")
    assert api.get(public, token=stranger).status_code == 200
    refused(api, 403, "POST", f"{public}/claim", token=stranger)
    refused(api, 404, "GET", queued(api), token=stranger)


@pytest.mark.parametrize(
    ("url", "forge", "name"),
    [
        ("https://GitHub.com/a/b.git/", "github", "b"),
        ("git@gitlab.com:a/b.git", "gitlab", "b"),
        ("ssh://git@github.com:22/a/b", "github", "b"),
        ("https://github.com.source.invalid/a/b", "git", "b"),
        ("/srv/a@b:c/widgets/.git", "git", "widgets"),
    ],
)
def test_what_an_address_tells(url, forge, name):
    assert (source.fault(url), source.forge_of(url), source.name_of(url)) == (None, forge, name)
