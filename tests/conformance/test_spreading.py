"""A check of several URLs: who gets what, what it finds out, and what `--failover` bears."""

import json
import shlex
from contextlib import ExitStack, contextmanager
from itertools import count

import pytest

from sessionwire_conformance import CannotRun, Options, check
from sessionwire_conformance.report import html
from sessionwire_server import Settings, create_app
from tests.conformance.command_line import free_port, rules_in, sessionwire
from tests.conformance.relays import relays
from tests.detection.change import Change, spec
from tests.detection.checking import failures
from tests.detection.tap import DURABLE, Tap
from tests.server.running import run_app

LOGS = "core.logs.history.*"


@contextmanager
def serving(folder, hooks=None):
    (folder / "root").mkdir(parents=True)
    settings = Settings(root=folder / "root", store=folder / "journal.db", token=None)
    with run_app(Tap(create_app(settings), hooks or {}), settings) as server:
        yield server


@pytest.fixture(scope="module")
def strangers(tmp_path_factory):
    """The URLs of two servers, each with a store of its own."""
    with ExitStack() as stack:
        servers = [stack.enter_context(serving(tmp_path_factory.mktemp("stranger"))) for _ in range(2)]
        for server in servers:  # On a busy machine, the first answer may come too late for discovery.
            server.get(spec().discovery).raise_for_status()
        yield [server.url for server in servers]


def test_unrelated_servers_are_found_out_and_the_finding_replays(strangers, tmp_path):
    rule = "core.logs.history.resume"
    reports = ["--report", "json:report.json", "--report", "html:report.html"]
    done = sessionwire("check", *strangers, "--rule", rule, "--seed", 1, "--plans", 0, *reports, cwd=tmp_path)
    assert done.returncode == 1, done.stdout
    assert f"{strangers[0]} (node 1), {strangers[1]} (node 2)" in done.stdout
    assert "refused to resume" in done.stdout
    assert "Seen again in 3 of 3 replays" in done.stdout
    assert f"Repeat with: sessionwire check {shlex.join(strangers)} --seed 1 --rule {rule}" in done.stdout
    assert json.loads((tmp_path / "report.json").read_text())["nodes"] == strangers
    trace = rules_in(tmp_path / "report.json")[rule]["trace"]
    for conn, node in (places := {(line["conn"], line["node"]) for line in trace}):
        assert f"{conn} on node {node} -> " in done.stdout
        assert f"{conn}<small> on node {node}</small>" in (tmp_path / "report.html").read_text()
    assert {node for _, node in places} == {1, 2}

    saved = Options(url=strangers, rules=[rule], plans=0, failures_dir=tmp_path / ".sessionwire/failures")
    progress = []
    assert list(failures(check(spec(), saved, progress.append))) == [rule]
    assert [now.failed for now in progress if now.activity == "replaying saved failures"][-1] == 1


def test_requests_go_to_another_node_than_the_connection(strangers):
    report = check(spec(), Options(url=strangers, rules=["core.upload.*"], plans=0, seed=1))
    found = failures(report)
    assert found
    for finding in found.values():
        assert {entry.node for entry in finding.trace} == {1, 2}
    assert "HTTP client<small> on node " in html.render(report)


def test_another_endpoint_is_spread_too(strangers):
    rules = [rule.id for rule in spec().parts["rpc"].behaviour.rules.values() if rule.capabilities][:2]
    alone = check(spec(), Options(url=strangers[0], rules=rules, plans=0))
    assert [rule.id for rule in alone.having("passed")] == rules
    spread = check(spec(), Options(url=strangers, rules=rules, plans=0))
    assert not spread.having("passed")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (lambda urls: {"url": [urls[0], urls[0].rstrip("/")]}, "is given twice"),
        (lambda urls: {"url": [urls[0], f"ws://127.0.0.1:{free_port()}/"]}, "nothing is listening there"),
        (lambda urls: {"url": urls, "failover": 0}, "--failover takes a number of seconds above 0"),
        (lambda urls: {"url": urls, "failover": float("nan")}, "--failover takes a number"),
        (lambda urls: {"run": "true", "failover": 5}, "--failover needs the URL of each node"),
    ],
)
def test_bad_usage_is_refused(strangers, options, message):
    with pytest.raises(CannotRun, match=message):
        check(spec(), Options(**options(strangers)))


