"""The acp spec against recordings, in which either side may be at fault."""

import json

import pytest

from sessionwire.spec import load
from sessionwire_conformance import verify


def request(id, method, **params):
    return "send", {"id": id, "method": method, "params": params}


def answer(id, **result):
    return "recv", {"id": id, "result": result}


def refusal(id, code, **data):
    return "recv", {"id": id, "error": {"code": code, "message": "No.", "data": data}}


def from_agent(method, id=None, **params):
    return "recv", {"method": method, "params": params} | ({"id": id} if id else {})


def update(name, session="s", **fields):
    return from_agent("session/update", sessionId=session, update={"sessionUpdate": name, **fields})


def prompt(id, part=None):
    return request(id, "session/prompt", sessionId="s", prompt=[part or TEXT])


def choose(option):
    return "send", {"id": 1, "result": {"outcome": {"outcome": "selected", "optionId": option}}}


def select(value, id="effort"):
    values = [{"value": each, "name": each} for each in ("low", "high")]
    groups = [{"group": "all", "name": "All", "options": values}]
    return {"id": id, "name": id, "type": "select", "currentValue": value, "options": groups}


def listing(*sessions, **filters):
    return [request(3, "session/list", **filters), answer(3, sessions=list(sessions))]


def tool(**fields):
    return update("tool_call", toolCallId="t", title="Tool", **fields)


def terminal(method, id):
    return [from_agent(method, id, sessionId="s", terminalId="x"), ("send", {"id": id, "result": {}})]


def opening(**hello):
    offers = {"terminal": True, "elicitation": {"url": {}}, "subagents": {}}
    agent = {"name": "agent", "version": "1"}
    hello = {"agentInfo": agent, "agentCapabilities": {"sessionCapabilities": OFFERS}} | hello
    modes = {"currentModeId": "ask", "availableModes": [{"id": "ask", "name": "Ask"}]}
    return [
        request(1, "initialize", protocolVersion=1, clientCapabilities=offers),
        answer(1, protocolVersion=1, **hello),
        request(2, "session/new", cwd="/work", mcpServers=[]),
        answer(2, sessionId="s", modes=modes, configOptions=[select("low")]),
    ]


OFFERS = {"list": {}, "resume": {}}
TEXT = {"type": "text", "text": "Hello"}
SAID = update("agent_message_chunk", content=TEXT)
ENDED = answer(3, stopReason="end_turn")
KEPT = {"sessionId": "s", "cwd": "/work"}
OPTIONS = [{"optionId": "yes", "name": "Yes", "kind": "allow_once"}]
ASKED = {"sessionId": "s", "toolCall": {"toolCallId": "t"}, "options": OPTIONS}
ASKING = [prompt(3), from_agent("session/request_permission", 1, **ASKED)]
CANCEL = "send", {"method": "session/cancel", "params": {"sessionId": "s"}}
RESUME = request(4, "session/resume", **KEPT)
SET_HIGH = request(3, "session/set_config_option", sessionId="s", configId="effort", value="high")
SET_ELSEWHERE = request(3, "session/set_mode", sessionId="no-such-s", modeId="ask")
CREATED = ("send", {"id": 1, "result": {"terminalId": "x"}})
TERMINAL = [from_agent("terminal/create", 1, sessionId="s", command="ls"), CREATED]
SHOWN = tool(content=[{"type": "terminal", "terminalId": "x"}])
VISIT = {"mode": "url", "message": "Log in.", "sessionId": "s", "elicitationId": "e"}
VISITING = from_agent("elicitation/create", 1, url="https://example.invalid/", **VISIT)
ACCEPTED = ("send", {"id": 1, "result": {"action": "accept"}})
COMPLETED = from_agent("elicitation/complete", elicitationId="e")
SWITCH = {"id": "fast", "name": "Fast", "type": "boolean", "currentValue": True}
IN_A_TERMINAL = [{"id": "login", "name": "Log in", "type": "terminal"}]

