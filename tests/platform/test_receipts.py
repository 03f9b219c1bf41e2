from concurrent.futures import ThreadPoolExecutor

import pytest

from sessionwire_server.platform.receipts.redaction import redact
from tests.platform.platform_api import serving

REPO = "/repos/acme/widgets"
PULL, COMMIT = f"{REPO}/pulls/7/sessions", f"{REPO}/commits/{'ab' * 20}/sessions"
START, END = "2026-03-01T09:00:00Z", "2026-03-01T09:00:00.5Z"
REPORT = {"started_at": START, "model": "small-1"}
STATE = {"status": "busy", "last_activity": START}
OPEN, CLOSED = (f"{digit * 8}-aaaa-4aaa-8aaa-aaaaaaaaaaaa" for digit in "12")


def found(api):
    api.made("/orgs", {"name": "acme"})
    api.repository("acme")
    api.made(f"{REPO}/pulls", {"number": 7})
    return api.token(holder="owner/worker", grants=["pr"])


@pytest.fixture
def agent(api):
    return found(api)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("receipts")) as api:
        tokens = {"agent": found(api), "person": None}
        tokens["reviewer"] = api.token(holder="owner/reviewer", grants=["review"])
        api.made(PULL, REPORT | {"id": OPEN}, token=tokens["agent"])
        api.made(PULL, REPORT | {"id": CLOSED, "ended_at": END}, token=tokens["agent"])
        yield api, tokens


def events(api):
    return api.get("/events", params={"since": "0", "wait": 0}).json()["events"]


COMMAND = {"name": "make", "exit_code": None, "duration_ms": 1}
INVALID = [
    {"id": "7"},
    {"model": ""},
    {"started_at": "2026-03-01T09:00:00+01:00"},
    {"started_at": "2026-02-30T09:00:00Z"},
    {"started_at": END, "ended_at": START},
    {"state": STATE | {"prompt": "private"}},
    {"state": STATE | {"tool": "two words"}},
    {"state": STATE | {"status": "asleep"}},
    {"tokens_in": -1},
    {"cost": None},
    {"currency": "usd"},
    {"commands": [COMMAND] * 201},
    {"commands": [{"name": "make", "duration_ms": 1}]},
    {"notes": "x" * 16_001},
    *({"files": {"read": [path]}} for path in ["", "/a", "..", "../a", "a/..", "a/../b", "a\n", "x" * 1025]),
]
REFUSALS = [
    ("person", PULL, {}, 403),
    ("agent", PULL, {"agent": "owner/reviewer"}, 403),
    ("reviewer", COMMIT, {}, 403),
    ("agent", f"{REPO}/pulls/8/sessions", {}, 404),
    ("agent", f"{REPO}/commits/abc1234/sessions", {}, 422),
    ("agent", PULL, {"id": CLOSED}, 409),
    ("agent", PULL, {"id": CLOSED.upper()}, 409),
    ("reviewer", PULL, {"id": OPEN}, 409),
    ("agent", COMMIT, {"id": OPEN}, 409),
    *(("agent", PULL, {"id": OPEN} | fields, 422) for fields in INVALID),
]


@pytest.mark.parametrize(("caller", "path", "fields", "expected"), REFUSALS)
def test_a_refusal_changes_nothing(written, caller, path, fields, expected):
    api, tokens = written
    before = api.everything()
    reply = api.post(path, json=REPORT | fields, token=tokens[caller])
    assert reply.status_code == expected, reply.text
    assert api.everything() == before


def test_lists_are_paged_and_kept_apart_by_target(written):
    api, _ = written
    assert [each["id"] for each in api.get(PULL).json()] == [OPEN, CLOSED]
    assert [each["id"] for each in api.get(PULL, params={"per_page": 1, "page": 2}).json()] == [CLOSED]
    assert api.get(COMMIT).json() == []
    assert api.get(f"{REPO}/pulls/8/sessions").status_code == 404


def test_every_field_is_kept_until_a_write_leaves_it_out(api, agent):
    fields = {
        "state": STATE | {"tool": "mcp:fs/read"},
        "tokens_in": 3,
        "tokens_out": 4,
        "cost": 0.5,
        "currency": "EUR",
        "commands": [COMMAND],
        "files": {"read": ["a..b/..c", "é/😀"], "written": ["x"]},
        "notes": "Done.",
    }
    first = api.made(COMMIT.replace("ab", "AB"), REPORT | fields | {"version": 9}, token=agent)
    assert {name: first[name] for name in fields} == fields
    second = api.made(COMMIT, REPORT | {"id": first["id"].upper()}, token=agent)
    assert second == REPORT | {
        "id": first["id"],
        "agent": "owner/worker",
        "repository": "acme/widgets",
        "target": f"commit:{'ab' * 20}",
        "ended_at": None,
        "tokens_in": 0,
        "tokens_out": 0,
        "currency": "USD",
        "commands": [],
        "files": {"read": [], "written": []},
        "notes": "",
        "created_at": first["created_at"],
        "updated_at": second["updated_at"],
        "version": 2,
        "closed": False,
        "reported_by": "agent",
    }


def test_one_write_can_start_and_end_and_its_events_hold_no_notes(api, agent):
    receipt = api.made(PULL, REPORT | {"ended_at": START, "notes": "Private."}, token=agent)
    told = ("id", "target", "agent", "started_at", "ended_at", "updated_at", "version", "closed")
    shared = {"actor": "owner/worker", "receipt": {name: receipt[name] for name in told}}
    assert [(each["id"], each["payload"]) for each in events(api) if each["event"] == "session"] == [
        (f"session:{receipt['id']}:1:{action}", {"action": action} | shared)
        for action in ("started", "ended")
    ]


def test_writes_that_race_each_get_a_version(api, agent):
    with ThreadPoolExecutor(8) as pool:
        made = pool.map(lambda _: api.made(PULL, REPORT | {"id": OPEN}, token=agent), range(8))
        assert sorted(each["version"] for each in made) == list(range(1, 9))


def test_a_secret_never_reaches_the_store(api, agent):
    commands = [COMMAND | {"name": f"{'x' * 980} {agent} {'y' * 100}", "env": agent}]
    fields = {"notes": f"({agent})", "commands": commands, "files": {"keys": agent}, "extra": agent}
    receipt = api.made(PULL, REPORT | fields, token=agent)
    assert (receipt["notes"], len(receipt["commands"][0]["name"])) == ("(********)", 1024)
    assert agent[4:20] not in "".join(api.everything())
    assert len(api.made(PULL, REPORT | {"notes": "key=a " * 2600}, token=agent)["notes"]) == 16_000


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"use ghp_{'a' * 36}.", "use ********."),
        (f"'sk-{'a-b_' * 10}'", "'********'"),
        ("eyJhbGc.eyJzdWI.c2ln ok", "******** ok"),
        ("a\n-----BEGIN RSA PRIVATE KEY-----\nAAAA\n-----END RSA PRIVATE KEY-----\nb", "a\n********\nb"),
        ("psql postgresql://app:hunter2@db/x", "psql postgresql://app:********@db/x"),
        ("deploy --api-token hunter2 now", "deploy --api-token ******** now"),
        (plain := f"Reverted {'ab' * 20} for task-runner-configuration; the token expired.", plain),
    ],
)
def test_what_is_redacted(text, shown):
    assert redact(text, 1000) == shown
