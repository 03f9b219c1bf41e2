"""The assistant message that is being written."""

import asyncio
import math
from contextlib import aclosing, nullcontext
from types import AsyncGeneratorType
from typing import TYPE_CHECKING

from sessionwire_protocol import MessageStartEvent, StreamEvent, TextDeltaEvent, ThinkingDeltaEvent
from sessionwire_server.agents import Notice, Output, Step, Text, Thinking, ToolCall, Usage
from sessionwire_server.journal import Event
from sessionwire_server.sessions import records
from sessionwire_server.sessions.tools import ToolRun
from sessionwire_server.text import clean, describe

if TYPE_CHECKING:
    from sessionwire_server.sessions.session import Session


class LiveMessage:
    """Passes the agent's output to listeners without waiting for the disk, and keeps it for late comers."""

    def __init__(self, session: "Session") -> None:
        self.id = f"{session.id}:live:{session.head}"  # every step follows a durable event of its own
        self.usage = Usage()
        self.error: str | None = None
        self.notices: list[str] = []
        self.open_calls: list[ToolRun] = []
        """Announced, and with no durable result yet."""
        self.is_stored = False
        self._session = session
        self._thinking: list[str] = []
        self._text: list[str] = []
        self._requested: list[ToolRun] = []
        self._finished = False
        self._sealed = False

    @property
    def text(self) -> str:
        return "".join(self._text)

    def snapshot(self) -> list[StreamEvent]:
        if self.is_stored and not self.open_calls:
            return []
        events: list[StreamEvent] = [MessageStartEvent(role="assistant", message_id=self.id)]
        if self._thinking and not self.is_stored:
            events.append(ThinkingDeltaEvent(message_id=self.id, delta="".join(self._thinking)))
        if self._text and not self.is_stored:
            events.append(TextDeltaEvent(message_id=self.id, delta=self.text))
        return events + [event for call in self.open_calls for event in call.snapshot(self.id)]

    async def stream(self, step: Step) -> None:
        try:
            outputs = self._session.host.agent.step(step)
            async with aclosing(outputs) if isinstance(outputs, AsyncGeneratorType) else nullcontext():
                async for output in outputs:
                    if self._sealed:  # the agent ignored a cancel
                        return
                    self._take(output)
                    await asyncio.sleep(0)  # an agent that never waits must not hold up the sockets
            self._finished = True
        except Exception as error:
            self.error = describe(error)

    def seal(self, start: Event, *, stopped: bool) -> Event:
        """Take no more output, announce the tools if they are to run, and return the message to store."""
        self._sealed = True
        reason: records.StopReason
        if stopped:
            reason, self.error = "aborted", None
        elif not self._finished:
            reason, self.error = "error", self.error or "the agent stopped without finishing"
        else:
            reason, self.open_calls = "tool_use" if self._requested else "stop", self._requested
        for call in self.open_calls:
            self._session.feed.publish(call.snapshot(self.id)[0])
        return records.message_end(
            start,
            thinking="".join(self._thinking),
            text=self.text,
            calls=[call.request for call in self.open_calls],
            usage=self.usage,
            stop_reason=reason,
            error=self.error,
        )

    def _take(self, output: Output) -> None:
        match output:
            case Text("") | Thinking(""):
                pass
            case Text(str(delta)):
                self._session.set_status("streaming")
                self._text.append(delta := clean(delta))
                self._session.feed.publish(TextDeltaEvent(message_id=self.id, delta=delta))
            case Thinking(str(delta)):
                self._thinking.append(delta := clean(delta))
                self._session.feed.publish(ThinkingDeltaEvent(message_id=self.id, delta=delta))
            case ToolCall():
                self._requested.append(ToolRun(self._session, output))
            case Usage():
                self.usage = Usage(
                    input_tokens=int(output.input_tokens),
                    output_tokens=int(output.output_tokens),
                    cost_usd=float(output.cost_usd) if math.isfinite(output.cost_usd) else 0.0,
                    context_tokens=int(output.context_tokens or 0) or None,
                )
            case Notice(str(text)):
                self.notices.append(clean(text))
            case _:
                raise TypeError(
                    f"an agent yields Text, Thinking, ToolCall, Usage or Notice, not {output!r:.80}"
                )
