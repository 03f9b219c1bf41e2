"""What a thread's session has said and done, read off the journal. It can be dropped and read again."""

import asyncio
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import sessionwire_protocol as wire
from sessionwire_server.journal import Entry, Event, Journal
from sessionwire_server.review import limits
from sessionwire_server.sessions import projection
from sessionwire_server.sessions.records import RUNTIME
from sessionwire_server.sessions.recovery import INTERRUPTED

TOO_MANY_TOOLS = f"The thread has reached its limit of {limits.MAX_TOOLS} tool calls."
TYPES = (
    "USER_MESSAGE",
    "USER_INTERRUPT",
    "AGENT_MESSAGE_END",
    "TOOL_EXECUTION_END",
    "FILE_MUTATION_APPLIED",
    "RUNTIME_ERROR",
    "AGENT_TURN_COMPLETED",
)
_MAX_LOCATIONS = 8


@dataclass
class Turn:
    """One run of the session, which may have been begun elsewhere."""

    id: str
    submission_id: str | None = None
    revision: int | None = None
    outcome: Literal["completed", "failed", "interrupted"] | None = None
    error: str | None = None
    cancelled: bool = False
    answers: list[str] = field(default_factory=list)
    """The ids of the agent's messages."""


@dataclass
class Said:
    sequence: int
    at: int
    id: str
    role: Literal["user", "agent"]
    text: str
    turn: Turn


class Transcript:
    """Of text it holds no more than a thread may show, however long the session is."""

    def __init__(self, journal: Journal, thread_id: str, session_id: str) -> None:
        self.after = 0
        self.turns: dict[str, Turn] = {}
        """Those of the thread's submissions."""
        self.answers: list[Said] = []
        self.others: deque[Said] = deque()
        """The latest messages that no submission made."""
        self.tools: dict[str, wire.ReviewTool] = {}
        self.diagnostics = Diagnostics()
        self._complete: set[str] = set()
        self._journal = journal
        self._thread_id = thread_id
        self._session_id = session_id
        self._turn = Turn("")
        self._answer_bytes = self._other_bytes = 0
        self._reading = asyncio.Lock()

    async def catch_up(self) -> None:
        async with self._reading:
            async for entry in projection.entries(self._journal, self._session_id, self.after, TYPES):
                self._take(entry)
                self.after = entry.sequence

    async def complete_text(self, message_id: str) -> str | None:
        """That of any message in the session, however old, unless its turn did not complete."""
        entry = await self._journal.get(message_id) if message_id in self._complete else None
        message = projection.project(entry) if entry else None
        return message.text if isinstance(message, wire.MessageEvent) else None

    def _take(self, entry: Entry) -> None:
        event, turn = entry.event, self._turn
        match projection.project(entry):
            case wire.MessageEvent(role="user") as message:
                self._user_said(message, event.payload)
            case wire.MessageEvent() as message:
                self._agent_said(message)
            case wire.ToolResultEvent() as result if tool := self._open_tool(result.call_id):
                tool.status = "failed" if result.is_error else "completed"
                tool.title = _title(result.view) or tool.title
                tool.output = "".join(part.get("text", "") for part in event.payload["result"])[:8192]
                for block in _blocks(result.view):
                    if isinstance(block, wire.ViewBlockFile | wire.ViewBlockDiff):
                        _locate(tool, block.path)
            case wire.NoticeEvent() as notice if turn.submission_id and turn.outcome is None:
                self.diagnostics.add(diagnostic(event.timestamp, "warning", "A warning", notice.text))
        match event.type:
            case "FILE_MUTATION_APPLIED" if tool := self.tools.get(event.payload.get("tool_call_id", "")):
                _locate(tool, event.payload["path"])
            case "USER_INTERRUPT":
                turn.cancelled = True
                self._cancel_tools()
            case "AGENT_TURN_COMPLETED" if turn.outcome is None:
                self._end(event)

    def _user_said(self, message: wire.MessageEvent, payload: Mapping[str, Any]) -> None:
        self._complete.add(message.message_id)
        match payload:
            case {"review": {"thread_id": self._thread_id, "submission_id": id, "revision": revision}}:
                self._turn = self.turns[message.message_id] = Turn(message.message_id, id, revision)
                return
            case {"queued_event_ids": _}:  # steering
                pass
            case _:
                self._turn = Turn(message.message_id)
        self._add_other(self._said(message, limits.MAX_TEXT_BYTES))

    def _agent_said(self, message: wire.MessageEvent) -> None:
        turn = self._turn
        turn.answers.append(message.message_id)
        if turn.submission_id is None:
            if message.text:
                self._add_other(self._said(message, limits.MAX_TEXT_BYTES))
            return
        if message.text:
            room = min(limits.MAX_TEXT_BYTES, limits.MAX_TRANSCRIPT_BYTES - self._answer_bytes)
            self.answers.append(self._said(message, room))
            self._answer_bytes += limits.size(self.answers[-1].text)
        for call in () if message.tool_calls is wire.MISSING else message.tool_calls:
            if len(self.tools) >= limits.MAX_TOOLS:
                turn.error = TOO_MANY_TOOLS
                break
            self.tools[call.call_id] = wire.ReviewTool(
                id=call.call_id,
                turn_id=turn.submission_id,
                title=_title(call.view) or "Agent tool",
                kind=call.name[:256] or "other",
                status="cancelled" if turn.cancelled else "in_progress",
                output="",
                locations=[],
            )

    def _end(self, event: Event) -> None:
        turn = self._turn
        self._cancel_tools()
        if event.actor_id == RUNTIME:
            turn.outcome, turn.error = "interrupted", INTERRUPTED
            for tool in self.tools.values():  # recovery gives each open call this result
                if tool.turn_id == turn.submission_id and (tool.status, tool.output) == (
                    "failed",
                    "interrupted",
                ):
                    tool.status = "cancelled"
        elif event.payload.get("reason") == "stop" and not turn.error:
            turn.outcome = "completed"
            self._complete.update(turn.answers)
        else:
            turn.outcome = "failed"
            turn.error = turn.error or event.payload.get("error_message")
            if turn.error and turn.submission_id:
                self.diagnostics.add(diagnostic(event.timestamp, "error", "The turn failed", turn.error))

    def _said(self, message: wire.MessageEvent, max_bytes: int) -> Said:
        role: Literal["user", "agent"] = "user" if message.role == "user" else "agent"
        text = limits.cut(message.text, max_bytes)
        return Said(message.seq, int(message.timestamp), message.message_id, role, text, self._turn)

    def _add_other(self, said: Said) -> None:
        self.others.append(said)
        self._other_bytes += limits.size(said.text)
        while len(self.others) > limits.MAX_MESSAGES or self._other_bytes > limits.MAX_TRANSCRIPT_BYTES:
            self._other_bytes -= limits.size(self.others.popleft().text)

    def _open_tool(self, call_id: str) -> wire.ReviewTool | None:
        tool = self.tools.get(call_id)
        return tool if tool and tool.status == "in_progress" else None

    def _cancel_tools(self) -> None:
        for tool in self.tools.values():
            if tool.status == "in_progress":
                tool.status = "cancelled"


