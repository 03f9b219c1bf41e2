from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.manual import blocks
from tests.platform.platform_api import serving

REPO, OTHER, ORG = "/repos/acme/widgets", "/repos/acme/gears", "/orgs/acme"
CHILDREN = f"{REPO}/agents/children"


def child(label, **fields):
    return {"label": label, "publicKey": "ed25519:AAAA", **fields}


def spawn(api, token, label, repo=REPO, **fields):
    return api.made(f"{repo}/agents/children", child(label, **fields), token=token)


def appoint(api, agent, over=REPO, **fields):
    return api.made(f"{over}/orchestrators", {"agent": agent, **fields})


def status(api, token):
    return api.get("/token", token=token).status_code


def found(api):
    api.made("/orgs", {"name": "acme"})
    api.repository("acme")
    api.repository("acme", "gears")
    person = api.member("acme", "dev")
    lead = api.token(holder="dev/lead", grants=["pr", "review"])
    appoint(api, "dev/lead", child_limit=3)
    return person, lead


@pytest.fixture
def lead(api):
    return found(api)[1]


@pytest.fixture(scope="module")
def crew(tmp_path_factory):
    """For requests that change nothing: a server, and its callers' tokens."""
    with serving(tmp_path_factory.mktemp("crew")) as api:
        person, lead = found(api)
        tokens = {
            "owner": None,
            "member": person,
            "admin": api.member("acme", "boss", "admin"),
            "lead": lead,
            "narrow": api.token(holder="dev/lead", grants=["pr"], scopes=["repo:read"]),
            "plain": api.token(holder="dev/plain", scopes=["repo:read", "agents"]),
            "full": api.token(holder="dev/full"),
            "kid": spawn(api, lead, "kid")["token"],
        }
        spawn(api, lead, "asleep")
        api.made(f"{REPO}/agents/dev/asleep/suspend", None)
        appoint(api, "dev/full", ORG, child_limit=1)
        spawn(api, tokens["full"], "cousin", OTHER)
        yield api, tokens


REFUSALS = [
    ("owner", "POST", CHILDREN, child("new"), 403, "not an orchestrator"),
    ("plain", "POST", CHILDREN, child("new"), 403, "not an orchestrator"),
    ("kid", "POST", CHILDREN, child("new"), 403, "not an orchestrator"),
    ("lead", "POST", f"{OTHER}/agents/children", child("new"), 403, "not an orchestrator"),
    ("lead", "POST", CHILDREN, child("new", grants=["pr", "merge"]), 403, "grant merge"),
    ("narrow", "POST", CHILDREN, child("new", grants=["pr"]), 403, "scope repo:write"),
    ("full", "POST", CHILDREN, child("new"), 403, "child_limit of 1"),
    ("lead", "POST", CHILDREN, child("kid"), 409, "taken"),
    ("lead", "POST", CHILDREN, child("plain"), 409, "taken"),
    ("lead", "POST", CHILDREN, child("Upper"), 422, "label"),
    ("lead", "POST", CHILDREN, child("new\n"), 422, "label"),
    ("lead", "POST", CHILDREN, child("new", publicKey="rsa:AAAA"), 422, "publicKey"),
    ("lead", "POST", CHILDREN, child("new", grants=["pr"] * 4), 422, "grants"),
    ("lead", "POST", CHILDREN, child("new", note="x" * 281), 422, "note"),
    ("member", "GET", CHILDREN, None, 403, "not an orchestrator"),
    ("kid", "GET", f"{OTHER}/orchestrators", None, 403, ""),
    ("member", "POST", f"{REPO}/orchestrators", {"agent": "dev/plain"}, 403, "administers"),
    ("plain", "POST", f"{ORG}/orchestrators", {"agent": "dev/plain"}, 403, "administers"),
    ("admin", "POST", f"{REPO}/orchestrators", {"agent": "dev/nobody"}, 404, "no agent"),
    ("admin", "POST", f"{REPO}/orchestrators", {"agent": "dev"}, 404, "no agent"),
    ("admin", "POST", f"{REPO}/orchestrators", {"agent": "dev/lead", "child_limit": 0}, 422, "child_limit"),
    ("admin", "POST", f"{REPO}/orchestrators", {"agent": "dev/lead", "child_limit": 101}, 422, "child_limit"),
    ("member", "DELETE", f"{REPO}/orchestrators/dev/lead", None, 403, "administers"),
    ("admin", "DELETE", f"{ORG}/orchestrators/dev/lead", None, 404, "no grant"),
    ("admin", "DELETE", f"{REPO}/orchestrators/dev/full", None, 404, "no grant"),
    ("member", "POST", f"{REPO}/agents/dev/kid/suspend", None, 403, "not an orchestrator"),
    ("kid", "POST", f"{REPO}/agents/dev/asleep/resume", None, 403, "not an orchestrator"),
    ("lead", "POST", f"{REPO}/agents/dev/lead/suspend", None, 403, "not a child"),
    ("full", "POST", f"{REPO}/agents/dev/kid/suspend", None, 403, "not a child"),
    ("admin", "POST", f"{REPO}/agents/dev/plain/suspend", None, 403, "neither a child"),
    ("admin", "POST", f"{REPO}/agents/dev/cousin/suspend", None, 403, "neither a child"),
    ("admin", "POST", f"{REPO}/agents/dev/nobody/suspend", None, 404, "no agent"),
    ("admin", "POST", f"{REPO}/agents/dev/asleep/suspend", None, 409, "already suspended"),
    ("lead", "POST", f"{REPO}/agents/dev/kid/resume", None, 409, "not suspended"),
]


