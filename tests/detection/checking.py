"""Running the suite against a fault or a variant, in the test's own process where it can be."""

import pkgutil
from contextlib import ExitStack
from functools import cache
from unittest import mock

from sessionwire_conformance import Options, check
from tests.detection.change import spec
from tests.detection.serving import CHANGES, as_process, build
from tests.server.running import run_app

QUICKLY = {"seed": 1, "plans": 0, "jobs": 8, "params": {"reply_timeout": 30, "turn_timeout": 60}}
"""No random plans, and deadlines that a busy machine can keep."""


@cache
def rules():
    """Those of every endpoint, by id."""
    return {rule.id: rule for endpoint in spec().endpoints for rule in endpoint.behaviour.rules.values()}


def run_check(name, folder, restarts=False, **options):
    options = {"seed": 1, "allow": ["disrupts"], **CHANGES[name].options, **options}
    if restarts:
        return check(spec(), Options(**as_process(name, folder), **options))
    with ExitStack() as stack:
        for path, replace in CHANGES[name].patches.items():
            stack.enter_context(mock.patch(path, replace(pkgutil.resolve_name(path))))
        server = stack.enter_context(run_app(*build(name, folder)))
        return check(spec(), Options(url=server.url, **options))


def failures(report):
    return {rule.id: rule.finding for rule in report.having("failed")}


def assert_wholly_passed(report, capability):
    """Nothing failed, and each of the capability's rules for the server was exercised. Gives those."""
    own = [rule for rule in report.rules if rule.id.startswith(f"{capability}.") and rule.binds == "server"]
    assert failures(report) == {}, failures(report)
    others = {rule.id: rule.message for rule in own if rule.status != "passed"}
    assert own, f"`{capability}` has no rules"
    assert others == {}, others
    return own
