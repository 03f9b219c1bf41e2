"""Agents for tests."""

import asyncio
import threading

from sessionwire_protocol import ToolView
from sessionwire_server.agents import ScriptedAgent, Text, Thinking, ToolCall, ToolResult


def view(text):
    return ToolView.model_validate({"title": [{"kind": "text", "text": text}]})


class GatedAgent:
    """It stops mid-turn until the test opens the gate, so no test has to win a race."""

    info = ScriptedAgent.info

    def __init__(self):
        self.gate = threading.Event()
        self.steps = []

    async def step(self, step):
        self.steps.append(step)
        match step.prompt and step.prompt.text:
            case "hold":
                yield Thinking("hm")
                yield Thinking("m")
                yield Text("so ")
                yield Text("far")
                await self._wait()
                yield Text(", so good")
            case "hold tool":
                yield Text("calling")
                yield ToolCall(name="slow", view=view("start"), run=self._slow)
                yield ToolCall(name="quick", view=view("start"), run=self._quick, read_only=True)
            case "hold subagent":
                yield ToolCall(name="subagent", view=view("start"), run=self._delegate)
            case _:
                yield Text("ok")

    async def _wait(self):
        while not self.gate.is_set():  # noqa: ASYNC110 - the gate is opened from another thread
            await asyncio.sleep(0.002)

    async def _slow(self, tool):
        tool.update(view("waiting"))
        await self._wait()
        return ToolResult(view("done"), output="secret", changes={"notes.txt": "create"})

    async def _quick(self, tool):
        return ToolResult(view("done"))

    async def _delegate(self, tool):
        return ToolResult(view(await tool.subagent("hold")))


class FunctionAgent:
    info = ScriptedAgent.info

    def __init__(self, step):
        self.step = step
