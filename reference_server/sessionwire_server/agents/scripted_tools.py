"""The scripted agent's tools. They only pretend, and between them show every kind of view block."""

import asyncio
import struct
import zlib
from functools import partial
from typing import Any

from sessionwire_protocol import ToolView, ViewBlock
from sessionwire_server.agents.base import Choice, ToolCall, ToolContext, ToolResult

SUBAGENT_TOOL = "subagent"
TASK = "Look into this, and report back."
_PAUSE_SECONDS = 0.04
_PICTURE_SIDE = 64
_CHOICES = (
    Choice("allow", "Allow", "allow_once"),
    Choice("always", "Always allow", "allow_always"),
    Choice("reject", "Reject", "reject_once"),
)
_HUNK = {
    "oldStart": 1,
    "oldLines": 2,
    "newStart": 1,
    "newLines": 2,
    "lines": [
        {"kind": "context", "text": "def greet():", "oldLine": 1, "newLine": 1},
        {"kind": "removed", "text": '    return "helo"', "oldLine": 2},
        {"kind": "added", "text": '    return "hello"', "newLine": 2, "emphasis": [{"start": 12, "end": 17}]},
    ],
}


def showcase() -> list[ToolCall]:
    return [
        ToolCall(name="read", view=_view("Read", "file"), run=_read, read_only=True),
        ToolCall(name="edit", view=_view("Edit", "edit"), run=_edit),
        ToolCall(name="bash", view=_view("Run", "terminal"), run=_fail, read_only=True),
    ]


def picture() -> list[ToolCall]:
    return [ToolCall(name="draw", view=_view("Draw", "file"), run=_draw, read_only=True)]


def delegate(task: str = TASK) -> list[ToolCall]:
    run = partial(_delegate, task)
    return [ToolCall(name=SUBAGENT_TOOL, view=_view("Delegate", "robot"), run=run, read_only=True)]


def guarded() -> list[ToolCall]:
    view = _view("Edit", "edit", {"kind": "diff", "path": "greet.py", "hunks": [_HUNK]})
    return [ToolCall(name="edit", view=view, run=_ask_first, read_only=True)]


async def _read(tool: ToolContext) -> ToolResult:
    for progress in ("Opening", "Reading"):
        tool.update(_view("Read", "file", _text(progress)))
        await asyncio.sleep(_PAUSE_SECONDS)
    source = 'def greet():\n    return "helo"\n'
    notes = [_text("One function"), {"kind": "markdown", "text": "One **typo**"}]
    view = _view(
        "Read",
        "file",
        {"kind": "file", "path": "greet.py", "range": (1, None)},
        {"kind": "code", "lang": "python", "text": source, "startLine": 1},
        {"kind": "kv", "pairs": [("lines", "2"), ("encoding", "UTF-8")]},
        {"kind": "section", "label": "Notes", "content": [{"kind": "list", "items": notes, "ordered": True}]},
        {"kind": "link", "href": "https://example.com/style", "label": "Style guide"},
    )
    return ToolResult(view, output=source)


async def _edit(tool: ToolContext) -> ToolResult:
    tool.update(_view("Edit", "edit", _text("Editing")))
    counts = [{"text": "+1", "tone": "added", "strong": True}, {"text": " -1", "tone": "removed"}]
    view = _view(
        "Edit",
        "edit",
        {"kind": "spans", "spans": counts},
        {"kind": "diff", "path": "greet.py", "hunks": [_HUNK]},
        {"kind": "notice", "severity": "info", "text": "This is a demonstration: no file was changed."},
        await tool.attachment("greet.txt", b'def greet():\n    return "hello"\n', "text/plain"),
        await _gradient(tool),
    )
    return ToolResult(view, output="Replaced one line.", changes={"greet.py": "modify"})


async def _ask_first(tool: ToolContext) -> ToolResult:
    choice = await tool.ask("Fix the typo in greet.py", _CHOICES)
    if choice is None or not choice.allows:
        raise PermissionError("permission was not given")
    said = f"Permission was given: {choice.name}."
    return ToolResult(_view("Edit", "edit", _text(said)), output=said)


async def _fail(tool: ToolContext) -> ToolResult:
    raise RuntimeError("the command exited with status 1")


async def _draw(tool: ToolContext) -> ToolResult:
    return ToolResult(_view("Draw", "file", await _gradient(tool)), output="Drew a gradient.")


async def _delegate(task: str, tool: ToolContext) -> ToolResult:
    answer = await tool.subagent(task)
    tool.update(_view("Delegate", "robot", _text("Reading the report")))
    await asyncio.sleep(_PAUSE_SECONDS)
    return ToolResult(_view("Delegate", "robot", {"kind": "markdown", "text": answer}), output=answer)


def _view(label: str, icon: str, *body: object) -> ToolView:
    view = {"title": [_text("demonstration")], "label": label, "icon": icon}
    return ToolView.model_validate({**view, "body": list(body)} if body else view)


def _text(text: str) -> dict[str, Any]:
    return {"kind": "text", "text": text}


async def _gradient(tool: ToolContext) -> ViewBlock:
    side = _PICTURE_SIDE
    rows = (b"\0" + b"".join(bytes((4 * x, 4 * y, 160)) for x in range(side)) for y in range(side))
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(b"".join(rows)),
        b"IEND",
    )
    png = b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )
    return await tool.image(png, "image/png", width=side, height=side, alt="A colour gradient")
