"""How a run ended, read off the journal."""

from collections.abc import Iterator
from typing import Any

from sessionwire_protocol import rpc as wire
from sessionwire_server.journal import Event, Journal
from sessionwire_server.sessions import projection
from sessionwire_server.surfaces.rpc.codec import can_carry

API = "sessionwire"

_END, _ANSWER = "AGENT_TURN_COMPLETED", "AGENT_MESSAGE_END"
_TYPES = ("USER_MESSAGE", _ANSWER, "TOOL_EXECUTION_END", "RUNTIME_ERROR", _END)
_ARGUMENTS_DEPTH = 6  # result.value.finalMessage.content[n].arguments


async def run_value(journal: Journal, session_id: str, message: Event) -> wire.RunValue:
    """The run that this user message began must be over."""
    first = await journal.get(message.event_id)
    assert first
    leaf, answer, end = message, None, None
    async for _, event in projection.entries(journal, session_id, first.sequence, _TYPES):
        if event.type == _END:
            end = event
            break
        leaf, answer = event, event if event.type == _ANSWER else answer

    fields: dict[str, Any] = {"run_id": message.event_id, "leaf_id": leaf.event_id}
    if answer:
        fields |= {"final_entry_id": answer.event_id, "final_message": _assistant_message(answer)}
    if end is None:
        error = wire.OperationError(code="interrupted", message="the run broke off; see the server's log")
        return wire.RunFailed(**fields, error=error)
    if end.payload["reason"] == "error":
        error = wire.OperationError(code="agent_error", message=end.payload["error_message"])
        return wire.RunFailed(**fields, error=error)
    return wire.RunAborted(**fields) if end.payload["reason"] == "aborted" else wire.RunCompleted(**fields)


def _assistant_message(event: Event) -> wire.AssistantMessage:
    payload, usage = event.payload, event.payload["usage"]
    return wire.AssistantMessage(
        content=list(_content(payload["content"])),
        api=API,
        provider=payload["model"]["provider"],
        model=payload["model"]["model_id"],
        usage=wire.Usage(
            input=usage["input"],
            output=usage["output"],
            cache_read=usage["cache_read"],
            cache_write=usage["cache_write"],
            total_tokens=usage["total"],
            cost=wire.Cost(input=0, output=0, cache_read=0, cache_write=0, total=usage["cost"]),
        ),
        stop_reason="toolUse" if payload["stop_reason"] == "tool_use" else payload["stop_reason"],
        error_message=payload.get("error_message", wire.MISSING),
        timestamp=event.timestamp,
    )


def _content(blocks: list[Any]) -> Iterator[wire.TextContent | wire.ThinkingContent | wire.ToolCallContent]:
    for block in blocks:
        match block["type"]:
            case "text" if block["text"]:
                yield wire.TextContent(text=block["text"])
            case "thinking":
                yield wire.ThinkingContent(thinking=block["thinking"])
            case "tool_call":
                arguments = block["arguments"] if can_carry(block["arguments"], _ARGUMENTS_DEPTH) else {}
                yield wire.ToolCallContent(id=block["id"], name=block["name"], arguments=arguments)
