"""Closing a run that was cut short by a crash, a shutdown or a full disk."""

from collections.abc import AsyncIterable

from sessionwire_server.journal import Entry, Event
from sessionwire_server.sessions import approvals, records
from sessionwire_server.sessions.projection import view_of
from sessionwire_server.sessions.tools import failure

INTERRUPTED = "The turn was interrupted before it finished. Send a message to go on."


async def closing_events(first: Event, run: AsyncIterable[Entry]) -> list[Event]:
    """What is owed to a run, given its events from the user message on.

    Each pending request for permission is rejected, each open call gets a failed result, and steering
    that was still waiting becomes a user message.
    Nothing is run again: that would spend money, and repeat side effects, with nobody having asked.
    """
    views: dict[str, object] = {}
    open_calls: dict[str, Event] = {}
    asking: dict[str, Event] = {}
    queue: list[Event] = []
    async for _, event in run:
        payload = event.payload
        match event.type:
            case "AGENT_MESSAGE_END":
                views |= {block["id"]: block["view"] for block in payload["content"] if "view" in block}
            case "TOOL_EXECUTION_START":
                open_calls[payload["tool_call_id"]] = event
            case "TOOL_EXECUTION_END":
                del open_calls[payload["tool_call_id"]]
                views.pop(payload["tool_call_id"], None)
            case "INTENT_TOOL_CALL" if payload["requires_approval"]:
                asking[event.event_id] = event
            case "USER_APPROVAL" | "USER_REJECTION":
                asking.pop(payload["intent_event_id"], None)
            case "USER_FOLLOWUP_QUEUED":
                queue.append(event)
            case "USER_MESSAGE" | "USER_FOLLOWUP_DROPPED":
                queue.clear()

    owed = [approvals.ended(intent, records.RUNTIME, "interrupted") for intent in asking.values()]
    for call_id, start in open_calls.items():
        owed += records.tool_ended(start, failure(view_of(views[call_id]), "interrupted"), duration_ms=0)
    if queue:
        owed.append(records.queue_delivered(queue))
    notice = records.caused(first, records.RUNTIME, "RUNTIME_ERROR", error=INTERRUPTED)
    return [*owed, notice, records.caused(notice, records.RUNTIME, "AGENT_TURN_COMPLETED", reason="aborted")]
