"""Lawful servers pass. `nox -s detection` runs every variant; these are the ones least like our server."""

from tests.detection.checking import QUICKLY, failures, run_check


def test_a_server_with_the_oddities_of_pim_passes(tmp_path):
    report = run_check("all_of_pim", tmp_path, capabilities=["core"], max_time=600, **QUICKLY)
    assert failures(report) == {}
    assert report.exit_code == 0


def test_unknown_fields_that_differ_from_frame_to_frame_are_no_change(tmp_path):
    rules = [
        *("permissions.request.same", "channel.message.same", "journal.fork.history", "review.cancel.idle"),
        *("review.permission.answered_once", "review.refusal.changes_nothing"),
    ]
    report = run_check("extra_fields", tmp_path, rules=rules, max_time=600, **QUICKLY)
    assert {rule.id for rule in report.having("passed")} == set(rules), failures(report)


def test_a_server_that_says_nothing_of_itself_is_still_checked(tmp_path):
    needs_nothing = ["core.run.reports", "core.tool.result_recorded", "core.attach.like"]
    needs_discovery = ["core.contracts.discovery", "core.image.digest", "core.run.not_cut_short"]
    report = run_check("stranger", tmp_path, rules=needs_nothing + needs_discovery, **QUICKLY)
    status = {rule.id: rule.status for rule in report.rules}
    assert {status[rule] for rule in needs_nothing} == {"passed"}
    assert {status[rule] for rule in needs_discovery} == {"skipped"}
