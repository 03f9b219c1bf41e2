"""ACP content, as view blocks."""

import asyncio
import base64
import json
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from io import BytesIO
from typing import Any, cast

import imagesize  # type: ignore[import-untyped]
from acp import schema

import sessionwire_protocol as wire
from sessionwire_protocol import ImageType, ViewBlock
from sessionwire_server.agents.base import ToolContext
from sessionwire_server.files import IMAGE_EXTENSIONS
from sessionwire_server.text import shorten

MAX_BLOCK_CHARACTERS = 200_000
MAX_DIFF_LINES = 5000
_CONTEXT_LINES = 3
_MARKS = {"pending": "☐", "in_progress": "▶", "completed": "☑"}


async def blocks(content: object, tool: ToolContext) -> list[ViewBlock]:
    """One item of a tool call's content."""
    match content:
        case schema.ContentToolCallContent():
            return await blocks(content.content, tool)
        case schema.FileEditToolCallContent():
            return await asyncio.to_thread(_diff, content)
        case schema.TextContentBlock(text=text):
            fenced = text.lstrip().startswith("```")
            return [wire.ViewBlockMarkdown(text=_cut(text)) if fenced else code(text)] if text else []
        case schema.ImageContentBlock() | schema.AudioContentBlock():
            return [await _file(content.type, content.data, content.mime_type, tool)]
        case schema.ResourceContentBlock(uri=uri) if uri.startswith(("http://", "https://")):
            return [wire.ViewBlockLink(href=uri, label=content.title or content.name)]
        case schema.ResourceContentBlock(uri=uri):
            return [wire.ViewBlockFile(path=uri.removeprefix("file://"))]
        case schema.EmbeddedResourceContentBlock(resource=schema.TextResourceContents() as resource):
            return [wire.ViewBlockFile(path=resource.uri.removeprefix("file://")), code(resource.text)]
        case schema.EmbeddedResourceContentBlock(resource=schema.BlobResourceContents() as blob):
            return [await _file(blob.uri, blob.blob, blob.mime_type or "application/octet-stream", tool)]
    return []


def code(value: Any) -> ViewBlock:
    if isinstance(value, str):
        return wire.ViewBlockCode(lang="text", text=_cut(value))
    return wire.ViewBlockCode(lang="json", text=_cut(json.dumps(value, indent=2, ensure_ascii=False)))


def plan(entries: Sequence[schema.PlanEntry]) -> wire.ToolView:
    items: list[ViewBlock] = [
        wire.ViewBlockSpans(
            spans=[
                wire.Span(text=f"{_MARKS[entry.status]} "),
                wire.Span(
                    text=entry.content,
                    strike=entry.status == "completed",
                    strong=entry.status == "in_progress",
                ),
            ]
        )
        for entry in entries
    ]
    done = sum(entry.status == "completed" for entry in entries)
    title: list[ViewBlock] = [wire.ViewBlockText(text=f"{done} of {len(entries)} done")]
    return wire.ToolView(title=title, label="Plan", icon="checklist", body=[wire.ViewBlockList(items=items)])


def _cut(text: str) -> str:
    return shorten(text, MAX_BLOCK_CHARACTERS)


async def _file(name: str, data: str, mime_type: str, tool: ToolContext) -> ViewBlock:
    try:
        content = base64.b64decode(data)
    except ValueError:
        return wire.ViewBlockNotice(severity="warn", text=f"The agent's {shorten(name)} is not valid base64.")
    width, height = imagesize.get(BytesIO(content)) if mime_type in IMAGE_EXTENSIONS else (0, 0)
    if width > 0 and height > 0:
        kind = cast(ImageType, mime_type)
        return await tool.image(content, kind, width=width, height=height, alt="A picture from the agent")
    return await tool.attachment(name, content, mime_type)


def _diff(edit: schema.FileEditToolCallContent) -> list[ViewBlock]:
    old, new = _lines(edit.old_text or ""), _lines(edit.new_text)
    hunks, room = [], MAX_DIFF_LINES
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES):
        lines = list(_changed(group, old, new))[:room]
        _, old_start, _, new_start, _ = group[0]
        old_lines = sum(line.kind != "added" for line in lines)
        new_lines = sum(line.kind != "removed" for line in lines)
        hunks.append(
            wire.DiffHunk(
                old_start=old_start + bool(old_lines),
                old_lines=old_lines,
                new_start=new_start + bool(new_lines),
                new_lines=new_lines,
                lines=lines,
            )
        )
        if not (room := room - len(lines)):
            cut = wire.ViewBlockNotice(
                severity="info", text=f"Only the first {MAX_DIFF_LINES} lines are shown."
            )
            return [wire.ViewBlockDiff(path=edit.path, hunks=hunks), cut]
    return [wire.ViewBlockDiff(path=edit.path, hunks=hunks)]


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _changed(
    group: Sequence[tuple[str, int, int, int, int]], old: Sequence[str], new: Sequence[str]
) -> Iterator[wire.DiffLine]:
    def shown(line: str) -> str:
        return _cut(line.removesuffix("\r"))

    for change, old_from, old_to, new_from, new_to in group:
        if change == "equal":
            for before, after in zip(range(old_from, old_to), range(new_from, new_to), strict=True):
                yield wire.DiffLine(
                    kind="context", text=shown(old[before]), old_line=before + 1, new_line=after + 1
                )
            continue
        for before in range(old_from, old_to):
            yield wire.DiffLine(kind="removed", text=shown(old[before]), old_line=before + 1)
        for after in range(new_from, new_to):
            yield wire.DiffLine(kind="added", text=shown(new[after]), new_line=after + 1)
