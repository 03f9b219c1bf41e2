"""An ACP agent that does what its prompt says, however wrong: a prompt that starts with `!` is Python to run.

    puppet.py FOLDER [load] [resume] [fork] [rich] [old-models] [auth] [banner] [fragile]

Its sessions, and a log of every message that it gets, are files in the folder.
"""

import itertools
import json
import os
import queue
import sys
import threading
import uuid
from pathlib import Path

folder, traits = Path(sys.argv[1]), sys.argv[2:]
cancelled, writing = threading.Event(), threading.Lock()
answers, ids = {}, itertools.count()
state = {"model": "small", "effort": "low"}


class Failure(Exception):
    pass


def raw(text):
    with writing:
        print(text, flush=True)


def send(**message):
    raw(json.dumps({"jsonrpc": "2.0", **message}))


def update(kind, /, **fields):
    send(
        method="session/update",
        params={"sessionId": state["id"], "update": {"sessionUpdate": kind, **fields}},
    )


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def start(id, **fields):
    update("tool_call", toolCallId=id, **{"title": id, "status": "in_progress", **fields})


def finish(id, *content, status="completed"):
    update("tool_call_update", toolCallId=id, status=status, content=content)


def text(words):
    return {"type": "content", "content": {"type": "text", "text": words}}


def request(method, **params):
    answer = answers[number := next(ids)] = queue.Queue()
    send(id=number, method=method, params={"sessionId": state["id"], **params})
    return answer.get()


def ask(id):
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_once", "reject_once")]
    call = {"toolCallId": id, "title": id, "rawInput": {"command": "make"}}
    outcome = request("session/request_permission", toolCall=call, options=options)["result"]["outcome"]
    return outcome.get("optionId", outcome["outcome"])


def hang():
    threading.Event().wait()


def wait_for(name):
    while not (folder / name).exists():
        threading.Event().wait(0.01)


def settings():
    if "old-models" in traits:
        models = [{"modelId": name, "name": name.title()} for name in ("small", "large")]
        return {"models": {"currentModelId": state["model"], "availableModels": models}}
    selects = [("model", "model", ["large", "small"]), ("effort", "thought_level", ["low", "medium", "high"])]
    options = [
        {"type": "select", "id": key, "name": key, "category": category, "currentValue": state[key]}
        | {"options": [{"value": value, "name": value.title()} for value in values]}
        for key, category, values in selects
    ]
    return {"configOptions": options}


def prompt(blocks):
    last = [block["text"] for block in blocks if block["type"] == "text"][-1]
    scope = globals() | {"result": {}}
    if last.startswith("!"):
        exec(last[1:], scope)
    else:
        say(f"{state['model']} {state['effort']}: {last}")
    return {"stopReason": "cancelled" if cancelled.is_set() else "end_turn", **scope["result"]}


def answer(method, params):
    match method:
        case "initialize":
            rich = "rich" in traits
            can = {
                "loadSession": "load" in traits,
                "promptCapabilities": {"image": rich, "embeddedContext": rich},
            }
            can["sessionCapabilities"] = {name: {} for name in ("resume", "fork") if name in traits}
            return {
                "protocolVersion": 1,
                "agentCapabilities": can,
                "agentInfo": {"name": "puppet", "version": "1"},
            }
        case "session/new" | "session/fork":
            if "auth" in traits and not (folder / "signed-in").exists():
                raise Failure(-32000, "Authentication required")
            state["id"] = uuid.uuid4().hex
            (folder / f"{state['id']}.session").touch()
            update(
                "available_commands_update", availableCommands=[{"name": "review", "description": "Review"}]
            )
        case "session/load" | "session/resume":
            state["id"] = params["sessionId"]
            if "fragile" in traits:
                os._exit(9)
            if not (folder / f"{state['id']}.session").exists():
                raise Failure(-32002, "No such session")
            say("replayed")
            start("replayed")
        case "session/set_config_option":
            state[params["configId"]] = params["value"]
        case "session/set_model":
            state["model"] = params["modelId"]
        case "session/prompt":
            return prompt(params["prompt"])
    return {"sessionId": state["id"], **settings()}


def serve(message):
    try:
        send(id=message["id"], result=answer(message["method"], message["params"]))
    except Failure as failure:
        send(id=message["id"], error=dict(zip(("code", "message"), failure.args, strict=True)))


if "banner" in traits:
    raw("Welcome to the puppet!")
for line in sys.stdin:
    message = json.loads(line)
    with (folder / "heard.jsonl").open("a") as log:
        log.write(json.dumps({"pid": os.getpid(), **message}) + "\n")
    if "method" not in message:
        answers[message["id"]].put(message)
    elif message["method"] == "session/cancel":
        cancelled.set()
    elif "id" in message:
        cancelled.clear()
        threading.Thread(target=serve, args=(message,)).start()  # a hung one outlasts the end of the input
