"""A connection and a frame as the monitor understands them, and matching frames against patterns."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from sessionwire.spec.expressions import Scope
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.terms import Side
from sessionwire_conformance.monitor.ledger import Duty
from sessionwire_conformance.monitor.pending import Pending
from sessionwire_conformance.monitor.wording import brief as brief
from sessionwire_conformance.monitor.wording import printable

T = TypeVar("T")
K = TypeVar("K")

Topic = tuple[Side, str, str]
"""A frame's sender, kind and name: all that decides which rules it concerns."""
Choice = tuple[Pattern | None, T]
"""Something that applies if a frame matches the pattern. None where every frame of the topic does."""
Place = tuple[str | None, Duty | None]
"""Where a flow's key is, and what is due there. With no state it went wrong, and is no longer judged."""

_KEPT_TOPICS = 2000


@dataclass(eq=False, slots=True, weakref_slot=True)
class Conn:
    id: int
    state: str
    memory: dict[str, Any]
    pending: Pending = field(default_factory=Pending)
    """The names of the client's unanswered commands."""
    trusted: bool = True
    """False once it is unclear what state the two sides are in. Only shapes and arrivals are judged then."""
    doubt: str = ""
    """Why it is not trusted, until the report has been told. Empty if that was to be expected."""
    refused: bool = False
    """True while a close that is due is the only reason not to trust it."""
    excused: bool = False
    """True once the client has done something after which the server owes it nothing."""
    garbled: bool = False
    """True once the client has sent wrong fields, which the server may send back."""
    doomed: bool = False
    """True once a disruptive command has been sent, so that the server may close at any moment."""
    closing: bool = False
    """True once a close is due."""
    heard: bool = False
    """Whether the server has sent anything."""
    scope: dict[str, Any] = field(default_factory=dict)
    """What each frame's scope starts as a copy of."""
    values: dict[object, dict[Hashable, dict[str, Any]]] = field(default_factory=lambda: defaultdict(dict))
    """What each invariant remembers, by key."""
    flows: dict[object, dict[Hashable, Place]] = field(default_factory=lambda: defaultdict(dict))
    overflowed: set[object] = field(default_factory=set)
    """The flows that have had to forget a key."""

    def distrust(self, why: str = "") -> None:
        if self.trusted:
            self.doubt = why
        self.trusted = self.refused = False


@dataclass(eq=False, slots=True)
class Observed:
    conn: Conn
    sender: Side
    kind: Literal["message", "close", "malformed", "http"]
    name: str
    """The message's name, the contract's, the close code, or the kind of malformed frame."""
    frame: dict[str, Any]
    batch: str | None = None
    """The name of the frame that this one was unpacked from."""
    request: "Observed | None" = None
    """The frame that this one answers."""
    reply: "Observed | None" = None
    duties: list[Duty] = field(default_factory=list)
    """What this frame obliges the other side to do."""
    scope: dict[str, Any] = field(default_factory=dict)
    """The variables of CEL expressions, as they were just before this frame."""
    fault: str = ""
    """What is wrong with a frame that is malformed or undeclared, as a cause."""

    @property
    def label(self) -> str:
        """The frame in a cause: its name, and that of what it answers."""
        if self.fault:
            return self.fault
        if self.kind == "close":
            return f"close {self.name}".strip()
        if self.kind == "http":
            return f"{self.name} {self.frame.get('status')}"
        asked = self.request.name if self.request and self.request.kind == "message" else None
        return f"{self.name} to {asked}" if asked else self.name

    @property
    def topic(self) -> Topic:
        return self.sender, self.kind, self.name

    def matches(self, pattern: Pattern, scope: Scope | None = None) -> bool:
        if pattern.sender != self.sender or pattern.kind != self.kind:
            return False
        if self.name not in pattern.names and (pattern.names or self.kind != "close"):
            return False
        if pattern.statuses and self.frame.get("status") not in pattern.statuses:
            return False
        if pattern.answers and not (
            self.request and self.request.kind == "message" and self.request.name in pattern.answers
        ):
            return False
        return pattern.where is None or pattern.where.holds(self.scope if scope is None else scope)

    def __str__(self) -> str:
        if self.kind == "close":
            return f"close {self.name}".strip()
        if self.kind == "malformed":
            return "the malformed frame"
        return f"the answer to `{self.name}`" if self.kind == "http" else f"`{printable(self.name)}`"


class Index(Generic[T]):
    """Finds, without trying every pattern, the things that a frame might concern."""

    def __init__(self) -> None:
        self._items: dict[tuple[Side, str, str], list[T]] = defaultdict(list)

    def add(self, item: T, patterns: Iterable[Pattern | None]) -> None:
        keys = {(p.sender, p.kind, name) for p in patterns if p for name in p.names or ("",)}
        for key in keys:
            self._items[key].append(item)

    def __getitem__(self, seen: Observed) -> list[T]:
        return self.on(seen.topic)

    def on(self, topic: Topic) -> list[T]:
        found = self._items.get(topic, [])
        sender, kind, name = topic
        if kind == "close" and name:
            return found + [item for item in self._items.get((sender, "close", ""), []) if item not in found]
        return found


class Memo(dict[K, T]):
    """Works each value out on first use. A trace can hold any number of names, so only so many are kept."""

    def __init__(self, work_out: Callable[[K], T]) -> None:
        self._work_out = work_out

    def __missing__(self, key: K) -> T:
        value = self._work_out(key)
        if len(self) < _KEPT_TOPICS:
            self[key] = value
        return value


def concerns(pattern: Pattern | None, topic: Topic) -> bool:
    """Whether any frame of this topic could match."""
    sender, kind, name = topic
    if pattern is None or pattern.sender != sender or pattern.kind != kind:
        return False
    return name in pattern.names or (kind == "close" and not pattern.names)


def choices(topic: Topic, options: Iterable[tuple[Pattern, T]]) -> list[Choice[T]]:
    return [
        (pattern if pattern.where or pattern.answers or pattern.statuses else None, outcome)
        for pattern, outcome in options
        if concerns(pattern, topic)
    ]


def key_of(value: Any) -> Hashable:
    """Any JSON value as a dictionary key."""
    if type(value) is not str and isinstance(value, dict | list | bool):
        return (json.dumps(value, sort_keys=True, default=repr),)
    key: Hashable = value
    return key
