"""Agents that keep other time than the scripted one, or pay no heed to the prompt."""

import asyncio

from sessionwire_server.agents import AgentInfo, ScriptedAgent, Text, Thinking, scripted_tools


class Instant(ScriptedAgent):
    """Even its long answer is over before a client can react."""

    async def step(self, step):
        if step.prompt and step.prompt.text.startswith("/long"):
            yield Text(self.info.parameters["long_answer_end"])
        else:
            async for output in super().step(step):
                yield output


class Slow(ScriptedAgent):
    """It is silent for a while, before its first word and after its last."""

    async def step(self, step):
        await asyncio.sleep(0.25)
        async for output in super().step(step):
            yield output
        await asyncio.sleep(0.1)


class Heedless:
    """Whatever it is told, it calls some tools and then says the same thing."""

    info = AgentInfo(version="heedless", models=ScriptedAgent.info.models[:1])

    async def step(self, step):
        yield Thinking("Hmm.")
        for word in ("All ", "work ", "and ", "no ", "play."):
            yield Text(word)
            await asyncio.sleep(0.03)
        for call in () if step.results else scripted_tools.showcase()[:1]:
            yield call
