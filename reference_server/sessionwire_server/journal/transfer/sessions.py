"""Where an imported session stands, from its events. The server trusts those, so they are tried first."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from sessionwire_protocol import encode
from sessionwire_server.journal import Entry, Event, SessionRow
from sessionwire_server.journal.transfer.envelope import Record, TransferError, quoted
from sessionwire_server.sessions import projection, records, recovery
from sessionwire_server.text import clean

_STRICT = ConfigDict(strict=True, allow_inf_nan=False)
_check_text = TypeAdapter(str, config=_STRICT).validate_python
_number = TypeAdapter(float, config=_STRICT).validate_python
_mapping = TypeAdapter(dict[str, Any], config=_STRICT).validate_python


def begun(record: Record) -> SessionRow | None:
    """The session that this event begins, if it is the first of one of ours."""
    event = record.event
    match event.type, event.payload:
        case "SESSION_CREATED", {
            "session_id": event.thread_id,
            "cwd": str(cwd),
            "model": str(model),
            "thinking": str(thinking),
        } as payload:
            with _trying(record):
                is_fork = payload.get("created_by") == "fork"
                parent = None if is_fork else payload.get("parent_session_id")
                if is_fork:
                    _text(payload["fork_at_event_id"])
                return SessionRow(
                    id=payload["session_id"],
                    parent_id=None if parent is None else _text(parent),
                    cwd=clean(cwd),
                    model=clean(model),
                    thinking=clean(thinking),
                    created_at=event.timestamp,
                    settled_at=event.timestamp,
                    title=_text(payload["name"]) if "name" in payload else None,
                )
    return None


def after(row: SessionRow, record: Record) -> SessionRow:
    with _trying(record):
        if shown := projection.project(Entry(1, record.event)):
            encode(shown)
        return replace(row, **_changes(row, record.event))


def needs(event: Event) -> list[str]:
    """The events of other sessions, or earlier ones, without which this one makes no sense."""
    match event.type, event.payload:
        case "SESSION_CREATED", {"created_by": "fork", "fork_at_event_id": str(needed)}:
            return [clean(needed)]
        case "CHECKPOINT_RESTORED", {"checkpoint_id": str(needed)}:
            return [clean(needed)]
    return []


def check_recoverable(place: str, run: Iterator[Entry]) -> None:
    """The server closes an open run as it starts, and must not fail to."""

    async def rest(entries: Iterable[Entry]) -> AsyncIterator[Entry]:
        for entry in entries:
            yield entry

    try:
        asyncio.run(recovery.closing_events(next(run).event, rest(run)))
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise TransferError(f"{place}: the session's last run lacks some events: {_why(error)}") from None


def _changes(row: SessionRow, event: Event) -> dict[str, Any]:
    payload = _mapping(event.payload)
    settled = {"open_run": None, "settled_at": max(row.settled_at, event.timestamp)}
    match event.type:
        case "USER_MESSAGE":
            title = row.title or records.title_of(event)
            is_copy = "copy_of" in payload  # of another program's conversation, which has no runs of ours
            return {"title": title, **(settled if is_copy else {"open_run": row.open_run or event.event_id})}
        case "AGENT_MESSAGE_END":
            usage = payload["usage"]
            tokens = int(_number(payload.get("context_tokens", usage["total"])))
            cost = row.cost + _number(usage["cost"])
            return {"cost": _number(cost), "context_tokens": min(tokens, 2**52) or row.context_tokens}
        case "AGENT_TURN_COMPLETED":
            return settled
        case "COMPACTION_END" | "COMPACTION_ABORTED" | "CHECKPOINT_RESTORED":
            if event.type == "CHECKPOINT_RESTORED":
                _text(payload["checkpoint_id"])
            tokens_now = row.context_tokens if event.type == "COMPACTION_ABORTED" else None
            return {"cost": row.cost + _number(payload.get("cost", 0)), "context_tokens": tokens_now}
        case "MODEL_CHANGED":
            return {"model": f"{_text(payload['provider'])}/{_text(payload['model_id'])}"}
        case "THINKING_LEVEL_CHANGED":
            return {"thinking": _text(payload["level"])}
        case "USER_CONFIG_CHANGE" if payload["key"] == "cwd":
            return {"cwd": _text(payload["new_value"])}
        case "USER_CONFIG_CHANGE" if payload["key"] == "agent_memory":
            _mapping(payload["new_value"])
    return {}


def _text(value: object) -> str:
    return clean(_check_text(value))


@contextmanager
def _trying(record: Record) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise TransferError(
            f"{record.place}: this {quoted(record.event.type)} is not as a session's must be: {_why(error)}"
        ) from None


def _why(error: Exception) -> str:
    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        return ": ".join([*map(str, problem["loc"][:1]), problem["msg"]])
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)
