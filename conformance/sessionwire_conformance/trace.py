"""A trace: what passed between a client and a server, as the client saw it."""

from dataclasses import dataclass
from typing import Any, Literal

from sessionwire.spec.terms import Side

Direction = Literal["send", "recv"]
Kind = Literal["frame", "raw", "close", "http", "note"]
Note = Literal["open", "stall", "restart", "unreachable", "lost", "failover", "end"]
"""`stall`: the client stops reading. `unreachable`: it could not connect. `lost`: its node is taken to
have died. `failover`: every log must have outlived that. `end`: it listened until now."""

KINDS: tuple[Kind, ...] = ("frame", "raw", "close", "http", "note")


@dataclass(slots=True)
class Entry:
    """One line of a trace. `data` is what that line holds under the key `kind`."""

    t: float
    conn: int
    dir: Direction
    kind: Kind
    data: Any
    binary: bool = False
    """A `raw` entry that was not text. Its data is hexadecimal."""
    size: int | None = None
    """The length in bytes of a `raw` entry that was too long to keep whole."""
    endpoint: str | None = None
    """The capability whose endpoint the connection is on. None for the spec's own transport."""
    node: int | None = None
    """Which of several URLs the connection or request went to, counting from 1."""

    @property
    def sender(self) -> Side:
        return "client" if self.dir == "send" else "server"

    def to_json(self) -> dict[str, Any]:
        line = {"t": round(self.t, 4), "conn": self.conn, "dir": self.dir, self.kind: self.data}
        if self.endpoint:
            line["endpoint"] = self.endpoint
        if self.node:
            line["node"] = self.node
        if self.binary:
            line["binary"] = True
        if self.size is not None:
            line["size"] = self.size
        return line


def frames_sent(trace: list[Entry]) -> int:
    return sum(entry.dir == "send" and entry.kind in ("frame", "raw", "http") for entry in trace)
