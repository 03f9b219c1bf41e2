"""What a session's journal events add up to, as a receipt would tell it. Prompts and arguments stay out."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

from pydantic import TypeAdapter

import sessionwire_protocol as wire
from sessionwire_server.journal import Event

_MAX_COMMANDS, _MAX_FILES, _MAX_TOOL_NAME = 200, 1000, 160
_PATH: TypeAdapter[str] = TypeAdapter(wire.ReceiptPath)
_NOT_IN_A_NAME = re.compile(r"[^a-zA-Z0-9_.:/-]")

TYPES = (
    *("USER_MESSAGE", "AGENT_MESSAGE_END", "AGENT_TURN_COMPLETED"),
    *("TOOL_EXECUTION_START", "TOOL_EXECUTION_END", "FILE_MUTATION_APPLIED"),
    *("INTENT_TOOL_CALL", "USER_APPROVAL", "USER_REJECTION"),
)
"""The events that change a tally."""


@dataclass
class Tally:
    through: int = 0
    """The sequence of the last event that it counts."""
    last_activity: int = 0
    status: str = "idle"
    tool: str | None = None
    asking: dict[str, str] = field(default_factory=dict)
    """The tool of each request for permission that is pending."""
    tokens_in: int = 0
    tokens_out: int = 0
    cost: float = 0.0
    commands: list[dict[str, Any]] = field(default_factory=list)
    written: list[str] = field(default_factory=list)

    def add(self, sequence: int, event: Event, cwd: str, root: Path) -> None:
        self.through, self.last_activity, payload = sequence, event.timestamp, event.payload
        match event.type:
            case "USER_MESSAGE":
                self.status, self.tool = "busy", None
            case "AGENT_MESSAGE_END":
                usage = payload.get("usage", {})
                self.tokens_in += max(int(usage.get("input", 0)), 0)
                self.tokens_out += max(int(usage.get("output", 0)), 0)
                self.cost += max(usage.get("cost", 0), 0)
            case "TOOL_EXECUTION_START":
                self.status, self.tool = "tool_start", _tool(payload)
            case "TOOL_EXECUTION_END":
                self.status, self.tool = "tool_end", _tool(payload)
                code, took = int(bool(payload.get("is_error"))), max(payload.get("duration_ms", 0), 0)
                self.commands.append({"name": self.tool, "exit_code": code, "duration_ms": took})
                del self.commands[:-_MAX_COMMANDS]
            case "FILE_MUTATION_APPLIED":
                if (path := _within(root, PurePath(cwd, payload["path"]))) and path not in self.written:
                    self.written = [*self.written, path][-_MAX_FILES:]
            case "INTENT_TOOL_CALL" if payload.get("requires_approval"):
                self.asking[event.event_id] = _tool(payload)
            case "USER_APPROVAL" | "USER_REJECTION":
                self.asking.pop(payload["intent_event_id"], None)
            case "AGENT_TURN_COMPLETED":
                self.status, self.tool, self.asking = "idle", None, {}

    def state(self) -> dict[str, str]:
        """A session that waits for a person is `waiting`, whatever its other tools are doing."""
        if self.asking:
            return {"status": "waiting", "tool": next(iter(self.asking.values()))}
        return {"status": self.status} | ({"tool": self.tool} if self.tool else {})


def _tool(payload: Mapping[str, Any]) -> str:
    return _NOT_IN_A_NAME.sub("_", payload["tool_name"][:_MAX_TOOL_NAME]) or "tool"


def _within(root: Path, path: PurePath) -> str | None:
    """The path from the root, unless a receipt cannot name it."""
    try:
        return _PATH.validate_python(PurePath(os.path.normpath(path)).relative_to(root).as_posix())
    except ValueError:
        return None
