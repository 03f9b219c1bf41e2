"""Lawful servers pass. The benchmark runs every variant; these are the ones least like our server."""

import pytest

from tests.detection.checking import failures, run_check


@pytest.mark.parametrize("name", ["all_of_pim", "instant_turns", "responses_out_of_order"])
def test_a_lawful_server_passes(name, tmp_path):
    params = {"reply_timeout": 30, "turn_timeout": 60}
    report = run_check(name, tmp_path, plans=0, jobs=8, params=params, capabilities=["core"])
    assert failures(report) == {}
    assert report.exit_code == 0


def test_a_server_that_says_nothing_of_itself_is_still_checked(tmp_path):
    report = run_check("stranger", tmp_path, plans=0, jobs=8)
    assert failures(report) == {}
    # Only `core.image.digest`, which is skipped here, makes an image that can be fetched.
    assert [rule.id for rule in report.having("not_exercised")] == ["core.contracts.image"]
    skipped = {rule.id for rule in report.having("skipped") if rule.binds == "server"}
    assert {rule for rule in skipped if rule.startswith("core.")} == {
        "core.cancel.spares_next_run",
        "core.contracts.discovery",
        "core.image.digest",
        "core.logs.history.restart",
        "core.run.failure",
        "core.run.not_cut_short",
        "core.subagent.own_session",
        "core.subagent.watch",
    }
