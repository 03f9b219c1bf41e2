"""How a session's doings are written as journal events. `projection` reads them back.

The types and payloads are those of the pizza event store. Payloads are open, and ours add what `core`
needs: views, attachments, and a session's settings.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Literal

from sessionwire_protocol import ToolView
from sessionwire_server.agents import Attachment, Prompt, ToolResult, Usage
from sessionwire_server.journal import Event, SessionRow
from sessionwire_server.text import shorten

USER, AGENT, RUNTIME, COMPACTOR = "user", "coder_agent", "runtime", "compactor"
_TITLE_LENGTH = 120

StopReason = Literal["stop", "tool_use", "error", "aborted"]


def caused(cause: Event, actor: str, type: str, /, **payload: Any) -> Event:
    """An event in the same session and run as its cause. Payload fields that are None are left out."""
    return Event(
        type=type,
        payload={key: value for key, value in payload.items() if value is not None},
        actor_id=actor,
        thread_id=cause.thread_id,
        caused_by=cause.event_id,
        correlation_id=cause.correlation_id or cause.event_id,
    )


def by_user(session_id: str, type: str, /, **payload: Any) -> Event:
    return Event(type=type, payload=payload, actor_id=USER, thread_id=session_id)


def session_created(row: SessionRow, cause: Event | None = None) -> Event:
    payload = {"session_id": row.id, "cwd": row.cwd, "model": row.model, "thinking": row.thinking}
    if cause is None:
        return by_user(row.id, "SESSION_CREATED", **payload, created_by="user_explicit")
    return Event(
        type="SESSION_CREATED",
        payload={**payload, "created_by": "auto_inferred", "parent_session_id": row.parent_id},
        actor_id=AGENT,
        thread_id=row.id,
        caused_by=cause.event_id,
    )


def model_changed(row: SessionRow, model: str) -> Event:
    previous = {f"previous_{key}": value for key, value in model_ref(row.model).items()}
    return by_user(row.id, "MODEL_CHANGED", **model_ref(model), **previous)


def model_ref(model: str) -> dict[str, str]:
    provider, _, name = model.partition("/")
    return {"provider": provider, "model_id": name}


def prompt_payload(prompt: Prompt) -> dict[str, Any]:
    payload = {"content": prompt.text, "attachments": [asdict(file) for file in prompt.attachments]}
    extras = {"context": prompt.context, "comment_id": prompt.comment_id}
    return payload | {key: value for key, value in extras.items() if value}


def prompt_of(event: Event) -> Prompt:
    payload = event.payload
    files = [Attachment(**file) for file in payload["attachments"]]
    return Prompt(payload["content"], files, payload.get("context", ""), payload.get("comment_id"))


def title_of(message: Event) -> str:
    prompt = prompt_of(message)
    return shorten(prompt.text or ", ".join(file.name for file in prompt.attachments), _TITLE_LENGTH)


def merged(queue: Sequence[Event]) -> Prompt:
    prompts = [prompt_of(event) for event in queue]
    text = "\n\n".join(prompt.text for prompt in prompts if prompt.text)
    return Prompt(text, [file for prompt in prompts for file in prompt.attachments])


def queue_delivered(queue: Sequence[Event]) -> Event:
    """The one user message that all the waiting text becomes."""
    ids = [event.event_id for event in queue]
    return caused(queue[-1], USER, "USER_MESSAGE", **prompt_payload(merged(queue)), queued_event_ids=ids)


def queue_dropped(queue: Sequence[Event], reason: str) -> Event:
    ids = [event.event_id for event in queue]
    return caused(queue[-1], USER, "USER_FOLLOWUP_DROPPED", dropped_event_ids=ids, reason=reason)


def notice(cause: Event, text: str) -> Event:
    return caused(cause, RUNTIME, "RUNTIME_ERROR", error=text)


def message_end(
    start: Event,
    *,
    thinking: str,
    text: str,
    calls: Sequence[Mapping[str, Any]],
    usage: Usage,
    stop_reason: StopReason,
    error: str | None,
) -> Event:
    content = [{"type": "thinking", "thinking": thinking}] if thinking else []
    return caused(
        start,
        AGENT,
        "AGENT_MESSAGE_END",
        content=[
            *content,
            {"type": "text", "text": text},
            *({"type": "tool_call", **call} for call in calls),
        ],
        model=start.payload["model"],
        usage={
            "input": usage.input_tokens,
            "output": usage.output_tokens,
            "cache_read": 0,
            "cache_write": 0,
            "total": usage.input_tokens + usage.output_tokens,
            "cost": usage.cost_usd,
        },
        context_tokens=usage.context_tokens,
        stop_reason=stop_reason,
        error_message=error,
    )


def tool_started(message: Event, call: Mapping[str, Any]) -> tuple[Event, Event]:
    about = {"tool_call_id": call["id"], "tool_name": call["name"], "arguments": call["arguments"]}
    intent = caused(message, AGENT, "INTENT_TOOL_CALL", **about, requires_approval=False)
    return intent, caused(intent, RUNTIME, "TOOL_EXECUTION_START", **about)


def tool_ended(start: Event, result: ToolResult, duration_ms: int) -> list[Event]:
    """The result, and then an event for each file that it changed."""
    about = {key: start.payload[key] for key in ("tool_call_id", "tool_name")}
    end = caused(
        start,
        RUNTIME,
        "TOOL_EXECUTION_END",
        **about,
        result=[{"type": "text", "text": result.output}],
        details={"view": view_json(result.view)},
        is_error=result.is_error,
        duration_ms=duration_ms,
    )
    changes = (
        caused(end, RUNTIME, "FILE_MUTATION_APPLIED", **about, path=path, operation=operation)
        for path, operation in result.changes.items()
    )
    return [end, *changes]


def view_json(view: ToolView) -> dict[str, Any]:
    return view.model_dump(mode="json", by_alias=True)
