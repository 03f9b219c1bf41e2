"""Seeks one planted fault with its own rule selected, and notes every rule that is blamed on the way."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from unittest import mock

from sessionwire_conformance import engine
from tests.detection.checking import QUICKLY, rules, run_check
from tests.detection.faults import FAULTS
from tests.detection.faults.declared import ALSO, WAITS

SHORT_DEADLINES = {"reply_timeout": 6, "turn_timeout": 4}
"""Any timeout ends a plan. This way round, a scenario that awaits a turn fails before a general rule."""


@dataclass(frozen=True)
class Sought:
    name: str
    reported: set[str]
    blamed: set[str]
    """The rules that failed in any plan. A report has only those that were selected."""

    @property
    def problems(self):
        own = FAULTS[self.name].rule
        declared = [own, *ALSO.get(self.name, "").split()]
        undeclared = sorted(rule for rule in self.blamed if not any(fnmatchcase(rule, d) for d in declared))
        return [f"`{own}` did not fail"] * (own not in self.reported) + [
            f"`{rule}` was blamed too" for rule in undeclared
        ]


def run_for(server, rule_ids, folder, **options):
    """The report of a run for these rules, and all the MUST rules that failed in it."""
    blamed, attempt = set(), engine.attempt

    async def noting(*arguments):
        outcome = await attempt(*arguments)
        blamed.update(fault.rule for fault in outcome.failures if rules()[fault.rule].level == "MUST")
        return outcome

    restarts = any(rules()[rule].restarts for rule in rule_ids)
    with mock.patch.object(engine, "attempt", noting):
        return run_check(server, folder, restarts, **QUICKLY | {"rules": rule_ids} | options), blamed


def seek(name, folder):
    deadlines = {"params": SHORT_DEADLINES} if name in WAITS else {}
    report, blamed = run_for(name, [FAULTS[name].rule], folder, fail_fast=True, **deadlines)
    return Sought(name, {rule.id for rule in report.having("failed")}, blamed)


def control(rule_ids, folder):
    """What is wrong with a run for these rules on the server with no fault."""
    report, blamed = run_for("reference", sorted(rule_ids), folder, max_time=600)
    passed = {rule.id for rule in report.having("passed")}
    return [f"`{rule}` was blamed" for rule in sorted(blamed)] + [
        f"`{rule}` did not pass" for rule in sorted(set(rule_ids) - passed - blamed)
    ]
