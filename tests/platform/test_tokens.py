"""Tokens and accounts, beyond what the spec's rules say: the store, time, and the command line."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sessionwire.cli import app
from sessionwire_server.platform import calls
from tests.manual import blocks
from tests.platform.platform_api import serving
from tests.server.running import environment


def command(store, *arguments):
    return CliRunner().invoke(app, ["token", *arguments, "--store", str(store)])


@pytest.fixture
def store(tmp_path):
    with serving(tmp_path, store=tmp_path / "journal.db") as api:
        api.repository(api.made("/orgs", {"name": "acme"})["name"])
    return tmp_path / "journal.db"


def test_the_store_never_holds_a_secret(tmp_path):
    with serving(tmp_path, store=tmp_path / "journal.db") as api:
        secret = api.made("/tokens", {"note": "findable"}, headers={"idempotency-key": "k"})["token"]
        assert api.get("/token", token=secret).status_code == 200
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("journal.db*") if path.is_file())
    assert (b"findable" in stored, secret[4:].encode() in stored) == (True, False)


def test_a_token_expires_and_takes_those_that_it_made(api, monkeypatch):
    monkeypatch.setattr(calls, "now", lambda: "2030-01-01T00:00:00.000Z")
    maker = api.token(expires_in=60)
    made = api.made("/tokens", {}, token=maker)["token"]
    for moment, status, listed in (("00:59.999", 200, 2), ("01:00.000", 401, 0)):
        monkeypatch.setattr(calls, "now", lambda moment=moment: f"2030-01-01T00:{moment}Z")
        assert [api.get("/token", token=token).status_code for token in (maker, made)] == [status] * 2
        assert len(api.get("/tokens").json()) == listed


def test_an_empty_list_allows_nothing(api):
    repo = api.repository()
    for powers in ({"scopes": []}, {"repos": []}):
        assert api.get(f"/repos/{repo}", token=api.token(**powers)).status_code == 403


def test_a_token_for_some_repositories_manages_only_what_it_made(api):
    wide, narrow = api.made("/tokens", {}), api.token(repos=[api.repository()])
    made = api.made("/tokens", {}, token=narrow)
    assert api.get("/tokens", token=narrow).status_code == 403
    assert api.post("/orgs", json={"name": "mine"}, token=narrow).status_code == 403
    assert api.delete(f"/tokens/{wide['id']}", token=narrow).status_code == 403
    assert api.delete(f"/tokens/{made['id']}", token=narrow).json() == {"revoked": [made["id"]]}


def test_an_agent_of_the_owner_manages_nothing(api):
    org, agent = api.organization(), api.token(holder="owner/bot", scopes=["admin", "repo:write"])
    for method, path, body in [
        ("GET", "/tokens", None),
        ("POST", "/orgs", {"name": "mine"}),
        ("POST", "/user/repos", {"name": "mine"}),
        ("PUT", f"/orgs/{org}/members/owner", {"role": "admin"}),
        ("DELETE", f"/tokens/{api.made('/tokens', {})['id']}", None),
    ]:
        assert api.request(method, path, json=body, token=agent).status_code == 403, path


def test_names_are_taken_in_any_case_and_an_organisation_keeps_an_admin(api):
    repo = api.repository(api.made("/orgs", {"name": "Acme"})["name"])
    api.member("acme", "ada")
    before = api.everything()
    for method, path, body in [
        ("POST", "/orgs", {"name": "ACME"}),
        ("POST", "/orgs", {"name": "Ada"}),
        ("POST", "/orgs/acme/repos", {"name": "WIDGETS"}),
        ("PUT", "/orgs/acme/members/owner", {"role": "member"}),
        ("DELETE", "/orgs/acme/members/owner", None),
    ]:
        assert api.request(method, path, json=body).status_code == 409, path
    assert (repo, api.everything()) == ("Acme/widgets", before)


def test_the_command_works_beside_a_running_server(start_server):
    server = start_server("--token", "the-owners", "--surfaces", "platform")

    def ask(secret):
        return server.get("/api/v1/token", headers={"authorization": f"Bearer {secret}"})

    secret = command(
        server.store, "create", "ada/bot", "--grant", "review", "--note", "a\x1b[2J"
    ).stdout.strip()
    token = ask(secret).json()
    assert json.loads(command(server.store, "list", "--json").stdout) == [token]
    line = f"{token['id']}  ada/bot  repo:read pulls:write, granted review  'a\\x1b[2J'\n"
    assert command(server.store, "list").stdout == line
    assert command(server.store, "revoke", token["id"]).stdout == f"revoked {token['id']}\n"
    assert ask(secret).status_code == 401


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["create", "ada", "--scope", "root"], "--scope: Input should be 'repo:read'"),
        (["create", "ada", "--repo", "acme/nothing"], "there is no repository acme/nothing"),
        (["create", "ada", "--grant", "pr"], "--grant: only an agent has grants"),
        (["create", "ada", "--note", "\udcff"], "--note: must not hold"),
        (["create", "acme"], "HOLDER: acme is an organisation"),
        (["create", ""], "HOLDER: "),
        (["revoke", "nothing"], "there is no live token"),
        (["revoke", "\udcff"], "ID: must not hold"),
    ],
)
def test_the_command_names_a_mistake_and_changes_nothing(store, arguments, words):
    before = store.read_bytes()
    result = command(store, *arguments)
    assert (result.exit_code, words in result.stderr, store.read_bytes() == before) == (2, True, True)


def test_the_command_leaves_alone_what_is_not_a_current_store(store, tmp_path):
    (tmp_path / "notes.txt").write_text("notes")
    with closing(sqlite3.connect(store)) as sql:
        sql.execute("PRAGMA user_version = 1")
    for path, words in [
        (tmp_path / "missing.db", "there is no store"),
        (tmp_path / "notes.txt", "not a sessionwire store"),
        (tmp_path, "not a file"),
        (store, "older format"),
    ]:
        result = command(path, "create", "ada")
        assert (result.exit_code, words in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "missing.db").exists()


@pytest.mark.skipif(not shutil.which("curl"), reason="the example needs curl")
def test_the_example_in_the_manual(start_server):
    server = start_server("--surfaces", "platform")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    given = environment(
        API=f"{server.http}/api/v1", SESSIONWIRE_STORE=str(server.store), PATH=path, NO_PROXY="*"
    )
    done = subprocess.run(
        ["sh", "-ec", blocks("platform.md", "sh")[0]], env=given, capture_output=True, text=True
    )
    assert '{"repository":"acme/widgets","number":1}' in done.stdout, done.stderr
    assert done.stdout.endswith("pulls:write on acme/widgets, granted pr\n")