@pytest.mark.parametrize(("caller", "method", "path", "body", "expected", "reason"), REFUSALS)
def test_a_refusal_says_why_and_changes_nothing(crew, caller, method, path, body, expected, reason):
    api, tokens = crew
    before = api.everything()
    reply = api.request(method, path, json=body, token=tokens[caller])
    assert (reply.status_code, reason in reply.json()["message"]) == (expected, True), reply.text
    assert api.everything() == before


def test_lists_show_each_caller_its_own_part(crew):
    api, tokens = crew

    def labels(caller, **query):
        return [each["label"] for each in api.get(CHILDREN, token=tokens[caller], params=query).json()]

    assert labels("lead") == labels("admin") == ["kid", "asleep"]
    assert (labels("full"), labels("lead", per_page=1, page=2)) == ([], ["asleep"])
    grants = api.get(f"{REPO}/orchestrators").json()["orchestrators"]
    shown = [(each["agent"], each["scope"], each["children"]) for each in grants]
    assert shown == [("dev/lead", "repo", 2), ("dev/full", "org", 1)]
    assert api.get(f"{ORG}/orchestrators").json()["orchestrators"] == grants[1:]


def test_a_child_has_nothing_that_its_parent_lacks(api, lead):
    talker = api.token(holder="dev/lead", scopes=["repo:read", "channel:write", "hooks"], expires_in=600)
    made = spawn(api, talker, "one")
    held = api.get("/token", token=made["token"]).json()
    assert made["scopes"] == held["scopes"] == ["repo:read", "channel:write"]
    assert held["repos"] == ["acme/widgets"]
    assert held["expires_at"] == api.get("/token", token=talker).json()["expires_at"] is not None
    scopes = spawn(api, lead, "two", grants=["review", "review"])["scopes"]
    assert set(scopes) - {"channel:write"} == {"repo:read", "pulls:write"}
    assert set(scopes) <= set(api.get("/token", token=lead).json()["scopes"])


def test_a_childs_token_is_given_once_and_never_stored(api, lead):
    again = {"json": child("one"), "token": lead, "headers": {"Idempotency-Key": "k"}}
    secret = api.post(CHILDREN, **again).json()["token"]
    assert api.post(CHILDREN, **again).status_code == 409
    assert secret not in "".join(api.everything()) + api.get(CHILDREN).text


