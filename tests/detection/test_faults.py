"""Each fault breaks the rule that is named for it, and every MUST rule can be broken."""

import pytest

from sessionwire.spec.judge import Judge
from sessionwire_conformance.monitor import Monitor
from sessionwire_conformance.trace import Entry
from tests.detection.checking import failures, rules, run_check, spec
from tests.detection.faults import FAULTS
from tests.manual import ROOT

IMPATIENT = {"reply_timeout": 0.7, "turn_timeout": 2}
PATIENT = {"reply_timeout": 15, "turn_timeout": 20}
ATTACH = {"type": "attach", "id": "1", "protocolVersion": 1, "fromSeq": 0}
WHOLLY_PLANTED = ("core", "permissions")
"""The capabilities in which every MUST rule has a fault."""
BAD_CLIENTS = {
    "core.shapes.commands": [{"type": "list_dirs", "id": "1"}],
    "core.connection.commands": [{"type": "cancel", "id": "1", "sessionId": "s"}],
    "core.attach.alone": [ATTACH, ATTACH | {"id": "2"}],
    "permissions.shapes.commands": [{"type": "answer_permission", "id": "1"}],
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_breaks_its_rule(name, tmp_path):
    rule = rules()[FAULTS[name].rule]
    options = {"rules": [rule.id], "plans": 0, "jobs": 8}
    found = failures(run_check(name, tmp_path / "quick", rule.restarts, params=IMPATIENT, **options))
    if list(found) != [rule.id]:  # On a busy machine, short deadlines can end a plan before the fault shows.
        found = failures(run_check(name, tmp_path / "slow", rule.restarts, params=PATIENT, **options))
    assert list(found) == [rule.id]


@pytest.mark.parametrize("rule", BAD_CLIENTS)
def test_a_bad_client_breaks_its_rule(rule):
    monitor = Monitor(spec(), Judge(spec()), IMPATIENT, recorded=True)
    for frame in BAD_CLIENTS[rule]:
        monitor.feed(Entry(0, 1, "send", "frame", frame))
    assert [violation.rule for violation in monitor.ledger.violations] == [rule]


@pytest.mark.parametrize("capability", [name for name in spec().capabilities if name not in WHOLLY_PLANTED])
def test_a_capability_has_faults_for_several_rules(capability):
    assert len({fault.rule for fault in FAULTS.values() if fault.rule.startswith(f"{capability}.")}) >= 6


def test_every_must_rule_is_broken_by_something():
    musts = {r.id for r in rules().values() if r.level == "MUST" and r.capability in WHOLLY_PLANTED}
    assert musts - {fault.rule for fault in FAULTS.values()} - BAD_CLIENTS.keys() == set()


def test_the_manual_counts_the_faults_and_the_rules_that_they_break():
    page, planted = (
        (ROOT / "docs/detection.md").read_text(encoding="utf-8"),
        [f.rule for f in FAULTS.values()],
    )
    assert f"There are {len(planted)}," in page
    for name in spec().capabilities:
        own = [rule for rule in rules().values() if rule.capability == name]
        musts = {rule.id for rule in own if rule.level == "MUST" and rule.binds == "server"}
        faults = sum(planted.count(rule.id) for rule in own)
        assert f"| `{name}` | {faults} | {len(musts)} | {len(musts.intersection(planted))} |" in page
