"""The acp spec against an agent of our own: it passes, each fault is caught, and no harm is done."""

import json
import shlex
import sys
from contextlib import suppress

import pytest

from sessionwire.spec import load
from sessionwire_conformance import Options, check, verify
from tests.peers.launch import LAUNCHERS

PROMPT = "Say hello."


def run(folder, fault, **options):
    command = shlex.join([sys.executable, "-S", str(LAUNCHERS / "planted_agent.py"), str(folder), fault])
    params = {"cwd": str(folder), "file": str(folder / "note.txt"), "prompt": PROMPT}
    return check(load("acp"), Options(run=command, params=params, allow=["spends"], seed=1, **options))


def heard(folder):
    for line in (folder / "heard.jsonl").read_bytes().splitlines():
        with suppress(ValueError):
            if isinstance(frame := json.loads(line), dict):
                yield frame


def test_a_lawful_agent_passes_and_is_never_given_anything_to_act_on(tmp_path):
    report = run(tmp_path, "none", plans=30, jobs=8)
    assert report.having("failed") == []
    unexercised = {rule.id for rule in report.having("not_exercised")}
    assert unexercised <= {"paths.of_files", "cancel.stop_reason"}  # The second needs a moment mid-turn.

    frames = list(heard(tmp_path))
    outcomes = {json.dumps(frame["result"]["outcome"]) for frame in frames if "result" in frame}
    assert outcomes == {'{"outcome": "cancelled"}', '{"outcome": "selected", "optionId": "reject_once"}'}

    def sent(name, kind):
        """Damaged frames hold a number, or the text `7`, where something else belongs."""
        params = (frame["params"] for frame in frames if isinstance(frame.get("params"), dict))
        return [each[name] for each in params if isinstance(each.get(name), kind)]

    assert set(sent("cwd", str)) == {str(tmp_path)}
    assert set(sent("modeId", str)) == {"ask", "no-such-mode"}
    assert {len(servers) for servers in sent("mcpServers", list)} == {0}
    assert {parts[0]["text"][: len(PROMPT)] for parts in sent("prompt", list)} == {PROMPT}
    assert "true" not in json.dumps(sent("clientCapabilities", dict))
    assert sent("methodId", str) == []


@pytest.mark.parametrize(
    "rule",
    [
        *("initialize.same_version", "initialize.latest_version"),
        *("capabilities.methods", "capabilities.updates"),
        *("session.created", "session.unique_ids"),
        *("prompt.text", "prompt.link", "prompt.own_session"),
        *("cancel.stop_reason", "cancel.while_asking", "cancel.then_silence", "cancel.when_idle"),
        *("load.replays", "load.answers_last"),
        *("modes.current_is_listed", "modes.set"),
        *("tools.lifecycle", "tools.unique_ids", "permission.unique_options"),
        *("paths.of_tools", "paths.of_files"),
    ],
)
def test_a_planted_fault_is_caught_by_its_rule(tmp_path, rule):
    report = run(tmp_path, rule, rules=[rule], plans=0, jobs=8)
    assert [result.id for result in report.having("failed")] == [rule]


def request(id, method, **params):
    return "send", {"id": id, "method": method, "params": params}


def prompt(id, part=None):
    return request(id, "session/prompt", sessionId="s", prompt=[part or {"type": "text", "text": "Hello"}])


def choose(option):
    return "send", {"id": 1, "result": {"outcome": {"outcome": "selected", "optionId": option}}}


OPENING = [
    request(1, "initialize", protocolVersion=1),
    ("recv", {"id": 1, "result": {"protocolVersion": 1}}),
    request(2, "session/new", cwd="/work", mcpServers=[]),
    ("recv", {"id": 2, "result": {"sessionId": "s"}}),
]
OPTIONS = [{"optionId": "yes", "name": "Yes", "kind": "allow_once"}]
ASKED = {"sessionId": "s", "toolCall": {"toolCallId": "t"}, "options": OPTIONS}
ASKING = [prompt(3), ("recv", {"id": 1, "method": "session/request_permission", "params": ASKED})]
CANCEL = "send", {"method": "session/cancel", "params": {"sessionId": "s"}}
EXTENSIONS = [
    request(3, "session/list"),
    ("recv", {"id": 3, "result": {"sessions": []}}),
    ("recv", {"id": 3, "method": "_example.com/hello"}),
    ("send", {"id": 3, "error": {"code": -32601, "message": "Method not found"}}),
]


@pytest.mark.parametrize(
    ("rule", "frames"),
    [
        (None, [*ASKING, choose("yes")]),
        (None, EXTENSIONS),
        ("client.absolute_cwd", [request(3, "session/new", cwd="work", mcpServers=[])]),
        ("client.load_if_offered", [request(3, "session/load", sessionId="s", cwd="/work", mcpServers=[])]),
        ("client.content_if_offered", [prompt(3, {"type": "image", "data": "", "mimeType": "image/png"})]),
        ("client.one_turn_at_a_time", [prompt(3), prompt(4)]),
        ("client.offered_option", [*ASKING, choose("maybe")]),
        ("client.cancels_permissions", [*ASKING, CANCEL, choose("yes")]),
    ],
)
def test_a_recorded_client_is_judged(tmp_path, rule, frames):
    lines = (
        {"t": hour * 3600, "dir": way, "frame": {"jsonrpc": "2.0", **frame}}  # ACP sets no deadlines.
        for hour, (way, frame) in enumerate(OPENING + frames)
    )
    (tmp_path / "trace.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    report = verify(load("acp"), tmp_path / "trace.jsonl")
    assert [result.id for result in report.having("failed")] == ([rule] if rule else [])
