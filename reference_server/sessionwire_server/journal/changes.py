"""Waking whoever follows a part of the store, once it has been written to."""

import asyncio
from collections.abc import Iterable
from weakref import WeakValueDictionary

EVENTS = "events"
"""The topic of every append to the journal."""


class Changes:
    """A wake-up carries no data and may be for nothing, so a follower reads the store to see what is new.

    while True:
        changed = changes.next(topic)  # before reading, so that no write falls between the two
        ...
        await changed.wait()
    """

    def __init__(self) -> None:
        self._awaited: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()

    def next(self, topic: str) -> asyncio.Event:
        """Set by the next committed write that names this topic."""
        return self._awaited.setdefault(topic, asyncio.Event())

    def announce(self, topic: str) -> None:
        if changed := self._awaited.pop(topic, None):
            changed.set()

    def announce_all(self) -> None:
        """For when it is not known what changed."""
        for topic in list(self._awaited):
            self.announce(topic)


async def any_of(signs: Iterable[asyncio.Event], timeout: float | None = None) -> None:
    waits = [asyncio.create_task(sign.wait()) for sign in signs]
    try:
        await asyncio.wait(waits, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()
