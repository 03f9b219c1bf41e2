"""`python planted_agent.py FOLDER FAULT`: a small ACP agent that keeps every rule but the one named.

It keeps its sessions in FOLDER, and adds each line that it reads to FOLDER/heard.jsonl.
"""

import json
import os
import sys
import threading
import time
from pathlib import Path

FOLDER, FAULT = Path(sys.argv[1]), sys.argv[2]
MODES = [{"id": "ask", "name": "Ask"}, {"id": "reckless", "name": "Never ask"}]
LEVELS = ("low", "high")
REFUSED_CONTENT = {"prompt.text": "text", "prompt.link": "resource_link", "prompt.offered_content": "image"}
THINKING = {"cancel.stop_reason": 4, "cancel.own_session": 4, "cancel.then_silence": 1, "none": 0.5}
"""Seconds for which a turn waits to be cancelled, for the faults that need one to be."""
writing = threading.Lock()
settings = {}
cancels = {}
answers = {}
afterwards = []
initialised = threading.Event()


class Refusal(Exception):
    def __init__(self, code, data=None):
        self.code, self.data = code, data


def either(rule, wrong, right):
    return wrong if rule == FAULT else right


def send(**frame):
    with writing:
        print(json.dumps({"jsonrpc": "2.0", **frame}), flush=True)


def update(session, kind, **fields):
    send(method="session/update", params={"sessionId": session, "update": {"sessionUpdate": kind, **fields}})


def say(session, text, kind="agent_message_chunk"):
    update(session, kind, content={"type": "text", "text": text})


def ask(method, **params):
    name = os.urandom(4).hex()
    answers[name] = threading.Event()
    send(id=name, method=method, params=params)
    answers[name].wait()


def initialize(params):
    initialised.set()
    version = either("initialize.latest_version", params["protocolVersion"], 1)
    offers = {
        "loadSession": True,
        "promptCapabilities": {"image": True, "embeddedContext": True},
        "sessionCapabilities": {name: {} for name in ("list", "resume", "close", "delete", "systemPrompt")},
    }
    return {
        "protocolVersion": either("initialize.same_version", 2, version),
        "agentInfo": {"name": "planted", "version": "1"},
        "agentCapabilities": offers,
        "authMethods": [{"id": "free", "name": "Free"}],
    }


def new(params):
    instructions = params.get("systemPrompt") or {"mode": "append"}
    if not isinstance(params["cwd"], str):
        raise Refusal(-32602)
    if instructions["mode"] != "append" and FAULT != "session.system_prompt":
        raise Refusal(-32602)
    if FAULT in ("session.created", "auth.unlocks") or (FAULT == "cancel.request" and cancels):
        raise Refusal(either("auth.unlocks", -32000, -32603))
    session = either("session.unique_ids", "only", os.urandom(8).hex())
    (FOLDER / f"{session}.session").touch()
    return {"sessionId": session, **activate(session)}


def activate(session):
    cancels.setdefault(session, threading.Event())
    current = either("modes.current_is_listed", "other", "ask")
    return {"modes": {"currentModeId": current, "availableModes": MODES}, "configOptions": options(session)}


def options(session):
    values = [{"value": value, "name": value} for value in LEVELS]
    return [
        {"id": name, "name": name, "type": "select", "currentValue": value, "options": values}
        for name, value in settings.setdefault(session, {"effort": "low", "detail": "low"}).items()
    ]


def active(params):
    if not isinstance(session := params["sessionId"], str):
        raise Refusal(-32602)
    if session not in cancels:
        raise Refusal(-32002, {"sessionId": session})
    return session


def history(params):
    """What the user has said in a session of any process."""
    try:
        return (FOLDER / f"{params['sessionId']}.session").read_text().splitlines()
    except (OSError, ValueError):
        raise Refusal(-32002, {"sessionId": params["sessionId"]}) from None


def replay(session, texts):
    for text in texts:
        say(session, text, "user_message_chunk")
        say(session, "Thinking.")


def load(params):
    session, texts = params["sessionId"], history(params)
    if FAULT == "load.answers_last":
        afterwards.append(lambda: replay(session, texts))
    else:
        replay(session, either("load.replays", texts[::-1], texts))
    return {} if FAULT == "load.continues" else activate(session)


def resume(params):
    history(params)
    return {} if FAULT == "resume.continues" else activate(params["sessionId"])


def list_sessions(params):
    if params.get("cursor") is not None and FAULT != "list.bad_cursor":
        raise Refusal(-32602)
    wanted = params.get("cwd") in (None, str(FOLDER)) or FAULT == "list.filter"
    kept = sorted(FOLDER.glob("*.session")) if wanted and FAULT != "list.holds_session" else []
    return {"sessions": [{"sessionId": path.stem, "cwd": str(FOLDER)} for path in kept]}


