"""`check --capability platform` against a plain local server."""

import json

from typer.testing import CliRunner

from sessionwire.cli import app

NEED_A_RECEIVER = {
    f"platform.hooks.{name}" for name in ("signed", "chosen_events", "whole_organisation", "retried")
} | {"platform.webhooks.hook_delivery"}
"""They are run with the operator's opt-in, by the tests of webhooks."""


def check(server, tmp_path, *flags):
    report = tmp_path / "report.json"
    result = CliRunner().invoke(
        app, ["check", server.url, "--seed", "1", "--report", f"json:{report}", *flags]
    )
    assert result.exit_code == 0, result.output
    return report.read_text()


def test_every_rule_is_exercised_and_holds(server, tmp_path):
    def owners():
        return [server.get(f"/api/v1/user/{part}").json() for part in ("profile", "repos")]

    before = owners()
    report = json.loads(check(server, tmp_path, "--capability", "platform", "--plans", "0"))
    own = [rule for rule in report["rules"] if rule["id"].startswith("platform.")]
    others = {rule["id"]: rule["status"] for rule in own if rule["status"] != "passed"}
    assert others == dict.fromkeys(NEED_A_RECEIVER, "skipped")
    assert len([rule for rule in own if not rule["id"].startswith("platform.contracts.")]) >= 30
    assert owners() == before
