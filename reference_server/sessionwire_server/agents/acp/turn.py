"""One ACP prompt. That is a whole turn, so its updates are cut into steps wherever there are tool calls."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress

from acp import schema

from sessionwire_protocol import ToolView, ViewBlockText
from sessionwire_server.agents.acp import views
from sessionwire_server.agents.acp.calls import Call, Report
from sessionwire_server.agents.acp.child import AgentError
from sessionwire_server.agents.acp.peer import AgentRefusal, Peer
from sessionwire_server.agents.acp.prompts import Block
from sessionwire_server.agents.base import (
    Choice,
    Notice,
    Output,
    Text,
    Thinking,
    ToolCall,
    ToolContext,
    ToolResult,
)

CANCEL_SECONDS = 5
"""How long a cancelled turn has to end, before its process is stopped."""
_CANCEL_AGAIN_SECONDS = 1
_TOGETHER_SECONDS = 0.05
_CUT_SHORT = {
    "max_tokens": "The agent stopped at its limit of tokens.",
    "max_turn_requests": "The agent stopped at its limit of model calls for one turn.",
    "refusal": "The agent refused to go on.",
    "cancelled": "The agent cancelled its own turn.",
}


class Turn:
    def __init__(self, peer: Peer, session_id: str, prompt: list[Block], patience: float) -> None:
        self.usage: schema.Usage | None = None
        self.error: AgentError | None = None
        self._peer = peer
        self._session_id = session_id
        self._line: deque[Output | Call] = deque()
        self._arrived = asyncio.Event()
        self._calls: dict[str, Call] = {}
        self._cancelling: asyncio.Task[None] | None = None
        self.task = asyncio.create_task(self._prompt(prompt, patience))

    @property
    def has_open_calls(self) -> bool:
        return any(call.is_open for call in self._calls.values())

    # From the agent.

    def take(self, update: object) -> None:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                self._add(Text(text))
            case schema.AgentMessageChunk(content=content):
                self._add(_showing(content))
            case schema.AgentThoughtChunk(content=schema.TextContentBlock(text=text)):
                self._add(Thinking(text))
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._call(update)
            case schema.AgentPlanUpdate(entries=entries) if entries:
                self._add(_plan(views.plan(entries)))

    async def ask(self, request: schema.RequestPermissionRequest) -> Choice | None:
        if self._cancelling or not request.options:
            return None
        options = [Choice(option.option_id, option.name, option.kind) for option in request.options]
        return await self._call(request.tool_call).ask(options)

    # From the run.

    async def step(self) -> AsyncIterator[Output]:
        """Up to and including the next tool calls, or else to the end of the turn."""
        has_calls = False
        while await self._more(_TOGETHER_SECONDS if has_calls else None):
            is_call = isinstance(self._line[0], Call | ToolCall)
            if has_calls and not is_call:
                return
            has_calls, item = is_call, self._line.popleft()
            yield item.announce() if isinstance(item, Call) else item

    def interrupt(self) -> None:
        """Ask the agent to end the turn."""
        if not self._cancelling and not self.task.done():
            self._cancelling = asyncio.create_task(self._keep_cancelling())
            for call in self._calls.values():
                call.withdraw_questions()

    def cancel(self) -> None:
        """Ask, and then insist."""
        self.interrupt()
        timer = asyncio.get_running_loop().call_later(
            CANCEL_SECONDS, self._peer.fail, "the agent ignored a cancel"
        )
        self.task.add_done_callback(lambda _: timer.cancel())

    async def _keep_cancelling(self) -> None:
        """An agent misses a cancel that comes before it has got going."""
        cancel = schema.CancelNotification(session_id=self._session_id)
        while not self.task.done():
            await self._peer.notify("session/cancel", cancel)
            await asyncio.wait([self.task], timeout=_CANCEL_AGAIN_SECONDS)

    async def _prompt(self, prompt: Sequence[Block], patience: float) -> None:
        def is_asking() -> bool:
            return any(call.is_asking for call in self._calls.values())

        request = schema.PromptRequest(session_id=self._session_id, prompt=list(prompt))
        self._peer.in_turn = True
        try:
            answer = await self._peer.request(
                "session/prompt", request, schema.PromptResponse, patience, is_asking
            )
            self.usage = answer.usage
            if self._peer.failure:
                raise AgentError(self._peer.failure)
            if answer.stop_reason in _CUT_SHORT and not self._cancelling:
                self._add(Notice(_CUT_SHORT[answer.stop_reason]))
        except AgentError as error:
            if not (self._cancelling and isinstance(error, AgentRefusal)):  # some answer a cancel so
                self.error = error
        finally:
            self._peer.in_turn = False
            for call in self._calls.values():
                call.abandon()
            self._arrived.set()

    def _call(self, report: Report) -> Call:
        key = report.tool_call_id
        call = self._calls.get(key)
        if call is None or (
            isinstance(report, schema.ToolCallStart)
            and call.is_over
            and report.status not in ("completed", "failed")
        ):  # an id may be used again
            call = self._calls[key] = Call(key, lambda: bool(self._line), self._add)
        call.update(report)
        return call

    def _add(self, item: Output | Call) -> None:
        self._line.append(item)
        self._arrived.set()

    async def _more(self, within: float | None) -> bool:
        if not self._line and not self.task.done():
            self._arrived.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(within):
                    await self._arrived.wait()
        return bool(self._line)


def _plan(view: ToolView) -> ToolCall:
    async def run(tool: ToolContext) -> ToolResult:
        return ToolResult(view)

    return ToolCall(name="plan", view=view, run=run, read_only=True)


def _showing(content: Block) -> ToolCall:
    """A message holds only text, so anything else in one is shown as a tool's result."""
    view = ToolView(title=[ViewBlockText(text=content.type.replace("_", " "))], label="Show", icon="file")

    async def run(tool: ToolContext) -> ToolResult:
        return ToolResult(view.model_copy(update={"body": await views.blocks(content, tool)}))

    return ToolCall(name="show", view=view, run=run, read_only=True)
