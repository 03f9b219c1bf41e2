"""The suite on three nodes. `nox -s kills` runs all of it, with many more kills."""

import asyncio

import pytest

from benchmarks.node_kills import WEBHOOKS, NodeTrial, check_while_killing, problems_in
from sessionwire.spec.behaviour import Scenario
from sessionwire_conformance import Options, check
from tests.cluster.nodes import start_nodes
from tests.detection.change import spec
from tests.detection.checking import rules


@pytest.fixture(scope="module")
def nodes(tmp_path_factory, postgres):
    """Each test leaves all three running."""
    with start_nodes(
        tmp_path_factory.mktemp("nodes"), postgres.database(), *WEBHOOKS, "--lease", 4
    ) as started:
        (started.root / "notes.txt").write_text("A file for the pickers to find.\n")
        yield started


def test_the_scenarios_of_every_capability_pass(nodes):
    scenarios = [
        rule.id
        for rule in rules().values()
        if isinstance(rule.definition, Scenario)
        and not (rule.definition.after_every_plan or rule.restarts or "disrupts" in rule.effects)
    ]
    report = check(spec(), Options(url=nodes.urls, rules=scenarios, plans=0, seed=1, max_time=600))
    assert not problems_in(report), "\n\n".join(problems_in(report))
    passed = {rule.id for rule in report.having("passed")}
    assert {rule.partition(".")[0] for rule in passed} == set(spec().capabilities)
    # A few must catch a turn half-way, which a busy machine may not let them.
    assert len(missed := set(scenarios) - passed) <= 3, missed


def test_logs_hold_while_a_node_is_killed(nodes):
    report, kills = check_while_killing(
        nodes, every=4, most=1, rules=["core.logs.*"], plans=0, seed=1, max_time=600
    )
    assert not problems_in(report), "\n\n".join(problems_in(report))
    assert kills == 1
    passed = {rule.id for rule in report.having("passed")}
    assert passed >= {f"core.logs.history.{each}" for each in ("order", "resume", "live", "same")}


def test_a_kill_under_load_loses_nothing_acknowledged(nodes):
    trial = NodeTrial(nodes, seed=1)
    asyncio.run(trial.run(1))
    assert trial.problems == []
    assert len(trial.takeovers) == 1