def close(params):
    session = active(params)
    if FAULT != "close.cancels":
        cancels[session].set()
    if FAULT != "close.deactivates":
        del cancels[session]
    return {}


def delete(params):
    if FAULT == "delete.unknown":
        history(params)
    if FAULT != "delete.unlists":
        (FOLDER / f"{params['sessionId']}.session").unlink(missing_ok=True)
    return {}


def set_mode(params):
    active(params)
    if params["modeId"] not in ("ask", "reckless", either("modes.set", params["modeId"], "ask")):
        raise Refusal(-32602)
    return {}


def set_option(params):
    session = active(params)
    before = dict(settings[session])
    if params["configId"] not in before or params["value"] not in LEVELS:
        raise Refusal(either("config.refuses", -32603, -32602))
    settings[session][params["configId"]] = params["value"]
    shown = options(session)
    settings[session] = either("config.keeps_value", before, settings[session])
    return {"configOptions": either("config.answers_all", shown[:1], shown)}


def prompt(params):
    session, kinds = active(params), {part["type"] for part in params["prompt"]}
    if REFUSED_CONTENT.get(FAULT) in kinds:
        raise Refusal(-32602)
    with (FOLDER / f"{session}.session").open("a") as kept:
        print(ascii(params["prompt"][0]["text"]), file=kept)
    return Turn(session)


class Turn:
    """Thinks, and then asks to use a tool."""

    def __init__(self, session):
        self.session = session
        self.cancel = cancels[session]
        if FAULT != "cancel.when_idle":
            self.cancel.clear()

    def run(self):
        say(either("prompt.own_session", "another", self.session), "Thinking.")
        if FAULT == "capabilities.updates":
            update(self.session, "notice", severity="info", title="Hello")
        if FAULT in ("capabilities.methods", "paths.of_files"):
            ask("fs/read_text_file", sessionId=self.session, path=either("paths.of_files", "a", "/a"))
        if FAULT == "prompt.own_session":
            return "end_turn"
        if self.cancel.wait(THINKING.get(FAULT, 0)):
            if FAULT == "cancel.then_silence":
                afterwards.append(lambda: say(self.session, "And another thing."))
            time.sleep(0.2)
            return either("cancel.stop_reason", "end_turn", "cancelled")
        self.use_tool()
        return either("cancel.while_asking", "end_turn", "cancelled") if self.cancel.is_set() else "end_turn"

    def use_tool(self):
        tool = {"toolCallId": either("tools.unique_ids", "first", os.urandom(4).hex())}
        place = {"path": either("paths.of_tools", "a.txt", "/a.txt")}
        update(self.session, "tool_call", title="Edit", locations=[place], **tool)
        options = [
            {"optionId": either("permission.unique_options", "same", kind), "name": kind, "kind": kind}
            for kind in ("allow_always", "allow_once", "reject_always", "reject_once")
        ]
        ask("session/request_permission", sessionId=self.session, toolCall=tool, options=options)
        for status in either("tools.lifecycle", ["failed", "in_progress"], ["failed"]):
            update(self.session, "tool_call_update", status=status, **tool)


METHODS = {
    "initialize": initialize,
    "session/new": new,
    "session/load": load,
    "authenticate": lambda _: {},
    "session/resume": resume,
    "session/list": list_sessions,
    "session/close": close,
    "session/delete": delete,
    "session/set_mode": set_mode,
    "session/set_config_option": set_option,
    "session/prompt": prompt,
}


def answer(frame):
    if frame["method"] != "initialize" and not initialised.is_set():
        raise Refusal(-32600)
    if frame["method"] not in METHODS:
        raise Refusal(-32601)
    try:
        result = METHODS[frame["method"]](frame.get("params", {}))
    except (AttributeError, KeyError, TypeError):
        raise Refusal(-32602) from None
    if isinstance(result, Turn):
        threading.Thread(target=lambda: succeed(frame, {"stopReason": result.run()})).start()
    else:
        succeed(frame, result)


def succeed(frame, result):
    send(id=frame["id"], result=result)
    while afterwards:
        afterwards.pop()()


def take(line):
    frame = {}
    try:
        frame = json.loads(line)
        if "method" not in frame:
            answers[frame["id"]].set()
        elif "id" in frame:
            answer(frame)
        elif frame["method"] == "session/cancel":
            for session in either("cancel.own_session", cancels, [frame["params"]["sessionId"]]):
                cancels[session].set()
    except ValueError:
        send(id=None, error={"code": -32700, "message": "Not JSON"})
    except Refusal as refusal:
        send(id=frame["id"], error={"code": refusal.code, "message": "Refused", "data": refusal.data})
    except (KeyError, TypeError):
        pass


if __name__ == "__main__":
    with (FOLDER / "heard.jsonl").open("ab", buffering=0) as heard:
        for line in sys.stdin.buffer:
            heard.write(line)
            take(line)
