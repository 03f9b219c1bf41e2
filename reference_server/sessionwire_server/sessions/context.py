"""What an agent is given: the history, less what a restore undid, with a summary for what was compacted."""

from collections.abc import AsyncIterator

from sessionwire_protocol import DurableEvent, MessageEvent
from sessionwire_server.journal import Entry, Journal
from sessionwire_server.sessions import projection

_TURNING_POINTS = ("COMPACTION_END", "CHECKPOINT_RESTORED")


async def whole(journal: Journal, session_id: str, through: int) -> list[DurableEvent]:
    return [event async for event in events(journal, session_id, 0, through)]


async def events(journal: Journal, session_id: str, after: int, through: int) -> AsyncIterator[DurableEvent]:
    """As it was at `through`, and of that only what follows `after`."""
    points = [entry async for entry in projection.entries(journal, session_id, after, _TURNING_POINTS)]
    spans: list[tuple[int, int]] = []
    for point in reversed(points):
        if point.sequence > through:
            continue
        spans.append((point.sequence, through))
        if point.event.type == "COMPACTION_END":
            yield _summary(point)
            break
        checkpoint = await journal.get(point.event.payload["checkpoint_id"])
        through = min(checkpoint.sequence if checkpoint else 0, point.sequence - 1)
    else:
        spans.append((after, through))
    for span in reversed(spans):
        async for event in projection.events(journal, session_id, *span):
            yield event


def _summary(point: Entry) -> MessageEvent:
    return MessageEvent(
        seq=point.sequence,
        message_id=point.event.event_id,
        role="user",
        text=f"A summary of the conversation so far:\n\n{point.event.payload['summary']}",
        timestamp=point.event.timestamp,
    )
