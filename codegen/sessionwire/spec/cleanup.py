"""What the suite makes on a server, and how it removes each thing again."""

from dataclasses import dataclass, field

from sessionwire.spec.expressions import Expr, Template
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.problems import Location
from sessionwire.spec.shapes import Record


@dataclass(frozen=True, kw_only=True)
class Undo:
    name: str
    """A command, or else a contract."""
    command: Record | None
    """The form of the command that `values` fill. None for a contract."""
    values: Template
    """Filled from the answer that made the thing, as is `token`."""
    token: Template | None = None
    done: Expr | None = None
    """Whether `reply` says that it is undone. None for a command that has no reply."""
    gone: Expr | None = None
    """Whether `reply` says that there was nothing left to undo."""


@dataclass(frozen=True, kw_only=True)
class Resource:
    """A kind of thing that outlasts the connection that made it."""

    name: str
    description: str = ""
    made: Pattern
    undo: Undo | None = None
    """None if the protocol has no way to remove it."""
    moved: tuple[tuple[Pattern, Template], ...] = ()
    """Answers that change some of the undo's values, as a rename does. `thing` has the present ones."""
    capability: str | None = None
    at: Location = field(default=Location(), compare=False)
