"""Keeping a session that is held elsewhere in step with it, and its listeners with it."""

import asyncio
import time
from collections.abc import Sequence
from typing import cast

import sessionwire_protocol as wire
from sessionwire_protocol import MISSING, DurableEvent, SessionStatus, StreamEvent
from sessionwire_server.journal import SessionRow
from sessionwire_server.sessions import Session


def read_event(text: str) -> StreamEvent:
    return cast(StreamEvent, wire.parse_event(text))


class Mirror:
    """It folds the holder's frames into the snapshot that the holder would give."""

    def __init__(self, session: Session) -> None:
        self.calls: dict[str, tuple[wire.ToolCallEvent, wire.ToolEndEvent | None]] = {}
        self.moved = asyncio.Event()
        """Set when the row changes. Whoever waits for it clears it first."""
        self._session = session
        self._start: wire.MessageStartEvent | None = None
        self._thinking: list[str] = []
        self._text: list[str] = []
        self._began = time.monotonic()

    @property
    def elapsed_ms(self) -> int:
        return round((time.monotonic() - self._began) * 1000)

    def snapshot(self) -> list[StreamEvent]:
        if self._start is None:
            return []
        events: list[StreamEvent] = [self._start]
        message_id = self._start.message_id
        if self._thinking:
            events.append(wire.ThinkingDeltaEvent(message_id=message_id, delta="".join(self._thinking)))
        if self._text:
            events.append(wire.TextDeltaEvent(message_id=message_id, delta="".join(self._text)))
        return events + [event for call in self.calls.values() for event in call if event]

    def show(self, event: StreamEvent) -> None:
        """Pass on one of the holder's frames."""
        session = self._session
        if isinstance(event, wire.SessionStateEvent):
            self.note([event])
            self._show_state(event.status)  # this node's own, which has what it knows of git
        elif isinstance(event, wire.ReplayEvent):
            self._show_durable(cast(DurableEvent, event.events[0]), *event.events[1:])
        else:
            self.note([event])
            session.feed.publish(event)

    def jump(
        self,
        row: SessionRow,
        missed: Sequence[DurableEvent],
        head: int,
        status: SessionStatus,
        snapshot: Sequence[StreamEvent] = (),
    ) -> None:
        """Go straight to where the session stands now, as for a client that fell behind."""
        session, before = self._session, self._session.row
        for event in missed:
            start = self._start
            if start and isinstance(event, wire.MessageEvent) and event.role == "assistant":
                if event.seq > session.head:
                    session.feed.publish(start)  # afresh, since some of its deltas never came
                    self._show_durable(event, wire.MessageRetireEvent(message_id=start.message_id))
                    self.forget()
            else:
                self._show_durable(event)
        session.head = max(session.head, head)
        self.set_row(row)
        if before.open_run and row.open_run not in (None, before.open_run) and session.status != "idle":
            self._show_state("idle")  # which makes clients drop what is left of the run before
        self.forget()
        self.note(snapshot)
        for each in self.snapshot():
            session.feed.publish(each)
        if status != session.status or row != before:
            self._show_state(status)

    def set_row(self, row: SessionRow) -> None:
        session = self._session
        moved, session.row = row.cwd != session.row.cwd, row
        self.moved.set()
        if moved:
            session.git = None
            session.refresh_git()

    def forget(self) -> None:
        self._start, self._thinking, self._text, self.calls = None, [], [], {}

    def note(self, events: Sequence[StreamEvent]) -> None:
        """Take account of events without passing them on."""
        for event in events:
            match event:
                case wire.TextDeltaEvent():
                    self._text.append(event.delta)
                case wire.ThinkingDeltaEvent():
                    self._thinking.append(event.delta)
                case wire.MessageStartEvent():
                    self.forget()
                    self._start = event
                case wire.ToolCallEvent():
                    self.calls[event.call_id] = event, None
                case wire.ToolUpdateEvent() | wire.ToolEndEvent() if event.call_id in self.calls:
                    call = self.calls[event.call_id][0].model_copy(update={"view": event.view})
                    self.calls[event.call_id] = call, event if isinstance(event, wire.ToolEndEvent) else None
                case wire.MessageRetireEvent() | wire.ToolResultEvent():
                    if isinstance(event, wire.ToolResultEvent):
                        self.calls.pop(event.call_id, None)
                    self._thinking, self._text = [], []
                    self._start = self._start if self.calls else None
                case wire.SessionStateEvent() if event.turn_elapsed_ms is not MISSING:
                    self._began = time.monotonic() - event.turn_elapsed_ms / 1000
                case wire.PickerInvalidateEvent():
                    self._session.host.workspace.files_changed(self._session.row.cwd)

    def _show_durable(self, event: DurableEvent, *after: StreamEvent) -> None:
        session = self._session
        self.note([event, *after])
        if event.seq > session.head:
            session.head = event.seq
            session.feed.publish(wire.ReplayEvent(events=[event, *after]), event)

    def _show_state(self, status: SessionStatus) -> None:
        session = self._session
        was, session.status = session.status, status
        if status == "idle":
            self.forget()
        if session.row.parent_id is None:
            session.feed.publish(session.state())
            if status == "idle" != was:
                session.refresh_git()
