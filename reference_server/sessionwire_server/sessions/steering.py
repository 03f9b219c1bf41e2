"""Messages that wait for the next step of a run."""

from collections.abc import Sequence

from sessionwire_server.errors import Refusal
from sessionwire_server.journal import Event
from sessionwire_server.sessions import records

MAX_QUEUED_MESSAGES = 1000
MAX_QUEUED_CHARACTERS = 16 * 1024 * 1024


def check_room(queue: Sequence[Event], text: str) -> None:
    size = len(text) + sum(len(event.payload["content"]) for event in queue)
    if len(queue) >= MAX_QUEUED_MESSAGES or size > MAX_QUEUED_CHARACTERS:
        raise Refusal("the queue is full: wait for the next step, or send `dequeue`")


def restored(queue: Sequence[Event]) -> list[str]:
    """What is handed back. The uploads are spent, so each is named, as pim does, by a line for an agent."""
    taken = records.merged(queue)
    files = [f"[{'Image attachment' if f.is_image else 'Attachment'}: {f.path}]" for f in taken.attachments]
    text = "\n".join(filter(None, [taken.text, *files]))
    return [text] if text else []