LAWFUL = {
    "a permission is granted": [*ASKING, choose("yes")],
    "custom methods": [
        from_agent("_example.com/hello", 3),
        ("send", {"id": 3, "error": {"code": -32601, "message": "Method not found"}}),
    ],
    "an unstable method": [from_agent("auth/status_update", state="authenticated")],
    "a null id": [request(None, "session/list"), answer(None, sessions=[])],
    "a title after the turn": [prompt(3), SAID, ENDED, update("session_info_update", title="Hello")],
    "an option of an unknown type": [
        update("config_option_update", configOptions=[SWITCH | {"type": "_slider", "currentValue": 1}])
    ],
    "an option is set": [SET_HIGH, answer(3, configOptions=[select("high")])],
    "a folder is spelt another way": listing(KEPT | {"updatedAt": "2026-01-02T03:04:05Z"}, cwd="/link"),
    "a subagent": [update("subagent_update", sessionId="child"), update("plan", "child", entries=[])],
    "a released terminal is still shown": [*TERMINAL, SHOWN, *terminal("terminal/release", 2), SHOWN],
    "an elicitation": [VISITING, ACCEPTED, COMPLETED],
    "an unknown session": [SET_ELSEWHERE, refusal(3, -32002, sessionId="no-such-s")],
}
FAULTY_AGENTS = {
    "extensions.unknown_request": [request(3, "_sessionwire/probe"), answer(3)],
    "capabilities.methods": [
        from_agent("elicitation/create", 1, mode="form", message="?", sessionId="s", requestedSchema={})
    ],
    "session.unknown_to_others": [SET_ELSEWHERE, answer(3)],
    "session.unknown_is_named": [SET_ELSEWHERE, refusal(3, -32002)],
    "session.known_to_client": [update("plan", "other", entries=[])],
    "prompt.succeeds": [prompt(3), refusal(3, -32603)],
    "prompt.then_silence": [prompt(3), ENDED, SAID],
    "resume.no_replay": [RESUME, SAID, answer(4)],
    "list.answers": [request(3, "session/list"), refusal(3, -32601)],
    "list.one_folder": listing(KEPT | {"cwd": "/a"}, {"sessionId": "t", "cwd": "/b"}, cwd="/work"),
    "list.unique_ids": listing(KEPT, KEPT),
    "list.times": listing(KEPT | {"updatedAt": "yesterday"}),
    "modes.update_is_listed": [update("current_mode_update", currentModeId="other")],
    "config.current_is_listed": [update("config_option_update", configOptions=[select("other")])],
    "config.unique_ids": [update("config_option_update", configOptions=[select("low")] * 2)],
    "config.boolean_if_offered": [update("config_option_update", configOptions=[SWITCH])],
    "config.shows_value": [SET_HIGH, answer(3, configOptions=[select("low")])],
    "usage.currency": [update("usage_update", used=1, size=2, cost={"amount": 1, "currency": "$"})],
    "tools.lines_from_one": [tool(locations=[{"path": "/a", "line": 0}])],
    "terminals.lifecycle": [*TERMINAL, *terminal("terminal/release", 2), *terminal("terminal/kill", 3)],
    "elicitation.complete": [COMPLETED],
    "elicitation.fields": [from_agent("elicitation/create", 1, **VISIT)],
    "paths.of_diffs": [tool(content=[{"type": "diff", "path": "a", "newText": ""}])],
    "paths.of_terminals": [from_agent("terminal/create", 1, sessionId="s", command="ls", cwd="a")],
    "paths.of_sessions": listing(KEPT | {"cwd": "work"}),
}
FAULTY_CLIENTS = {
    "client.absolute_cwd": [request(3, "session/new", cwd="work", mcpServers=[])],
    "client.load_if_offered": [request(3, "session/load", mcpServers=[], **KEPT)],
    "client.method_if_offered": [request(3, "session/close", sessionId="s")],
    "client.setup_if_offered": [request(3, "session/resume", additionalDirectories=["/a"], **KEPT)],
    "client.listed_login": [request(3, "authenticate", methodId="other")],
    "client.content_if_offered": [prompt(3, {"type": "image", "data": "", "mimeType": "image/png"})],
    "client.one_turn_at_a_time": [prompt(3), prompt(4)],
    "client.offered_option": [*ASKING, choose("maybe")],
    "client.cancels_permissions": [*ASKING, CANCEL, choose("yes")],
}
FAULTY = {rule: opening() + frames for rule, frames in (FAULTY_AGENTS | FAULTY_CLIENTS).items()} | {
    "initialize.names_agent": opening(agentInfo=None),
    "client.options_if_listed": [*opening()[:2], SET_HIGH],
    "auth.terminal_if_offered": opening(authMethods=IN_A_TERMINAL),
}


@pytest.fixture(scope="module")
def spec():
    return load("acp")


def failed(spec, folder, frames):
    lines = (
        {"t": hour * 3600, "dir": way, "frame": {"jsonrpc": "2.0", **frame}}  # ACP sets no deadlines.
        for hour, (way, frame) in enumerate(frames)
    )
    (folder / "trace.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return [rule.id for rule in verify(spec, folder / "trace.jsonl").having("failed")]


@pytest.mark.parametrize("name", LAWFUL)
def test_a_lawful_conversation_passes(spec, tmp_path, name):
    assert failed(spec, tmp_path, opening() + LAWFUL[name]) == []


@pytest.mark.parametrize("rule", FAULTY)
def test_a_fault_breaks_its_rule_and_no_other(spec, tmp_path, rule):
    assert failed(spec, tmp_path, FAULTY[rule]) == [rule]
