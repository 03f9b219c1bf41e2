"""Random plans on the models of docs/models.md: what they find, how they shrink, and when they stop."""

import asyncio
import json

import pytest

from sessionwire.spec import load
from sessionwire.spec.judge import Judge
from sessionwire_conformance import Options, check, engine
from sessionwire_conformance.monitor import Monitor
from sessionwire_conformance.plan import steps
from sessionwire_conformance.plan.explorer import Explorer
from sessionwire_conformance.plan.planner import Planner
from sessionwire_conformance.plan.scope import Circumstances, Scope
from sessionwire_conformance.plan.shrink import shrink
from sessionwire_conformance.plan.survey import Survey
from sessionwire_conformance.trace import Entry, frames_sent
from tests.conformance.rooms_server import Rooms
from tests.conformance.threaded import serving
from tests.manual import blocks
from tests.spec.writing import spec_of

MODELS = ("topic.kept", "rooms.listed", "say.delivered")
PING = steps.Send(command="ping")


@pytest.fixture(scope="module")
def rooms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rooms")
    for number, text in enumerate(blocks("models.md", "yaml")):
        (folder / f"{number}.yaml").write_text(text, encoding="utf-8")
    return load(folder)


def run(spec, server, **options):
    with serving(server.serve) as url:
        return check(spec, Options(url=url, seed=1, **options))


def test_a_sound_server_passes_every_model(rooms):
    report = run(rooms, Rooms(), plans=40)
    assert report.exit_code == 0
    assert {rule.id for rule in report.having("passed")} >= set(MODELS)


@pytest.mark.parametrize(
    ("fault", "rule", "most_frames"),
    [
        ("ascii_topics", "topic.kept", 4),
        ("stays_listed", "rooms.listed", 4),
        ("false_is_no_filter", "rooms.listed", 4),
        ("tenth_said_twice", "say.delivered", 14),
    ],
)
def test_a_fault_is_found_and_shrunk(rooms, fault, rule, most_frames):
    (failed,) = run(rooms, Rooms(fault), fail_fast=True).having("failed")
    assert failed.id == rule
    assert frames_sent(failed.finding.trace) <= most_frames


def test_a_run_ends_once_nothing_new_has_come_for_long(tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "_STALLED_PLANS", 30)
    monkeypatch.setattr(engine, "_STALLED_FACTOR", 0)
    monkeypatch.setattr(engine, "_BUILD_SECONDS", 0.1)
    body = """
        transport: {kind: websocket}
        patience: 30s
        commands: {find: {fields: {id: string}}}
        events: {result: {fields: {id: string}}}
        replies: {result: {to: any, by: result, match: id}}
    """
    spec = spec_of(tmp_path, body)
    fixed, searched = (run(spec, Rooms(), plans=plans, max_time=600) for plans in (0, None))
    assert searched.exit_code == 0
    assert searched.plans - fixed.plans > 30
    assert searched.seconds < 500  # It did not simply run out of time.


def drawn(spec, seed, seconds=0):
    scope = Scope(Survey(spec), Circumstances(params={}))
    explorer = Explorer(scope, Planner(scope, seed))
    return [explorer.plan(seconds) for _ in range(30)]


def test_a_seed_draws_the_same_plans_and_they_can_be_saved(rooms):
    plans = drawn(rooms, 1) + drawn(rooms, 1, seconds=5)
    assert plans == drawn(rooms, 1) + drawn(rooms, 1, seconds=5) != drawn(rooms, 2) + plans[30:]
    assert {steps.Together, steps.Repeat, steps.Drop} <= {type(step) for plan in plans for step in plan}
    for plan in plans:
        assert steps.plan_from_json(json.loads(json.dumps(steps.plan_to_json(plan)))) == plan


def test_a_repeated_step_shrinks_to_the_least_number_that_fails():
    other = steps.Send(command="other")

    def pings(plan):
        return sum(
            getattr(step, "times", 1) * pings(step.steps) if isinstance(step, steps.Group) else step == PING
            for step in plan
        )

    async def still_fails(plan):
        return pings(plan) > 20

    plan = (other, steps.Repeat(steps=(other, PING), times=300), steps.Together(steps=(other, other)))
    assert asyncio.run(shrink(plan, still_fails)) == (steps.Repeat(steps=(PING,), times=21),)


def test_a_refused_command_that_was_acted_on_is_not_excused_by_a_later_timeout():
    spec = load("graphql-transport-ws")
    monitor = Monitor(spec, Judge(spec), {"init_timeout": 1, "patience": 5})
    early = {"type": "subscribe", "id": "1", "payload": {"query": "{ nope }"}}
    for entry in (
        Entry(0, 1, "send", "note", "open"),
        Entry(0, 1, "send", "frame", early),
        Entry(0.1, 1, "recv", "frame", {"type": "error", "id": "1", "payload": [{"message": "no"}]}),
        Entry(1, 1, "recv", "close", {"code": 4408, "reason": "Connection initialisation timeout"}),
    ):
        monitor.feed(entry)
    assert [each.rule for each in monitor.ledger.violations] == [
        "connection.commands",
        "connection.unacknowledged",
    ]


@pytest.mark.parametrize(("pick", "status"), [(-1, "passed"), (0, "failed")])
def test_a_server_must_pick_the_subprotocol_by_name(tmp_path, pick, status):
    body = "transport: {kind: websocket, subprotocol: rooms}\ncommands: {find: {fields: {id: string}}}"
    with serving(Rooms().serve, select_subprotocol=lambda _, offered: offered[pick]) as url:
        report = check(spec_of(tmp_path, body), Options(url=url, rules=["connection.picks_subprotocol"]))
    assert [rule.status for rule in report.rules if rule.status != "skipped"] == [status]


def test_a_command_with_wrong_fields_on_one_connection_unsettles_what_another_is_judged_by(tmp_path):
    body = """
        transport: {kind: websocket}
        commands: {stop: {fields: {job: string}}}
        events: {stopped: {fields: {}}}
        remember: {asked: {stop: true}}
        rules: {stops.asked: {text: Nothing stops by itself., on: stopped, assert: true in seen.asked}}
    """
    spec = spec_of(tmp_path, body)

    def broken_after(*commands):
        monitor = Monitor(spec, Judge(spec), {}, recorded=True)
        for frame in commands:
            monitor.feed(Entry(0, 1, "send", "frame", frame))
        monitor.feed(Entry(0, 2, "recv", "frame", {"type": "stopped"}))
        ledger = monitor.ledger
        return {each.rule for each in ledger.violations}, {rule for rule, _ in ledger.unjudged}

    assert broken_after() == ({"stops.asked"}, set())
    assert broken_after({"type": "stop", "job": 7}) == ({"shapes.commands"}, {"stops.asked"})
