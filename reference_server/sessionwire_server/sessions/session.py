"""One session. It belongs to no socket: its run goes on whether or not anyone is listening."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from io import BytesIO
from typing import TYPE_CHECKING, Any

from sessionwire_protocol import (
    DurableEvent,
    PickerInvalidateEvent,
    ReplayEvent,
    SessionActivityEvent,
    SessionReadEvent,
    SessionStateEvent,
    SessionStatus,
    StreamEvent,
    ToolCallEvent,
)
from sessionwire_server.agents import Attachment, Prompt
from sessionwire_server.errors import Busy, Draining, Refusal, StoreError
from sessionwire_server.files import NewFile
from sessionwire_server.journal import Entry, Event, SessionRow, now_ms
from sessionwire_server.sessions import projection, records, recovery, steering
from sessionwire_server.sessions.feed import Feed
from sessionwire_server.sessions.holder import on_holder
from sessionwire_server.sessions.models import choose_model
from sessionwire_server.sessions.run import Run
from sessionwire_server.sessions.state import state_of
from sessionwire_server.text import trim
from sessionwire_server.workspace import GitStatus

if TYPE_CHECKING:
    from sessionwire_server.cluster import Seat
    from sessionwire_server.sessions.registry import Sessions

_LEVEL_LENGTH = 120


class Session:
    """Every change takes `lock`, is written to the journal, and only then shows anywhere else.

    On a node that does not hold the session it is a mirror, which has no `run` and no `queue`.
    """

    def __init__(self, host: "Sessions", row: SessionRow, head: int = 0) -> None:
        self.id = row.id
        self.host = host
        self.row = row
        self.head = head
        """The `seq` of the last durable event that was published."""
        self.status: SessionStatus = "idle"
        self.run: Run | None = None
        self.called_by: tuple[Session, str] | None = None
        """For a subagent, at any depth: the session that clients attach to, and its call that waits."""
        self.queue: list[Event] = []
        self.feed = Feed()
        self.seat: Seat | None = None
        """Its place in the cluster, if the server is in one."""
        self.lock = asyncio.Lock()
        self.git: GitStatus | None = None

    # Reading.

    @property
    def is_mirror(self) -> bool:
        return self.seat is not None and not self.seat.stream.held

    @property
    def is_heard(self) -> bool:
        """Whether a client listens, on any node."""
        return self.seat.is_heard if self.seat else self.feed.has_listeners

    async def history(self, after: int, through: int) -> list[DurableEvent]:
        return await projection.history(self.host.journal, self.id, after, through)

    def snapshot(self) -> list[StreamEvent]:
        """What a client needs on top of the history up to `head`: the run in flight, and then the state."""
        live = self.run.live if self.run else self.seat and self.seat.stream.mirror
        return [*(live.snapshot() if live else ()), self.state()]

    def has_open_call(self, call_id: str) -> bool:
        return any(isinstance(each, ToolCallEvent) and each.call_id == call_id for each in self.snapshot())

    def state(self) -> SessionStateEvent:
        clock = self.run or (self.seat and self.seat.stream.mirror)
        model = self.host.agent.info.model(self.row.model)
        return state_of(self.row, model, self.git, self.status, clock.elapsed_ms if clock else None)

    # What clients ask for.

    @on_holder
    async def send(
        self, /, text: str, upload_ids: Sequence[str] = (), *, event_id: str | None = None, **about: Any
    ) -> None:
        """Start a run or steer the one in flight. Listeners hear nothing until the caller next waits.

        The store refuses an `event_id` that it has already. `about` is added to the payload in the journal.
        """
        async with self.lock:
            stopping = self.run if self.run and self.run.stopped_by else None
            if stopping is None:
                return await self._accept(trim(text), upload_ids, event_id, about)
        await stopping.ended()  # this message is for the next run
        return await self.send(text, upload_ids, event_id=event_id, **about)

    @on_holder
    async def begin(
        self, /, prompt: Prompt, message_id: str | None = None, files: Sequence[NewFile] = (), **about: Any
    ) -> Event:
        """Start a run, never steer one, and return its user message. Raises `Busy` if one is in flight.

        A `message_id` is begun only once. `about` is added to the message's payload in the journal.
        """
        async with self.lock:
            if message_id and (begun := await self.host.journal.get(message_id)):
                return begun.event
            if self.run:
                raise Busy(self.run.message.event_id)
            self._check_ready()
            saved = [
                await asyncio.to_thread(self.host.files.save, self.id, name, mime_type, BytesIO(content))
                for name, mime_type, content in files
            ]
            payload = records.prompt_payload(replace(prompt, attachments=[*prompt.attachments, *saved]))
            message = records.by_user(self.id, "USER_MESSAGE", **payload, **about)
            return (await self.start(replace(message, event_id=message_id or message.event_id))).message

    async def run_ended(self, message: Event) -> None:
        """Wait until the run that this message began is over. The journal says how it ended."""
        if self.run and self.run.message.event_id == message.event_id:
            await self.run.ended()
        if self.seat:
            await self.seat.run_closed(message.event_id)

    @on_holder
    async def cancel(self) -> list[str]:
        async with self.lock:
            run = self.run
            if run is None:
                raise Refusal("nothing to cancel")
            interrupt = records.caused(run.message, records.USER, "USER_INTERRUPT", reason="cancel")
            try:
                restored = await self._empty_queue("cancel", interrupt)
            except StoreError:
                run.stop("shutdown")  # a full disk is no reason to let an agent go on
                raise
            run.stop("user")
        await run.ended()
        return restored

    @on_holder
    async def dequeue(self) -> list[str]:
        async with self.lock:
            return await self._empty_queue("dequeue") if self.queue else []

    @on_holder
    async def set_cwd(self, path: str) -> None:
        async with self._changing_settings():
            cwd = self.host.workspace.directory(path, self.row.cwd)
            change = {"key": "cwd", "old_value": self.row.cwd, "new_value": cwd}
            await self.write([records.by_user(self.id, "USER_CONFIG_CHANGE", **change)], cwd=cwd)
            self.git = None
        self.host.workspace.files_changed(cwd)
        self.feed.publish(PickerInvalidateEvent(scope="all", cwd=cwd))
        self.refresh_git()

    @on_holder
    async def set_model(self, query: str) -> None:
        async with self._changing_settings():
            model = choose_model(self.host.agent.info, query)
            await self.write([records.model_changed(self.row, model.id)], model=model.id)

    @on_holder
    async def set_thinking(self, level: str) -> None:
        async with self._changing_settings():
            if len(level) > _LEVEL_LENGTH:
                raise Refusal(f"a thinking level has at most {_LEVEL_LENGTH} characters")
            change = {"level": level, "previous_level": self.row.thinking}
            await self.write([records.by_user(self.id, "THINKING_LEVEL_CHANGED", **change)], thinking=level)

    async def mark_read(self) -> None:
        if self.seat is None:
            await self._mark_read()
        elif self.row.unread:
            await self.seat.briefly(self._mark_read())

    @on_holder
    async def _mark_read(self) -> None:
        async with self.lock:
            if self.run is None:
                with suppress(StoreError):  # a run that a full disk broke off
                    await self.close_interrupted()
            if self.row.unread:
                with suppress(StoreError):  # a session can still be read when the disk is full
                    await self.write([], unread=False)
                    self.host.broadcasts.publish(SessionReadEvent(session_id=self.id))

    def refresh_git(self) -> None:
        if self.is_heard and self.row.parent_id is None:
            self.host.spawn(self._refresh_git(self.row.cwd))

    # What a run needs.

    async def write(self, events: Sequence[Event], *, asked: bool = True, **changes: Any) -> list[Entry]:
        """Store events, and the changes that they make to the row. The caller holds `lock`.

        What is not `asked` for does not count as carrying out the operation in progress.
        """
        old, new = self.row, replace(self.row, **changes)
        metrics = self.host.metrics
        with metrics.append_seconds.time(), metrics.append_failures.count_exceptions(StoreError):
            row = new if changes else None
            entries = await (
                self.seat.append(events, row, asked=asked)
                if self.seat
                else self.host.journal.append(events, row)
            )
        self.row = new
        listing_changed = (old.title, old.cwd, old.settled_at) != (new.title, new.cwd, new.settled_at)
        if listing_changed and new.title is not None and new.parent_id is None:
            self.host.catalogue_changed()
        return entries

    def publish(self, entries: Sequence[Entry], *after: StreamEvent) -> None:
        """Send the durable events among these, each in a `replay` that ends with `after`."""
        for event in filter(None, map(projection.project, entries)):
            self.head = event.seq
            self.feed.publish(ReplayEvent(events=[event, *after]), event)

    def set_status(self, status: SessionStatus) -> None:
        if status != self.status:
            self.status = status
            if self.row.parent_id is None:
                self.host.broadcasts.publish(SessionActivityEvent(session_id=self.id, status=status))
                self.feed.publish(self.state())

    def settled(self) -> dict[str, Any]:
        """The changes to the row when a run ends."""
        settled_at = max(now_ms(), self.row.settled_at + 1)
        return {"open_run": None, "settled_at": settled_at, "unread": not self.is_heard}

    def go_idle(self) -> None:
        self.run = None
        self.queue.clear()
        self.set_status("idle")
        self.refresh_git()

    async def close_interrupted(self) -> None:
        """Close the run that the journal shows as open, if any. The caller holds `lock`."""
        journal = self.host.journal
        first = await journal.get(self.row.open_run) if self.row.open_run else None
        if first:
            run = projection.entries(journal, self.id, first.sequence - 1)
            closing = await recovery.closing_events(first.event, run)
            self.publish(await self.write(closing, asked=False, **self.settled()))

    def _check_ready(self) -> None:
        if self.host.draining and not self.run:
            raise Draining
        self.host.workspace.directory(self.row.cwd)

    async def _accept(
        self, text: str, upload_ids: Sequence[str], event_id: str | None, about: dict[str, Any]
    ) -> None:
        self._check_ready()
        attachments: list[Attachment] = []
        if upload_ids:
            attachments = await asyncio.to_thread(self.host.files.unsent, self.id, upload_ids)
        payload = records.prompt_payload(Prompt(text, attachments)) | about
        message = records.by_user(self.id, "USER_FOLLOWUP_QUEUED" if self.run else "USER_MESSAGE", **payload)
        if event_id:
            message = replace(message, event_id=event_id)
        if self.run:
            steering.check_room(self.queue, text)
            await self.write([message])
            self.queue.append(message)
            await self._mark_sent(attachments)
        else:
            await self.start(message, uploads=attachments)

    async def _mark_sent(self, uploads: Sequence[Attachment]) -> None:
        if uploads:
            await asyncio.to_thread(self.host.files.mark_sent, self.id, uploads)

    async def start(self, message: Event, *before: Event, uploads: Sequence[Attachment] = ()) -> Run:
        """The caller holds `lock`, and has seen that there is no run."""
        await self.close_interrupted()
        title = self.row.title or records.title_of(message)
        opening = await self.write([*before, message], title=title, open_run=message.event_id)
        try:
            await self._mark_sent(
                uploads
            )  # now, since nothing may wait between a run's start and the response
        finally:
            self.run = Run(self, opening)
        return self.run

    async def _empty_queue(self, reason: str, *also: Event) -> list[str]:
        dropped = [records.queue_dropped(self.queue, reason)] if self.queue else []
        await self.write([*also, *dropped])
        taken, self.queue = self.queue, []
        return steering.restored(taken)

    @asynccontextmanager
    async def _changing_settings(self) -> AsyncIterator[None]:
        """The state is sent whether or not the change is made, so that a client's controls fall back."""
        async with self.lock:
            try:
                yield
            finally:
                self.feed.publish(self.state())

    async def _refresh_git(self, cwd: str) -> None:
        git = await self.host.workspace.git_status(cwd)
        if git != self.git and cwd == self.row.cwd:
            self.git = git
            self.feed.publish(self.state())