def test_every_url_has_its_secrets_masked(strangers):
    with pytest.raises(CannotRun, match=r"key=\*\*\*"):
        check(spec(), Options(url=[strangers[0], f"ws://127.0.0.1:{free_port()}/?key=hunter22"]))


@contextmanager
def dying(folder, fault=None):
    """Three nodes, of which the next dies at every fifth turn's end.

    `fault` is given the history of a session that was there at a death, and returns what is sent instead.
    """
    change, turns = Change("dying"), count(1)
    with relays() as nodes:

        def die(link, frame):
            if not (turn := next(turns)) % 5:
                for each in link.tap.links:
                    each.shared["outlived"] = True
                nodes.leave_dead(turn // 5 % 3)

        def replay(link, frame):
            history = [event for event in frame["events"] if event["type"] in DURABLE]
            if fault and link.replaying and link.shared.get("outlived") and history:
                frame["events"] = fault(history) + [each for each in frame["events"] if each not in history]

        change.on(event="turn_end")(die).on(event="replay")(replay)
        with serving(folder, change.hooks) as server:
            nodes.target = server.port
            yield nodes


def check_history(nodes, **options):
    return check(spec(), Options(**{"url": nodes.urls, "rules": [LOGS], "plans": 0, "seed": 1} | options))


def test_deaths_are_no_finding_with_failover(tmp_path):
    with dying(tmp_path) as nodes:
        report = check_history(nodes, failover=5, rules=[], capabilities=["core"])
    assert report.ok, failures(report)
    passed = {rule.id for rule in report.having("passed")}
    assert passed > {f"core.logs.history.{each}" for each in ("order", "resume", "live", "same", "restart")}
    assert min(report.losses.values()) > 0
    assert sorted(nodes.connections) == [0, 1, 2]
    assert "without --failover" in next(
        rule.message for rule in report.rules if rule.id == "core.attach.head"
    )


def test_a_death_is_a_finding_without_it(tmp_path):
    with dying(tmp_path) as nodes:
        report = check_history(nodes, rules=[LOGS, spec().behaviour.connection.open_rule])
    assert list(failures(report)) == [spec().behaviour.connection.open_rule]


@pytest.mark.parametrize(
    ("fault", "rule", "message"),
    [
        (lambda history: history[1:], "restart", "was not given seq"),
        (lambda history: [*history, history[-1]], "order", "came after seq"),
    ],
    ids=["lost", "repeated"],
)
def test_an_event_that_a_death_loses_or_repeats_is_caught(tmp_path, fault, rule, message):
    with dying(tmp_path, fault) as nodes:
        report = check_history(nodes, failover=5, rules=[f"core.logs.history.{rule}"], max_time=30)
    assert report.exit_code == 1
    assert message in failures(report)[f"core.logs.history.{rule}"].message


def test_failover_shows_nothing_if_no_node_dies_or_none_is_left(tmp_path):
    rules = ["channel.logs.messages.order"]
    with relays() as nodes, serving(tmp_path) as server:
        nodes.target = server.port
        options = Options(url=nodes.urls, rules=rules, failover=0.3, plans=0)
        calm = check(spec(), options)
        gone = check(spec(), options, lambda progress: nodes.leave_dead(0, 1, 2))
    assert (calm.exit_code, calm.losses) == (2, {"dropped": 0, "refused": 0})
    assert "no node died" in calm.incomplete
    assert gone.exit_code == 2
    assert "no longer accepts connections" in gone.incomplete