def test_the_limit_holds_when_spawns_race_in_two_repositories(api, lead):
    appoint(api, "dev/lead", ORG, child_limit=3)

    def attempt(n):
        return api.post(
            f"{(REPO, OTHER)[n % 2]}/agents/children", json=child(f"c{n}"), token=lead
        ).status_code

    with ThreadPoolExecutor(16) as pool:
        assert sorted(pool.map(attempt, range(16))) == [201] * 3 + [403] * 13


def test_revoking_a_childs_token_frees_its_place_and_suspending_does_not(api, lead):
    first = spawn(api, lead, "one")
    assert appoint(api, "dev/lead", child_limit=1)["children"] == 1
    api.made(f"{REPO}/agents/dev/one/suspend", None, token=lead)
    assert status(api, first["token"]) == 403
    assert api.post(CHILDREN, json=child("two"), token=lead).status_code == 403
    assert api.delete(f"/tokens/{first['request_id']}").status_code == 200
    second = spawn(api, lead, "two")
    assert [each["revoked_at"] is None for each in api.get(CHILDREN).json()] == [False, True]
    api.delete(f"/tokens/{api.get('/token', token=lead).json()['id']}")
    assert status(api, second["token"]) == 401


def test_a_suspended_orchestrator_cannot_spawn_and_its_children_go_on(api, lead):
    kid = spawn(api, lead, "one")["token"]
    assert api.made(f"{REPO}/agents/dev/lead/suspend", None)["suspended_by"] == "owner"
    assert (api.post(CHILDREN, json=child("two"), token=lead).status_code, status(api, kid)) == (403, 200)


def test_revocation_reaches_every_descendant_by_any_token_and_spares_other_grants(api, lead):
    appoint(api, "dev/lead", ORG)
    spared, first = spawn(api, lead, "spared"), spawn(api, lead, "first", OTHER)
    appoint(api, "dev/first")
    wider = api.token(holder="dev/first")
    second = spawn(api, wider, "second")
    appoint(api, "dev/second")
    third = spawn(api, second["token"], "third")

    assert api.delete(f"{ORG}/orchestrators/dev/lead").json()["revoked"] == [
        "dev/first",
        "dev/second",
        "dev/third",
    ]
    tokens = [lead, spared["token"], first["token"], wider, second["token"], third["token"]]
    assert [status(api, token) for token in tokens] == [200, 200, 401, 401, 401, 401]
    grants = api.get(f"{REPO}/orchestrators").json()["orchestrators"]
    assert [(each["agent"], each["children"]) for each in grants] == [("dev/lead", 1)]
    assert api.post(CHILDREN, json=child("first"), token=lead).status_code == 409
    appoint(api, "dev/lead", ORG)
    assert api.delete(f"{ORG}/orchestrators/dev/lead").json()["revoked"] == []


def test_no_child_outlives_a_revocation_that_it_raced(api, lead):
    appoint(api, "dev/lead", child_limit=100)
    with ThreadPoolExecutor(4) as pool:
        spawns = [pool.submit(api.post, CHILDREN, json=child(f"c{n}"), token=lead) for n in range(12)]
        spawns[0].result()
        revoked = api.delete(f"{REPO}/orchestrators/dev/lead").json()["revoked"]
    made = [each.result().json() for each in spawns if each.result().status_code == 201]
    assert sorted(each["name"] for each in made) == sorted(revoked)
    assert {status(api, each["token"]) for each in made} == {401}


def test_the_manual_runs(api, monkeypatch):
    def client(base_url):
        api.client.base_url = base_url
        return api.client

    monkeypatch.setattr("httpx.Client", client)
    names = {}
    exec("\n".join(blocks("orchestrators.md", "python")), names)
    assert names["last"]["agent"] == "owner/tester"
