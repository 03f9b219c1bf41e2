"""What a client needs to know of its spec, as data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

Data: TypeAlias = dict[str, Any]
"""A frame as plain JSON."""


@dataclass(frozen=True)
class Test:
    """One clause of a `where`. A comparison with a field that is absent does not hold."""

    path: Sequence[str]
    operator: Literal["==", "!=", "present", "absent"]
    value: Any = None

    def holds(self, found: Any) -> bool:
        for name in self.path:
            if not isinstance(found, dict) or name not in found:
                return self.operator == "absent"
            found = found[name]
        if self.operator in ("present", "absent"):
            return self.operator == "present"
        equal = bool(found == self.value) and isinstance(found, bool) == isinstance(self.value, bool)
        return equal == (self.operator == "==")


@dataclass(frozen=True)
class Pattern:
    names: Sequence[str]
    where: Sequence[Test] = ()

    def matches(self, name: str, frame: Data) -> bool:
        return name in self.names and all(test.holds(frame) for test in self.where)


@dataclass(frozen=True)
class Command:
    constants: Mapping[str, Any] = field(default_factory=dict)
    """Required fields that have one possible value."""
    id_field: str | None = None
    id_kind: Literal["string", "integer", "uuid"] | None = None
    within: float = 0
    """How many seconds the spec gives the reply, if it singles this command out."""
    open_ended: bool = False
    """Whether it singles the command out with a time that only the server's owner knows."""


@dataclass(frozen=True)
class Exchange:
    """Each frame that matches `to` gets one that matches `by`: in order, or with the same `match`."""

    to: Pattern
    by: Pattern
    match: str | None = None
    heartbeat: bool = False
    """Whether the client answers unbidden, as there is nothing to decide."""


@dataclass(frozen=True)
class Log:
    name: str
    entries: Pattern
    position: str
    resume: str
    after: str
    start: int = 0
    stream: str | None = None
    multiplexed: bool = False
    opened: Pattern | None = None
    accepted: Pattern | None = None
    """What the reply to `resume` matches unless it is a refusal."""
    manual: bool = False
    """Whether it has a condition that a client cannot evaluate."""


@dataclass(frozen=True)
class Plan:
    tag: str
    events: Sequence[str]
    jsonrpc: bool = False
    max_frame_bytes: int | None = None
    retried: Sequence[int] = ()
    """The close codes after which to reconnect."""
    commands: Mapping[str, Command] = field(default_factory=dict)
    batches: Mapping[str, str] = field(default_factory=dict)
    """The field to unpack, by event."""
    replies: Sequence[Exchange] = ()
    requests: Sequence[Exchange] = ()
    """Those that the server begins."""
    logs: Sequence[Log] = ()
