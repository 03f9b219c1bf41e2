"""Messages between nodes, handled one at a time and in the order in which each node sent them."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from sessionwire_server.journal.bus import Bus

_CHANNEL = "sessions"

Handler = Callable[..., Awaitable[None] | None]
"""It is given the sender, the body, and then the fields. While it waits, later messages do."""

logger = logging.getLogger("sessionwire")


class Post:
    """A message is a line of JSON with its kind and fields, and then a body that is passed on as it is."""

    def __init__(self, bus: Bus) -> None:
        self.flush = bus.flush
        self._bus = bus
        self._handlers: dict[str, Handler] = {}
        self._inbox: asyncio.Queue[tuple[str, str]] = asyncio.Queue()

    def on(self, kind: str, handler: Handler) -> None:
        self._handlers[kind] = handler

    def send(self, kind: str, *fields: Any, body: str = "", to: str | None = None) -> None:
        self._bus.send(_CHANNEL, f"{json.dumps([kind, *fields])}\n{body}", to)

    def listen(self, on_gap: Callable[[str | None], None]) -> Callable[[], None]:
        return self._bus.listen(_CHANNEL, lambda *message: self._inbox.put_nowait(message), on_gap)

    async def deliver(self) -> None:
        while True:
            sender, message = await self._inbox.get()
            head, _, body = message.partition("\n")
            try:
                kind, *fields = json.loads(head)
                if (handler := self._handlers.get(kind)) and (waiting := handler(sender, body, *fields)):
                    await waiting
            except Exception:
                logger.exception("a message from node %s could not be handled", sender)
