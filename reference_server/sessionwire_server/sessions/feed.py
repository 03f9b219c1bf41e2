"""Handing events to whoever is listening."""

from collections.abc import Callable
from typing import NamedTuple

from sessionwire_protocol import DurableEvent, StreamEvent, encode


class Frame(NamedTuple):
    text: str
    """The event as JSON, encoded once for all listeners."""
    durable: DurableEvent | None
    """The durable event in it, if there is one."""


Listener = Callable[[Frame], None]


class Feed:
    """Listeners are called at once and must not wait, so all of them see one order."""

    def __init__(self) -> None:
        self._listeners: dict[Listener, None] = {}

    @property
    def has_listeners(self) -> bool:
        return bool(self._listeners)

    def subscribe(self, listener: Listener) -> None:
        self._listeners[listener] = None

    def unsubscribe(self, listener: Listener) -> None:
        self._listeners.pop(listener, None)

    def publish(self, event: StreamEvent, durable: DurableEvent | None = None) -> None:
        if self._listeners:
            frame = Frame(encode(event), durable)
            for listener in tuple(self._listeners):
                listener(frame)
