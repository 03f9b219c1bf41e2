"""What every route shares: the order of checks, bad input, idempotency and paging."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.testclient import TestClient

from sessionwire_protocol import PlatformError
from sessionwire_protocol.contracts import CONTRACTS
from sessionwire_server import Settings, create_app
from sessionwire_server.access import RateLimit
from sessionwire_server.platform import areas, calls, repositories
from sessionwire_server.surfaces.platform import pipeline
from tests.platform.platform_api import serving

LIMIT = 256 * 1024
KEY = {"idempotency-key": "k"}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("pipeline"), token="the-owners") as api:
        yield api


def test_every_contract_has_an_operation_and_one_success():
    ours = [contract for contract in CONTRACTS.values() if contract.capability == "platform"]
    served = {name for area in areas.load() for name in (*area.operations, *area.waits)}
    assert [each.name for each in ours if not {each.name, each.family} & served] == []
    assert served <= {name for each in ours for name in (each.name, each.family)}
    for contract in ours:
        assert len([status for status in contract.responses if status < 400]) == 1, contract.name
        assert ("write" in contract.traits) == (contract.method != "GET"), contract.name


def test_checks_come_in_their_order(shared):
    """The request is wrong in every way, and is put right one way at a time."""
    repo, other = shared.repository(), shared.repository()
    org = repo.split("/")[0]
    shared.member(org, "insider")
    request = {"token": "unknown", "headers": {"idempotency-key": "k" * 201}, "content": b"{" * (LIMIT + 1)}
    assert shared.post(f"/repos/{repo}/nothing", **request).status_code == 404
    for change, status, words in [
        ({}, 401, "does not know"),
        ({"token": shared.token(holder="outsider", scopes=[], repos=[other])}, 404, "no repository"),
        ({"token": shared.token(holder="insider", scopes=[], repos=[other])}, 403, "lacks the scope"),
        ({"token": shared.token(holder="insider", repos=[other])}, 403, "token's repositories"),
        ({"token": shared.token(holder="insider", repos=[repo.upper()])}, 422, "idempotency-key"),
        ({"headers": {}}, 413, "262144"),
        ({"content": b"{"}, 400, "not JSON"),
        ({"content": b'{"number": 0}'}, 422, "number"),
        ({"content": b'{"number": 7}'.ljust(LIMIT)}, 201, "7"),
        ({}, 409, "already"),
    ]:
        request |= change
        reply = shared.post(f"/repos/{repo}/pulls", **request)
        assert (reply.status_code, words in reply.text) == (status, True), reply.text


@pytest.mark.parametrize(
    ("content", "status", "field"),
    [
        (b"", 400, None),
        (b"\xff\xfe{}", 400, None),
        (b'{"expires_in": NaN}', 400, None),
        (b"9" * 5000, 400, None),
        (b"[]", 422, "body"),
        (b"[" * 100_000, 422, "body"),
        (b'{"note": ' + b"[" * 70 + b"]" * 70 + b"}", 422, "note"),
        (b'{"note": "a\\u0000"}', 422, "note"),
        (b'{"note": "\\ud800"}', 422, "note"),
        (b'{"\\ud800": 1}', 422, "body"),
        (b'{"expires_in": 1e999}', 422, "expires_in"),
        (b'{"scopes": ["admin", "root"]}', 422, "scopes.1"),
        (b'{"scope": ["admin"]}', 422, "scope"),
        (b'{"holder": "a\\n"}', 422, "holder"),
        (iter([b" " * LIMIT, b"{}"]), 413, None),
    ],
    ids=lambda value: repr(value[:24]) if isinstance(value, bytes) else "",
)
def test_a_bad_body_is_named_and_changes_nothing(shared, content, status, field):
    before = shared.everything()
    reply = shared.post("/tokens", content=content, headers=KEY)
    error = PlatformError.model_validate(reply.json())
    assert (reply.status_code, field and error.errors[0].field) == (status, field)
    assert shared.everything() == before


@pytest.mark.parametrize(
    "path", ["/", "/orgs/a%00/repos", "/orgs/a%0Ab/repos", "/repos/a%2Fb/c", "/token%0A"]
)
def test_any_path_gets_the_form_of_an_error(shared, path):
    reply = shared.get(path)
    assert (reply.status_code, set(reply.json())) == (404, {"message", "documentation_url"})


def test_a_fault_inside_a_union_is_named_by_its_place_in_the_body(shared):
    reply = shared.patch("/user/profile", json={"socialLinks": ["", "x"]})
    assert {error["field"] for error in reply.json()["errors"]} == {"socialLinks.1"}
    reply = shared.post(f"/repos/{shared.repository()}/import/batch", json={"records": [{"kind": "label"}]})
    assert reply.json()["errors"][0] == {
        "message": "Field required",
        "field": "records.0.id",
        "code": "missing_field",
    }


@pytest.mark.parametrize("given", [None, "Bearer", "Bearer the-owner", "Basic the-owners", b"Bearer \xe9"])
def test_a_server_with_a_token_admits_nobody_else(shared, given):
    reply = shared.client.get("/api/v1/token", headers={"authorization": given} if given else {})
    assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")


def test_a_server_with_no_token_still_refuses_a_wrong_one_and_another_site(api):
    assert api.get("/token").json()["holder"] == "owner"
    assert api.get("/token", token="wrong").status_code == 401
    assert api.get("/token", headers={"authorization": "Basic x"}).status_code == 401
    assert api.post("/tokens", json={}, headers={"origin": "https://site.invalid"}).status_code == 403


def test_a_minted_token_opens_the_api_alone(shared):
    headers = {"authorization": f"Bearer {shared.token()}"}
    assert shared.client.get("/api/v1/token", headers=headers).status_code == 200
    assert shared.client.get("/status", headers=headers).status_code == 401


def test_the_rate_is_counted_for_each_holder_and_before_the_repository(tmp_path, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(pipeline, "RateLimit", lambda rate: RateLimit(rate, lambda: clock[0]))
    with serving(tmp_path, api_rate=1) as api:
        tokens = [api.token(holder="busy"), api.token(holder="busy")]
        replies = [api.get("/repos/no/such", token=token) for token in tokens * 3]
        assert [reply.status_code for reply in replies] == [404] * 5 + [429]
        assert replies[-1].headers["retry-after"] == "1"
        assert api.get("/token").status_code == 200
        clock[0] += 1
        assert api.get("/token", token=tokens[0]).status_code == 200


def test_a_token_revoked_while_its_request_is_on_the_way_writes_nothing(tmp_path, monkeypatch):
    async def revoke(context, body):
        await context.database.write(lambda sql: sql.execute("UPDATE platform_tokens SET revoked_at = 'now'"))

    operations = repositories.AREA.operations
    monkeypatch.setitem(
        operations, "create_repository", replace(operations["create_repository"], prepare=revoke)
    )
    with serving(tmp_path) as api:
        assert api.post("/user/repos", json={"name": "late"}, token=api.token()).status_code == 401
        assert api.get("/user/repos").json() == []


def test_a_reply_that_breaks_its_contract_is_a_500_and_is_undone(api, monkeypatch):
    monkeypatch.setattr(repositories, "_record", lambda repository: {"id": repository.id})
    before = api.everything()
    assert api.post("/user/repos", json={"name": "a"}, headers=KEY).status_code == 500
    assert api.everything() == before


def test_repeats_at_once_do_the_work_once(shared):
    pulls = f"/repos/{shared.repository()}/pulls"
    with ThreadPoolExecutor(8) as pool:
        key = {"idempotency-key": "at once"}
        replies = list(pool.map(lambda _: shared.post(pulls, json={}, headers=key), range(8)))
    assert {(reply.status_code, reply.json()["number"]) for reply in replies} == {(201, 1)}
    assert sum("idempotency-replayed" in reply.headers for reply in replies) == 7
    assert shared.made(pulls, {})["number"] == 2


def test_a_key_outlives_a_restart_and_lasts_a_day(tmp_path, monkeypatch):
    numbers = []
    for moment in ("01T00:00:00.000", "01T23:59:59.999", "02T00:00:00.001"):
        monkeypatch.setattr(calls, "now", lambda moment=moment: f"2030-01-{moment}Z")
        with serving(tmp_path) as api:
            api.post("/user/repos", json={"name": "a"})
            numbers.append(api.made("/repos/owner/a/pulls", {}, headers=KEY)["number"])
    assert numbers == [1, 1, 2]


def test_a_key_is_for_one_token_and_one_request(api):
    one, two = (f"/repos/{api.repository()}/pulls" for _ in range(2))
    assert api.post(one, content='{"number": 1, "x": 0}', headers=KEY).status_code == 201
    assert api.post(one, content='{"x":0,"number":1}', headers=KEY).headers["idempotency-replayed"] == "true"
    assert api.post(two, content='{"number": 1, "x": 0}', headers=KEY).status_code == 409
    assert api.made(one, {}, headers=KEY, token=api.token())["number"] == 2


@pytest.mark.parametrize("start", ["per_page=2", "per_page=2&cursor=0", "per_page=5", "per_page=1&page=1"])
def test_links_lead_through_a_list_and_back(shared, start):
    org, names = shared.organization(), list("edcba")
    for name in names:
        shared.repository(org, name)
    pages = [shared.get(f"/orgs/{org}/repos?{start}")]

    def follow(page, relation):
        return shared.get(page.links[relation]["url"].removeprefix("http://127.0.0.1/api/v1"))

    while "next" in pages[-1].links:
        pages.append(follow(pages[-1], "next"))
        assert follow(pages[-1], "prev").json() == pages[-2].json()
        assert follow(pages[-1], "first").json() == pages[0].json()
    assert [each["name"] for page in pages for each in page.json()] == names
    assert pages[-1].json()


@pytest.mark.parametrize("query", ["per_page=0", "per_page=101", "page=10001", "page=x", "cursor=-1"])
def test_a_bad_page_is_refused(shared, query):
    assert shared.get(f"/tokens?{query}").json()["errors"][0]["field"] == query.split("=")[0]


def test_links_keep_the_prefix_that_the_server_is_mounted_at(tmp_path):
    inner = create_app(Settings(store=tmp_path / "journal.db", root=tmp_path, surfaces=["platform"]))
    outer = Starlette(
        routes=[Mount("/agent", inner)], lifespan=lambda _: inner.router.lifespan_context(inner)
    )
    with TestClient(outer, base_url="http://127.0.0.1/agent/api/v1") as client:
        for name in "ab":
            client.post("/user/repos", json={"name": name})
        following = client.get("/user/repos?per_page=1").links["next"]["url"]
        assert client.get(following).json()[0]["name"] == "b"
