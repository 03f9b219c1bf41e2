"""A fault breaks the rule that is named for it and no other, and every MUST rule can be broken.

These are a seeded sample. `nox -s detection` seeks every fault.
"""

import fnmatch
import hashlib

import pytest

from sessionwire.spec.judge import Judge
from sessionwire_conformance.monitor import Monitor
from sessionwire_conformance.trace import Entry
from tests.detection.checking import QUICKLY, rules, spec
from tests.detection.faults import FAULTS
from tests.detection.faults.declared import ALSO, RACES, WAITS
from tests.detection.seeking import control, seek

SEED = 1
SAMPLED = {"core": 14}
"""How many faults of each capability. Of the others, one."""
ATTACH = {"type": "attach", "id": "1", "protocolVersion": 1, "fromSeq": 0}
WHOLLY_PLANTED = ("core", "permissions")
"""The capabilities in which every MUST rule has a fault."""
BAD_CLIENTS = {
    "core.shapes.commands": [{"type": "list_dirs", "id": "1"}],
    "core.connection.commands": [{"type": "cancel", "id": "1", "sessionId": "s"}],
    "core.attach.alone": [ATTACH, ATTACH | {"id": "2"}],
    "permissions.shapes.commands": [{"type": "answer_permission", "id": "1"}],
}


def draw_sample():
    """By a hash of the name, so that a new fault changes at most one choice.

    It leaves out what a busy machine could hide: a timeout, a race, or which of several rules fails.
    """
    steady = sorted(
        FAULTS.keys() - WAITS - RACES - ALSO.keys(),
        key=lambda name: hashlib.sha256(f"{SEED}{name}".encode()).digest(),
    )
    for capability in spec().capabilities:
        own = [name for name in steady if FAULTS[name].rule.startswith(f"{capability}.")]
        yield from own[: SAMPLED.get(capability, 1)]


SAMPLE = list(draw_sample())


@pytest.mark.parametrize("name", SAMPLE)
def test_a_fault_breaks_its_rule_and_no_other(name, tmp_path):
    assert seek(name, tmp_path).problems == []


def test_with_no_fault_those_rules_are_exercised_and_nothing_is_blamed(tmp_path):
    assert control({FAULTS[name].rule for name in SAMPLE}, tmp_path) == []


def test_a_rule_that_is_blamed_but_not_declared_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(FAULTS["failure_without_a_reason"], "rule", "core.cancel.idle")
    assert seek("failure_without_a_reason", tmp_path).problems == [
        "`core.cancel.idle` did not fail",
        "`core.response.error` was blamed too",
    ]


@pytest.mark.parametrize("rule", BAD_CLIENTS)
def test_a_bad_client_breaks_its_rule(rule):
    monitor = Monitor(spec(), Judge(spec()), QUICKLY["params"], recorded=True)
    for frame in BAD_CLIENTS[rule]:
        monitor.feed(Entry(0, 1, "send", "frame", frame))
    assert [violation.rule for violation in monitor.ledger.violations] == [rule]


def test_whatever_is_declared_exists():
    assert (ALSO.keys() | WAITS | RACES) - FAULTS.keys() == set()
    named = {fault.rule for fault in FAULTS.values()} | set(" ".join(ALSO.values()).split())
    assert [glob for glob in named if not fnmatch.filter(rules(), glob)] == []


@pytest.mark.parametrize("capability", [name for name in spec().capabilities if name not in WHOLLY_PLANTED])
def test_a_capability_has_faults_for_several_rules(capability):
    assert len({fault.rule for fault in FAULTS.values() if fault.rule.startswith(f"{capability}.")}) >= 6


def test_every_must_rule_is_broken_by_something():
    musts = {r.id for r in rules().values() if r.level == "MUST" and r.capability in WHOLLY_PLANTED}
    assert musts - {fault.rule for fault in FAULTS.values()} - BAD_CLIENTS.keys() == set()
