"""Patterns: the one-line phrases by which rules pick out frames.

[client | server] NAMES [to NAMES] [where CEL]      NAMES is `a | b`, `any`, or `any except a | b`
close [CODE | CODE] [where CEL]                     over stdio, a CODE is an exit status
malformed [KIND | KIND] [where CEL]
http NAME | NAME [STATUS] [where CEL]
"""

from dataclasses import dataclass
from typing import Literal

from sessionwire.spec.expressions import Expr
from sessionwire.spec.terms import Side

MALFORMED_KINDS = {
    "syntax": "cannot be decoded",
    "untagged": "is not an object with a tag",
    "unknown": "has a tag that the spec does not declare",
    "fields": "has a declared tag but the wrong fields",
    "binary": "is a binary WebSocket message where text is expected",
    "oversized": "is longer than the transport's `max_frame_bytes`",
}
PLAIN_MALFORMED = frozenset({"syntax", "untagged", "unknown", "fields"})
"""What `malformed` alone means."""
EXIT_STATUSES = range(256)
"""Close codes begin at 1000, so a number says by itself which of the two it is."""


@dataclass(frozen=True, kw_only=True)
class Pattern:
    source: str
    sender: Side
    kind: Literal["message", "close", "malformed", "http"] = "message"
    names: frozenset[str]
    """Message names, contracts, kinds of malformed frame, or close codes (none means any close)."""
    statuses: frozenset[int] = frozenset()
    """If not empty, the HTTP answer must have one of these."""
    answers: frozenset[str] = frozenset()
    """If not empty, the frame must be the reply to one of these messages."""
    where: Expr | None = None

    def __str__(self) -> str:
        return self.source
