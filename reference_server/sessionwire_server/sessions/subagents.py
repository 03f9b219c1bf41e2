"""A session as the subagent of a tool call."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from sessionwire_server.agents import Prompt
from sessionwire_server.journal import Event
from sessionwire_server.sessions import records

if TYPE_CHECKING:
    from sessionwire_server.sessions.run import Run
    from sessionwire_server.sessions.session import Session


async def work_for(session: "Session", call: Event, text: str) -> str:
    """Do one run, and return its last words."""
    starting = session.host.spawn(_start(session, call, text))
    try:
        run = await asyncio.shield(starting)
        await run.ended()
    except asyncio.CancelledError:
        run = await starting
        run.stop("user")
        await run.ended()
        raise
    if session.row.open_run or run.live is None or run.live.error:
        raise RuntimeError(f"the subagent failed: {(run.live and run.live.error) or 'it was interrupted'}")
    return run.live.text


async def _start(session: "Session", call: Event, text: str) -> "Run":
    if session.seat:
        await session.seat.take()
    async with session.lock:
        if session.run:
            raise RuntimeError("a tool call runs one subagent at a time")
        created = [] if session.head else [records.session_created(session.row, call)]
        message = records.caused(call, records.AGENT, "USER_MESSAGE", **records.prompt_payload(Prompt(text)))
        return await session.start(replace(message, thread_id=session.id), *created)
