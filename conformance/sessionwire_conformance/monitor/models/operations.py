"""What the monitor knows of a frame that touches a model: when it may have happened, and who sent it.

Times are ticks of one counter that every plan of a run shares. All that matters is their order.
"""

import math
import re
from collections import OrderedDict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from sessionwire.spec.state_model import Clause, Verb
from sessionwire_conformance.monitor.ledger import Duty, Ledger
from sessionwire_conformance.monitor.observed import Conn, key_of
from sessionwire_conformance.trace import Entry

NEVER = math.inf
BEFORE_ALL = -1

_HALF_A_PAIR = re.compile("[\ud800-\udfff]")


class Unknown:
    def __init__(self, text: str) -> None:
        self.text = text


ANYTHING = Unknown("anything")
SOMETHING = Unknown("some value")
"""Anything but null."""


@dataclass(eq=False, slots=True)
class Origin:
    """The frames that did something, for a finding to point at."""

    ledger: Ledger
    conn: int
    name: str
    """That of the command, or of the event if no command is known."""
    entries: tuple[Entry, ...]

    def describe(self, reader: "Origin") -> str:
        if self.ledger is not reader.ledger:
            return f"`{self.name}` in another plan"
        return f"`{self.name}`" + (f" on connection {self.conn}" if self.conn else "")


@dataclass(frozen=True, slots=True)
class Mismatch:
    cause: str
    message: str
    origins: tuple[Origin, ...] = ()


@dataclass(eq=False, slots=True)
class Observation:
    """A frame to be compared with the model. It shows the state of some moment from `since` to `at`."""

    value: Any
    since: float
    at: float
    origin: Origin
    reader: "Reader | None" = None
    """For an event that answers nothing. One connection's events never go back in time."""
    left_out: Callable[[Any], bool] | None = None
    """For a key that a listing lacks: says of a value whether it belongs in that listing."""
    clause: Clause | None = None


@dataclass(eq=False, slots=True)
class Reader:
    """What one connection's events have shown of one key."""

    since: float
    """They show no state that is older than this."""
    floor: float = BEFORE_ALL
    """They have shown a value that was written no earlier than this."""
    last: Observation | None = None


@dataclass(eq=False, slots=True)
class Subscriber:
    """A connection that must be told what happens to one key."""

    conn: Conn
    ledger: Ledger
    seconds: float
    since: float
    duty: Duty | None = None

    def release(self) -> None:
        self.ledger.release(self.duty)
        self.duty = None


class Unanswered(OrderedDict[object, float]):
    """Commands, each with the time at which it was sent, the oldest first."""

    @property
    def earliest(self) -> float:
        return next(iter(self.values()), NEVER)


@dataclass(eq=False, kw_only=True)
class Cell:
    """The state of one key."""

    key: Any
    strays: set[Verb]
    """What commands of this model may have done to keys that only their lost answers would have named."""
    unanswered: Unanswered = field(default_factory=Unanswered)
    """The commands that may be changing it."""
    waiting: deque[Observation] = field(default_factory=deque)
    """What cannot be compared until those have been answered."""
    subscribers: dict[Conn, Subscriber] = field(default_factory=dict)
    readers: WeakKeyDictionary[Conn, Reader] = field(default_factory=WeakKeyDictionary)
    owned: bool = False
    """False while it has only been seen among others, as in a listing."""
    lenient: bool = False
    """Whether something that the trace does not show may change it, so that a new value is no fault."""
    changed_unseen: bool = False
    """Whether that has happened, so that an old value coming back is no fault either."""
    judged: bool = True

    def compare(self, seen: Observation) -> Mismatch | bool:
        """False if nothing was known to compare it with."""
        raise NotImplementedError

    def owed_to(self, subscriber: Subscriber) -> Mismatch | None:
        """What this connection has yet to be told."""
        raise NotImplementedError

    def reset(self, now: float) -> None:
        """Something that the model does not describe may have changed it."""
        raise NotImplementedError

    def abandon(self) -> None:
        """It is never judged again."""
        self.judged = False
        self._stop_waiting()

    def _stop_waiting(self) -> None:
        self.waiting.clear()
        for subscriber in self.subscribers.values():
            subscriber.release()


def comparable(value: Any) -> Any:
    """Half a surrogate pair cannot be stored as UTF-8, so U+FFFD may stand for it."""
    if isinstance(value, str):
        return value if value.isascii() else _HALF_A_PAIR.sub("\ufffd", value)
    if isinstance(value, list):
        return [comparable(item) for item in value]
    if isinstance(value, dict):
        return {name: comparable(item) for name, item in value.items()}
    return int(value) if isinstance(value, float) and value.is_integer() else value


def same(one: Any, other: Any) -> bool:
    return bool(one == other) and (type(one) is str or key_of(one) == key_of(other))
