"""Forks, checkpoints and compaction. None of them rewrites a history, or touches a file."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from sessionwire_protocol import JournalRefusalCode
from sessionwire_server.errors import Refusal
from sessionwire_server.journal import Entry, Event, new_id, now_ms
from sessionwire_server.sessions import ancestry, memory, projection, records, summary
from sessionwire_server.sessions.holder import on_holder
from sessionwire_server.sessions.records import RUNTIME, USER, caused
from sessionwire_server.sessions.session import Session
from sessionwire_server.text import shorten

MAX_GENERATIONS = 50
"""How many ancestors a fork may have. Each costs two reads for a page of its history."""


class LineageRefusal(Refusal):
    def __init__(self, code: JournalRefusalCode, message: str) -> None:
        super().__init__(message)
        self.code = code


async def fork(source: Session, at: str | None = None, name: str | None = None) -> tuple[str, Entry]:
    """Make a session with the history up to the event `at`. Returns its id, and that event."""
    host, journal = source.host, source.host.journal
    _check_agent(source, "fork")
    if at is None:
        point = await _latest(source)
    else:
        point = await _own_event(source, at)
        await _check_no_call_is_open(source, point)
    generations = [each async for each in ancestry.stretches(journal, point.event.thread_id or "")]
    if len(generations) > MAX_GENERATIONS:
        raise LineageRefusal("too_deep", f"a fork has at most {MAX_GENERATIONS} ancestors")

    now = now_ms()
    row = replace(
        source.row,
        id=new_id(),
        title=name or source.row.title,
        created_at=now,
        settled_at=now,
        unread=False,
        cost=0.0,
        context_tokens=None,
        open_run=None,
    )
    about = {"parent_session_id": source.id, "fork_at_event_id": point.event.event_id}
    created = records.session_created(row)
    named = {"name": row.title} if row.title else {}
    payload = {**created.payload, **about, **named, "created_by": "fork"}
    created = replace(created, payload=payload, caused_by=point.event.event_id)
    await journal.append(
        [created, caused(created, USER, "SESSION_FORKED", new_session_id=row.id, **about)], row
    )
    if row.title is not None:
        host.catalogue_changed()
    return row.id, point


@on_holder
async def checkpoint(session: Session, label: str | None = None) -> Entry:
    """Mark the present. The checkpoint's id is that of its event."""
    journal, mark_id = session.host.journal, new_id()
    async with _idle(session):
        count = 0
        async for _ in projection.entries(journal, session.id, 0):
            count += 1
        payload = {"checkpoint_id": mark_id, "event_count": count, **({"label": label} if label else {})}
        mark = Event(
            type="CHECKPOINT_CREATED", payload=payload, actor_id=USER, thread_id=session.id, event_id=mark_id
        )
        return (await session.write([mark]))[0]


@on_holder
async def restore(session: Session, checkpoint_id: str) -> Entry:
    """From now on the agent is given what it would have been given at the checkpoint, and what follows."""
    _check_agent(session, "go back to a checkpoint")
    mark = (await _own_event(session, checkpoint_id)).event
    if mark.type != "CHECKPOINT_CREATED":
        raise LineageRefusal("unknown_event", f"{shorten(checkpoint_id)} is a {mark.type}, not a checkpoint")
    async with _idle(session):
        restored = records.by_user(session.id, "CHECKPOINT_RESTORED", **mark.payload)
        return await _turn(session, [replace(restored, caused_by=mark.event_id)])


@on_holder
async def compact(session: Session, given: str | None = None) -> Entry:
    """From now on the agent is given a summary in place of all so far. It writes one if none is `given`."""
    _check_agent(session, "compact")
    prompt = session.host.agent.info.summary_prompt
    if given is None and prompt is None:
        raise LineageRefusal("unsupported", "this agent does not write summaries: send one as `summary`")
    async with _idle(session):
        head, tokens = session.head, session.row.context_tokens or 0
    if not head:
        raise LineageRefusal("nothing_to_compact", "the session has no messages yet")
    requested = records.by_user(session.id, "COMPACTION_REQUESTED", reason="manual", token_count=tokens)
    start = caused(requested, records.COMPACTOR, "COMPACTION_START", token_count=tokens)
    written = summary.Written(given) if given else await summary.write(session, prompt or "", head)

    async with session.lock:
        cost = session.row.cost + written.cost_usd
        refusal = LineageRefusal("agent_failed", written.error) if written.error else None
        if session.run or session.head != head:
            refusal = LineageRefusal("busy", "the session went on while it was being summarised")
        if refusal is None:
            kept = {"first_kept_event_id": start.event_id, "tokens_before": tokens}
            end = caused(start, records.COMPACTOR, "COMPACTION_END", summary=written.text, **kept)
            return await _turn(session, [requested, start, end], written.cost_usd)
        if given is None:  # the attempt was made, and may have cost something
            why = {"reason": "error", "message": str(refusal), "started_event_id": start.event_id}
            aborted = caused(start, RUNTIME, "COMPACTION_ABORTED", **why, cost=written.cost_usd)
            await session.write([requested, start, aborted], cost=cost)
        raise refusal


@on_holder
async def _latest(session: Session) -> Entry:
    async with _idle(session):
        return (await session.host.journal.read(session.id, reverse=True, limit=1))[0]


async def _turn(session: Session, events: list[Event], cost: float = 0.0) -> Entry:
    """Store a change of context, which is the last of `events`. What the agent remembered is then stale."""
    if cost:
        events[-1] = replace(events[-1], payload={**events[-1].payload, "cost": cost})
    forgetting = await memory.forgetting(session, events[-1])
    entries = await session.write([*events, *forgetting], context_tokens=None, cost=session.row.cost + cost)
    session.publish(entries)
    session.feed.publish(session.state())
    return entries[len(events) - 1]


@asynccontextmanager
async def _idle(session: Session) -> AsyncIterator[None]:
    async with session.lock:
        if session.run:
            raise LineageRefusal("busy", "the session is running: wait until it is idle, or cancel")
        await session.close_interrupted()
        yield


def _check_agent(session: Session, doing: str) -> None:
    if not session.host.agent.info.follows_history:
        raise LineageRefusal(
            "unsupported", f"cannot {doing}: this agent keeps its own context, which the server cannot change"
        )


async def _own_event(session: Session, event_id: str) -> Entry:
    entry = await session.host.journal.get(event_id)
    if entry is None or not await ancestry.holds(session.host.journal, session.id, entry):
        raise LineageRefusal("unknown_event", f"the session has no event {shorten(event_id)}")
    return entry


async def _check_no_call_is_open(session: Session, point: Entry) -> None:
    waiting, types = 0, ("AGENT_MESSAGE_END", "TOOL_EXECUTION_END")
    async for sequence, event in projection.entries(session.host.journal, session.id, 0, types):
        if sequence > point.sequence:
            break
        if event.type == "TOOL_EXECUTION_END":
            waiting -= 1
        else:
            waiting = sum(block["type"] == "tool_call" for block in event.payload["content"])
    if waiting > 0:
        raise LineageRefusal(
            "open_tool_calls", "a tool call has no result yet at that event: fork before it, or at its result"
        )
