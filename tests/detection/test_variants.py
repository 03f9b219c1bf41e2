"""Lawful servers pass. `nox -s detection` runs every variant; these are the ones least like our server."""

import json

import pytest

from sessionwire_conformance import verify
from tests.detection.checking import QUICKLY, failures, run_check, spec


def test_a_server_with_the_oddities_of_pim_passes(tmp_path):
    report = run_check("all_of_pim", tmp_path, capabilities=["core"], max_time=600, **QUICKLY)
    assert failures(report) == {}
    assert report.exit_code == 0


def test_unknown_fields_that_differ_from_frame_to_frame_are_no_change(tmp_path):
    rules = [
        *("permissions.request.same", "channel.message.same", "journal.fork.history", "review.cancel.idle"),
        *("review.permission.answered_once", "review.refusal.changes_nothing"),
    ]
    report = run_check("extra_fields", tmp_path, rules=rules, max_time=600, **QUICKLY)
    assert {rule.id for rule in report.having("passed")} == set(rules), failures(report)


def test_a_server_that_says_nothing_of_itself_is_still_checked(tmp_path):
    needs_nothing = ["core.run.reports", "core.tool.result_recorded", "core.attach.like"]
    needs_discovery = ["core.contracts.discovery", "core.image.digest", "core.run.not_cut_short"]
    report = run_check("stranger", tmp_path, rules=needs_nothing + needs_discovery, **QUICKLY)
    status = {rule.id: rule.status for rule in report.rules}
    assert {status[rule] for rule in needs_nothing} == {"passed"}
    assert {status[rule] for rule in needs_discovery} == {"skipped"}


@pytest.mark.parametrize("moves", [True, False])
def test_only_a_move_during_an_answer_excuses_its_not_being_retired(tmp_path, moves):
    def state(status):
        fixed = {"cwd": "/a", "model": "m", "thinking": "off", "cost": 0, "writable": True}
        return {"type": "session_state", "status": status, **fixed}

    versions = {"protocolVersion": 1, "pimVersion": "1", "piVersion": "1"}
    frames = [
        ("send", {"type": "attach", "id": "1", "protocolVersion": 1, "sessionId": "s", "fromSeq": 0}),
        ("recv", {"type": "attached", "sessionId": "s", "cwd": "/a", "head": 0, **versions}),
        ("recv", {"type": "replay", "events": [state("thinking")]}),
        ("recv", {"type": "response", "id": "1", "success": True}),
        ("recv", {"type": "message_start", "role": "assistant", "messageId": "live"}),
        ("recv", {"type": "text_delta", "messageId": "live", "delta": "Hello"}),
        *[
            ("send", {"type": "set_cwd", "id": "2", "sessionId": "s", "value": "/a"}),
            ("recv", {"type": "response", "id": "2", "success": True}),
        ]
        * moves,
        ("recv", state("idle")),
    ]
    lines = [{"t": 0, "dir": way, "frame": frame} for way, frame in frames]
    lines.append({"t": 600, "dir": "send", "close": {"code": 1000, "reason": ""}})
    (path := tmp_path / "trace.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert ("core.message.retired" in failures(verify(spec(), path))) is not moves
