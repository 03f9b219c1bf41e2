"""The suite's verdict on the journal."""

from sessionwire.spec.behaviour import Invariant, Scenario
from tests.detection.checking import failures, run_check, spec
from tests.detection.test_capabilities import QUICKLY


def test_every_rule_of_the_journal_is_exercised_and_holds(tmp_path):
    report = run_check("reference", tmp_path, capabilities=["journal"], **QUICKLY)
    own = [rule for rule in report.rules if rule.id.startswith("journal.") and rule.binds == "server"]
    assert failures(report) == {}
    assert {rule.status for rule in own} == {"passed"}
    assert (
        sum(isinstance(spec().behaviour.rules[rule.id].definition, Invariant | Scenario) for rule in own)
        >= 12
    )
