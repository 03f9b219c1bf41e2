"""The acp spec against an agent of our own: it passes, each fault is caught, and no harm is done."""

import json
import shlex
import sys
from contextlib import suppress

import pytest

from sessionwire.spec import load
from sessionwire_conformance import Options, check
from tests.peers.launch import LAUNCHERS
from tests.peers.test_acp_recordings import FAULTY_AGENTS

PROMPT = "Say hello."
UNLEASHED = {"params": {"auth_method": "free", "option": "detail"}, "allow": ["spends", "disrupts"]}


def run(folder, fault, params=None, allow=("spends",), **options):
    command = shlex.join([sys.executable, "-S", str(LAUNCHERS / "planted_agent.py"), str(folder), fault])
    params = {"cwd": str(folder), "file": str(folder / "note.txt"), "prompt": PROMPT, **(params or {})}
    return check(load("acp"), Options(run=command, params=params, allow=list(allow), seed=1, **options))


def heard(folder):
    for line in (folder / "heard.jsonl").read_bytes().splitlines():
        with suppress(ValueError):
            if isinstance(frame := json.loads(line), dict):
                yield frame


def test_a_lawful_agent_passes_and_is_never_given_anything_to_act_on(tmp_path):
    report = run(tmp_path, "none", plans=30, jobs=8)
    assert [(rule.id, rule.message) for rule in report.having("failed")] == []
    unexercised = {rule.id for rule in report.having("not_exercised") if rule.binds == "server"}
    assert unexercised <= {*FAULTY_AGENTS, "paths.of_files", "cancel.stop_reason"}  # The last needs luck.

    frames = list(heard(tmp_path))
    outcomes = {json.dumps(frame["result"]["outcome"]) for frame in frames if "result" in frame}
    assert outcomes == {'{"outcome": "cancelled"}', '{"outcome": "selected", "optionId": "reject_once"}'}

    def sent(name, kind):
        """Damaged frames hold a number, or the text `7`, where something else belongs."""
        params = (frame["params"] for frame in frames if isinstance(frame.get("params"), dict))
        return [each[name] for each in params if isinstance(each.get(name), kind)]

    assert all(cwd.startswith(str(tmp_path)) for cwd in sent("cwd", str))
    assert set(sent("modeId", str)) == {"ask", "no-such-mode"}
    assert {len(servers) for servers in sent("mcpServers", list)} == {0}
    assert {parts[0]["text"][: len(PROMPT)] for parts in sent("prompt", list)} == {PROMPT}
    assert "true" not in json.dumps(sent("clientCapabilities", dict))
    assert set(sent("value", str)) == {"low", "no-such-value"}
    assert not {"authenticate", "logout", "session/delete"} & {str(frame.get("method")) for frame in frames}


def test_a_lawful_agent_passes_the_rules_that_need_leave(tmp_path):
    rules = ["auth.unlocks", "config.keeps_value", "delete.unlists", "delete.unknown"]
    report = run(tmp_path, "quick", rules=rules, plans=0, jobs=8, **UNLEASHED)
    assert {rule.id for rule in report.having("passed")} >= set(rules)


@pytest.mark.parametrize(
    "rule",
    [
        *("initialize.same_version", "initialize.latest_version"),
        *("capabilities.methods", "capabilities.updates"),
        *("auth.unlocks", "session.created", "session.unique_ids", "session.system_prompt"),
        *("prompt.text", "prompt.link", "prompt.offered_content", "prompt.own_session"),
        *("cancel.stop_reason", "cancel.while_asking", "cancel.then_silence", "cancel.when_idle"),
        *("cancel.own_session", "cancel.request"),
        *("load.continues", "load.replays", "load.answers_last", "resume.continues"),
        *("close.cancels", "close.deactivates", "delete.unlists", "delete.unknown"),
        *("list.holds_session", "list.filter", "list.bad_cursor"),
        *("config.answers_all", "config.keeps_value", "config.refuses"),
        *("modes.current_is_listed", "modes.set"),
        *("tools.lifecycle", "tools.unique_ids", "permission.unique_options"),
        *("paths.of_tools", "paths.of_files"),
    ],
)
def test_a_planted_fault_is_caught_by_its_rule(tmp_path, rule):
    report = run(tmp_path, rule, rules=[rule], plans=0, jobs=8, **UNLEASHED)
    assert [result.id for result in report.having("failed")] == [rule]
