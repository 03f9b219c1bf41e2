"""A tool call. The agent runs it; our `ToolCall` only follows it, and relays its questions."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Literal

from acp import schema

from sessionwire_protocol import (
    MISSING,
    ToolIcon,
    ToolView,
    ViewBlock,
    ViewBlockFile,
    ViewBlockNotice,
    ViewBlockText,
)
from sessionwire_server.agents.acp import views
from sessionwire_server.agents.base import Choice, ToolCall, ToolContext, ToolResult
from sessionwire_server.text import shorten

OVERTAKEN_SECONDS = 1.0
"""How long an open call may hold up what the agent has gone on to say or do."""
_UPDATE_SECONDS = 0.05
_FIELDS = ("title", "name", "kind", "status", "content", "locations", "raw_input", "raw_output")
_READ_ONLY = ("read", "search", "think", "fetch", "switch_mode")
_ICONS: dict[str, ToolIcon] = {
    "read": "file",
    "edit": "edit",
    "move": "edit",
    "delete": "trash",
    "search": "search",
    "execute": "terminal",
    "think": "robot",
    "fetch": "globe",
}

Report = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate
Change = Literal["create", "modify", "delete"]


class Call:
    def __init__(self, id: str, overtaken: Callable[[], bool], show: Callable[["Call"], None]) -> None:
        """`show` puts it in line to be announced, and `overtaken` says whether anything is in that line."""
        self._state = schema.ToolCallUpdate(tool_call_id=id)
        self._overtaken = overtaken
        self._show = show
        self._shown = False
        self._refused = False
        self._abandoned = False
        self._changed = asyncio.Event()
        self._questions: dict[asyncio.Future[Choice | None], Sequence[Choice]] = {}
        self._rendered: list[tuple[object, list[ViewBlock]]] = []

    @property
    def is_open(self) -> bool:
        return not (self.is_over or self._refused or self._abandoned)

    @property
    def is_asking(self) -> bool:
        return bool(self._questions)

    @property
    def is_over(self) -> bool:
        return self._state.status in ("completed", "failed")

    def update(self, report: Report) -> None:
        is_new, was_open = not self._state.model_fields_set - {"tool_call_id"}, self.is_open
        for name in _FIELDS:
            if (value := getattr(report, name)) is not None:
                setattr(self._state, name, value)
        self._wake(show=is_new or (was_open and not self.is_open))

    async def ask(self, options: Sequence[Choice]) -> Choice | None:
        answer: asyncio.Future[Choice | None] = asyncio.get_running_loop().create_future()
        self._questions[answer] = options
        self._wake(show=True)
        try:
            return await answer
        finally:
            del self._questions[answer]

    def withdraw_questions(self) -> None:
        for answer in self._questions:
            if not answer.done():
                answer.set_result(None)

    def abandon(self) -> None:
        """The turn is over, so nothing more will be heard of it."""
        was_open, self._abandoned = self.is_open, True
        self.withdraw_questions()
        self._wake(show=was_open)

    def announce(self) -> ToolCall:
        state = self._state
        return ToolCall(
            name=state.name or state.kind or "tool",
            view=self._view([]),
            run=self._follow,
            arguments=state.raw_input if isinstance(state.raw_input, dict) else {},
            read_only=state.kind in _READ_ONLY,
        )

    def _wake(self, *, show: bool) -> None:
        self._changed.set()
        if show and not self._shown:
            self._shown = True
            self._show(self)

    async def _follow(self, tool: ToolContext) -> ToolResult:
        """Until it ends or is overtaken. A call that was overtaken is announced again when it has news."""
        clock = asyncio.get_running_loop().time
        alone_at, last = clock(), self._view([])
        while True:
            self._changed.clear()
            body = await self._body(tool)
            if self._changed.is_set() and not self.is_open:
                continue  # it ended meanwhile, and the body may be stale
            question = next((answer for answer in self._questions if not answer.done()), None)
            if not self._overtaken():
                alone_at = clock()
            if not question and (self.is_over or self._abandoned or clock() - alone_at > OVERTAKEN_SECONDS):
                self._shown = False
                return self._result(body)
            if (view := self._view(body)) != last:
                tool.update(last := view)
            if question:
                await self._relay(question, tool)
                alone_at = clock()
                continue
            await asyncio.sleep(_UPDATE_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(OVERTAKEN_SECONDS / 4):
                    await self._changed.wait()

    async def _relay(self, answer: asyncio.Future[Choice | None], tool: ToolContext) -> None:
        """Ask the user, unless the agent stops waiting first."""
        options = self._questions[answer]
        asking = asyncio.ensure_future(tool.ask(self._title, options))
        either: list[asyncio.Future[Choice | None]] = [asking, answer]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not answer.done():
                choice = asking.result() or next(
                    (each for each in options if each.kind == "reject_once"), None
                )
                self._refused = not (choice and choice.allows)
                answer.set_result(choice)
        finally:
            if not answer.done():
                answer.set_result(None)
            asking.cancel()
            await asyncio.wait([asking])

    @property
    def _title(self) -> str:
        return shorten(self._state.title or self._state.name or "A tool", 2000)

    def _view(self, body: list[ViewBlock]) -> ToolView:
        kind = self._state.kind or "other"
        files: list[ViewBlock] = [
            ViewBlockFile(path=place.path, range=(place.line, None) if place.line else MISSING)
            for place in self._state.locations or ()
        ]
        return ToolView(
            title=[ViewBlockText(text=self._title)],
            label="Tool" if kind == "other" else kind.replace("_", " ").capitalize(),
            icon=_ICONS.get(kind, MISSING),
            summary=files or MISSING,
            body=body or MISSING,
        )

    async def _body(self, tool: ToolContext) -> list[ViewBlock]:
        """Its content. Failing that, what it gave back; or, for whoever must allow it, what it was given."""
        state, known = self._state, self._rendered
        self._rendered = [
            next((pair for pair in known if pair[0] == item), None) or (item, await views.blocks(item, tool))
            for item in state.content or ()
        ]
        body = [block for _, blocks in self._rendered for block in blocks]
        raw: Any = state.raw_output if self.is_over else state.raw_input
        return body or ([views.code(raw)] if raw else [])

    def _result(self, body: list[ViewBlock]) -> ToolResult:
        if self._state.status == "completed":
            return ToolResult(self._view(body), is_error=self._refused, changes=self._changes())
        if self._refused:
            notice = ViewBlockNotice(severity="error", text="Permission was not given.")
        elif self.is_over:
            return ToolResult(self._view(body), is_error=True)
        elif self._abandoned:
            notice = ViewBlockNotice(severity="error", text="The turn ended before this call did.")
        else:
            notice = ViewBlockNotice(severity="info", text="Still running. Its result follows below.")
        return ToolResult(self._view([*body, notice]), is_error=notice.severity == "error")

    def _changes(self) -> dict[str, Change]:
        state = self._state
        changes: dict[str, Change] = {
            edit.path: "modify" if edit.old_text else "create"
            for edit in state.content or ()
            if isinstance(edit, schema.FileEditToolCallContent)
        }
        if state.kind == "delete":
            return dict.fromkeys([*changes, *(place.path for place in state.locations or ())], "delete")
        return {} if self._refused else changes
