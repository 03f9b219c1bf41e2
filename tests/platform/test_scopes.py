"""Every route is tried with every scope, and with every kind of caller that must not reach it."""

import re

import pytest

from sessionwire_protocol.contracts import CONTRACTS
from sessionwire_server.platform import store
from tests.platform.platform_api import BASE, serving

ROUTES = {name: contract for name, contract in CONTRACTS.items() if contract.capability == "platform"}
SCOPES = CONTRACTS["current_token"].security.scopes
# Written apart from the spec, so that a scope which is lost there shows here. The first match counts.
NEEDED = [
    (r"/hooks", "hooks"),
    (r"/actions/", "actions"),
    (r"/agents/|/runner/|/token$", None),
    (r"/(profile|rename|tokens|members)|/orgs$", "admin"),
    (r"^GET", "repo:read"),
    (r"/orchestrators", "agents"),
    (r"/pulls", "pulls:write"),
    (r"/mentions", "channel:write"),
    (r"/(commits|imports?|repos$|events)", "repo:write"),
]
PLACES = {"owner": "acme", "org": "acme", "repo": "widgets", "name": "ada", "sha": "a" * 40}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("scopes"), token="the-owners", api_rate=100_000) as api:
        api.made("/orgs", {"name": "acme"})
        api.repository("acme")
        api.repository("acme", "other")
        api.member("acme", "ada", "admin")
        yield api


def path_of(contract):
    return re.sub(r"{(\w+)}", lambda hole: PLACES.get(hole[1], "1"), contract.path.removeprefix(BASE))


def attempt(api, contract, token):
    """A write is sent a key that is too long, so one that is admitted stops at 422 and changes nothing."""
    headers = {"idempotency-key": "k" * 201}
    return api.request(contract.method, path_of(contract), token=token, headers=headers, params={"wait": 0})


def test_every_route_with_every_scope(api):
    assert len(SCOPES) == 9
    sets = [[], *([scope] for scope in SCOPES), *([s for s in SCOPES if s != scope] for scope in SCOPES)]
    tokens = [(scopes, api.token(holder="ada", scopes=scopes)) for scopes in sets]
    before, wrong = api.everything(), []
    for name, contract in ROUTES.items():
        line = f"{contract.method} {contract.path}"
        needed = next(scope for pattern, scope in NEEDED if re.search(pattern, line))
        for scopes, token in tokens:
            if len(scopes) > 1 and needed in scopes:
                continue
            reply = attempt(api, contract, token)
            allowed = (200, 404) if contract.method == "GET" else (422,)
            if reply.status_code not in (allowed if needed in (None, *scopes) else (403,)):
                wrong.append((name, scopes, reply.status_code))
    assert wrong == []
    assert api.everything() == before


def statuses(api, token, under=""):
    chosen = [contract for contract in ROUTES.values() if contract.path.startswith(BASE + under)]
    return {attempt(api, contract, token).status_code for contract in chosen}


def test_every_route_refuses_a_token_that_is_missing_unknown_or_revoked(api):
    made = api.made("/tokens", {})
    api.delete(f"/tokens/{made['id']}")
    assert statuses(api, "swt_unknown") == statuses(api, made["token"]) == {401}
    bare = [api.client.request(each.method, BASE + path_of(each)) for each in ROUTES.values()]
    assert {reply.status_code for reply in bare} == {401}


def test_every_route_refuses_a_suspended_agent(api):
    token = api.token(holder="ada/paused", scopes=list(SCOPES))

    def suspend(sql):
        store.set_suspension(sql, store.account(sql, "ada/paused").id, "2026-01-01T00:00:00.000Z", "ada")

    api.client.portal.call(api.app.state.sessions.journal.database.write, suspend)
    assert statuses(api, token) == {403}


def test_no_route_lets_in_a_stranger(api):
    token = api.token(holder="stranger")
    assert statuses(api, token, "/repos/") == {404}
    assert statuses(api, token, "/orgs/") == statuses(api, token, "/users/") == {403}


def test_no_route_reaches_past_a_list_of_repositories(api):
    token = api.token(holder="ada", repos=["acme/other"])
    assert [statuses(api, token, under) for under in ("/repos/", "/orgs/", "/user")] == [{403}] * 3


def test_a_stranger_may_only_read_a_public_repository(api, monkeypatch):
    api.repository("acme", "public", private=False)
    monkeypatch.setitem(PLACES, "repo", "public")
    token = api.token(holder="stranger")
    for contract in ROUTES.values():
        if "repo" in contract.traits and (contract.method, contract.scope) != ("GET", "repo:read"):
            assert attempt(api, contract, token).status_code == 403, contract.name
    assert api.get("/repos/acme/public", token=token).status_code == 200
