"""A pytest test for each rule of a spec."""

import warnings
from collections.abc import Callable
from pathlib import Path

import pytest

from sessionwire.spec import Spec, load
from sessionwire_conformance import CannotRun, Options, Report, check
from sessionwire_conformance.plan.survey import every_rule
from sessionwire_conformance.report.conversation import as_text, remarks

__all__ = ["rule_tests"]


class ConformanceWarning(UserWarning):
    """Something to know about a run, such as what it did not judge."""


def rule_tests(spec: str | Path = "sessionwire", fixture: str = "sessionwire_options") -> Callable[..., None]:
    """Assign the result to a name that starts with `test_`.

    The first of the tests runs the whole check, with the `Options` that the named fixture gives, and each
    reports one rule of it. A SHOULD or known failure is an expected failure; a rule that was not judged is
    skipped.
    """
    loaded = load(spec)
    outcome: list[Report | CannotRun] = []

    @pytest.mark.parametrize("rule_id", every_rule(loaded))
    def test_rule(rule_id: str, request: pytest.FixtureRequest) -> None:
        if not outcome:
            options: Options = request.getfixturevalue(fixture)
            try:
                outcome.append(_check(loaded, options))
            except CannotRun as error:
                outcome.append(error)
        report = outcome[0]
        if isinstance(report, CannotRun) or report.exit_code == 2:
            reason = report if isinstance(report, CannotRun) else report.incomplete
            pytest.fail(f"could not check: {reason}", pytrace=False)
        rule = next(rule for rule in report.rules if rule.id == rule_id)
        if rule.fails_the_run:
            pytest.fail(f"{as_text(rule, report)}\nSeed: {report.seed}", pytrace=False)
        if rule.status != "passed":
            (pytest.xfail if rule.finding else pytest.skip)(f"{rule.verdict}: {rule.message}")

    return test_rule


def _check(spec: Spec, options: Options) -> Report:
    report = check(spec, options)
    warnings.simplefilter("always", ConformanceWarning)  # It must not fail whichever test comes first.
    for line in remarks(report):
        warnings.warn(line, ConformanceWarning, stacklevel=2)
    return report
