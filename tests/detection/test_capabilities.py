"""A spec with an optional capability, against servers with it and without."""

from tests.detection.checking import failures, run_check

QUICKLY = {"plans": 0, "jobs": 8, "params": {"reply_timeout": 30, "turn_timeout": 60}}


def test_every_rule_of_permissions_is_exercised_and_holds(tmp_path):
    report = run_check("reference", tmp_path, capabilities=["permissions"], **QUICKLY)
    own = [rule for rule in report.rules if rule.id.startswith("permissions.") and rule.binds == "server"]
    assert failures(report) == {}
    assert {rule.status for rule in own} == {"passed"}


def test_a_server_with_core_alone_is_not_asked_for_more(tmp_path):
    report = run_check("core_alone", tmp_path, rules=["core.cancel.idle", "permissions.*"], **QUICKLY)
    own = {(rule.status, rule.message) for rule in report.rules if rule.id.startswith("permissions.")}
    assert report.exit_code == 0
    assert own == {("skipped", "the server does not offer `permissions`")}
    commands = report.coverage["commands"]
    assert not [name for name in commands.seen + commands.missed if "permission" in name]
