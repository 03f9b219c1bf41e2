"""A spec with optional capabilities, against servers with them and without."""

from tests.detection.checking import QUICKLY, assert_wholly_passed, run_check, spec


def test_every_rule_of_permissions_is_exercised_and_holds(tmp_path):
    report = run_check("reference", tmp_path, capabilities=["permissions"], **QUICKLY)
    assert_wholly_passed(report, "permissions")


def test_a_server_with_core_alone_is_not_asked_for_more(tmp_path):
    others = [name for name in spec().capabilities if name != "core"]
    wanted = ["core.cancel.idle", *(f"{name}.*" for name in others)]
    report = run_check("core_alone", tmp_path, rules=wanted, **QUICKLY)
    assert report.exit_code == 0
    for name in others:
        own = {(rule.status, rule.message) for rule in report.rules if rule.id.startswith(f"{name}.")}
        assert own == {("skipped", f"the server does not offer `{name}`")}
    commands = report.coverage["commands"]
    assert {spec().commands[name].capability for name in commands.seen + commands.missed} == {"core"}


def test_a_rule_across_capabilities_is_skipped_without_one_of_them(tmp_path):
    wanted = ["rpc.views.listed", "rpc.views.one_thread", "review.permission.answered_once"]
    report = run_check("no_journal", tmp_path, rules=wanted, **QUICKLY)
    found = {rule.id: (rule.status, rule.message) for rule in report.rules}
    assert found["rpc.views.listed"] == ("passed", None)
    assert found["rpc.views.one_thread"] == ("skipped", "needs `journal`, which the server does not offer")
    assert found[wanted[2]] == ("skipped", "needs `permissions`, which the server does not offer")


def test_a_rule_is_not_kept_waiting_by_plans_for_others(tmp_path):
    for rule in ("core.sessions.filter", "core.contracts.health"):
        report = run_check("reference", tmp_path / rule, rules=[rule], **QUICKLY)
        assert [each.id for each in report.having("passed")] == [rule]
        assert report.plans < 50
