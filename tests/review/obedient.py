"""One thread as its reviewer sees it, and an agent that does as it is told."""

import asyncio
import json
from contextlib import contextmanager

from sessionwire_protocol import ToolView
from sessionwire_server import Settings, create_app
from sessionwire_server.agents import Notice, ScriptedAgent, Text, ToolCall, ToolResult
from tests.postgres import store_in
from tests.server.agents import view
from tests.server.running import run_app

PLAN = "# Plan\n\nRound each total once, after tax."


class ObedientAgent:
    """The first word of a prompt is the order, and the next two are a count and a text."""

    info = ScriptedAgent.info

    def __init__(self):
        self.prompts = []

    async def step(self, step):
        if step.prompt is None:
            return
        self.prompts.append(step.prompt)
        match step.prompt.text.split():
            case ["hold", *_]:
                yield Text("so far")
                yield ToolCall(name="slow", view=view("waiting"), run=lambda tool: asyncio.Future())
            case ["ask", *_]:
                yield ToolCall(name="guarded", view=view("asking"), run=_ask)
            case ["write", count, text, *_]:
                yield Text(text * int(count))
            case ["warn", count, text, *_]:
                yield Notice(text * int(count))
            case ["call", count, *_]:
                for _ in range(int(count)):
                    yield ToolCall(name="quick", view=view("quick"), run=_quick, read_only=True)
            case ["sprawl", *_]:
                yield ToolCall(name="wordy", view=_SPRAWLING, run=_sprawl)
            case _:
                yield Text("A fine answer.")


_PATHS = [f"{n}/{'p' * 600}" for n in range(9)]
_SPRAWLING = ToolView.model_validate(
    {
        "title": [{"kind": "file", "path": path} for path in _PATHS],
        "body": [{"kind": "code", "lang": "text", "text": "o" * 9000}],
    }
)


async def _sprawl(tool):
    return ToolResult(_SPRAWLING, output="o" * 9000, changes=dict.fromkeys(_PATHS, "modify"))


async def _ask(tool):
    await tool.ask("May I?")
    return ToolResult(view("asked"))


async def _quick(tool):
    return ToolResult(view("done"))


@contextmanager
def serving(folder, agent, **changes):
    (folder / "root").mkdir(exist_ok=True)
    settings = Settings(root=folder / "root", store=store_in(folder), token=None, **changes)
    with run_app(create_app(settings, agent=agent), settings) as server:
        yield server


def anchor(quote):
    return {"quote": quote, "prefix": "", "suffix": "", "blockIndex": 0, "start": 0, "end": len(quote)}


def annotation(id, body="Why?", quote="each total", kind="comment", **more):
    return {"id": id, "kind": kind, "anchor": anchor(quote), "body": body, **more}


def comment(id, message, body="Why?", quote="fine", **more):
    return {
        "id": id,
        "messageId": message["id"],
        "anchor": anchor(quote),
        "body": body,
        "sent": False,
        **more,
    }


def json_size(value):
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode())


class Reviewer:
    def __init__(self, server, thread=None, content=PLAN):
        self.client = server.connect()
        self.id = thread or self.ask("thread.create", {"artifact": {"content": content}})["thread"]["id"]
        self.do("thread.watch")

    def ask(self, command, params):
        sent = self.client.send(command, params=params)
        while True:
            for event in self.client.receive():
                if event.get("id") == sent:
                    return event

    def do(self, command, **params):
        answer = self.ask(command, {"id": self.id, **params})
        assert answer["type"] not in ("review.error", "response"), answer
        return answer

    @property
    def state(self):
        return self.do("agent.get")["state"]

    def state_when(self, condition):
        while True:
            heard = len(self.client.all("agent.updated"))
            if condition(state := self.state):
                return state
            if len(self.client.all("agent.updated")) == heard:
                self.client.until("agent.updated")

    def run(self, text):
        """Submit the text, and return the state once everything has run."""
        last = self.do("agent.prompt", text=text)["state"]["submissions"][-1]["id"]
        while not any(
            move["status"] in ("completed", "failed")
            for move in self.client.all("agent.submission", submissionId=last)
        ):
            self.client.until("agent.submission", submissionId=last)
        return self.state

    def answer(self):
        return self.run("hello")["messages"][-1]

    def hold(self):
        self.do("agent.prompt", text="hold")
        return self.state_when(lambda state: any(tool["status"] == "in_progress" for tool in state["tools"]))

    def refused(self, command, **params):
        """The code of the refusal, or `shape`, having made sure that it changed nothing."""
        before = self._everything()
        answer = self.ask(command, {"id": self.id, **params})
        assert answer["type"] == "review.error" or answer.get("success") is False, answer["type"]
        assert self._everything() == before
        return answer.get("code", "shape")

    def _everything(self):
        return (
            self.state,
            self.do("thread.get")["thread"],
            self.do("agent.diagnostics")["diagnostics"],
            self.ask("thread.list", {"limit": 1})["threads"],
            {session["sessionId"] for session in self.client.do("list_sessions", limit=1000)["sessions"]},
        )
