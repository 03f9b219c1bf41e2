"""A run: from a user message, step by step, until the session is idle again."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from sessionwire_protocol import ErrorEvent, MessageRetireEvent, MessageStartEvent, TurnEndEvent, TurnStats
from sessionwire_server.agents import Step, ToolCall, ToolResult
from sessionwire_server.errors import StoreError
from sessionwire_server.journal import Entry, Event
from sessionwire_server.sessions import context, memory, records
from sessionwire_server.sessions.live import LiveMessage
from sessionwire_server.sessions.records import AGENT, RUNTIME, caused
from sessionwire_server.text import describe

if TYPE_CHECKING:
    from sessionwire_server.sessions.session import Session

GRACE_SECONDS = 2
"""How long a cancelled agent or tool has to wind up, before the run goes on without it."""

logger = logging.getLogger("sessionwire")


class Run:
    """The run's own task is never cancelled, so it always leaves the journal and the listeners in step.

    The agent and its tools work in tasks beside it, and those are what a stop cancels.
    """

    def __init__(self, session: "Session", opening: Sequence[Entry]) -> None:
        """`opening` is stored but not yet published, and ends with the user message."""
        self.message = opening[-1].event
        self.live: LiveMessage | None = None
        self.stopped_by: Literal["user", "shutdown"] | None = None
        self._session = session
        self._began = time.monotonic()
        self._working: list[asyncio.Task[None]] = []
        self._stop = asyncio.get_running_loop().create_future()
        self._results: list[tuple[ToolCall, ToolResult]] = []
        self._unwritten: list[Event] = []  # bookkeeping that no client sees: it rides on the next commit
        self._memory = memory.JournalMemory(session, self.message)
        self._on_end: list[Callable[[], None]] = []
        self._task = session.host.spawn(self._run(opening))

    @property
    def elapsed_ms(self) -> int:
        return round((time.monotonic() - self._began) * 1000)

    def stop(self, by: Literal["user", "shutdown"]) -> None:
        if self.stopped_by is None:
            self.stopped_by = by
            self._stop.set_result(None)
            for task in self._working:
                task.cancel()
            self._tell_agent()

    async def ended(self) -> None:
        await asyncio.wait([self._task])

    async def _run(self, opening: Sequence[Entry]) -> None:
        session, broke_off = self._session, False
        try:
            session.set_status("thinking")
            session.publish(opening)
            cause: Event | None = self.message
            while cause:
                cause = await self._what_next(await self._step(cause))
        except Exception as error:
            # The run stays open in the journal, and is closed by whoever next can write there.
            logger.error(
                "a run in %s broke off: %s", session.id, error, exc_info=not isinstance(error, StoreError)
            )
            broke_off = True
            self.stop("shutdown")
            for call in self.live.open_calls if self.live else ():
                call.settle()
            if session.is_mirror:  # the next holder says how the run ended
                session.run, session.queue = None, []
            else:
                session.feed.publish(ErrorEvent(message=describe(error)))
                session.go_idle()
        finally:
            self._tell_agent()
        if session.row.parent_id is None:
            outcome = "failed" if broke_off else self._outcome()
            session.host.metrics.turn_ended(session.id, outcome, self.elapsed_ms / 1000)

    def _outcome(self) -> Literal["completed", "failed", "cancelled", "interrupted"]:
        if self.stopped_by:
            return "cancelled" if self.stopped_by == "user" else "interrupted"
        return "failed" if self.live and self.live.error else "completed"

    def _tell_agent(self) -> None:
        while self._on_end:
            try:
                self._on_end.pop()()
            except Exception:
                logger.exception("an agent's on_end function failed")

    async def _step(self, cause: Event) -> Event:
        """One model call and its tools. Returns the event that ends it."""
        session = self._session
        reason = "user_message" if cause is self.message else "steer"
        from_user = cause.type == "USER_MESSAGE"
        request = caused(cause, AGENT, "AGENT_TURN_REQUESTED", reason=reason if from_user else "tool_results")
        start = caused(request, AGENT, "AGENT_MESSAGE_START", model=records.model_ref(session.row.model))
        self._unwritten += [request, start]
        head, journal = session.head, session.host.journal
        step = Step(
            session_id=session.id,
            cwd=session.row.cwd,
            model=session.row.model,
            thinking=session.row.thinking,
            prompt=records.prompt_of(cause) if from_user else None,
            results=self._results,
            history=lambda: context.whole(journal, session.id, head),
            events=lambda after=0: context.events(journal, session.id, after, head),
            memory=self._memory,
            source_memory=lambda: memory.of_source(journal, session.id),
            on_end=self._on_end.append,
        )

        live = self.live = LiveMessage(session)
        session.feed.publish(MessageStartEvent(role="assistant", message_id=live.id))
        session.set_status("thinking")
        self._working = [] if self.stopped_by else [session.host.spawn(live.stream(step))]
        await self._wait_for(self._working)
        last = await self._store_message(live, start)

        self._results = []
        if live.open_calls:
            last = await self._run_tools(live, last)
        usage = live.usage
        stats = TurnStats(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cost_usd=usage.cost_usd,
            duration_ms=self.elapsed_ms,
        )
        session.feed.publish(TurnEndEvent(stats=stats))
        self._unwritten.append(caused(last, AGENT, "AGENT_TURN_END", tool_calls_count=len(self._results)))
        return last

    async def _store_message(self, live: LiveMessage, start: Event) -> Event:
        session = self._session
        message = live.seal(start, stopped=self.stopped_by is not None)
        if live.open_calls:
            session.set_status("tool")
        started = [event for call in live.open_calls for event in call.opening_events(message)]
        async with session.lock:
            if live.notices:
                session.publish(await self._write([records.notice(start, text) for text in live.notices]))
            tokens = live.usage.context_tokens or live.usage.input_tokens + live.usage.output_tokens
            entries = await self._write(
                [message, *started],
                cost=session.row.cost + live.usage.cost_usd,
                context_tokens=tokens or session.row.context_tokens,
            )
            live.is_stored = True
            session.publish(entries, MessageRetireEvent(message_id=live.id))
        return message

    async def _run_tools(self, live: LiveMessage, message: Event) -> Event:
        """They run together and end in any order, but their results are stored in the order of the calls."""
        session = self._session
        calls = list(live.open_calls)
        self._working = [] if self.stopped_by else [session.host.spawn(call.execute()) for call in calls]
        last = message
        for index, call in enumerate(calls):
            await self._wait_for(self._working[index : index + 1])
            result = call.settle()
            self._results.append((call.call, result))
            last, *changes = call.closing_events(result)
            async with session.lock:
                entries = await self._write([last, *changes])
                live.open_calls.remove(call)
                session.publish(entries)
        aggregated = caused(
            last,
            RUNTIME,
            "TOOL_RESULTS_AGGREGATED",
            assistant_message_event_id=message.event_id,
            tool_call_count=len(calls),
            any_error=any(result.is_error for _, result in self._results),
        )
        self._unwritten.append(aggregated)
        return aggregated

    async def _what_next(self, last: Event) -> Event | None:
        """The cause of the next step, or None once the run is closed.

        This holds the lock, so a message either joins the queue in time or finds the session idle.
        """
        session = self._session
        async with session.lock:
            if self.stopped_by == "shutdown":
                await self._write([])
                await session.close_interrupted()
            elif session.queue:
                steering = records.queue_delivered(session.queue)
                session.publish(await self._write([steering]))
                session.queue.clear()
                return steering
            elif self._results and not self.stopped_by:
                return last
            else:
                error = self.live.error if self.live else None
                reason = "aborted" if self.stopped_by else "error" if error else "stop"
                completed = caused(last, AGENT, "AGENT_TURN_COMPLETED", reason=reason, error_message=error)
                await self._write([completed], **session.settled())
            self._tell_agent()
            session.go_idle()
            return None

    async def _wait_for(self, tasks: Sequence[asyncio.Task[None]]) -> None:
        for task in tasks:
            await asyncio.wait([task, self._stop], return_when=asyncio.FIRST_COMPLETED)
        if self.stopped_by and self._working:
            await asyncio.wait(self._working, timeout=GRACE_SECONDS)
            self._working = []

    async def _write(self, events: Sequence[Event], **changes: Any) -> list[Entry]:
        events, self._unwritten = [*self._unwritten, *events], []
        return await self._session.write(events, **changes)
