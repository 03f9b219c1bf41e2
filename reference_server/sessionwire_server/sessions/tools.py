"""One tool call, from the model's request to its result."""

import asyncio
import json
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from io import BytesIO
from typing import TYPE_CHECKING, Any, get_args

from sessionwire_protocol import (
    ImageType,
    JournalFileOperation,
    PickerInvalidateEvent,
    StreamEvent,
    ToolCallEvent,
    ToolEndEvent,
    ToolUpdateEvent,
    ToolView,
    ViewBlock,
    ViewBlockAttachment,
    ViewBlockImage,
    ViewBlockNotice,
)
from sessionwire_server.agents import Choice, ToolCall, ToolResult
from sessionwire_server.agents.base import ALLOW_OR_REJECT
from sessionwire_server.journal import Event
from sessionwire_server.sessions import records, subagents
from sessionwire_server.sessions.permissions import Request
from sessionwire_server.sessions.projection import view_of
from sessionwire_server.text import clean, clean_json, describe

if TYPE_CHECKING:
    from sessionwire_server.sessions.session import Session


def failure(view: ToolView, reason: str) -> ToolResult:
    body: list[ViewBlock] = [ViewBlockNotice(severity="error", text=reason)]
    return ToolResult(view.model_copy(update={"body": body}), output=reason, is_error=True)


def _checked(view: ToolView) -> ToolView:
    """A copy that is sure to be storable and sendable, whatever the agent put in it."""
    return view_of(clean_json(view.model_dump(by_alias=True)))


def _checked_changes(changes: Mapping[str, JournalFileOperation]) -> dict[str, JournalFileOperation]:
    if odd := set(changes.values()) - set(get_args(JournalFileOperation)):
        raise ValueError(f"a change to a file is create, modify or delete, not {odd.pop()!r:.80}")
    return {clean(str(path)): operation for path, operation in changes.items()}


class ToolRun:
    """It is also the `ToolContext` that the tool is given."""

    def __init__(self, session: "Session", call: ToolCall) -> None:
        self.id = f"call_{secrets.token_hex(8)}"
        self.call = call
        self.result: ToolResult | None = None
        self._session = session
        self._view = _checked(call.view)
        self._duration_ms = 0
        self._start: Event
        self._asking: set[Request] = set()
        self.request: dict[str, Any] = {
            "id": self.id,
            "name": clean(call.name),
            "arguments": clean_json(json.loads(json.dumps(dict(call.arguments), allow_nan=False))),
            "view": records.view_json(self._view),
        }

    def snapshot(self, message_id: str) -> list[StreamEvent]:
        """The call as it stands, for a client that has seen nothing of it."""
        call = ToolCallEvent(
            call_id=self.id, name=self.request["name"], message_id=message_id, view=self._view
        )
        return [call] if self.result is None else [call, self._end_event(self.result)]

    def opening_events(self, message: Event) -> list[Event]:
        intent, self._start = records.tool_started(message, self.request)
        return [intent, self._start]

    def closing_events(self, result: ToolResult) -> list[Event]:
        return records.tool_ended(self._start, result, self._duration_ms)

    async def execute(self) -> None:
        began = time.monotonic()
        try:
            given = await self.call.run(self)
            result = replace(
                given,
                view=_checked(given.view),
                output=clean(str(given.output)),
                is_error=bool(given.is_error),
                changes=_checked_changes(given.changes),
            )
        except Exception as error:
            result = failure(self._view, describe(error))
        finally:
            if self._asking:  # from a task that the tool left behind
                await asyncio.wait(self._withdraw())
        self._duration_ms = round((time.monotonic() - began) * 1000)
        self._finish(result)

    def settle(self) -> ToolResult:
        """The result. A tool that has none yet has lost its chance."""
        self._withdraw()
        return self._finish(self.result or failure(self._view, "cancelled"))

    def _finish(self, result: ToolResult) -> ToolResult:
        if self.result is None:
            self.result, self._view = result, result.view
            self._session.feed.publish(self._end_event(result))
            if not self.call.read_only:
                cwd = self._session.row.cwd
                self._session.host.workspace.files_changed(cwd)
                self._session.feed.publish(PickerInvalidateEvent(scope="files", cwd=cwd))
        return self.result

    def _withdraw(self) -> list[asyncio.Task[None]]:
        return [self._session.host.permissions.withdraw(request) for request in self._asking]

    def _end_event(self, result: ToolResult) -> ToolEndEvent:
        return ToolEndEvent(call_id=self.id, view=result.view, is_error=result.is_error)

    # What the tool can ask for.

    def update(self, view: ToolView) -> None:
        if self.result is None:
            self._view = _checked(view)
            self._session.feed.publish(ToolUpdateEvent(call_id=self.id, view=self._view))

    async def image(
        self, content: bytes, mime_type: ImageType, *, width: int, height: int, alt: str
    ) -> ViewBlock:
        digest = await asyncio.to_thread(self._session.host.files.save_image, content, mime_type)
        return ViewBlockImage(
            sha256=digest, mime_type=mime_type, width=width, height=height, bytes=len(content), alt=alt
        )

    async def attachment(self, name: str, content: bytes, mime_type: str) -> ViewBlock:
        save = self._session.host.files.save
        file = await asyncio.to_thread(save, self._session.id, name, mime_type, BytesIO(content))
        return ViewBlockAttachment(name=file.name, url=file.url, is_image=file.is_image)

    async def ask(self, title: str, options: Sequence[Choice] = ALLOW_OR_REJECT) -> Choice | None:
        if self.result is not None:
            return None
        permissions = self._session.host.permissions
        request = permissions.prepare(self._session, self._start, self._view, title, options)
        self._asking.add(request)
        try:
            return await permissions.ask(request)
        finally:
            self._asking.remove(request)

    async def subagent(self, prompt: str) -> str:
        child = await self._session.host.subagent(self._session, self.id)
        child.called_by = self._session.called_by or (self._session, self.id)
        return await subagents.work_for(child, self._start, clean(prompt))
