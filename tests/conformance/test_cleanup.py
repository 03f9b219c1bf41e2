"""A plan undoes what it made, however it ends."""

import asyncio
import itertools
import json
from contextlib import asynccontextmanager, suppress

import pytest
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from sessionwire_conformance import Options, check
from sessionwire_conformance.drive.attempt import attempt
from sessionwire_conformance.drive.cleanup import notes_on
from sessionwire_conformance.drive.venue import Venue
from sessionwire_conformance.known import KnownFailures
from sessionwire_conformance.plan.scope import Circumstances, Scope
from sessionwire_conformance.plan.steps import Play
from sessionwire_conformance.plan.survey import Survey
from sessionwire_conformance.transport.target import Target
from tests.spec.writing import spec_of

LOCKS = """
transport: {kind: websocket}
commands:
  login: {fields: {id: string}}
  lock: {fields: {id: string}}
  unlock: {fields: {id: string, name: string}, effect: disrupts}
  rename: {fields: {id: string, name: string, to: string}}
  write: {fields: {id: string}}
events:
  result: {fields: {id: string, ok: boolean, name?: string, missing?: boolean}}
patience: 30s
replies:
  result: {to: any, by: result, match: id}
connection:
  states:
    new: {commands: login, on: {login: ready}}
    ready:
cleanup:
  locks:
    made: result to lock where frame.ok
    undo: {send: unlock, with: {name: "${frame.name}"}, done: reply.ok, gone: reply.missing}
    moved:
      result to rename where frame.ok && request.name == thing.name: {name: "${request.to}"}
  lines:
    made: result to write where frame.ok
routines:
  two: [{send: login}, {send: lock}, {send: lock}]
rules:
  passes: {text: T., scenario: [{do: two}, {send: write}, {assert: true}]}
  fails: {text: T., scenario: [{do: two}, {assert: false}]}
  waits: {text: T., scenario: [{do: two}, {pause: 30s}, {assert: true}]}
  renames: {text: T., scenario: [{do: two}, {send: rename, with: {name: a, to: z}}, {assert: true}]}
  unlocks: {text: T., scenario: [{do: two}, {send: unlock, with: {name: a}}, {assert: true}]}
"""


class Locks:
    def __init__(self, fault=None):
        self.fault, self.held, self.unlocked = fault, {"theirs"}, []
        self.names = (letter + "'" * n for n in itertools.count() for letter in "ab")
        self.second_lock, self.may_answer = asyncio.Event(), asyncio.Event()

    async def serve(self, socket):
        with suppress(ConnectionClosed, ValueError, KeyError, TypeError):
            async for text in socket:
                frame = json.loads(text)
                if (self.fault, frame["type"]) == ("hangs up", "unlock"):
                    return
                result = {"type": "result", "id": frame["id"], "ok": True} | self.carry_out(frame)
                if result.get("name") == "b" and self.fault == "slow":
                    self.second_lock.set()
                    await self.may_answer.wait()
                await socket.send(json.dumps(result))

    def carry_out(self, frame):
        if frame["type"] == "lock":
            self.held.add(name := next(self.names))
            return {} if self.fault == "nameless" else {"name": name}
        if frame["type"] == "rename" and frame["name"] in self.held:
            self.held ^= {frame["name"], frame["to"]}
        if frame["type"] == "unlock":
            self.unlocked.append(frame["name"])
            if self.fault in ("refuses", "forgets"):
                return {"ok": False, "missing": self.fault == "forgets"}
            self.held.discard(frame["name"])
        return {}

    @asynccontextmanager
    async def running(self):
        async with serve(self.serve, "127.0.0.1", 0) as server:
            yield f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}/"


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    return spec_of(tmp_path_factory.mktemp("locks"), LOCKS)


async def play(spec, server, rule, seconds=30, allowed=()):
    async with server.running() as url:
        scope = Scope(Survey(spec), Circumstances(params={}, allowed=allowed))
        venues = {None: Venue(scope, [Target(spec.transport, url, None)])}
        deadline = asyncio.get_running_loop().time() + seconds
        plan, rules = (Play(rule=rule),), spec.behaviour.rules
        outcome = await attempt(plan, venues, None, rules, {}, deadline, KnownFailures(()), ())
    assert outcome.error is None
    return outcome


@pytest.mark.parametrize(("rule", "unlocked"), [("passes", "ba"), ("fails", "ba"), ("renames", "bz")])
def test_only_what_the_plan_made_is_undone_newest_first_with_no_permission(spec, rule, unlocked):
    server = Locks()
    outcome = asyncio.run(play(spec, server, rule))
    assert (server.held, server.unlocked) == ({"theirs"}, list(unlocked))
    assert [fault.rule for fault in outcome.failures] == ["fails"] * (rule == "fails")


def test_what_the_plan_undid_itself_is_not_undone_again(spec):
    server = Locks()
    asyncio.run(play(spec, server, "unlocks", allowed=["disrupts"]))
    assert server.unlocked == ["a", "b"]


def test_a_plan_that_runs_out_of_time_is_undone(spec):
    server = Locks()
    assert not asyncio.run(play(spec, server, "waits", seconds=1.5)).finished
    assert (server.held, server.unlocked) == ({"theirs"}, ["b", "a"])


def test_a_cancelled_plan_waits_to_learn_what_it_made_and_undoes_it(spec):
    server = Locks("slow")

    async def cancel():
        task = asyncio.create_task(play(spec, server, "waits"))
        await server.second_lock.wait()
        task.cancel()
        server.may_answer.set()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(cancel())
    assert server.held == {"theirs"}


@pytest.mark.parametrize(
    ("fault", "notes"),
    [
        ("forgets", []),
        ("refuses", ["could not undo locks (2): `unlock` was refused"]),
        ("hangs up", ["could not undo locks (2): `unlock` got no answer"]),
        ("nameless", ["could not undo locks (2): the answer did not say what was made"]),
    ],
)
def test_what_is_left_is_counted_with_the_reason(spec, fault, notes):
    outcome = asyncio.run(play(spec, Locks(fault), "passes"))
    permanent = "left on the server, since the protocol cannot remove them: lines (1)"
    assert (notes_on(outcome.leftovers), outcome.failures) == ([permanent, *notes], {})


def test_the_report_counts_what_is_left(spec):
    server = Locks("refuses")

    async def run():
        async with server.running() as url:
            return await asyncio.to_thread(check, spec, Options(url=url, rules=["fails"], plans=0, seed=1))

    notes = asyncio.run(run()).notes
    assert len(server.unlocked) > 2, "the failure is replayed"
    assert f"could not undo locks ({len(server.unlocked)}): `unlock` was refused" in notes
