"""What a check leaves on the reference server."""

import shutil
import signal
import subprocess
import sys

import httpx
import pytest

from sessionwire.spec import load
from sessionwire_conformance import Options, check
from sessionwire_conformance.drive.resources import TrackingMonitors
from tests.manual import ROOT
from tests.platform.platform_api import serving
from tests.server.running import TIMEOUT, environment, wait_until

RULES = [
    "token.no_more_power",
    "hooks.listed_*",
    "runner.lifecycle",
    "orchestrators.suspension",
    "renamed",
]
MORE = """
capability: platform
x-hook: &hook {config: {url: "https://hook.invalid/"}, active: false}
rules:
  platform.renamed:
    text: Hooks and a runner are made, and their places are renamed.
    scenario:
      - do: fresh_repository
      - {call: create_hook_repo, with: {owner: "${org}", repo: main, body: *hook}, gets: 201}
      - {call: create_hook_org, with: {org: "${org}", body: *hook}, gets: 201}
      - {call: register_runner_org, with: {org: "${org}"}, gets: 201}
      - {call: rename_repo, with: {owner: "${org}", repo: main, body: {name: moved}}, gets: 200}
      - {do: another_repository, with: {name: main}}
      - {call: rename_org, with: {org: "${org}", body: {name: "${org}-new"}}, gets: 200}
  platform.lingers:
    text: A token is made, and the plan goes on.
    scenario: [{call: create_token, with: {body: {}}, gets: 201}, {pause: 1m}]
"""


@pytest.fixture
def folder(tmp_path):
    copy = shutil.copytree(ROOT / "spec/sessionwire", tmp_path / "spec")
    (copy / "platform/more.yaml").write_text(MORE, encoding="utf-8")
    return copy


def test_no_token_of_the_suites_works_and_no_webhook_is_left(server, folder, monkeypatch):
    minted, hooks, feed = [], [], TrackingMonitors.feed

    def spy(monitors, entry):
        if entry.kind == "http" and entry.dir == "recv" and isinstance(body := entry.data.get("body"), dict):
            minted.extend([body["token"]] if "token" in body and "url" not in body else [])
            hooks.extend([body["id"]] if "ping_url" in body else [])
        return feed(monitors, entry)

    def status(token):
        return server.get("/api/v1/token", headers={"authorization": f"Bearer {token}"}).status_code

    monkeypatch.setattr(TrackingMonitors, "feed", spy)
    theirs = httpx.post(f"{server.http}/api/v1/tokens", json={}, trust_env=False).json()["token"]
    rules = [f"platform.{name}" for name in RULES]
    report = check(load(folder), Options(url=server.url, rules=rules, plans=0, seed=1))
    assert {rule.status for rule in report.rules} == {"passed", "skipped"}
    assert len(minted) > 5
    assert len(hooks) > 2
    assert {status(token) for token in minted} == {401}
    assert status(theirs) == 200
    assert len(server.get("/api/v1/tokens").json()) == 1
    assert [note for note in report.notes if "could not undo" in note] == []
    server.stop()
    with serving(server.root.parent) as api:
        assert api.everything()["platform_hooks"] == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_check_that_is_stopped_by_a_signal_revokes_its_token(server, folder, tmp_path, number):
    def live():
        return server.get("/api/v1/tokens").json()

    flags = ["--spec", str(folder), "--rule", "platform.lingers", "--plans", "0"]
    command = [sys.executable, "-m", "sessionwire", "check", server.url, *flags]
    with subprocess.Popen(command, cwd=tmp_path, env=environment()) as process:
        try:
            wait_until(live)
            process.send_signal(number)
            assert process.wait(TIMEOUT) != 0
        finally:
            process.kill()
    assert live() == []
