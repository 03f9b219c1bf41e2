"""The two state machines allow exactly these moves, judged on traces with no server."""

from itertools import product

from sessionwire.spec.judge import Judge
from sessionwire_conformance.monitor import Monitor
from sessionwire_conformance.trace import Entry
from tests.detection.checking import spec

SUBMISSION = {
    status: {"type": "agent.submission", "submissionId": "s", "status": status}
    for status in ("queued", "running", "completed", "failed")
}
TURN = {
    **{kind: {"type": "agent.turn", "turn": {"kind": kind}} for kind in ("idle", "running", "stopping")},
    "starting": {"type": "agent.turn", "turn": {"kind": "starting", "cancelled": False}},
    "cancelled": {"type": "agent.turn", "turn": {"kind": "starting", "cancelled": True}},
}


def allowed_moves(rule, frames):
    judge, allowed = Judge(spec()), {name: set() for name in frames}
    for first, second in product(frames, repeat=2):
        monitor = Monitor(spec(), judge, {}, recorded=True)
        watch = {"type": "thread.watch", "id": "1", "params": {"id": "t"}}
        monitor.feed(Entry(0, 1, "send", "frame", watch))
        monitor.feed(Entry(0, 1, "recv", "frame", {"type": "review.done", "id": "1"}))
        for name in (first, second):
            monitor.feed(Entry(0, 1, "recv", "frame", {"threadId": "t", **frames[name]}))
        if rule not in [violation.rule for violation in monitor.ledger.violations]:
            allowed[first].add(second)
    return allowed


def test_the_moves_of_a_submission():
    assert allowed_moves("review.submission.lifecycle", SUBMISSION) == {
        "queued": {"running", "failed"},
        "running": {"completed", "failed"},
        "failed": {"queued"},
        "completed": set(),
    }


def test_the_moves_of_a_turn():
    assert allowed_moves("review.turn.lifecycle", TURN) == {
        "idle": {"starting"},
        "starting": {"running", "cancelled", "idle"},
        "cancelled": {"idle"},
        "running": {"stopping", "idle"},
        "stopping": {"idle"},
    }