class Diagnostics:
    """It starts afresh when it is full."""

    def __init__(self) -> None:
        self.entries: list[wire.ReviewDiagnostic] = []
        self._bytes = 0

    def add(self, entry: wire.ReviewDiagnostic) -> None:
        line = limits.size(entry) + 1
        if self._bytes + line > limits.MAX_DIAGNOSTICS_BYTES:
            self.entries, self._bytes = [], 0
        self.entries.append(entry)
        self._bytes += line


def diagnostic(at: int, severity: str, title: str, text: str) -> wire.ReviewDiagnostic:
    return wire.ReviewDiagnostic(at=at, severity=severity, title=title, text=text[:16_384], source="protocol")


def _blocks(view: wire.ToolView) -> Iterator[wire.ViewBlock]:
    yield from view.title
    yield from () if view.body is wire.MISSING else view.body


def _title(view: wire.ToolView) -> str:
    words = [] if view.label is wire.MISSING else [view.label]
    for block in view.title:
        if isinstance(block, wire.ViewBlockText):
            words.append(block.text)
        elif isinstance(block, wire.ViewBlockFile):
            words.append(block.path)
    return " ".join(words)[:256]


def _locate(tool: wire.ReviewTool, path: str) -> None:
    location = wire.ReviewLocation(path=path[:512])
    if location not in tool.locations and len(tool.locations) < _MAX_LOCATIONS:
        tool.locations.append(location)
