"""`core`'s durable events, read off the journal. Live and replayed ones both come from here."""

from collections.abc import AsyncIterator, Callable, Collection
from typing import Any

from sessionwire_protocol import (
    MISSING,
    AttachmentView,
    DurableEvent,
    MessageEvent,
    NoticeEvent,
    ToolCallView,
    ToolResultEvent,
    ToolView,
)
from sessionwire_server.journal import Entry, Event, Journal
from sessionwire_server.sessions.ancestry import stretches
from sessionwire_server.sessions.records import prompt_of

_PAGE = 500
_PAGE_BYTES = 256 * 1024


def _user_message(seq: int, event: Event) -> DurableEvent:
    prompt = prompt_of(event)
    files = [
        AttachmentView(name=file.name, url=file.url, is_image=file.is_image) for file in prompt.attachments
    ]
    return MessageEvent(
        seq=seq,
        message_id=event.event_id,
        role="user",
        text=prompt.text,
        timestamp=event.timestamp,
        attachments=files or MISSING,
    )


def _assistant_message(seq: int, event: Event) -> DurableEvent:
    text, thinking, calls = "", "", []
    for block in event.payload["content"]:
        match block["type"]:
            case "text":
                text += block["text"]
            case "thinking":
                thinking += block["thinking"]
            case "tool_call":
                view = view_of(block["view"])
                calls.append(ToolCallView(call_id=block["id"], name=block["name"], view=view))
    return MessageEvent(
        seq=seq,
        message_id=event.event_id,
        role="assistant",
        text=text,
        timestamp=event.timestamp,
        thinking=thinking or MISSING,
        tool_calls=calls or MISSING,
        error=event.payload.get("error_message", MISSING),
    )


def _tool_result(seq: int, event: Event) -> DurableEvent:
    return ToolResultEvent(
        seq=seq,
        call_id=event.payload["tool_call_id"],
        name=event.payload["tool_name"],
        view=view_of(event.payload["details"]["view"]),
        is_error=event.payload["is_error"],
    )


def _notice(seq: int, event: Event) -> DurableEvent:
    return NoticeEvent(seq=seq, severity="warn", text=event.payload["error"])


def _compacted(seq: int, event: Event) -> DurableEvent:
    text = f"From here the agent is given this summary in place of all above:\n\n{event.payload['summary']}"
    return NoticeEvent(seq=seq, severity="info", text=text)


def _restored(seq: int, event: Event) -> DurableEvent:
    name = event.payload.get("label") or event.payload["checkpoint_id"]
    text = f"The agent went back to checkpoint “{name}”, and forgot what followed. No file was put back."
    return NoticeEvent(seq=seq, severity="info", text=text)


_PROJECTIONS: dict[str, Callable[[int, Event], DurableEvent]] = {
    "USER_MESSAGE": _user_message,
    "AGENT_MESSAGE_END": _assistant_message,
    "TOOL_EXECUTION_END": _tool_result,
    "RUNTIME_ERROR": _notice,
    "COMPACTION_END": _compacted,
    "CHECKPOINT_RESTORED": _restored,
}


def view_of(stored: Any) -> ToolView:
    return ToolView.model_validate(stored)


def project(entry: Entry) -> DurableEvent | None:
    projection = _PROJECTIONS.get(entry.event.type)
    return projection(*entry) if projection else None


async def head(journal: Journal, session_id: str) -> int:
    if last := await journal.read(session_id, types=_PROJECTIONS, reverse=True, limit=1):
        return last[0].sequence
    inherited = 0
    async for entry in entries(journal, session_id, 0, _PROJECTIONS):
        inherited = entry.sequence
    return inherited


async def history(journal: Journal, session_id: str, after: int, through: int) -> list[DurableEvent]:
    return [event async for event in events(journal, session_id, after, through)]


async def events(journal: Journal, session_id: str, after: int, through: int) -> AsyncIterator[DurableEvent]:
    """The history, with only a page of it in memory at a time."""
    while found := await page(journal, session_id, after, through):
        for event in found:
            yield event
        after = found[-1].seq


async def page(journal: Journal, session_id: str, after: int, through: int) -> list[DurableEvent]:
    """The next part of the history, which is empty only at its end."""
    found = await _read(journal, session_id, after, _PROJECTIONS) if after < through else []
    return [_PROJECTIONS[event.type](seq, event) for seq, event in found if seq <= through]


async def entries(
    journal: Journal, session_id: str, after: int, types: Collection[str] | None = None
) -> AsyncIterator[Entry]:
    while found := await _read(journal, session_id, after, types):
        for entry in found:
            yield entry
        after = found[-1].sequence


async def _read(journal: Journal, session_id: str, after: int, types: Collection[str] | None) -> list[Entry]:
    """A page, so that memory is bounded and other sessions are served in between."""
    for thread, through in reversed([each async for each in stretches(journal, session_id, after)]):
        found = await journal.read(thread, after=after, types=types, limit=_PAGE, max_bytes=_PAGE_BYTES)
        if found := [entry for entry in found if entry.sequence <= through]:
            return found
    return []
