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
writing = threading.Lock()
cancels = {}
answers = {}
afterwards = []
initialised = threading.Event()


class Refusal(Exception):
    pass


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
    version = either("initialize.same_version", 2, version)
    return {"protocolVersion": version, "agentCapabilities": {"loadSession": True}}


def new(params):
    if not isinstance(params["cwd"], str):
        raise Refusal(-32602)
    if FAULT == "session.created":
        raise Refusal(-32603)
    session = either("session.unique_ids", "only", os.urandom(8).hex())
    cancels[session] = threading.Event()
    current = either("modes.current_is_listed", "other", "ask")
    return {"sessionId": session, "modes": {"currentModeId": current, "availableModes": MODES}}


def load(params):
    session = params["sessionId"]
    if not (FOLDER / session).is_file():
        raise Refusal(-32002)
    cancels[session] = threading.Event()
    text = either("load.replays", "", (FOLDER / session).read_text())
    if FAULT == "load.answers_last":
        afterwards.append(lambda: say(session, text, "user_message_chunk"))
    else:
        say(session, text, "user_message_chunk")
    return {}


def set_mode(params):
    if params["modeId"] not in ("ask", "reckless", either("modes.set", params["modeId"], "ask")):
        raise Refusal(-32602)
    return {}


def prompt(params):
    session = params["sessionId"]
    if session not in cancels:
        raise Refusal(-32002)
    if len(params["prompt"]) >= either("prompt.text", 1, either("prompt.link", 2, 3)):
        raise Refusal(-32602)
    (FOLDER / session).write_text(ascii(params["prompt"][0]["text"]))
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
        if self.cancel.wait(either("cancel.stop_reason", 4, 1)):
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
    "session/set_mode": set_mode,
    "session/prompt": prompt,
}


def answer(frame):
    if frame["method"] != "initialize" and not initialised.is_set():
        raise Refusal(-32600)
    if frame["method"] not in METHODS:
        raise Refusal(-32601)
    try:
        result = METHODS[frame["method"]](frame["params"])
    except (KeyError, TypeError):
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
        else:
            cancels[frame["params"]["sessionId"]].set()
    except ValueError:
        send(id=None, error={"code": -32700, "message": "Not JSON"})
    except Refusal as refusal:
        send(id=frame["id"], error={"code": refusal.args[0], "message": "Refused"})
    except (KeyError, TypeError):
        pass


if __name__ == "__main__":
    with (FOLDER / "heard.jsonl").open("ab", buffering=0) as heard:
        for line in sys.stdin.buffer:
            heard.write(line)
            take(line)
