"""One of our runs: an ACP turn, and another for each time that the user steers."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator

from sessionwire_protocol import MessageEvent
from sessionwire_server.agents.acp import prompts
from sessionwire_server.agents.acp.child import AgentError
from sessionwire_server.agents.acp.link import Link
from sessionwire_server.agents.acp.peer import AgentRefusal
from sessionwire_server.agents.acp.pool import Pool
from sessionwire_server.agents.acp.turn import Turn
from sessionwire_server.agents.base import Notice, Output, Prompt, Step, ToolCall, Usage

_LOAD_ATTEMPTS = 2
_RECAP_MESSAGES = 100


class Exchange:
    """In the session's memory it keeps the agent's `session` and its `cwd`, the `seq` of the last message
    that the agent was `told`, the `cost` that it last reported, and its `failures` to load that session.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._unsent: list[Prompt] = []
        self._current: tuple[Link, Turn] | None = None

    async def step(self, step: Step) -> AsyncIterator[Output]:
        if step.prompt:
            self._unsent.append(step.prompt)
        usage = Usage()
        while self._current or self._unsent:
            if self._current is None:
                kept = await step.memory.read()
                link = await self._pool.take(step.session_id, step.cwd, kept.get("session"), kept.get("told"))
                if link.session_id is None:
                    notice = await self._open(link, step)
                    link.told = (await step.memory.read()).get("told")
                    if notice:
                        yield notice
                self._current = link, await self._begin(link, step)
            link, turn = self._current
            if self._unsent and not turn.has_open_calls:
                turn.interrupt()  # ACP has no other way to get a word in

            has_calls = False
            async for output in turn.step():
                has_calls = isinstance(output, ToolCall)
                yield output
            if has_calls:
                return
            self._current = None
            yield (usage := await _used(link, turn, step, usage))
            if turn.error and not self._unsent:
                raise turn.error
            if turn.error:
                yield Notice(f"Before the last message, {turn.error}")

    async def _open(self, link: Link, step: Step) -> Notice | None:
        """Restore the agent's own session. Failing that, begin another, and say so."""
        memory = await step.memory.read()
        await link.initialize()
        if "session" not in memory:
            if not await _fork(link, step):
                await link.create(step.cwd)
            return None
        if memory["cwd"] != step.cwd:
            reason = "the directory has changed"
        elif memory["failures"] >= _LOAD_ATTEMPTS:
            reason = "the agent keeps failing to load the old one"
        else:
            try:
                await link.restore(memory["session"], step.cwd)
            except AgentRefusal as refusal:
                reason = str(refusal)
            except AgentError:
                await step.memory.update(failures=memory["failures"] + 1)
                raise
            else:
                await step.memory.update(failures=0)
                return None
        await link.create(step.cwd)
        return Notice(f"The agent starts a new session, with the text of the latest messages ({reason}).")

    async def _begin(self, link: Link, step: Step) -> Turn:
        await link.configure(step.model, step.thinking)
        is_new = link.is_new
        # A cancel or a crash can leave messages in the history that never got to the agent.
        untold: deque[MessageEvent] = deque(maxlen=_RECAP_MESSAGES + len(self._unsent))
        async for event in step.events(0 if is_new else (await step.memory.read())["told"]):
            if isinstance(event, MessageEvent) and (event.role == "user" or (is_new and event.text)):
                untold.append(event)
        said = [message for message in untold if message.role == "user"][-len(self._unsent) :]
        missed = [message for message in untold if message.seq < said[0].seq and message.text]
        content = await asyncio.to_thread(prompts.content, self._unsent, missed, link.accepts)
        if is_new:
            link.told = 0
            await step.memory.update(session=link.session_id, cwd=step.cwd, told=0, cost=0, failures=0)
        turn, self._unsent = link.prompt(content), []
        link.told = said[-1].seq
        await step.memory.update(told=link.told)
        return turn


async def _fork(link: Link, step: Step) -> bool:
    """ACP forks a session as it is now, which will do only while the source is where the fork was made."""
    source = await step.source_memory()
    if not source or source.get("cwd") != step.cwd:
        return False
    try:
        copy = await link.fork(source["session"], step.cwd)
    except AgentRefusal:
        return False
    if await step.source_memory() != source:
        return False
    await step.memory.update(session=copy, cwd=step.cwd, told=source["told"], cost=0, failures=0)
    return True


async def _used(link: Link, turn: Turn, step: Step, before: Usage) -> Usage:
    """Tokens are reported for the turn, and the cost for the agent's whole session."""
    report, cost = link.usage, 0.0
    if report and report.cost and report.cost.currency == "USD":
        total, known = report.cost.amount, (await step.memory.read()).get("cost", 0)
        cost = total - known if total >= known else total
        await step.memory.update(cost=total)
    return Usage(
        input_tokens=before.input_tokens + (turn.usage.input_tokens if turn.usage else 0),
        output_tokens=before.output_tokens + (turn.usage.output_tokens if turn.usage else 0),
        cost_usd=before.cost_usd + max(cost, 0),
        context_tokens=report.used if report else None,
    )
