"""What a session's events look like in a chat."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import sessionwire_protocol as wire
from sessionwire_protocol import MISSING
from sessionwire_server.files import IMAGE_EXTENSIONS, FileStore
from sessionwire_server.journal import Entry
from sessionwire_server.sessions import projection, records
from sessionwire_server.surfaces.telegram.pieces import Piece, Styled
from sessionwire_server.text import shorten

ORIGIN = "telegram"
"""In the payload of a message that was typed in the chat, and so is not sent back to it."""
TYPES = (
    "USER_MESSAGE",
    "USER_FOLLOWUP_QUEUED",
    "AGENT_MESSAGE_END",
    "TOOL_EXECUTION_END",
    "RUNTIME_ERROR",
    "COMPACTION_END",
    "CHECKPOINT_RESTORED",
    "AGENT_TURN_COMPLETED",
)

_TITLE_LENGTH = 500
_DETAIL_LENGTH = 1400  # with the title, under a message's limit even if every character takes two units
_SIGNS = {"context": " ", "added": "+", "removed": "-"}
_ENDINGS = {"expired": "Nobody answered in time.", "interrupted": "The turn was interrupted."}


class Upload(NamedTuple):
    path: Path
    name: str
    is_image: bool


def answer(message: wire.MessageEvent) -> list[Piece]:
    text = Styled.markdown(message.text)
    for index, call in enumerate(() if message.tool_calls is MISSING else message.tool_calls):
        label = call.name if call.view.label is MISSING else call.view.label
        (text.add("\n") if index else text.paragraph()).add(f"⚙ {shorten(label)} ")
        text.add(shorten(" ".join(_lines(call.view.title))), "code")
    if message.error is not MISSING:
        text.paragraph().add(f"The agent failed: {message.error}", "italic")
    return text.pieces()


def others(entry: Entry, files: FileStore) -> list[Piece | Upload]:
    """The messages for any event but an answer."""
    event = entry.event
    if event.type in ("USER_MESSAGE", "USER_FOLLOWUP_QUEUED"):
        # Steering is shown as it is typed, and not again when the agent is given it.
        if event.payload.get("origin") == ORIGIN or "queued_event_ids" in event.payload:
            return []
        prompt = records.prompt_of(event)
        said = Styled().add("Sent from another client:", "italic").add("\n").add(prompt.text, "blockquote")
        sent = (_stored(files, file.url, file.name, file.is_image) for file in prompt.attachments)
        return [*said.pieces(), *filter(None, sent)]
    if event.type == "AGENT_TURN_COMPLETED":
        cancelled = event.payload["reason"] == "aborted" and event.actor_id != records.RUNTIME
        return [Piece("Cancelled.")] if cancelled else []
    match projection.project(entry):
        case wire.NoticeEvent(text=text):
            return [*Styled().add(text, "italic").pieces()]
        case wire.ToolResultEvent(view=view):
            return list(dict.fromkeys(filter(None, (_upload(files, block) for block in _blocks(view)))))
    return []


def question(request: wire.PermissionRequestEvent) -> Piece:
    text = Styled().add(shorten(request.permission.title, _TITLE_LENGTH).strip() or "May I?", "bold")
    detail = "" if request.view is MISSING else "\n".join(_lines(_blocks(request.view)))
    text.paragraph().add(shorten(detail, _DETAIL_LENGTH), "pre")
    if len(detail) > _DETAIL_LENGTH or len(request.permission.title) > _TITLE_LENGTH:
        text.paragraph().add("This is cut short. The console shows all of it.", "italic")
    return text.pieces()[0]


def outcome(intent: Entry | None, ending: dict[str, Any]) -> Piece:
    """What a question becomes once it has ended."""
    asked = intent.event.payload if intent else {}
    names = {option["optionId"]: option["name"] for option in asked.get("options", ())}
    chosen = names.get(ending.get("option_id"))
    end = f"Answered: {chosen}" if chosen else _ENDINGS.get(ending.get("reason", ""), "No longer needed.")
    return (
        Styled().add(shorten(asked.get("title", ""), _TITLE_LENGTH), "bold").paragraph().add(end).pieces()[0]
    )


def _blocks(view: wire.ToolView) -> Iterator[wire.ViewBlock]:
    for part in (view.title, view.summary, view.body):
        if part is not MISSING:
            yield from _flat(part)


def _flat(blocks: Iterable[wire.ViewBlock]) -> Iterator[wire.ViewBlock]:
    for block in blocks:
        yield block
        if isinstance(block, wire.ViewBlockSection):
            yield from _flat(block.content)
        elif isinstance(block, wire.ViewBlockList):
            yield from _flat(block.items)


def _lines(blocks: Iterable[wire.ViewBlock]) -> Iterator[str]:
    for block in blocks:
        match block:
            case (
                wire.ViewBlockText()
                | wire.ViewBlockMarkdown()
                | wire.ViewBlockCode()
                | wire.ViewBlockNotice()
            ):
                yield block.text
            case wire.ViewBlockSpans():
                yield "".join(span.text for span in block.spans)
            case wire.ViewBlockDiff():
                yield block.path
                yield from (_SIGNS[line.kind] + line.text for hunk in block.hunks for line in hunk.lines)
            case wire.ViewBlockFile():
                yield block.path
            case wire.ViewBlockKv():
                yield from (f"{key}: {value}" for key, value in block.pairs)
            case wire.ViewBlockLink():
                yield block.href
            case wire.ViewBlockSection():
                yield block.label
            case wire.ViewBlockAttachment():
                yield block.name


def _upload(files: FileStore, block: wire.ViewBlock) -> Upload | None:
    if isinstance(block, wire.ViewBlockAttachment):
        return _stored(files, block.url, block.name, block.is_image)
    if isinstance(block, wire.ViewBlockImage):
        extension = IMAGE_EXTENSIONS[block.mime_type]
        path = files.image(f"{block.sha256}.{extension}")
        return Upload(path, f"image.{extension}", True) if path else None
    return None


def _stored(files: FileStore, url: str, name: str, is_image: bool) -> Upload | None:
    """Only what is in the server's own store is sent, whatever address a view gives."""
    match url.split("/"):
        case ["", "attachment", session_id, file_id] if path := files.attachment(session_id, file_id):
            return Upload(path, name, is_image)
    return None
