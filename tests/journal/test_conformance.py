"""The suite's verdict on the journal."""

from sessionwire.spec.behaviour import Invariant, Scenario
from tests.detection.checking import QUICKLY, assert_wholly_passed, run_check, spec


def test_every_rule_of_the_journal_is_exercised_and_holds(tmp_path):
    report = run_check("reference", tmp_path, restarts=True, capabilities=["journal"], **QUICKLY)
    own = assert_wholly_passed(report, "journal")
    assert (
        sum(isinstance(spec().behaviour.rules[rule.id].definition, Invariant | Scenario) for rule in own)
        >= 12
    )
