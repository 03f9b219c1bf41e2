"""Having the agent summarise a session. It is asked aside, in one step that is not part of the history."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, aclosing, nullcontext
from dataclasses import dataclass
from types import AsyncGeneratorType

from sessionwire_protocol import DurableEvent, MessageEvent
from sessionwire_server.agents import Prompt, Step, Text, ToolCall, Usage
from sessionwire_server.journal import new_id, now_ms
from sessionwire_server.sessions import context, memory
from sessionwire_server.sessions.session import Session
from sessionwire_server.text import clean, describe, trim

MAX_SUMMARY_CHARACTERS = 16_000
SUMMARY_SECONDS = 300


@dataclass
class Written:
    text: str = ""
    cost_usd: float = 0.0
    error: str | None = None


async def write(session: Session, prompt: str, head: int) -> Written:
    written = Written()
    try:
        with ExitStack() as ending:
            async with asyncio.timeout(SUMMARY_SECONDS):
                await _listen(session, _step(session, prompt, head, ending), written)
    except TimeoutError:
        written.error = f"the agent wrote no summary within {SUMMARY_SECONDS} seconds"
    except Exception as error:
        written.error = f"the agent wrote no summary: {describe(error)}"
    return written


async def _listen(session: Session, step: Step, written: Written) -> None:
    outputs = session.host.agent.step(step)
    async with aclosing(outputs) if isinstance(outputs, AsyncGeneratorType) else nullcontext():
        async for output in outputs:
            match output:
                case Text(delta):
                    written.text += clean(delta)
                case Usage(cost_usd=cost) if math.isfinite(cost):
                    written.cost_usd = cost
                case ToolCall():
                    raise ValueError("it called a tool instead")
            if len(written.text) > MAX_SUMMARY_CHARACTERS:
                raise ValueError(f"it went past {MAX_SUMMARY_CHARACTERS} characters")
            await asyncio.sleep(0)
    written.text = trim(written.text)
    if not written.text:
        raise ValueError("its answer was empty")


def _step(session: Session, prompt: str, head: int, ending: ExitStack) -> Step:
    """To the agent it is the first step of a fork."""
    request = MessageEvent(seq=head + 1, message_id=new_id(), role="user", text=prompt, timestamp=now_ms())

    async def events(after: int = 0, /) -> AsyncIterator[DurableEvent]:
        async for event in context.events(session.host.journal, session.id, after, head):
            yield event
        if after < request.seq:
            yield request

    async def history() -> list[DurableEvent]:
        return [event async for event in events()]

    def on_end(function: Callable[[], None]) -> None:
        ending.callback(function)

    return Step(
        session_id=request.message_id,
        cwd=session.host.workspace.directory(session.row.cwd),
        model=session.row.model,
        thinking=session.row.thinking,
        prompt=Prompt(prompt),
        results=(),
        history=history,
        events=events,
        source_memory=lambda: memory.if_still_at(session.host.journal, session.id, head),
        on_end=on_end,
    )
