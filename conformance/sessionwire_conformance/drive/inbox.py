"""What arrives over HTTP while a scenario does something else: an answer, events or deliveries."""

import codecs
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any

from sessionwire_conformance.transport.channel import MAX_FRAME_BYTES

_KEPT = 1000
_LINE_END = re.compile(r"\r\n|\r|\n")


class Overlong(Exception):
    """A server-sent event is longer than the suite will read."""


@dataclass(eq=False)
class Inbox:
    items: list[dict[str, Any]] = field(default_factory=list)
    read: int = 0
    """How many of them the scenario has passed."""
    ended: bool = False
    """Whether nothing more will be put in."""
    cut: bool = False
    """Whether it is a stream that the server ended."""

    @property
    def full(self) -> bool:
        return len(self.items) >= _KEPT

    def put(self, item: dict[str, Any]) -> None:
        if not self.ended:
            self.items.append(item)
            self.ended = self.full


async def server_sent_events(chunks: AsyncIterator[bytes]) -> AsyncIterator[dict[str, Any]]:
    """Each event's `id`, `event` and `text`, as a browser reads them. Raises `Overlong`."""
    decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
    rest, after_return, size = "", False, 0
    last_id, name, data = "", "", list[str]()
    async for chunk in chunks:
        if not (text := decoder.decode(chunk)):
            continue
        *lines, rest = _LINE_END.split(rest + (text.removeprefix("\n") if after_return else text))
        after_return = text.endswith("\r")
        for line in lines:
            key, _, value = line.partition(":")
            value = value.removeprefix(" ")
            if not line:
                if data:
                    yield {"id": last_id, "event": name or "message", "text": "\n".join(data)}
                name, data, size = "", [], 0
            elif key == "data":
                data.append(value)
                size += len(line)
            elif key == "event":
                name = value
            elif key == "id" and "\0" not in value:
                last_id = value
        if size + len(rest) > MAX_FRAME_BYTES:
            raise Overlong
